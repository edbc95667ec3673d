//! One life of one benchmark in one JVM.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event::{Attempted, Lesson};
use super::{Call, JitEvent, Nanos, Samples, Settings, Tier, is_default, seconds};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Warmup,
    Measurement,
}

impl Phase {
    pub fn label(self) -> &'static str {
        if self == Self::Warmup { "warmup" } else { "measurement" }
    }
}

/// CPU time in the fork during an iteration, its setup and teardown included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cpu {
    pub from: Nanos,
    pub to: Nanos,
    pub compilers: Nanos,
    /// The rest of the process: mostly the collector, and threads that have ended.
    pub others: Nanos,
    /// How long the workers together were ready to run but had no core.
    pub waited: Nanos,
    /// What the hypervisor took from the average core.
    pub stolen: Nanos,
    pub cores: u32,
    /// Time in the kernel, and the bytes by which resident memory grew.
    #[serde(default)]
    pub kernel: Nanos,
    #[serde(default)]
    pub grown: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Joined {
    #[default]
    Avg,
    Sum,
    Max,
    Min,
}

/// A secondary result: a group's member, a counter, or a profiler's figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub score: Option<f64>,
    pub unit: String,
    /// How JMH joins it over iterations.
    #[serde(default, skip_serializing_if = "is_default")]
    pub joined: Joined,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub histogram: Histogram,
}

/// In sample mode, each time of a measurement iteration with how often it was seen.
pub type Histogram = Vec<(f64, u64)>;

/// Whether a secondary result is the GC profiler's bytes per operation. Before 1.37 its label began with a dot.
pub fn is_allocation(label: &str) -> bool {
    label.ends_with("gc.alloc.rate.norm")
}

/// The measured part of an iteration, without its setup and teardown.
#[derive(Clone, Debug, Default)]
pub struct Window {
    pub start: Nanos,
    pub end: Nanos,
    pub operations: u64,
    /// The bytes of the heap that are in use after its teardown.
    pub heap: Option<i64>,
    /// The iteration's weight in JMH's score in sample mode.
    pub samples: u64,
    pub cpu: Option<Cpu>,
    pub histogram: Histogram,
    pub secondary: BTreeMap<String, Metric>,
    /// None where the sampler did not run.
    pub cpu_samples: Option<Samples>,
}

impl Window {
    /// The logarithm of the time that a fixed piece of code took during it.
    pub fn yardstick(&self) -> Option<f64> {
        Some(self.cpu_samples.as_ref()?.yardstick).filter(|&it| it > 0).map(|it| f64::from(it).ln())
    }

    pub fn seconds(&self) -> f64 {
        seconds(self.end - self.start)
    }

    /// The share of the sampled CPU time in each tier.
    pub fn tiers(&self) -> BTreeMap<Tier, f64> {
        let mut tiers = BTreeMap::new();
        if let Some(samples) = &self.cpu_samples {
            samples.shares.iter().for_each(|it| *tiers.entry(it.site.tier).or_default() += f64::from(it.samples));
            let count = samples.count().max(1.0);
            tiers.values_mut().for_each(|share: &mut f64| *share = (1e4 * *share / count).round() / 1e4);
        }
        tiers
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pause {
    pub start: Nanos,
    pub end: Nanos,
    /// The bytes by which the heap shrank, to the megabyte.
    #[serde(default, skip_serializing_if = "is_default")]
    pub freed: u64,
}

/// Where a fork's JIT events came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// There are none.
    #[default]
    Timings,
    /// Compiler lines in console output. Positions are line numbers, not times.
    LineOrder,
    /// The agent, on the fork's own clock.
    Agent,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Complete,
    /// Still running, or the record stops here.
    Cut,
    Failed(String),
    /// Adaptive warmup gave up, for this reason.
    Unsettled(String),
    /// Its time was up before it could tell, as this sentence says.
    OutOfTime(String),
    /// Another fork takes its place.
    Discarded(Lesson),
}

/// `scores`, `phases` and `windows` have an entry for each iteration. They are separate lists so
/// that a JMH file, which has no windows, takes nine bytes an iteration.
#[derive(Clone, Debug, Default)]
pub struct Fork {
    pub scores: Vec<f64>,
    pub phases: Vec<Phase>,
    pub windows: Vec<Window>,
    /// In order of time within each engine.
    pub jit: Vec<JitEvent>,
    pub pauses: Vec<Pause>,
    /// The calls in each hot compilation of C2's, by its id.
    pub inlining: BTreeMap<u32, Vec<Call>>,
    pub is_code_cache_full: bool,
    /// The callers whose tier-up was to be brought forward.
    pub attempted: Vec<Attempted>,
    pub evidence: Evidence,
    /// What the agent could not do.
    pub problems: Vec<String>,
    pub truffle_loaded: bool,
    /// The settings in force, where they are known.
    pub settings: Option<Settings>,
    /// Whether warmgate chose the iterations. Those that it discarded count as warmup.
    pub steered: bool,
    /// The long iterations of a steered fork.
    pub tests: Vec<usize>,
    /// Whether a steered fork has been told that its next iteration is the last.
    pub is_torn_down: bool,
    /// When its trial began, and when JMH saw it end.
    pub started: Nanos,
    pub ended: Option<Nanos>,
    /// One of JMH's warmup forks, whose results it drops.
    pub is_warmup: bool,
    pub ending: Ending,
    pub session: usize,
}

impl Fork {
    /// A fork known only by its measurement scores.
    pub fn of_scores(scores: Vec<f64>) -> Self {
        Self { phases: vec![Phase::Measurement; scores.len()], scores, ..Self::default() }
    }

    /// The indices of the iterations in one phase.
    pub fn indices(&self, phase: Phase) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.phases.len()).filter(move |&index| self.phases[index] == phase)
    }

    /// Each iteration's number within its phase, as JMH counts them.
    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.phases.iter().scan([0, 0], |counts, &phase| {
            counts[phase as usize] += 1;
            Some(counts[phase as usize])
        })
    }

    /// Whether its measurement is part of the result.
    pub fn counts(&self) -> bool {
        !self.is_warmup && !matches!(self.ending, Ending::Cut | Ending::OutOfTime(_))
    }

    /// From the start of its trial to the end of its last iteration.
    pub fn wall_seconds(&self) -> f64 {
        self.windows.last().map_or(0.0, |last| seconds(last.end - self.started))
    }

    /// The bytes allocated in an iteration and its fixtures: what the heap grew by, and what was collected meanwhile.
    /// Unknown where the heap shrank and no pause says by how much, as under a concurrent collector.
    pub fn allocated(&self, index: usize) -> Option<f64> {
        let (before, window) = (self.windows.get(index.checked_sub(1)?)?, self.windows.get(index)?);
        let pauses_until = |window: &Window| {
            let end = window.cpu.map_or(window.end, |cpu| cpu.to);
            self.pauses.partition_point(|pause| pause.end <= end)
        };
        let pauses = self.pauses.get(pauses_until(before)..pauses_until(window))?;
        let bytes = window.heap? as f64 - before.heap? as f64 + pauses.iter().map(|it| it.freed as f64).sum::<f64>();
        // The log gives whole megabytes.
        (bytes >= -f64::from(1 << 20) * pauses.len() as f64).then_some(bytes.max(0.0))
    }

    /// Whether it ran under `-f 0`, in JMH's own JVM.
    pub fn runs_in_host(&self) -> bool {
        self.settings.is_some_and(|settings| settings.forks == 0)
    }

    /// Whether `windows` holds real times.
    pub fn is_timed(&self) -> bool {
        self.evidence == Evidence::Agent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocation_is_the_growth_of_the_heap_and_what_was_collected() {
        let window = |(end, megabytes): (Nanos, i64)| Window { end, heap: Some(megabytes << 20), ..Window::default() };
        let fork = Fork {
            windows: [(10, 100), (20, 300), (30, 50), (40, 20)].map(window).into(),
            pauses: vec![Pause { start: 24, end: 25, freed: 450 << 20 }],
            ..Fork::default()
        };
        let megabytes = [0, 1, 2, 3].map(|index| fork.allocated(index).map(|bytes| bytes as i64 >> 20));
        assert_eq!(megabytes, [None, Some(200), Some(200), None]);
    }
}
