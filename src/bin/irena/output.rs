//! Where a command's module goes, and in which form.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use irena::Module;

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Output {
    /// Write text, not bitcode. An OUT that ends in .ll does so too
    #[arg(short = 'S')]
    text: bool,
    /// The file to write; - is standard output
    #[arg(short = 'o', value_name = "OUT", default_value = "-")]
    path: PathBuf,
}

impl Output {
    pub fn is_text(&self) -> bool {
        self.text || self.path.extension().is_some_and(|extension| extension == "ll")
    }

    /// Refuses, before any work is done, what could not be written.
    pub fn check(&self) -> Result<(), Failure> {
        if !self.is_text() && self.path == Path::new("-") && io::stdout().is_terminal() {
            return Err(Failure::Usage(
                "bitcode is not written to a terminal: use -S for text, or -o for a file".into(),
            ));
        }
        Ok(())
    }

    pub fn write(&self, module: &Module) -> Result<(), Failure> {
        if self.is_text() {
            return write_to(&self.path, |out| irena::text::write(module, out));
        }
        let bytes = irena::bitcode::write(module)
            .map_err(|cause| Failure::about(String::from_utf8_lossy(module.name()), cause))?;
        write_to(&self.path, |out| out.write_all(&bytes))
    }
}

/// Writes to standard output for `-`, and otherwise to a file, which is replaced only once the new one is complete.
pub fn write_to(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let to_stdout = path == "-";
    let written = if to_stdout {
        fill(&mut io::stdout().lock()).and_then(|()| io::stdout().flush())
    } else {
        replace(path, fill)
    };
    written.map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::about(if to_stdout { Path::new("<stdout>") } else { path }.display(), cause),
    })
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = match fs::metadata(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        other => Some(other?),
    };
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe is written through, not replaced.
        return fill(&mut File::options().write(true).open(path)?);
    }
    // Through a link, it is the target that gets made or replaced. Links that form a circle were an error above.
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&path) {
        path.pop();
        path.push(target);
    }
    let folder = path.parent().unwrap_or(&path);
    let mut draft = tempfile::Builder::new().prefix(".irena").make_in(folder, |draft| File::create_new(draft))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    fill(draft.as_file_mut())?;
    draft.persist(&path)?;
    Ok(())
}
