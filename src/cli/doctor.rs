//! `doctor`. It reads, and changes nothing.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::output;
use crate::record::host;
use crate::report::doctor::{Jvm, examine, render};

#[derive(clap::Args)]
pub struct Args {
    /// The JVM to examine
    #[arg(long, value_name = "PATH", default_value = "java")]
    java: PathBuf,
    /// What goes to standard output
    #[arg(long, default_value = "text", value_parser = ["text", "json"])]
    format: String,
}

pub fn doctor(args: &Args) -> Result<()> {
    let (host, jvm) = (host::describe(), probe(&args.java));
    let findings = examine(&host, &jvm);
    output::to_stdout(|out| match args.format.as_str() {
        "json" => output::write_json(
            out,
            &serde_json::json!({"format_version": 1, "host": host, "jvm": jvm.as_ref().ok(), "findings": findings}),
        ),
        _ => output::write_text(out, &format!("{host}\n{}", render(&findings, output::width()))),
    })
}

fn probe(java: &Path) -> Result<Jvm, String> {
    let ask = |arguments: &[&str]| {
        let output = Command::new(java)
            .args(arguments)
            .output()
            .map_err(|error| format!("cannot run {}: {error}", java.display()))?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        output.status.success().then_some(text).ok_or_else(|| format!("{} does not start", java.display()))
    };
    let settings = ask(&["-XX:+PrintFlagsFinal", "-XshowSettings:properties", "-version"])?;
    let value = |name: &str| {
        settings
            .lines()
            .filter_map(|line| line.split_once('='))
            .find(|(key, _)| key.split_whitespace().any(|word| word == name))
            .map_or("", |(_, value)| value.trim())
    };
    let modules = ask(&["--list-modules"]).unwrap_or_default();
    Ok(Jvm {
        version: format!("{} {}", value("java.vm.name"), value("java.runtime.version")),
        logs_compilations: ask(&["-Xlog:jit+compilation=off", "-version"]).is_ok(),
        modules: modules.lines().filter_map(|line| line.split_once('@')).map(|(name, _)| name.to_owned()).collect(),
        is_interpreted: value("java.vm.info").contains("interpreted"),
        has_jvmci: value("EnableJVMCI").starts_with("true"),
    })
}
