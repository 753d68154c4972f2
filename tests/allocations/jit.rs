//! Compiling and freeing leaves nothing behind.

use irena::jit::Jit;

#[test]
fn memory_stays_flat() {
    let text = b"@g = global ptr @f\ndefine ptr @f() {\n %p = load ptr, ptr @g\n ret ptr %p\n}";
    let (module, mut jit) = (irena::read(text, "test").unwrap(), Jit::new().unwrap());
    let mut rounds = |count: usize| {
        let mut addresses = std::collections::HashSet::new();
        for _ in 0..count {
            let id = jit.add(module.clone()).unwrap();
            addresses.insert(jit.function("f").unwrap());
            jit.remove(id);
        }
        assert!(count < 1000 || addresses.len() < count / 2, "executable memory is given back and used again");
    };
    rounds(10);
    assert_eq!(allocation_counter::measure(|| rounds(1000)).bytes_current, 0);
}
