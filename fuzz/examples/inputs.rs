//! `inputs FOLDER [MUTANTS]` writes each target's seeds to `FOLDER/TARGET`, and that many changed copies of them.
//!
//! The seeds are the repository's own samples. What is written depends on the repository and on nothing else.

#[path = "../../tests/support/old_intrinsics.rs"]
mod old_intrinsics;

use std::path::Path;
use std::{fs, io};

use fastrand::Rng;
use irena::emit::offload::{Container, ImageKind, Language};
use irena_fuzz::{checks, mutate};

const LONGEST: usize = 16 << 10;

/// Adds the modules in a file or under a folder, in order of name.
fn add_samples(path: &Path, samples: &mut Vec<Vec<u8>>) -> io::Result<()> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_for_each(|path| add_samples(path, samples));
    }
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("ll" | "bc") => samples.push(fs::read(path)?),
        Some("txt") => {
            let text = fs::read_to_string(path)?.replace("\n==", "\n\n;");
            samples.extend(text.split("\n\n").map(Vec::from));
        }
        Some("cases") => {
            let text = fs::read_to_string(path)?;
            let (shared, cases) = text.split_once("===").unwrap_or_default();
            let lines = cases.lines().skip(1).filter(|line| !line.starts_with("==="));
            samples.extend(lines.map(|line| format!("{shared}{line}\n").into_bytes()));
        }
        _ => {}
    }
    Ok(())
}

fn containers() -> Vec<Vec<u8>> {
    let strings = [("triple", "spirv64"), ("arch", "64"), ("symbols", "one\ntwo\r\n")];
    let strings = strings.map(|(key, value)| (key.as_bytes(), value.as_bytes())).into();
    let full = Container { kind: ImageKind::SPIRV, language: Language::SYCL, flags: 1, strings, image: b"an image" };
    let [full, empty] = [full, Container::default()].map(|container| container.write().expect("it is sound"));
    vec![[&full[..], &empty].concat(), full, empty]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: inputs FOLDER [MUTANTS]")?;
    let mutants: usize = std::env::args().nth(2).map_or(Ok(0), |count| count.parse())?;

    let mut samples = Vec::new();
    for source in ["../examples", "../tests/data"] {
        add_samples(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source), &mut samples)?;
    }
    samples.extend(old_intrinsics::signatures().iter().map(|old| (old.declaration() + &old.caller()).into_bytes()));
    samples.retain(|sample| (1..=LONGEST).contains(&sample.len()));
    let (mut bitcode, text): (Vec<_>, Vec<_>) = samples.into_iter().partition(|it| irena::bitcode::is_bitcode(it));
    let read = |sample: &Vec<u8>| irena::read(irena_fuzz::modules_in(sample).next()?, "input").ok();
    bitcode.extend(text.iter().filter_map(|sample| irena::bitcode::write(&read(sample)?).ok()));
    let valid = text.iter().filter(|sample| read(sample).and_then(checks::valid).is_some()).cloned().collect();
    let mut random = Rng::with_seed(0);
    let noise: Vec<Vec<u8>> = (4..300).map(|len| (0..len).map(|_| random.u8(..)).collect()).collect();

    // The last column divides the number of mutants, for the targets that are slow.
    for (target, seeds, cost) in [
        ("bitcode", bitcode, 1),
        ("container", containers(), 1),
        ("edits", noise.clone(), 20),
        ("generated", noise, 20),
        ("passes", valid, 4),
        ("text", text, 1),
    ] {
        let folder = Path::new(&folder).join(target);
        fs::create_dir_all(&folder)?;
        for (index, seed) in seeds.iter().enumerate() {
            fs::write(folder.join(format!("seed-{index}")), seed)?;
        }
        for index in 0..mutants / cost {
            let (mut random, mut mutant) = (Rng::with_seed(index as u64), seeds[index % seeds.len()].clone());
            (0..random.u8(1..3)).for_each(|_| mutate::any(&mut random, &mut mutant));
            fs::write(folder.join(format!("mutant-{index}")), mutant)?;
        }
    }
    Ok(())
}
