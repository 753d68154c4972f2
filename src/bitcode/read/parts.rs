//! Reading the bodies on several threads, a run of consecutive ones on each.

use super::{File, Numbering, ReadError};
use crate::edit::parts::{self, Assembly, Part};
use crate::ir::{Function, Module, threads};

/// About what an instruction takes in a function's block, with its name and metadata.
const BYTES_PER_INST: usize = 16;

/// The functions cut into a run for each thread that is worth using.
pub fn runs<'f>(functions: &'f [Function], ids: &Numbering, input_len: usize) -> Vec<&'f [Function]> {
    let sizes = functions.iter().map(|function| (ids.bodies[function].extent.bits() / 8) as usize);
    let bytes = sizes.clone().sum();
    match parts::count_for(bytes, BYTES_PER_INST, input_len - bytes) {
        1 => Vec::new(),
        count => threads::runs(sizes, count).into_iter().map(|run| &functions[run]).collect(),
    }
}

/// `None` if a body has a fault, or reaches beyond its run. The module is then of no use.
pub fn read(file: &File, input: &[u8], module: &mut Module, ids: &mut Numbering, runs: &[&[Function]]) -> Option<()> {
    let (mut assembly, first_node) = (Assembly::new(module), module.node_bound());
    let mut clones = threads::map(vec![(); runs.len() - 1], |()| (module.clone(), ids.clone()));
    let readers = std::iter::once((&mut *module, ids)).chain(clones.iter_mut().map(|(module, ids)| (module, ids)));
    let results = threads::map(readers.zip(runs).collect(), |((module, ids), run)| {
        ids.bodies = run.iter().map(|&function| (function, ids.bodies[&function])).collect();
        ids.is_part = true;
        file.read(input, module, ids, |reader| reader.read_bodies(run))
    });
    results.into_iter().collect::<Result<(), ReadError>>().ok()?;
    for ((clone, _), run) in clones.into_iter().zip(&runs[1..]) {
        module.check_room_for(&clone).ok()?;
        let nodes = (first_node..clone.node_bound()).map(|_| module.reserve_node().raw).collect();
        let defined = run.iter().map(|&function| function.into()).collect();
        assembly.add(module, Part { clone, globals: Default::default(), nodes, defined }).ok()?;
    }
    assembly.finish(module);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bitcode::read::all_but_bodies;

    #[test]
    fn sound_bodies_are_not_left_to_one_thread() {
        let text = "define void @first() { br label %end end: ret void }
                    define ptr @second() { br label %end end: ret ptr blockaddress(@second, %end), !note !{i8 1} }";
        let written = crate::text::parse(text, "m").unwrap();
        let input = crate::bitcode::write(&written).unwrap();
        let file = File::open(&input, "m").unwrap();
        let (mut module, mut ids, functions) = all_but_bodies(&file, &input, "m").unwrap();
        read(&file, &input, &mut module, &mut ids, &[&functions[..1], &functions[1..]]).unwrap();
        assert_eq!(module.to_string(), written.to_string());
    }
}
