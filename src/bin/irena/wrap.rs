//! `irena wrap`

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use irena::Module;
use irena::emit::offload::{self, Options, SyclOptions};

use crate::failure::Failure;
use crate::input;
use crate::output::Output;

/// Make the host module that registers device images with their runtime
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  irena wrap --kind cuda --triple x86_64-unknown-linux-gnu kernels.fatbin -o wrapper.bc"
)]
pub struct Arguments {
    /// The runtime
    #[arg(long)]
    kind: Kind,
    /// The host's target triple
    #[arg(long, value_name = "T", default_value_t = host_triple())]
    triple: String,
    /// Images or offload containers, one for cuda and hip; - is standard input
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// Put this at the end of the wrapper's names (openmp, cuda, hip)
    #[arg(long, value_name = "TEXT")]
    suffix: Option<String>,
    /// Use the image section for a relocatable link (openmp)
    #[arg(long)]
    relocatable: bool,
    /// Whether to register surfaces and textures [default: false for cuda, true for hip]
    #[arg(long, value_name = "BOOL")]
    surfaces_and_textures: Option<bool>,
    /// Options for the device's compiler at run time (sycl)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    compile_options: Option<String>,
    /// Options for the device's linker at run time (sycl)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    link_options: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    Openmp,
    Cuda,
    Hip,
    Sycl,
}

/// What LLVM's tools call the module.
const NAME: &str = "offload.wrapper.module";

fn host_triple() -> String {
    let arch = match ARCH {
        "x86" => "i686",
        "powerpc64" if cfg!(target_endian = "little") => "powerpc64le",
        other => other,
    };
    match OS {
        "linux" if cfg!(target_env = "musl") => format!("{arch}-unknown-linux-musl"),
        "linux" => format!("{arch}-unknown-linux-gnu"),
        "windows" if cfg!(target_env = "gnu") => format!("{arch}-w64-windows-gnu"),
        "windows" => format!("{arch}-pc-windows-msvc"),
        "macos" => format!("{arch}-apple-macosx"),
        other => format!("{arch}-unknown-{other}"),
    }
}

impl Arguments {
    fn check(&self) -> Result<(), Failure> {
        let (is_fat_binary, is_sycl) = (matches!(self.kind, Kind::Cuda | Kind::Hip), self.kind == Kind::Sycl);
        let mistakes = [
            (is_fat_binary && self.images.len() > 1, "cuda and hip take exactly one image"),
            (self.suffix.is_some() && is_sycl, "--suffix is not for sycl"),
            (self.relocatable && self.kind != Kind::Openmp, "--relocatable is only for openmp"),
            (
                self.surfaces_and_textures.is_some() && !is_fat_binary,
                "--surfaces-and-textures is only for cuda and hip",
            ),
            (self.compile_options.is_some() && !is_sycl, "--compile-options is only for sycl"),
            (self.link_options.is_some() && !is_sycl, "--link-options is only for sycl"),
        ];
        match mistakes.into_iter().find(|&(made, _)| made) {
            Some((_, cause)) => Err(Failure::Usage(cause.into())),
            None => self.output.check(),
        }
    }

    fn wrap(&self, module: &mut Module, images: &[Vec<u8>]) -> Result<(), offload::Error> {
        let mut options = Options::default();
        options.suffix = self.suffix.as_deref().unwrap_or_default();
        options.relocatable = self.relocatable;
        options.surfaces_and_textures = self.surfaces_and_textures.unwrap_or(self.kind == Kind::Hip);
        let mut sycl = SyclOptions::default();
        [sycl.compile, sycl.link] =
            [&self.compile_options, &self.link_options].map(|it| it.as_deref().unwrap_or_default());
        match self.kind {
            Kind::Openmp => offload::wrap_openmp(module, images, &options),
            Kind::Cuda => offload::wrap_cuda(module, &images[0], &options),
            Kind::Hip => offload::wrap_hip(module, &images[0], &options),
            Kind::Sycl => offload::wrap_sycl(module, images, &sycl),
        }
    }
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    arguments.check()?;
    let mut module = Module::for_target(NAME, &arguments.triple).map_err(|cause| Failure::Usage(cause.to_string()))?;
    let images: Vec<_> = arguments.images.iter().map(|path| input::read_bytes(path)).collect::<Result<_, _>>()?;
    arguments.wrap(&mut module, &images).map_err(|cause| {
        Failure::about(cause.input().map_or(NAME.to_owned(), |index| input::name_of(&arguments.images[index])), cause)
    })?;
    // The output can then take their memory.
    drop(images);
    arguments.output.write(&module)
}
