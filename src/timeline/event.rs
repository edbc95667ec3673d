//! The events of a journal, in format version 2, of which version 1 is a part. The agent sends several of them as they stand.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    Call, Cpu, Finish, Histogram, Identity, JitRecord, Metric, Nanos, Pause, Phase, Purpose, Samples, Settings, Setup,
    Site, Tuning, brief, is_default,
};

pub const FORMAT_VERSION: u32 = 2;

/// Numbers the JVMs of a session from 1; 0 is warmgate itself.
pub type JvmId = u32;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    // From JMH's host.
    Declared(Box<Declared>),
    /// A round of forks begins. A fresh one supersedes the forks so far.
    Round {
        id: Identity,
        purpose: Purpose,
        fresh: bool,
    },
    /// An admitted benchmark is not run after all.
    Skipped {
        id: Identity,
        why: Skip,
    },
    Launch(Launch),
    Exit(Exit),
    Done {
        id: Identity,
        tuning: Option<Tuning>,
    },
    // From where the benchmark runs.
    Trial(Trial),
    /// The next of the sites that this JVM's samples refer to, counting from 0.
    Site(Site),
    Iteration(Box<Iteration>),
    Decision(Decision),
    Jit(JitRecord),
    /// Of a compilation that has turned out hot.
    Inlining {
        compilation: u32,
        calls: Vec<Call>,
    },
    Pause(Pause),
    CodeCacheFull,
    /// Version 1's stack samples, and what it read from bytecode. No check has a use for them.
    #[serde(alias = "caller")]
    Profile(serde_json::Value),
    TrialEnd(TrialEnd),
    Problem {
        message: String,
    },
    /// The JVM's connection closed.
    Gone,
    // From warmgate.
    Note {
        message: String,
    },
    /// The agent failed outside a benchmark, and may have missed some.
    Gap {
        message: String,
    },
    Finish(Finish),
}

impl Event {
    /// Whether its times and counters can have come from a run. Sums and differences of those never overflow.
    pub fn is_possible(&self) -> bool {
        /// As nanoseconds, over two years.
        const LARGEST: u64 = 1 << 56;
        let are_small = |values: &[i64]| values.iter().all(|value| value.unsigned_abs() < LARGEST);
        match self {
            Self::Jit(JitRecord { t, .. })
            | Self::Trial(Trial { t, .. })
            | Self::Launch(Launch { t, .. })
            | Self::Exit(Exit { t, .. }) => are_small(&[*t]),
            Self::Pause(pause) => are_small(&[pause.start, pause.end]),
            Self::Iteration(iteration) => {
                let Cpu { from, to, compilers, others, waited, stolen, kernel, .. } = iteration.cpu.unwrap_or_default();
                are_small(&[iteration.start, iteration.end, from, to, compilers, others, waited, stolen, kernel])
                    && iteration
                        .cpu_samples
                        .as_ref()
                        .is_none_or(|samples| samples.period > 0 && are_small(&[samples.period]))
            }
            _ => true,
        }
    }
}

/// Why a declared benchmark is not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    Excluded,
    OtherShard,
    /// An earlier session did all that is needed.
    Finished,
    Budget,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declared {
    pub id: Identity,
    pub settings: Settings,
    pub forks_chosen: bool,
    pub setup: Setup,
    pub skip: Option<Skip>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub id: Identity,
    pub warmup: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub probe: bool,
    #[serde(default)]
    pub t: Nanos,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exit {
    pub id: Identity,
    pub failure: Option<String>,
    /// As the host received them. A NaN or infinite score is null.
    pub scores: Vec<Option<f64>>,
    /// What the agent could not do, where that is why the fork said nothing itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    #[serde(default)]
    pub t: Nanos,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub id: Identity,
    pub settings: Settings,
    /// False for a trial that only warms the JVM up, as under `-wm BULK`.
    pub measured: bool,
    /// The seconds after which JMH interrupts an iteration.
    #[serde(default)]
    pub timeout: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub t: Nanos,
    /// Set where warmgate chooses the iterations.
    pub rule: Option<Rule>,
    /// The tier-ups that this fork brings forward.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempted: Vec<Attempted>,
}

/// A caller whose tier-up is brought forward.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempted {
    pub name: String,
    /// The factor on a Java method's thresholds. Guest code has none: it is promoted once the fork is warm.
    pub scale: Option<f64>,
    /// The call target of guest code that is being promoted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: u64,
    /// The seconds of iterations after which it would have come by itself.
    pub due: f64,
}

/// The settings of the adaptive stopping rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    /// The seconds after which a fork that is not warm gives up, and those that the budget leaves it.
    pub limit: f64,
    pub budget: Option<f64>,
    /// Whether to measure for as long again as warmup took, so that late trouble shows.
    pub calibrating: bool,
    /// Whether it is for a comparison, which takes the core's speed out of the score.
    pub comparing: bool,
    /// Whether the fork is a probe, which measures nothing.
    pub probing: bool,
    /// The seconds of warmup and of measurement that earlier forks or a plan show to be needed.
    pub known_warmup: f64,
    pub known_measurement: f64,
    /// The relative standard deviation between the earlier forks.
    pub between_forks: Option<f64>,
    /// The seconds of the long iterations that show whether short ones give the same score.
    pub test: Option<f64>,
    /// Whether another fork can take this one's place.
    pub may_discard: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Iteration {
    pub phase: Phase,
    pub start: Nanos,
    pub end: Nanos,
    pub score: Option<f64>,
    pub samples: u64,
    pub operations: u64,
    /// The bytes of the heap that are in use after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heap: Option<i64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub histogram: Histogram,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secondary: BTreeMap<String, Metric>,
    pub cpu: Option<Cpu>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_samples: Option<Samples<usize>>,
}

/// What a steered fork is told to do next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Warm,
    /// Warm up for one long iteration.
    Test,
    Measure,
    /// Measure once more, and tear the trial down.
    Last,
    /// Have these guest functions compiled in Truffle's last tier, and warm up further.
    Promote(Vec<Attempted>),
    /// Stop, and report these iterations.
    Keep(Vec<usize>),
    // The others stop without a result.
    GiveUp(String),
    OutOfTime(String),
    Discard(Lesson),
}

/// What the fork that replaces a discarded one does differently.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lesson {
    /// It brings these tier-ups forward.
    Hasten(Vec<Attempted>),
    /// Its iterations have their declared length, because of what this clause says.
    KeepLength(String),
    /// It warms up past the change that this sentence tells of.
    WarmLonger(String),
}

impl fmt::Display for Lesson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hasten(callers) => {
                let names: Vec<_> = callers.iter().map(|caller| brief(&caller.name)).collect();
                write!(f, "The tier-up of {} is brought forward.", names.join(" and "))
            }
            Self::KeepLength(why) => write!(f, "Iterations keep their declared length, since {why}."),
            Self::WarmLonger(why) => write!(f, "Warmup is made longer. {why}"),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrialEnd {
    pub failure: Option<String>,
    pub truffle_loaded: bool,
}
