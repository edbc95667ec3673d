//! A benchmark, with its settings and its forks.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event::{Lesson, Skip};
use super::{Ending, Fork, Identity, JitEvent, Mode, Phase, Unit, is_default};

/// A benchmark, and which of a command's runs of it is meant.
pub type Key = (Identity, usize);

/// Warmup or measurement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stage {
    pub iterations: u32,
    /// Seconds per iteration; 0 in single-shot mode.
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub forks: u32,
    pub warmup: Stage,
    pub measurement: Stage,
}

impl Settings {
    /// A single shot takes as long as it takes, whatever time is declared for it.
    pub fn in_mode(self, mode: Mode) -> Self {
        let stage = |stage: Stage| if mode == Mode::SingleShot { Stage { seconds: 0.0, ..stage } } else { stage };
        Self { warmup: stage(self.warmup), measurement: stage(self.measurement), ..self }
    }
}

/// How a benchmark was run, apart from its settings. A JMH file leaves some of it empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub time_unit: String,
    pub operations_per_invocation: Option<u32>,
    pub batch_size: Option<u32>,
    pub warmup_batch_size: Option<u32>,
    pub jmh_version: String,
    pub jvm: String,
    pub jdk_version: String,
    pub vm_name: String,
    pub vm_version: String,
    /// With secrets masked, and without warmgate's own argument.
    pub jvm_args: Vec<String>,
    pub profilers: Vec<String>,
    /// Whether a state has `Level.Iteration` fixtures.
    pub iteration_fixtures: bool,
    /// Whether the thread count is the machine's, as with `@Threads(MAX)`.
    #[serde(skip_serializing_if = "is_default")]
    pub threads_by_cores: bool,
    /// `-gc true`.
    #[serde(skip_serializing_if = "is_default")]
    pub forces_gc: bool,
    /// The `Level.Invocation` fixtures, as `package.Class.method`. JMH does not time them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invocation_fixtures: Vec<String>,
    /// A checksum of the benchmark's class and its superclasses.
    pub code: Option<String>,
}

impl Setup {
    /// Whether something starts afresh with each iteration, which can tie the score to the iteration's length.
    pub fn resets_iterations(&self) -> bool {
        self.iteration_fixtures || self.forces_gc
    }

    /// The size of a warmup batch, in measured ones.
    pub fn warmup_ratio(&self) -> f64 {
        let sizes = self.warmup_batch_size.zip(self.batch_size);
        sizes.map_or(1.0, |(warmup, measured)| f64::from(warmup.max(1)) / f64::from(measured.max(1)))
    }

    pub fn describe_jvm(&self) -> String {
        format!("{} {}", self.vm_name, self.vm_version).trim().to_owned()
    }
}

/// Why a round of forks was run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Measure,
    Calibrate,
    Confirm,
}

/// Forks that later ones have superseded.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub purpose: Purpose,
    pub forks: Vec<Fork>,
}

/// What `tune` concluded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tuning {
    /// The confirmed settings; none where tuning did not succeed.
    pub settings: Option<Settings>,
    pub calibrated_score: Option<f64>,
    /// The standard deviation between forks, as a fraction of the score.
    pub fork_variation: Option<f64>,
    pub meets_tolerance: bool,
    pub note: String,
}

/// What steered forks have shown of short iterations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LengthTest {
    Untested,
    Harmless,
    Matters,
}

/// What a JMH file says of a benchmark as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub score: f64,
    /// Half of JMH's 99.9% interval over `count` iterations.
    pub error: Option<f64>,
    pub count: u64,
}

/// A secondary result, with a value for each fork.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secondary {
    pub unit: String,
    pub forks: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Benchmark {
    pub id: Identity,
    /// Counts from 0 where one command runs the same benchmark several times.
    pub occurrence: usize,
    pub unit: Unit,
    pub setup: Setup,
    /// The benchmark's own settings; none where the input does not say.
    pub declared: Option<Settings>,
    /// Whether the user chose the fork count, with `@Fork` or `-f`.
    pub forks_chosen: bool,
    /// The forks that count, and why they were run.
    pub forks: Vec<Fork>,
    pub purpose: Purpose,
    pub earlier: Vec<Attempt>,
    /// Extra forks that JMH never saw, in which pending tier-ups were tried. They serve every attempt.
    pub probes: Vec<Fork>,
    /// What they took, with the start of their JVMs.
    pub probe_seconds: f64,
    /// Steered forks that gave no score, only a lesson for the next.
    pub discarded: Vec<Fork>,
    pub summary: Option<Summary>,
    /// By label, from a JMH file. A recorded run has them in its iterations.
    pub secondary: BTreeMap<String, Secondary>,
    /// What a JMH file lacks of the forks and iterations that it declares, as a sentence.
    pub shortfall: Option<String>,
    pub tuning: Option<Tuning>,
    /// Set while no session has been given the benchmark to run.
    pub skipped: Option<Skip>,
    /// Whether all its forks ran, or one failed.
    pub done: bool,
    /// The session in which it last ran; none for a JMH file.
    pub session: Option<usize>,
    /// The value of the last digit, where scores were read from rounded text.
    pub rounding: f64,
    pub recordings: Vec<Recording>,
}

/// A JFR recording of a benchmark's measurement: events and samples, without iterations.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub jit: Vec<JitEvent>,
    pub samples: u32,
    /// By `package.Class.method`.
    pub methods: HashMap<String, Heat>,
    /// Why compilations may be missing from it.
    pub hidden: Option<String>,
}

/// How often a method was on a recording's stacks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Heat {
    /// On top.
    pub own: u32,
    /// So near the top that the code on top may be inlined into it.
    pub near: u32,
}

impl Benchmark {
    /// Whether it belongs in this run's report: another shard's, or an excluded one, does not.
    pub fn is_wanted(&self) -> bool {
        matches!(self.skipped, None | Some(Skip::Budget))
    }

    pub fn key(&self) -> Key {
        (self.id.clone(), self.occurrence)
    }

    /// Its identity on any machine, as plans and shards know it.
    pub fn portable_id(&self) -> Identity {
        self.id.portable(self.setup.threads_by_cores)
    }

    /// Seconds that one thread spends in one invocation of the benchmark method (or batch of them).
    pub fn invocation_seconds(&self, score: f64) -> f64 {
        let threads = if self.unit.is_rate { self.id.threads.max(1) } else { 1 };
        self.unit.cost(score) * f64::from(threads) * f64::from(self.setup.operations_per_invocation.unwrap_or(1))
    }

    /// The calls that make one operation of an iteration. A steered fork warms up in the batches that it measures.
    pub fn batch(&self, fork: &Fork, index: usize) -> f64 {
        let is_own = fork.phases[index] == Phase::Warmup && !fork.steered;
        f64::from(self.setup.warmup_batch_size.filter(|_| is_own).or(self.setup.batch_size).unwrap_or(1).max(1))
    }

    /// An iteration's seconds per operation, for a batch of the size that is measured.
    pub fn cost(&self, fork: &Fork, index: usize) -> f64 {
        let measured = f64::from(self.setup.batch_size.unwrap_or(1).max(1));
        self.unit.cost(fork.scores[index]) * measured / self.batch(fork, index)
    }

    pub fn length_test(&self) -> LengthTest {
        let mut forks = self.earlier.iter().flat_map(|attempt| &attempt.forks).chain(&self.forks);
        if self.discarded.iter().any(|fork| matches!(fork.ending, Ending::Discarded(Lesson::KeepLength(_)))) {
            LengthTest::Matters
        } else if forks.any(|fork| !fork.tests.is_empty() && fork.ending == Ending::Complete) {
            LengthTest::Harmless
        } else {
            LengthTest::Untested
        }
    }

    /// Whether iterations of another length may measure something else.
    pub fn keeps_iteration_length(&self) -> bool {
        match self.length_test() {
            _ if self.id.mode == Mode::SingleShot => true,
            LengthTest::Untested => self.setup.resets_iterations(),
            tested => tested == LengthTest::Matters,
        }
    }

    /// Whether its forks had the settings that it declares, and not a plan's or warmgate's.
    pub fn ran_as_declared(&self) -> bool {
        let stages = |settings: Option<Settings>| settings.map(|it| (it.warmup, it.measurement));
        self.forks.iter().all(|fork| !fork.steered && stages(fork.settings) == stages(self.declared))
    }

    /// The forks whose results JMH reports.
    pub fn measured_forks(&self) -> impl Iterator<Item = &Fork> {
        self.forks.iter().filter(|fork| !fork.is_warmup)
    }
}
