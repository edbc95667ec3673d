//! A temporary clone for the base of a comparison. JGit before 7, which builds use, cannot open a linked worktree.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::record::git;

pub struct Checkout {
    /// The place in the clone that corresponds to the head's directory.
    pub directory: PathBuf,
    _parent: TempDir,
}

impl Checkout {
    pub fn new(reference: &str, head: Option<&Path>) -> Result<Self> {
        let here = head.unwrap_or(Path::new("."));
        let prefix = git(here, ["rev-parse", "--show-prefix"]).context("--base-ref works inside a git repository")?;
        let commit = git(here, ["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")])
            .with_context(|| {
                format!("there is no commit '{reference}' here; fetch it first, as a shallow clone may lack it")
            })?;
        let parent = tempfile::Builder::new().prefix("warmgate-base-").tempdir()?;
        let root = parent.path().join("base");
        clone(git(here, ["rev-parse", "--show-toplevel"])?.as_ref(), &commit, &root)?;
        // The base may be older than the directory that holds the benchmarks.
        std::fs::create_dir_all(root.join(&prefix))?;
        Ok(Self { directory: root.join(prefix), _parent: parent })
    }
}

/// Checks a commit of a local repository out, with its submodules. The source is left as it is.
fn clone(source: &Path, commit: &str, target: &Path) -> Result<()> {
    git(source, ["clone".as_ref(), "--shared".as_ref(), "--no-checkout".as_ref(), ".".as_ref(), target.as_os_str()])?;
    // A shallow repository is not shared, and its clone has only what its branches reach.
    git(target, ["cat-file", "-e", commit])
        .or_else(|_| git(target, ["fetch", "--update-shallow", "origin", commit]))?;
    // Submodules, and large files, are found relative to it.
    if let Ok(origin) = git(source, ["remote", "get-url", "origin"]) {
        git(target, ["remote", "set-url", "origin", &origin])?;
    }
    git(target, ["checkout", "--detach", commit])?;
    let tree = git(target, ["ls-tree", "-r", "-z", commit])?;
    for (commit, path) in tree.split('\0').filter_map(|entry| entry.strip_prefix("160000 commit ")?.split_once('\t')) {
        // The head's own copy needs no network and no credentials.
        let own = source.join(path);
        if own.join(".git").exists() && git(&own, ["cat-file", "-e", commit]).is_ok() {
            clone(&own, commit, &target.join(path))?;
        } else if target.join(".gitmodules").exists() {
            git(target, ["submodule", "update", "--init", "--recursive", "--", path]).with_context(|| {
                format!("cannot check out the base's submodule {path}; fetch its commit {commit} first")
            })?;
        }
    }
    Ok(())
}
