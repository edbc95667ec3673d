//! That data flows one way through the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::project;

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => [path.to_owned()].into_iter().filter(|it| it.extension().is_some_and(|kind| kind == "rs")).collect(),
    }
}

/// What each module of a directory uses of its siblings, which it reaches through `path`.
fn uses(directory: &Path, path: &str) -> BTreeMap<String, BTreeSet<String>> {
    let modules: Vec<PathBuf> = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    let name = |module: &PathBuf| module.file_stem().unwrap().to_str().unwrap().to_owned();
    let (named, word) = (Regex::new(&format!(r"\b{path}::(\w+|\{{[^;]*)")).unwrap(), Regex::new(r"\w+").unwrap());
    let used = |module: &PathBuf| {
        let files = if path == "super" && module.is_dir() { sources(&module.join("mod.rs")) } else { sources(module) };
        let text: String = files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
        let words = named.captures_iter(&text).flat_map(|found| word.find_iter(found.get(1).unwrap().as_str()));
        let siblings =
            words.map(|it| it.as_str().to_owned()).filter(|it| modules.iter().any(|other| name(other) == *it));
        (name(module), siblings.filter(|it| *it != name(module)).collect())
    };
    modules.iter().map(used).collect()
}

#[test]
fn no_modules_import_each_other() {
    let root = PathBuf::from(project("src"));
    let directories: BTreeSet<PathBuf> = sources(&root).iter().map(|file| file.parent().unwrap().to_owned()).collect();
    assert!(uses(&root, "crate")["report"].contains("judge"));
    for directory in directories {
        let mut left = uses(&directory, if directory == root { "crate" } else { "super" });
        while let Some(leaf) =
            left.iter().find(|(_, used)| used.iter().all(|it| !left.contains_key(it))).map(|it| it.0.clone())
        {
            left.remove(&leaf);
        }
        assert!(left.is_empty(), "{}: {left:?}", directory.display());
    }
}
