//! What a run is asked to do.

use std::collections::{HashMap, HashSet};

use super::shard::Sharder;
use crate::config::{Layers, Pattern};
use crate::timeline::event::Trial;
use crate::timeline::{Benchmark, Key, Mode, Setup};
use crate::tune::plan::Plan;

/// Profilers that work an iteration at a time. The others count on the declared iterations to start and stop.
const STEERABLE_PROFILERS: [(&str, &str); 6] = [
    ("gc", "GCProfiler"),
    ("stack", "StackProfiler"),
    ("cl", "ClassloaderProfiler"),
    ("comp", "CompilerProfiler"),
    ("pauses", "PausesProfiler"),
    ("mempool", "MemPoolProfiler"),
];
/// The default time limit of a fork, in seconds.
const FORK_LIMIT: f64 = 180.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Job {
    /// Runs each benchmark with its own settings, or its plan's.
    #[default]
    Verify,
    Adaptive,
    Tune,
}

#[derive(Debug, Default)]
pub struct Orders {
    pub job: Job,
    pub layers: Layers,
    pub plan: Option<Plan>,
    pub include: Option<Pattern>,
    pub sharder: Option<Sharder>,
    /// Seconds after which nothing more is started.
    pub budget: Option<f64>,
    pub fork_limit: Option<f64>,
    pub retries: u32,
    /// For a comparison, which asks for its forks a round at a time.
    pub sampling: Option<Sampling>,
}

/// The benchmarks that get one fork in a round of a comparison.
#[derive(Debug)]
pub enum Sampling {
    /// All that have no finished fork.
    Unmeasured,
    /// Each with whether its fork warms up adaptively, whatever the job.
    Selected(HashMap<Key, bool>),
}

impl Sampling {
    pub fn collect_keys(&self) -> HashSet<Key> {
        match self {
            Self::Unmeasured => HashSet::new(),
            Self::Selected(keys) => keys.keys().cloned().collect(),
        }
    }
}

/// A profiler of `setup` that starts and stops by the declared iterations, so that they must not change.
pub fn find_iteration_bound_profiler(setup: &Setup) -> Option<&String> {
    setup.profilers.iter().find(|profiler| {
        let class_name = profiler.strip_prefix("org.openjdk.jmh.profile.");
        !STEERABLE_PROFILERS.iter().any(|(id, class)| *profiler == id || class_name == Some(class))
    })
}

/// Single shots are often cold on purpose, or tied to their count, so they keep their declared warmup. Without a fork,
/// the agent can only extend a warmup that is declared.
pub fn can_warm_up_adaptively(benchmark: &Benchmark) -> bool {
    let lacks_fork_and_warmup = benchmark.declared.is_some_and(|it| it.forks == 0 && it.warmup.iterations == 0);
    benchmark.id.mode != Mode::SingleShot
        && !lacks_fork_and_warmup
        && find_iteration_bound_profiler(&benchmark.setup).is_none()
}

impl Orders {
    /// Whether every benchmark is simply to run as it is declared.
    pub fn only_watch(&self) -> bool {
        let chooses = self.include.is_some() || self.sharder.is_some() || self.sampling.is_some();
        self.job == Job::Verify && self.plan.is_none() && !chooses
    }

    pub fn fork_limit(&self) -> f64 {
        self.fork_limit.unwrap_or(FORK_LIMIT)
    }

    /// The seconds after which an iteration is taken to hang. JMH interrupts it at its timeout, and then waits
    /// for ever; an operation that is only slow, and ignores that, gets as long again.
    pub fn patience(&self, trial: &Trial) -> f64 {
        let iteration = trial.settings.warmup.seconds.max(trial.settings.measurement.seconds);
        let tested = trial.rule.and_then(|rule| rule.test).unwrap_or(0.0);
        iteration.max(tested) + trial.timeout + trial.timeout.max(self.fork_limit())
    }
}
