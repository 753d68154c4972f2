//! What must hold for any module that a reader gives.

use irena::Module;

/// Any module can be printed and verified. This returns it if it is valid, without debug information that is not.
pub fn valid(mut module: Module) -> Option<Module> {
    module.to_string();
    module.verify_or_strip().is_ok().then_some(module)
}

/// What is written of a valid module reads back, in both forms.
pub fn round_trips(module: &Module) {
    let text = module.to_string();
    if let Err(error) = irena::read(text.as_bytes(), "printed") {
        panic!("{error}\n{text}");
    }
    if let Ok(Err(error)) = irena::bitcode::write(module).map(|bitcode| irena::read(&bitcode, "written")) {
        panic!("{error}\n{text}");
    }
}
