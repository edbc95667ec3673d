//! What the checks read: a fork's iterations, warmup included, each with its level, its load and where its time went.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::clock::Clock;
use super::load::{Load, loads};
use super::verdict::{Reason, ReasonCode};
use crate::timeline::{Benchmark, Caller, Evidence, Fork, JitEvent, Nanos, Samples, Share, Site};

/// The share of the time from which code counts as hot, and a move to other code as noticeable.
/// Twice the default tolerance: less than that would have to run twice as fast to matter.
pub const NOTICEABLE: f64 = 0.1;
/// The fewest samples that a share is taken of: a tenth of a second of one thread.
pub const FEWEST_SAMPLES: f64 = 25.0;
/// Fewer samples than this in new code may be chance, whatever share they are.
const FEWEST_MOVED: u32 = 3;
/// JMH's loop is left through a deoptimization this close to an iteration's end, as C2 compiles no exit that it has not seen.
const LOOP_EXIT: Nanos = 10_000_000;

/// A noticeable share of the time went to code that was installed during an iteration.
#[derive(Clone, Copy, Debug)]
pub struct Move<'a> {
    pub share: f64,
    /// The part of the iteration that ran in what the new code replaced.
    pub stale: f64,
    /// The part of the iteration after which all of it had happened.
    pub done: f64,
    /// The new code that took most.
    pub site: &'a Site,
}

pub struct Activity<'a> {
    pub benchmark: &'a Benchmark,
    pub fork: &'a Fork,
    pub clock: Clock<'a>,
    /// The logarithm of each iteration's cost.
    pub levels: Vec<f64>,
    /// Empty where the iterations have no times.
    pub loads: Vec<Load>,
    /// One for each window.
    pub moves: Vec<Option<Move<'a>>>,
    /// For each JIT event, whether it concerns hot code.
    pub material: Vec<bool>,
}

impl<'a> Activity<'a> {
    pub fn new(benchmark: &'a Benchmark, fork: &'a Fork) -> Self {
        let clock = Clock::new(benchmark, fork);
        let levels = (0..fork.scores.len()).map(|index| benchmark.cost(fork, index).ln()).collect();
        let loads = if fork.is_timed() { loads(benchmark, fork, &clock) } else { Vec::new() };
        let mut activity = Self { benchmark, fork, clock, levels, loads, moves: Vec::new(), material: Vec::new() };
        activity.moves = (0..fork.windows.len()).map(|index| activity.find_move(index)).collect();
        activity.material =
            if activity.is_sampled() { activity.weigh() } else { super::traced::weigh(benchmark, fork) };
        for (is_material, event) in activity.material.iter_mut().zip(&fork.jit) {
            *is_material &= !is_loop_exit(event, fork, &activity.clock);
        }
        activity
    }

    pub fn is_sampled(&self) -> bool {
        !self.fork.windows.is_empty() && self.fork.windows.iter().all(|window| window.cpu_samples.is_some())
    }

    /// Why nothing can be proved of the JIT, if that is so.
    pub fn missing_evidence(&self) -> Option<Reason> {
        let why = match (self.fork.problems.first(), self.fork.evidence) {
            (Some(problem), _) => problem,
            (_, Evidence::Timings) => "the input has timings only",
            (_, Evidence::LineOrder) => "iteration boundaries are by line order, and a trace does not show what is hot",
            (_, Evidence::Agent) if self.is_sampled() => return None,
            (_, Evidence::Agent) => "the run has no samples of where the time went",
        };
        let reason = ReasonCode::NoJitEvidence.because(format!("There is no proof that the JIT was done: {why}."));
        Some(match self.fork.evidence {
            _ if !self.fork.problems.is_empty() => reason.mended_by("Mend that, and record it again."),
            Evidence::Agent => reason.mended_by("Record it again."),
            Evidence::Timings | Evidence::LineOrder => reason,
        })
    }

    fn samples(&self, index: usize) -> Option<&'a Samples> {
        self.fork.windows.get(index)?.cpu_samples.as_ref()
    }

    pub fn shares(&self, index: usize) -> &'a [Share] {
        self.samples(index).map_or(&[], |samples| &samples.shares)
    }

    pub fn callers(&self, index: usize) -> &'a [Caller] {
        self.samples(index).map_or(&[], |samples| &samples.callers)
    }

    /// The number of samples that is all of an iteration's timed part. Waiting counts, since compiling does not
    /// shorten it. A fixture does not, even where it is inlined and so cannot be told from the benchmark.
    pub fn whole(&self, index: usize) -> f64 {
        let Some(samples) = self.samples(index) else { return 0.0 };
        let length = self.fork.windows[index].seconds();
        let timed = match self.benchmark.setup.invocation_fixtures.is_empty() {
            true => length,
            false => self.clock.before(index + 1).timed - self.clock.before(index).timed,
        };
        (timed / samples.period_seconds()).max((samples.count() + f64::from(samples.untimed)) * timed / length)
    }

    /// The iterations before `end`, from `start` or from so much earlier that they hold some number of samples.
    pub fn reaching_back(&self, start: usize, end: usize, samples: f64) -> Range<usize> {
        let mut sum = 0.0;
        let enough = (0..end).rev().find(|&index| {
            sum += self.whole(index);
            sum >= samples
        });
        enough.unwrap_or(0).min(start)..end
    }

    /// Each site's share of some iterations, the largest first.
    pub fn profile(&self, indices: impl Iterator<Item = usize> + Clone) -> Vec<(&'a Site, f64)> {
        let whole = indices.clone().map(|index| self.whole(index)).sum::<f64>().max(1.0);
        let (mut places, mut profile) = (HashMap::new(), Vec::new());
        for share in indices.flat_map(|index| self.shares(index)) {
            let place = *places.entry(std::sync::Arc::as_ptr(&share.site)).or_insert_with(|| {
                profile.push((&*share.site, 0.0));
                profile.len() - 1
            });
            profile[place].1 += f64::from(share.samples) / whole;
        }
        profile.sort_by(|a, b| b.1.total_cmp(&a.1));
        profile
    }

    pub fn material_events(&self) -> impl Iterator<Item = (usize, &'a JitEvent)> {
        self.fork.jit.iter().enumerate().filter(|&(at, _)| self.material[at])
    }

    pub fn levels_of(&self, indices: &[usize]) -> Vec<f64> {
        indices.iter().map(|&index| self.levels[index]).collect()
    }

    /// The mean of one part of the load over some iterations; 0 where it is not known.
    pub fn mean_load(&self, indices: &[usize], part: impl Fn(&Load) -> f64) -> f64 {
        indices.iter().filter_map(|&index| self.loads.get(index)).map(part).sum::<f64>() / indices.len().max(1) as f64
    }

    /// New code counts by the share that it takes once installed: in the rest of the iteration, or in the next.
    fn find_move(&self, index: usize) -> Option<Move<'a>> {
        let (whole, next) = (self.whole(index), self.whole(index + 1));
        let mut new: HashMap<u32, (&Site, f64, f64)> = HashMap::new();
        let mut samples = 0;
        for (share, from) in self.shares(index).iter().filter_map(|share| Some((share, f64::from(share.from?)))) {
            let rest = (whole * (1.0 - from)).max(FEWEST_SAMPLES.min(whole)).max(1.0);
            new.insert(share.site.compilation, (&share.site, f64::from(share.samples) / rest, from));
            samples += share.samples;
        }
        for share in self.shares(index + 1).iter().filter(|share| share.is_recent) {
            let taken = &mut new.entry(share.site.compilation).or_insert((&share.site, 0.0, 1.0)).1;
            *taken = taken.max(f64::from(share.samples) / next.max(1.0));
            samples += share.samples;
        }
        let mut new: Vec<_> = new.into_values().collect();
        new.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.compilation.cmp(&b.0.compilation)));
        let share = new.iter().map(|&(_, share, _)| share).sum::<f64>();
        (share >= NOTICEABLE && samples >= FEWEST_MOVED).then(|| Move {
            share: share.min(1.0),
            stale: new.iter().map(|&(_, share, from)| share * from).sum::<f64>().min(1.0),
            done: new.iter().filter(|it| it.1 >= new[0].1 / 5.0).map(|it| it.2).fold(0.0, f64::max),
            site: new[0].0,
        })
    }

    /// An event is material if its code ran about then, and its method or function was hot.
    fn weigh(&self) -> Vec<bool> {
        let hot_keys = |index: usize| -> HashSet<_> {
            let mut by_name: HashMap<&str, f64> = HashMap::new();
            self.shares(index)
                .iter()
                .for_each(|it| *by_name.entry(&it.site.name).or_default() += f64::from(it.samples));
            let least = (NOTICEABLE * self.whole(index)).max(FEWEST_MOVED.into());
            self.shares(index)
                .iter()
                .filter(|it| by_name[it.site.name.as_str()] >= least)
                .map(|it| it.site.key())
                .collect()
        };
        let hot: Vec<_> = (0..self.fork.windows.len()).map(hot_keys).collect();
        let is_material = |event: &JitEvent| {
            let at = self.clock.next(event.end);
            hot[at.saturating_sub(1)..hot.len().min(at + 2)].iter().any(|keys| keys.contains(&(event.engine, event.id)))
        };
        self.fork.jit.iter().map(is_material).collect()
    }
}

fn is_loop_exit(event: &JitEvent, fork: &Fork, clock: &Clock) -> bool {
    let is_at_end = |index: usize| fork.windows[index].end - event.start < LOOP_EXIT;
    event.is_loss() && event.is_stub() && clock.inside(event.start).is_some_and(is_at_end)
}
