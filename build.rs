//! Compiles the Java agent and its native sampler, which the binary embeds.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=java-agent");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    build_agent(&out)?;
    build_sampler(&out)
}

/// On a system that it has no module for, the library is empty: it then fails to load, and runs are unverified.
fn build_sampler(out: &Path) -> Result<()> {
    let library = out.join("sampler.so");
    let (os, arch) = (env::var("CARGO_CFG_TARGET_OS")?, env::var("CARGO_CFG_TARGET_ARCH")?);
    // A type check for another system has no linker for it.
    println!("cargo::rerun-if-env-changed=WARMGATE_CHECK_ONLY");
    let is_known = ["linux", "macos"].contains(&os.as_str()) && ["x86_64", "aarch64"].contains(&arch.as_str());
    if !is_known || env::var_os("WARMGATE_CHECK_ONLY").is_some() {
        return Ok(fs::write(library, "")?);
    }
    let status = Command::new(env::var("RUSTC")?)
        .args(["--edition=2024", "--crate-type=cdylib", "--crate-name=sampler", "--target", &env::var("TARGET")?])
        .args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols", "-Ctarget-feature=-crt-static"])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(["java-agent/sampler/lib.rs", "-o"])
        .arg(library)
        .status()?;
    ensure!(status.success(), "rustc could not compile the sampler");
    Ok(())
}

fn build_agent(out: &Path) -> Result<()> {
    let classes = tempfile::tempdir_in(out)?;
    let javac = env::var_os("JAVA_HOME").map_or("javac".into(), |home| Path::new(&home).join("bin/javac"));
    let status = Command::new(&javac)
        .args(["--release", "8", "-Xlint:-options", "-d"])
        .arg(classes.path())
        .args(files(Path::new("java-agent/warmgate"))?)
        .status()
        .with_context(|| format!("cannot run {}: install JDK 25, or set JAVA_HOME", javac.display()))?;
    ensure!(status.success(), "javac could not compile the agent");

    // Stored, because every JVM of a build loads it; undated, so that equal sources give an equal jar.
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut jar = zip::ZipWriter::new(fs::File::create(out.join("agent.jar"))?);
    jar.start_file("META-INF/MANIFEST.MF", options)?;
    jar.write_all(b"Manifest-Version: 1.0\r\nPremain-Class: warmgate.Premain\r\n\r\n")?;
    for class in files(&classes.path().join("warmgate"))? {
        let name = class.file_name().context("a class file has a name")?;
        jar.start_file(format!("warmgate/{}", name.display()), options)?;
        jar.write_all(&fs::read(&class)?)?;
    }
    jar.finish()?;
    Ok(())
}

fn files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
