//! A fork's cost as a function of the time it has run, so that any settings can be replayed on it.

use super::cost::iteration_seconds;
use crate::judge::ForkJudgement;
use crate::timeline::{Benchmark, Fork, Mode, Phase};

pub struct Series {
    /// Where each iteration begins, in seconds of iterations, and where the last ends.
    times: Vec<f64>,
    /// The integral of the cost up to each of those times.
    sums: Vec<f64>,
    /// The time before which nothing is known to be warm.
    pub earliest: f64,
    /// When the JIT was done, where that is known.
    pub settled: Option<f64>,
}

impl Series {
    /// `invocation` is the steady length of one invocation. Single shots are counted, not timed,
    /// so there each iteration is taken to last that long.
    pub fn new(benchmark: &Benchmark, fork: &Fork, judged: &ForkJudgement, invocation: f64) -> Self {
        let settings = fork.settings.unwrap_or_default();
        let is_counted = benchmark.id.mode == Mode::SingleShot;
        let measured_batch = f64::from(benchmark.setup.batch_size.unwrap_or(1).max(1));
        let length = |index: usize| match fork.windows.get(index).filter(|_| fork.is_timed()) {
            _ if is_counted => invocation * benchmark.batch(fork, index) / measured_batch,
            Some(window) => window.seconds(),
            None => {
                let stage = if fork.phases[index] == Phase::Warmup { settings.warmup } else { settings.measurement };
                iteration_seconds(stage.seconds, benchmark.invocation_seconds(fork.scores[index]))
            }
        };
        // JMH's files leave the warmup out.
        let unseen = if fork.phases[0] == Phase::Warmup || fork.is_timed() { 0 } else { settings.warmup.iterations };
        let start =
            f64::from(unseen) * iteration_seconds(settings.warmup.seconds, invocation * benchmark.setup.warmup_ratio());
        let jit_done = judged.settled.map(|settled| {
            judged.pending.iter().map(|it| it.due).chain(fork.attempted.iter().map(|it| it.due)).fold(settled, f64::max)
        });
        let settled = jit_done.map(|seconds| if is_counted { counted_time(fork, seconds, length) } else { seconds });

        let mut series = Self { times: vec![start], sums: vec![0.0], earliest: start, settled };
        if unseen == 0 && settled.is_none() {
            series.earliest = length(0);
        }
        for index in 0..fork.scores.len() {
            let (length, mut cost) = (length(index), benchmark.cost(fork, index));
            // A long iteration in which the JIT finished was at the next one's level from then on,
            // provided that the time before can account for all of its slowness.
            let warm_for = settled.map_or(0.0, |settled| series.end() + length - settled);
            if let Some(next) = (index + 1 < fork.scores.len()).then(|| benchmark.cost(fork, index + 1))
                && warm_for > 0.0
                && warm_for < length
                && next < cost
                && cost * warm_for <= next * length * 1.02
            {
                cost = next;
            }
            series.sums.push(series.sums[index] + cost * length);
            series.times.push(series.end() + length);
        }
        series
    }

    pub fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The mean length of an iteration.
    pub fn resolution(&self) -> f64 {
        (self.end() - self.times[0]) / (self.times.len() - 1) as f64
    }

    /// Where the part that shows the steady level begins: the later half, after the JIT was done.
    pub fn steady_from(&self) -> f64 {
        let last_iteration = self.times[self.times.len() - 2];
        ((self.times[0] + self.end()) / 2.0).max(self.settled.unwrap_or(0.0)).min(last_iteration)
    }

    pub fn steady(&self) -> f64 {
        self.mean(self.steady_from(), self.end() - self.steady_from())
    }

    /// The mean cost over a stretch. One that passes the end is moved back, but not into the cold part.
    pub fn mean(&self, from: f64, length: f64) -> f64 {
        let from = from.min((self.end() - length).max(self.steady_from())).max(self.times[0]);
        let to = (from + length).min(self.end());
        (self.integral(to) - self.integral(from)) / (to - from)
    }

    fn integral(&self, time: f64) -> f64 {
        let at = self.times.partition_point(|&start| start <= time).clamp(1, self.times.len() - 1) - 1;
        let part = (time - self.times[at]) / (self.times[at + 1] - self.times[at]);
        self.sums[at] + part * (self.sums[at + 1] - self.sums[at])
    }
}

/// The steady `length` of the single shots that fill some real seconds; past those recorded, the two are the same.
fn counted_time(fork: &Fork, seconds: f64, length: impl Fn(usize) -> f64) -> f64 {
    let (mut left, mut counted) = (seconds, 0.0);
    for (index, window) in fork.windows.iter().enumerate() {
        (left, counted) = (left - window.seconds(), counted + length(index));
        if left <= 0.0 {
            break;
        }
    }
    counted + left.max(0.0)
}
