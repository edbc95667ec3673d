//! What makes a benchmark the same benchmark, and what its score means.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Named;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Mode {
    #[serde(rename = "thrpt")]
    Throughput,
    #[default]
    #[serde(rename = "avgt")]
    AverageTime,
    #[serde(rename = "sample")]
    SampleTime,
    #[serde(rename = "ss")]
    SingleShot,
}

impl Mode {
    pub fn label(self) -> &'static str {
        match self {
            Self::Throughput => "thrpt",
            Self::AverageTime => "avgt",
            Self::SampleTime => "sample",
            Self::SingleShot => "ss",
        }
    }

    pub fn from_label(label: &str) -> Option<Self> {
        [Self::Throughput, Self::AverageTime, Self::SampleTime, Self::SingleShot]
            .into_iter()
            .find(|mode| mode.label() == label)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    pub name: String,
    pub params: BTreeMap<String, String>,
    pub mode: Mode,
    /// 0 where the input does not say.
    pub threads: u32,
}

impl Identity {
    /// Without a thread count that is only the machine's.
    pub fn portable(&self, threads_by_cores: bool) -> Self {
        Self { threads: if threads_by_cores { 0 } else { self.threads }, ..self.clone() }
    }

    /// Whether JMH's table could have shortened another name to this one. It leaves out the packages that all rows
    /// share, or gives their initials.
    pub fn may_stand_for(&self, whole: &Self) -> bool {
        let mut parts = whole.name.rsplit('.');
        let is_package = |part: &str| !part.contains(char::is_uppercase);
        let fits = |own: &str, part: &str| own == part || (own.len() == 1 && part.starts_with(own) && is_package(part));
        self.name.rsplit('.').all(|own| parts.next().is_some_and(|part| fits(own, part))) && parts.all(is_package)
    }

    /// What is left of it in any of JMH's files: the class, the method, and the parameters that are not empty.
    pub fn core(&self) -> Self {
        let params = self.params.iter().filter(|(_, value)| !value.is_empty());
        let params = params.map(|(key, value)| (key.clone(), value.clone())).collect();
        Self { name: self.name[self.package().len()..].to_owned(), params, mode: self.mode, threads: 0 }
    }

    /// `Class.method` and the parameters, without the package.
    pub fn short(&self) -> String {
        self.to_string().split_off(self.package().len())
    }

    /// With its last dot.
    pub fn package(&self) -> &str {
        self.name.rmatch_indices('.').nth(1).map_or("", |(dot, _)| &self.name[..=dot])
    }
}

impl Named for Identity {
    fn name(&self) -> &str {
        &self.name
    }
}

/// The name and parameters, as `--include` and the configuration's patterns see them.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.params.iter().try_for_each(|(key, value)| write!(f, " {key}={value}"))
    }
}

/// The unit of a score: time per operation, or operations per time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    time: &'static str,
    seconds: f64,
    pub is_rate: bool,
}

/// JMH's label, Java's `TimeUnit`, the label of JMH before 1.0, and the length in seconds.
const TIMES: [(&str, &str, &str, f64); 7] = [
    ("ns", "NANOSECONDS", "nsec", 1e-9),
    ("us", "MICROSECONDS", "usec", 1e-6),
    ("ms", "MILLISECONDS", "msec", 1e-3),
    ("s", "SECONDS", "sec", 1.0),
    ("min", "MINUTES", "m", 60.0),
    ("hr", "HOURS", "h", 3600.0),
    ("day", "DAYS", "d", 86_400.0),
];

impl Unit {
    pub fn new(time: &str, is_rate: bool) -> Option<Self> {
        let &(time, .., seconds) = TIMES.iter().find(|row| [row.0, row.1, row.2].contains(&time))?;
        Some(Self { time, seconds, is_rate })
    }

    /// Reads `us/op` or `ops/s`, and the bare `us` of old single-shot results.
    pub fn parse(label: &str) -> Option<Self> {
        match label.strip_prefix("ops/") {
            Some(time) => Self::new(time, true),
            None => Self::new(label.trim_end_matches("/op"), false),
        }
    }

    /// JMH's label for the unit of time, which [`Self::new`] reads.
    pub fn time(self) -> &'static str {
        self.time
    }

    /// A score as seconds per operation, so that lower is better in every mode.
    pub fn cost(self, score: f64) -> f64 {
        if self.is_rate { self.seconds / score } else { self.seconds * score }
    }

    /// The inverse of [`Self::cost`].
    pub fn score(self, cost: f64) -> f64 {
        if self.is_rate { self.seconds / cost } else { cost / self.seconds }
    }
}

impl Default for Unit {
    fn default() -> Self {
        Self { time: "s", seconds: 1.0, is_rate: false }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_rate { write!(f, "ops/{}", self.time) } else { write!(f, "{}/op", self.time) }
    }
}
