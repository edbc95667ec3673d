//! Opens what the user names: run directories, JMH's files, or standard input.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::formats;
use crate::record::{RunDir, load};
use crate::secrets::Secrets;
use crate::timeline::Run;

pub fn read(path: &Path) -> Result<Run> {
    let mut run = open(path)?;
    Secrets::default().run(&mut run);
    run.name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(run)
}

fn open(path: &Path) -> Result<Run> {
    if path == Path::new("-") {
        return formats::read(io::stdin().lock()).context("standard input");
    }
    if path.is_dir() {
        ensure!(
            !RunDir { path: path.to_owned() }.is_comparison(),
            "{0} holds a comparison; use `warmgate compare {0}/base {0}/head`, or one side, such as {0}/head",
            path.display()
        );
        return Ok(load(&RunDir::open(path)?)?.finish());
    }
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    formats::read(file).with_context(|| path.display().to_string())
}

/// Several inputs as one run, and the directories among them.
pub fn read_all(paths: &[PathBuf]) -> Result<(Run, Vec<RunDir>)> {
    let mut all = Run::default();
    for (input, path) in paths.iter().enumerate() {
        let run = read(path)?;
        ensure!(
            !run.benchmarks.is_empty() || !run.sessions.is_empty(),
            "{} holds no complete benchmark; the run that wrote it may have failed",
            path.display()
        );
        all.append(run, input);
    }
    all.attach_recordings();
    Ok((all, paths.iter().filter(|path| path.is_dir()).map(|path| RunDir { path: path.clone() }).collect()))
}
