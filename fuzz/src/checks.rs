//! What must hold for any module.

use irena::Module;

/// Any module can be printed, verified and offered to the bitcode writer. This returns it if it is valid, without
/// debug information that is not.
pub fn valid(mut module: Module) -> Option<Module> {
    module.to_string();
    drop(irena::bitcode::write(&module));
    module.verify_or_strip().is_ok().then_some(module)
}

/// A valid module in LLVM 22's forms comes back the same from text and from bitcode.
pub fn comes_back_the_same(module: &Module) {
    assert_same("text", module, &through_text(module));
    assert_same("bitcode", module, &through_bitcode(module));
}

/// Any valid module comes back valid from both forms. Each reader upgrades some things that the other leaves, so only
/// from then on must it stay the same.
pub fn comes_back_and_settles(module: &Module) {
    for (form, trip) in [("text", through_text as fn(&Module) -> Module), ("bitcode", through_bitcode)] {
        let once = trip(module);
        if let Err(report) = once.verify() {
            panic!("invalid after {form}: {report}\n{module}");
        }
        assert_same(form, &once, &trip(&once));
    }
}

fn through_text(module: &Module) -> Module {
    let text = module.to_string();
    match irena::text::parse(&text, "input") {
        Ok(module) => module,
        // LLVM's text form cannot give the address of an unnamed block of an earlier function.
        Err(error) if error.to_string().contains("after the end of its function") => module.clone(),
        Err(error) => panic!("unreadable text: {error}\n{text}"),
    }
}

fn through_bitcode(module: &Module) -> Module {
    let bitcode = match irena::bitcode::write(module) {
        Ok(bitcode) => bitcode,
        // Bitcode ends an attribute's text with a zero, so this is the one valid thing that it cannot hold.
        Err(error) if error.to_string().contains("the attribute text") => return module.clone(),
        Err(error) => panic!("{error}\n{module}"),
    };
    irena::bitcode::read(&bitcode, "input").unwrap_or_else(|error| panic!("unreadable bitcode: {error}\n{module}"))
}

/// Compares two modules by their text.
pub fn assert_same(step: &str, before: &Module, after: &Module) {
    let [before, after] = [before, after].map(Module::to_string);
    if before != after {
        let (old, new) = before.lines().zip(after.lines()).find(|(old, new)| old != new).unwrap_or_default();
        panic!("{step} changed the module:\n- {old}\n+ {new}\n\n{before}");
    }
}
