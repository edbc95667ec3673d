//! Starts the real binary, and reads what it says.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub fn project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn tools() -> PathBuf {
    std::env::var_os("WARMGATE_TOOLS")
        .map_or_else(|| dirs::home_dir().unwrap().join(".cache/warmgate-tools"), PathBuf::from)
}

/// A temporary working directory. Its name holds a space, as users' do.
pub struct Place(tempfile::TempDir);

impl Place {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("warmgate test ").tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn command<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warmgate"));
        command.args(arguments).current_dir(self.path()).stdin(std::process::Stdio::null());
        command.env_remove("GITHUB_ACTIONS").env_remove("GITHUB_STEP_SUMMARY").env_remove("COLUMNS");
        command
    }

    pub fn warmgate<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Answer {
        Answer::of(&mut self.command(arguments))
    }
}

#[derive(Debug)]
pub struct Answer {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Answer {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Answer {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let tail = |text: &str| {
            text.lines().rev().take(25).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>().join("\n")
        };
        let advice: Vec<_> = self
            .stdout
            .lines()
            .filter(|line| line.contains("\"advice\"") || line.contains("\"explanation\""))
            .collect();
        assert_eq!(self.code, Some(code), "\n{}\n{}\n{advice:#?}", tail(&self.stdout), tail(&self.stderr));
        self
    }

    /// Exit code 2, with a message that holds these words.
    #[track_caller]
    pub fn refuses(self, words: &str) {
        let answer = self.exits(2);
        assert!(answer.stderr.contains(words), "no '{words}' in: {}", answer.stderr);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The first benchmark or comparison whose name ends so.
#[track_caller]
pub fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    let rows = list(report.get("benchmarks").unwrap_or(&report["comparisons"]));
    rows.iter()
        .find(|row| row["name"].as_str().unwrap().ends_with(name))
        .unwrap_or_else(|| panic!("no {name} in the report"))
}

#[track_caller]
pub fn assert_verdict(row: &Value, verdict: &str, reason: &str) {
    let has_reason = reason.is_empty() || list(&row["reasons"]).iter().any(|found| found["code"] == reason);
    assert!(row["verdict"] == verdict && has_reason, "{} is {}, for {:#}", row["name"], row["verdict"], row["reasons"]);
}

/// Whether each measurement iteration of a benchmark's first fork is accepted.
pub fn accepted(row: &Value) -> Vec<bool> {
    list(&row["forks"][0]["iterations"])
        .iter()
        .filter(|iteration| iteration["phase"] == "measurement")
        .map(|iteration| iteration["accepted"] == true)
        .collect()
}
