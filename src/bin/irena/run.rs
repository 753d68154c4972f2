//! `irena run`

#![allow(unsafe_code, reason = "its job is to run the code that the user gives it")]

use std::ffi::{CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use irena::jit::{Effort, Jit, Options};
use irena::{Module, Type};

use crate::failure::{Failure, tell};
use crate::{input, verify};

/// Compile a module and run its `main`, with libc and libm
#[derive(clap::Args)]
#[command(after_help = "The exit status is the program's.\n\nExample:\n  irena run prog.ll -- input.txt")]
pub struct Arguments {
    /// Text or bitcode; - is standard input
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Effort spent on the code: 0 compiles fastest, 2 runs fastest
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..3))]
    effort: u8,
    /// Print the time taken to read and to compile to standard error
    #[arg(long)]
    time: bool,
    /// The program's arguments
    #[arg(value_name = "ARGS", last = true)]
    args: Vec<OsString>,
}

type Main = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char) -> c_int;

unsafe extern "C" {
    static environ: *const *const c_char;
}

/// Its address tells `__cxa_atexit` which shared object registers a handler.
static DSO_HANDLE: u8 = 0;

/// Whether `main` gives a status, or what is wrong with its type.
fn returns_status(module: &Module) -> Result<bool, String> {
    let Some(main) = module.find_function("main") else { return Ok(true) };
    let ty = module.global(main).value_type;
    let signature = module.signature(ty);
    if [Type::I32, Type::PTR, Type::PTR].starts_with(signature.params)
        && matches!(signature.result, Type::I32 | Type::VOID)
    {
        return Ok(signature.result == Type::I32);
    }
    Err(format!("@main has type {}, which is not that of C's main", module.show_type(ty)))
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut start = std::time::Instant::now();
    let mut phase = |name: &str| {
        let elapsed = std::mem::replace(&mut start, std::time::Instant::now()).elapsed();
        if arguments.time {
            tell(format_args!("{name:<16} {:9.2} ms", elapsed.as_secs_f64() * 1e3));
        }
    };
    let (name, mut module) = (input::name_of(&arguments.input), input::read_module(&arguments.input)?);
    verify::check_input(&mut module, &name)?;
    let returns_status = returns_status(&module).map_err(|cause| Failure::about(&name, cause))?;
    phase("read");

    let failed = |cause| Failure::about(&name, cause);
    let mut options = Options::default();
    options.effort = [Effort::Least, Effort::Normal, Effort::Most][usize::from(arguments.effort)];
    let mut jit = Jit::with_options(options).map_err(failed)?;
    // glibc links these into each program, so the process does not export them.
    jit.define("atexit", libc::atexit as *const u8);
    jit.define("pthread_atfork", libc::pthread_atfork as *const u8);
    jit.define("__dso_handle", &DSO_HANDLE);
    let module = jit.add(module).map_err(failed)?;
    let main = jit.function("main").map_err(failed)?;
    let (constructors, destructors) =
        (jit.constructors(module).map_err(failed)?, jit.destructors(module).map_err(failed)?);
    phase("compile");

    let args = [arguments.input.into_os_string()].into_iter().chain(arguments.args);
    let args = args.map(|arg| CString::new(arg.into_vec()).expect("an argument has no NUL").into_raw().cast_const());
    let args: Vec<*const c_char> = args.chain([std::ptr::null()]).collect();
    // SAFETY: the user asked for this program to be run, and `main` has been checked to take at most these arguments.
    // `exit` does not return, so the code and the arguments outlive every handler.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        for destructor in destructors.into_iter().rev() {
            libc::atexit(std::mem::transmute::<unsafe extern "C" fn(), extern "C" fn()>(destructor));
        }
        constructors.into_iter().for_each(|constructor| constructor());
        let status = std::mem::transmute::<*const u8, Main>(main)(args.len() as c_int - 1, args.as_ptr(), environ);
        std::process::exit(if returns_status { status } else { 0 })
    }
}
