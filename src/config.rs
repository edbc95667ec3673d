//! What the user can set, in `warmgate.toml` or with flags, and what that comes to for one benchmark.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// A benchmark, which displays as its name and parameters.
pub trait Named: fmt::Display {
    fn name(&self) -> &str;
}

/// A fraction that is written as a percentage, such as `5%`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Percent(f64);

impl Percent {
    pub fn fraction(self) -> f64 {
        self.0 / 100.0
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A bare 0.5 could mean a half or half a percent, so the sign is required.
        let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
        number
            .filter(|number| *number > 0.0 && number.is_finite())
            .map(Self)
            .ok_or_else(|| format!("'{text}' is not a percentage above zero; write it like 5% or 2.5%"))
    }
}

impl TryFrom<String> for Percent {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Percent> for String {
    fn from(percent: Percent) -> Self {
        format!("{}%", percent.0)
    }
}

/// A regular expression that is searched for in a benchmark's name and parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Regex);

impl Pattern {
    /// As in JMH, `$` can anchor the end of the name, whatever parameters follow.
    pub fn matches(&self, id: &impl Named) -> bool {
        self.0.is_match(id.name()) || self.0.is_match(&id.to_string())
    }
}

impl FromStr for Pattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        Regex::new(text).map(Self)
    }
}

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, regex::Error> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A verdict or outcome that can give exit code 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Failed,
    Unstable,
    Unwarmed,
    Unverified,
    Regressed,
    Inconclusive,
    Incomparable,
    Removed,
    Never,
}

/// One layer of settings: a file, or the flags.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub tolerance: Option<Percent>,
    pub threshold: Option<Percent>,
    pub fork_spread: Option<Percent>,
    pub strict: Option<bool>,
    pub probe: Option<bool>,
    pub max_forks: Option<std::num::NonZeroU32>,
    pub fail_on: Option<Vec<FailOn>>,
    /// What a comparison gates on beside the time.
    pub gate_on: Option<Vec<String>>,
    pub allow_empty_base: Option<bool>,
    pub known_unstable: Vec<Pattern>,
    /// Options for sbatch, before those of the command line.
    pub sbatch: Vec<String>,
    pub benchmark: Vec<Override>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<Accepted>,
}

impl Config {
    /// Without what decides a gate, which belongs to the command that is running and not to a stored run.
    pub fn without_gate(self) -> Self {
        let benchmark = self.benchmark.into_iter().map(|entry| Override { threshold: None, ..entry }).collect();
        let (fail_on, gate_on, allow_empty_base, threshold, known_unstable, accepted) = Default::default();
        Self { fail_on, gate_on, allow_empty_base, threshold, known_unstable, accepted, benchmark, ..self }
    }

    /// These settings, with the benchmarks' versions that another checkout declares.
    pub fn with_versions_of(&self, other: Self) -> Self {
        let limits = self.benchmark.iter().map(|entry| Override { version: None, ..entry.clone() });
        let versions = other.benchmark.into_iter().map(|entry| Override {
            tolerance: None,
            threshold: None,
            fork_spread: None,
            ..entry
        });
        Self { benchmark: limits.chain(versions).collect(), ..self.clone() }
    }

    pub fn version(&self, id: &impl Named) -> Option<&str> {
        self.benchmark.iter().rev().filter(|entry| entry.pattern.matches(id)).find_map(|entry| entry.version.as_deref())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Override {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    pub tolerance: Option<Percent>,
    pub threshold: Option<Percent>,
    pub fork_spread: Option<Percent>,
    /// Raised by the user when the benchmark's number changes its meaning.
    pub version: Option<String>,
}

/// A change that `history` is not to fail for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    /// The first run with the new level: its name, or the start of its commit or its date.
    pub from: String,
}

/// The settings for one benchmark.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// How far from the steady score a result may land.
    pub tolerance: f64,
    /// The slowdown that counts as a regression.
    pub threshold: f64,
    /// How much slower than the fastest fork the slowest may be.
    pub fork_spread: f64,
    /// Whether every compilation is material.
    pub strict: bool,
    /// Whether a pending tier-up may be tried in an extra fork.
    pub probe: bool,
    pub max_forks: Option<u32>,
    pub known_unstable: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            tolerance: 0.05,
            threshold: 0.05,
            fork_spread: 0.25,
            strict: false,
            probe: true,
            max_forks: None,
            known_unstable: false,
        }
    }
}

impl Policy {
    /// The most forks to run or recommend: JMH's default unless the user says otherwise.
    pub fn fork_limit(&self) -> u32 {
        self.max_forks.unwrap_or(5)
    }

    fn set_limits(&mut self, given: [Option<Percent>; 3]) {
        for (limit, given) in [&mut self.tolerance, &mut self.threshold, &mut self.fork_spread].into_iter().zip(given) {
            *limit = given.map_or(*limit, Percent::fraction);
        }
    }
}

/// Layers of settings, in which later ones win.
#[derive(Clone, Debug, Default)]
pub struct Layers(pub Vec<Config>);

impl Layers {
    pub fn policy(&self, id: &impl Named) -> Policy {
        let mut policy = Policy { max_forks: self.max_forks(), ..Policy::default() };
        for layer in &self.0 {
            policy.set_limits([layer.tolerance, layer.threshold, layer.fork_spread]);
            policy.strict = layer.strict.unwrap_or(policy.strict);
            policy.probe = layer.probe.unwrap_or(policy.probe);
            policy.known_unstable |= layer.known_unstable.iter().any(|pattern| pattern.matches(id));
            for entry in layer.benchmark.iter().filter(|entry| entry.pattern.matches(id)) {
                policy.set_limits([entry.tolerance, entry.threshold, entry.fork_spread]);
            }
        }
        policy
    }

    pub fn max_forks(&self) -> Option<u32> {
        self.0.iter().rev().find_map(|layer| layer.max_forks).map(u32::from)
    }

    pub fn fail_on(&self) -> Option<&[FailOn]> {
        self.0.iter().rev().find_map(|layer| layer.fail_on.as_deref())
    }

    pub fn gate_on(&self) -> &[String] {
        self.0.iter().rev().find_map(|layer| layer.gate_on.as_deref()).unwrap_or_default()
    }

    pub fn accepted(&self) -> impl Iterator<Item = &Accepted> {
        self.0.iter().flat_map(|layer| &layer.accepted)
    }

    pub fn allows_empty_base(&self) -> bool {
        self.0.iter().rev().find_map(|layer| layer.allow_empty_base).unwrap_or(false)
    }
}
