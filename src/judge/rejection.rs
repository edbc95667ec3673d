//! Which iterations compilation disturbed. None is ever rejected for being slow.

use super::activity::Activity;
use super::load::is_busy;
use crate::config::Policy;
use crate::stats::{local_noise, median};
use crate::timeline::{Engine, Fork, JitEvent};
use crate::words::percent;

/// An iteration is accepted if less of it than this ran in code that was then replaced, since its score is
/// off by no more than that however slow the old code was.
const STALE: f64 = 0.05;
/// Hot code has been through the tiers after this many seconds of timed work, or this many calls (HotSpot's
/// Tier4CompileThreshold). An iteration that begins before both is too cold for its samples to be needed.
const FIRST_CLIMB: (f64, f64) = (0.1, 15_000.0);
/// Standard errors by which two levels must differ. It is high because timing noise has heavy tails.
const BEYOND_NOISE: f64 = 4.0;
/// Levels are compared over this many iterations on either side, which keeps the work linear.
const NEAR: usize = 20;

/// Why an iteration is not accepted.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// It overlaps the event at this place among the fork's.
    Event(usize),
    /// This share of the time moved to new code, which is named.
    Moved(f64, String),
    /// The compilers took this share of a core, most of all for the event at this place.
    CompilerLoad(f64, Option<usize>),
    /// It is quiet, but what is named here changed the level later.
    Cold(String),
    /// Too little had run before it for the hot code to be compiled.
    Early,
}

impl Cause {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Event(_) | Self::Moved(..) => "material_event",
            Self::CompilerLoad(..) => "compiler_load",
            Self::Cold(_) => "cold",
            Self::Early => "too_early",
        }
    }

    pub fn describe(&self, fork: &Fork) -> String {
        match self {
            Self::Event(at) => fork.jit[*at].to_string(),
            Self::Moved(share, site) => {
                format!("move of {} of the time to new code, most of all {site}", percent(*share))
            }
            Self::CompilerLoad(share, most) => {
                let most = most.map(|at| format!(", most of all for the {}", fork.jit[at])).unwrap_or_default();
                format!("the compilers took {} of a core{most}", percent(*share))
            }
            Self::Cold(what) => format!("the level changed later, at the {what}"),
            Self::Early => "too little had run for the hot code to be compiled".to_owned(),
        }
    }

    /// Whether the benchmark ran other code afterwards.
    pub fn changes_code(&self) -> bool {
        matches!(self, Self::Event(_) | Self::Moved(..))
    }
}

/// What disturbed each of a fork's iterations while it ran.
pub struct Disturbances<'a> {
    activity: &'a Activity<'a>,
    /// One for each window.
    pub causes: Vec<Option<Cause>>,
    tolerance: f64,
}

impl<'a> Disturbances<'a> {
    pub fn new(activity: &'a Activity<'a>, policy: &Policy) -> Self {
        let events = overlapping_events(activity, policy.strict);
        let cause = |(index, event): (usize, Option<usize>)| {
            let before = activity.clock.before(index);
            let is_early =
                activity.fork.is_timed() && before.timed < FIRST_CLIMB.0 && before.invocations < FIRST_CLIMB.1;
            let load = activity.loads.get(index).filter(|_| is_busy(&activity.loads, index));
            (event.map(Cause::Event))
                .or_else(|| {
                    moved(activity, index).filter(|_| activity.moves[index].is_some_and(|it| it.stale >= STALE))
                })
                .or(is_early.then_some(Cause::Early))
                .or(load.map(|load| Cause::CompilerLoad(load.compilers, load.longest)))
        };
        Self { activity, causes: events.into_iter().enumerate().map(cause).collect(), tolerance: policy.tolerance }
    }

    pub fn is_calm(&self, index: usize) -> bool {
        self.causes.get(index).is_none_or(Option::is_none)
    }

    /// What made the code differ before and after an iteration, if anything did.
    pub fn change_of_code(&self, index: usize) -> Option<Cause> {
        self.causes.get(index)?.clone().filter(Cause::changes_code).or_else(|| moved(self.activity, index))
    }

    /// Why each of the given iterations is rejected, in order.
    pub fn rejections(&self, measured: &[usize]) -> Vec<(usize, Cause)> {
        if self.causes.is_empty() {
            return Vec::new();
        }
        let step = (1..measured.len()).rev().find_map(|place| {
            let cause = self.change_of_code(measured[place])?;
            let (before, after) =
                (self.calm_levels(measured[..place].iter().rev()), self.calm_levels(measured[place..].iter()));
            self.differ(&before, &after, measured[place], 1.0).then(|| (place, cause.describe(self.activity.fork)))
        });
        let cause = |(place, &index): (usize, &usize)| {
            let cold = step.as_ref().filter(|(step, _)| place < *step).map(|(_, what)| Cause::Cold(what.clone()));
            Some((index, self.causes[index].clone().or(cold)?))
        };
        measured.iter().enumerate().filter_map(cause).collect()
    }

    /// Whether the new code of an iteration ran for long enough in it to show that it left the level as it was.
    pub fn is_shown_harmless(&self, index: usize) -> bool {
        let fresh = self.activity.moves[index].map_or(0.0, |moved| 1.0 - moved.stale / moved.share);
        let before = self.calm_levels((index.saturating_sub(NEAR / 4)..index).collect::<Vec<_>>().iter());
        matches!(self.causes[index], Some(Cause::Moved(..)))
            && fresh >= 0.25
            && !before.is_empty()
            && !self.differ(&before, &[self.activity.levels[index]], index, fresh)
    }

    fn calm_levels<'i>(&self, nearest: impl Iterator<Item = &'i usize>) -> Vec<f64> {
        nearest.take(NEAR).filter(|&&index| self.is_calm(index)).map(|&index| self.activity.levels[index]).collect()
    }

    /// Whether two levels differ by the noise around an iteration, and by some part of the tolerance.
    fn differ(&self, before: &[f64], after: &[f64], index: usize, part: f64) -> bool {
        let around = index.saturating_sub(NEAR / 2)..self.causes.len().min(index + NEAR / 2);
        let noise = local_noise(&self.calm_levels(around.collect::<Vec<_>>().iter()));
        let error = noise * (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt();
        // Two calm iterations cannot tell their noise from a step.
        let chance = if before.len() + after.len() > 2 { BEYOND_NOISE * error } else { 0.0 };
        (median(after) - median(before)).abs() > (part * self.tolerance).ln_1p().max(chance)
    }
}

fn moved(activity: &Activity, index: usize) -> Option<Cause> {
    activity.moves[index].map(|moved| Cause::Moved(moved.share, moved.site.to_string()))
}

/// The event that rejects each iteration. Samples show what a compilation did, so with them only a loss is needed.
fn overlapping_events(activity: &Activity, strict: bool) -> Vec<Option<usize>> {
    let (events, is_sampled) = (&activity.fork.jit, activity.is_sampled());
    // The one to name is the one that says most: a loss, then guest code, then the longest compilation.
    let rank = |at: usize| {
        let event: &JitEvent = &events[at];
        (activity.material[at], event.is_loss(), event.engine, !event.is_stub(), event.end.saturating_sub(event.start))
    };
    let mut found = vec![None; activity.fork.windows.len()];
    for (at, event) in events.iter().enumerate() {
        let next = activity.clock.next(event.start);
        let touched = match activity.material[at] {
            // Java code that was lost between iterations is missed in the next.
            true if event.is_loss() && event.engine == Engine::HotSpot => next..found.len().min(next + 1),
            is_material if strict || (is_material && (event.is_loss() || !is_sampled)) => {
                activity.clock.overlapping(event.queued, event.end)
            }
            _ => continue,
        };
        for index in touched {
            found[index] = found[index].filter(|&held| rank(held) >= rank(at)).or(Some(at));
        }
    }
    found
}
