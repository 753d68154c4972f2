//! Any bytes are offload containers or an error. What is read can be written again, and wrapped in a valid module.

#![no_main]

use irena::Module;
use irena::emit::offload::{self, Container, Options, SyclOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for container in Container::read_all(bytes).unwrap_or_default() {
        let written = container.write().expect("no string that was read has a zero byte");
        assert_eq!(Container::read_all(&written).unwrap(), [container]);
    }
    let mut module = Module::for_target("input", "x86_64-unknown-linux-gnu").unwrap();
    let openmp = offload::wrap_openmp(&mut module, &[bytes], &Options::default());
    let sycl = offload::wrap_sycl(&mut module, &[bytes], &SyclOptions::default());
    assert_eq!(module.globals().next().is_some(), openmp.is_ok() || sycl.is_ok());
    module.verify().unwrap();
});
