//! Reading the samples in `tests/data`.

use crate::support::repository;

/// The name and text of each file in a folder, in order of name.
pub fn files_in(folder: &str) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(repository(folder)).unwrap().map(Result::unwrap);
    let mut files: Vec<_> = entries
        .map(|file| (file.file_name().into_string().unwrap(), std::fs::read_to_string(file.path()).unwrap()))
        .collect();
    assert!(!files.is_empty(), "{folder} is empty");
    files.sort();
    files
}

/// The parts of a file that has an empty line between each two.
pub fn cases_in(file: &str) -> Vec<String> {
    std::fs::read_to_string(repository(file)).unwrap().split("\n\n").map(str::to_owned).collect()
}
