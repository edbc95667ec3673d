//! How long settings take.

use crate::timeline::{Benchmark, Settings, Stage};

/// The cost of starting a fork, in seconds.
const FORK_START: f64 = 1.0;

/// The seconds of one invocation of the benchmark method, or of one batch of them.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub warmup: f64,
    pub measurement: f64,
}

impl Pace {
    pub fn even(seconds: f64) -> Self {
        Self { warmup: seconds, measurement: seconds }
    }

    pub fn of(benchmark: &Benchmark, score: f64) -> Self {
        let measurement = benchmark.invocation_seconds(score);
        Self { warmup: measurement * benchmark.setup.warmup_ratio(), measurement }
    }

    /// The seconds that a benchmark takes with some settings.
    pub fn cost(self, settings: Settings) -> f64 {
        let iterations =
            stage_seconds(settings.warmup, self.warmup) + stage_seconds(settings.measurement, self.measurement);
        f64::from(settings.forks.max(1)) * (FORK_START + iterations)
    }
}

/// JMH finishes the invocation in flight, so an iteration can outlast its nominal length.
pub fn iteration_seconds(nominal: f64, invocation: f64) -> f64 {
    (nominal / invocation).ceil().max(1.0) * invocation
}

pub fn stage_seconds(stage: Stage, invocation: f64) -> f64 {
    f64::from(stage.iterations) * iteration_seconds(stage.seconds, invocation)
}
