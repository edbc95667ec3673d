//! One start of the user's command, and the machine that it ran on.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nanos;
use crate::config::Config;

/// What can disturb or change a measurement. A fact that the system does not give is absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Host {
    pub name: String,
    pub os: String,
    pub cpu: String,
    pub cores: u32,
    pub memory_gib: f64,
    /// The load average over the minute before the run.
    pub load: f64,
    pub governor: Option<String>,
    pub turbo: Option<bool>,
    /// The control group's limit, in cores.
    pub cpu_quota: Option<f64>,
}

/// The kind of machine, which CI runners of one pool share.
impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} cores, {}", self.cpu, self.cores, self.os)
    }
}

/// Share `index` of `count`, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const MOST: u32 = 100_000;
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }))
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .filter(|shard| shard.count <= Self::MOST)
            .ok_or_else(|| format!("write I/N with I from 1 to N, and N at most {}, such as 2/8", Self::MOST))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// A stretch of one session's stamped log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stretch {
    pub session: usize,
    pub from: Nanos,
    pub to: Nanos,
}

/// The lines of some stretches.
pub type Excerpts = BTreeMap<Stretch, Vec<String>>;

/// A side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Base,
    Head,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Base { "base" } else { "head" })
    }
}

/// How the command ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finish {
    pub t: Nanos,
    /// None where a signal ended it.
    pub exit_code: Option<i32>,
    pub interrupted: bool,
    /// Why the job could not be done, where warmgate knows.
    pub trouble: Option<String>,
    /// Whether the trouble is only that the project has no benchmarks, as the base of a comparison may.
    pub has_no_benchmarks: bool,
}

impl Finish {
    pub fn ending(&self) -> String {
        self.exit_code.map_or("was killed by a signal".to_owned(), |code| format!("exited with code {code}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Run,
    Tune,
    Compare,
}

/// Where the benchmarks' settings came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Declared,
    Adaptive,
    Planned,
}

/// What warmgate was asked to do with a command. It is written as the user would, such as `run --adaptive`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Task {
    pub verb: Verb,
    pub method: Method,
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = ["run", "tune", "compare"][self.verb as usize];
        write!(f, "{verb}{}", ["", " --adaptive", " --plan"][self.method as usize])
    }
}

impl From<Task> for String {
    fn from(task: Task) -> Self {
        task.to_string()
    }
}

impl TryFrom<String> for Task {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let methods = [Method::Declared, Method::Adaptive, Method::Planned];
        let all = [Verb::Run, Verb::Tune, Verb::Compare].map(|verb| methods.map(|method| Self { verb, method }));
        all.into_iter().flatten().find(|task| task.to_string() == text).ok_or_else(|| format!("'{text}' is no job"))
    }
}

/// The first line of a journal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Session {
    pub format_version: u32,
    pub warmgate_version: String,
    /// RFC 3339.
    pub started: String,
    /// With secrets masked.
    pub command: Vec<String>,
    /// None where the journal stops within this line.
    pub job: Option<Task>,
    pub shard: Option<Shard>,
    pub host: Host,
    /// The git commit that the command ran in.
    pub revision: Option<String>,
    /// The configuration file and the flags that the run was judged by.
    pub config: Config,
    pub flags: Config,
    /// None where the record stops short.
    #[serde(skip)]
    pub finish: Option<Finish>,
    /// Which of several inputs it came from.
    #[serde(skip)]
    pub input: usize,
}

impl Session {
    pub fn is_comparison(&self) -> bool {
        self.job.is_some_and(|task| task.verb == Verb::Compare)
    }
}
