//! A fork's progress: how much of the benchmark had run by a given moment.

use crate::timeline::{Benchmark, Fork, Mode, Nanos, Window};

/// The JIT counts invocations, so waiting, setup and the gaps between iterations bring it no closer to done.
pub struct Clock<'a> {
    windows: &'a [Window],
    /// The progress at the start of each window, and at the end of the last.
    marks: Vec<Progress>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// Seconds of iterations, which is what warmup settings count.
    pub elapsed: f64,
    /// The part of that which JMH timed: less where there are per-invocation fixtures.
    pub timed: f64,
    /// Calls of the benchmark method, on all threads.
    pub invocations: f64,
}

impl<'a> Clock<'a> {
    pub fn new(benchmark: &Benchmark, fork: &'a Fork) -> Self {
        let threads = f64::from(benchmark.id.threads.max(1));
        let per_invocation = f64::from(benchmark.setup.operations_per_invocation.unwrap_or(1).max(1));
        let mut marks = vec![Progress::default()];
        for (index, window) in fork.windows.iter().enumerate() {
            let so_far = marks[index];
            let batches = window.operations as f64 / per_invocation;
            let timed = match benchmark.id.mode {
                Mode::SingleShot => window.seconds(),
                _ => benchmark.invocation_seconds(fork.scores[index]) * batches / threads,
            };
            marks.push(Progress {
                elapsed: so_far.elapsed + window.seconds(),
                timed: so_far.timed + timed.min(window.seconds()),
                invocations: so_far.invocations + batches * benchmark.batch(fork, index),
            });
        }
        Self { windows: &fork.windows, marks }
    }

    /// The first iteration that ends at or after `t`; one past the last if none does.
    pub fn next(&self, t: Nanos) -> usize {
        self.windows.partition_point(|window| window.end < t)
    }

    /// The iteration whose measured part contains `t`.
    pub fn inside(&self, t: Nanos) -> Option<usize> {
        let index = self.next(t);
        (self.windows.get(index)?.start <= t).then_some(index)
    }

    /// The iterations that overlap a span.
    pub fn overlapping(&self, from: Nanos, to: Nanos) -> std::ops::Range<usize> {
        self.next(from)..self.windows.partition_point(|window| window.start <= to)
    }

    /// The progress when an iteration began; past the last one, all of it.
    pub fn before(&self, index: usize) -> Progress {
        self.marks[index.min(self.windows.len())]
    }

    pub fn total(&self) -> Progress {
        self.before(self.windows.len())
    }

    pub fn at(&self, t: Nanos) -> Progress {
        let Some(index) = self.inside(t) else { return self.before(self.next(t)) };
        let (window, from, to) = (&self.windows[index], self.marks[index], self.marks[index + 1]);
        let part = (t - window.start) as f64 / (window.end - window.start).max(1) as f64;
        let between = |from: f64, to: f64| from + part * (to - from);
        Progress {
            elapsed: between(from.elapsed, to.elapsed),
            timed: between(from.timed, to.timed),
            invocations: between(from.invocations, to.invocations),
        }
    }
}
