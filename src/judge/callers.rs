//! The check that no caller of the hot code is still climbing. Such a caller takes no time itself, and the score is
//! flat until it reaches the top tier, where it can inline the hot code and fold a constant, a function or a type into it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::activity::{Activity, NOTICEABLE};
use super::finding::{Check, Finding};
use super::probe::{self, Outcome, WORTH_TRYING};
use super::rejection::Disturbances;
use super::verdict::{Reason, ReasonCode};
use crate::config::Policy;
use crate::timeline::{Caller, JitEvent, Mode, Site, brief};
use crate::words::{change, duration, percent};

/// A tier-up that neither this many seconds (JMH's default fork) nor the declared fork would reach is no part of the score.
const HORIZON: f64 = 100.0;
/// Callers are looked for in this many of the latest samples.
const SAMPLES: f64 = 100.0;
/// The calls, and the turns of JMH's loop, that the top tier takes by default, for a JVM whose counters cannot be read.
const USUAL_CALLS: f64 = 5000.0;
const USUAL_TURNS: f64 = 100_000.0;

/// A caller on its way to the top tier.
#[derive(Clone, Debug, PartialEq)]
pub struct Pending {
    pub site: Arc<Site>,
    /// The share of the time that is spent below it.
    pub share: f64,
    /// The seconds of iterations, from the fork's start, after which it should be there.
    pub due: f64,
    /// The part of the way that its counters go in a second; none where they cannot be read.
    pub pace: Option<f64>,
}

/// The callers that were climbing at the end of a fork.
fn climbing(activity: &Activity, disturbances: &Disturbances) -> Vec<Pending> {
    let end = activity.fork.windows.len();
    let changed = (0..end).rev().find(|&index| disturbances.change_of_code(index).is_some());
    let start =
        activity.reaching_back(end, end, SAMPLES).start.max(changed.map_or(0, |index| (index + 1).min(end - 1)));
    let whole = (start..end).map(|index| activity.whole(index)).sum::<f64>().max(1.0);
    let mut seen: BTreeMap<&str, (f64, usize, &Caller)> = BTreeMap::new();
    for (index, caller) in
        (start..end).flat_map(|index| activity.callers(index).iter().map(move |caller| (index, caller)))
    {
        let so_far = seen.get(caller.site.name.as_str()).map_or(0.0, |it| it.0);
        seen.insert(&caller.site.name, (so_far + f64::from(caller.samples) / whole, index, caller));
    }
    let worth = seen.into_values().filter(|&(share, ..)| share >= WORTH_TRYING);
    worth.filter_map(|(share, index, caller)| project(activity, share.min(1.0), index, caller)).collect()
}

/// When a caller will have earned the top tier, at the pace that its counters kept in the later half of the fork.
fn project(activity: &Activity, share: f64, index: usize, caller: &Caller) -> Option<Pending> {
    let after = |index: usize| activity.clock.before(index + 1);
    let earlier = (index / 2..index).find_map(|index| {
        let same = activity.callers(index).iter().find(|other| other.site == caller.site)?;
        Some((after(index).elapsed, f64::from(same.progress?)))
    });
    let ((then, before), now) = (earlier.unwrap_or_default(), after(index));
    let usual = if caller.site.is_stub() { USUAL_TURNS } else { USUAL_CALLS };
    let by_calls = Some(now.invocations / usual).filter(|&progress| progress < 2.0);
    let progress = caller.progress.map(f64::from).or(by_calls)?;
    // Counters that stand still are those of a frame that never returns, such as a pool's.
    let pace = Some((progress - before) / (now.elapsed - then)).filter(|&pace| pace > 0.0)?;
    let due = now.elapsed + (1.0 - progress).max(0.0) / pace;
    Some(Pending { site: caller.site.clone(), share, due, pace: caller.progress.map(|_| pace) })
}

/// A loop that was entered by OSR runs on until its method returns, which JMH's does at the end of an iteration.
/// The compilation that then takes over has been seen to be a third faster.
fn successor(activity: &Activity) -> Option<Reason> {
    let (events, last) = (&activity.fork.jit, activity.fork.windows.len() - 1);
    let entered = activity.profile(last..last + 1).into_iter().filter(|(site, share)| site.osr && *share >= NOTICEABLE);
    let is_waiting = |site: &Site| {
        let own = events.iter().rev().filter(|event| !event.osr && event.is_top_tier() && event.code.name == site.name);
        let has_run =
            |event: &JitEvent| activity.shares(last).iter().any(|it| it.site.key() == (event.engine, event.id));
        own.take(1).any(|event| !event.is_loss() && event.end >= activity.fork.windows[last].start && !has_run(event))
    };
    entered.map(|(site, _)| site).find(|site| is_waiting(site)).map(|site| {
        ReasonCode::CompilingAtEnd
            .because(format!("It ended in an OSR compilation of {}, whose successor had not run yet.", site.brief()))
    })
}

fn hastened(activity: &Activity) -> Option<Reason> {
    let last = activity.fork.attempted.iter().max_by(|a, b| a.due.total_cmp(&b.due))?;
    let (name, due) = (brief(&last.name), duration(last.due));
    Some(ReasonCode::Hastened.because(format!("The tier-up of {name}, due after about {due}, was brought forward.")))
}

/// Also gives the callers that are due within the horizon, unless their tier-up is known to change nothing.
/// `level` is that of the fork's measurement.
pub fn check(activity: &Activity, disturbances: &Disturbances, level: f64, policy: &Policy) -> (Finding, Vec<Pending>) {
    let benchmark = activity.benchmark;
    let declared = benchmark.declared.iter().flat_map(|own| [own.warmup, own.measurement]);
    let declared: f64 = declared.map(|stage| f64::from(stage.iterations) * stage.seconds).sum();
    // Single shots are counted, so no default fork would have gone on.
    let horizon = if benchmark.id.mode == Mode::SingleShot { 0.0 } else { HORIZON.max(declared) };
    // A caller that was brought forward passes through profiling code that a plain fork may never run, so it must arrive.
    let is_due =
        |it: &Pending, by: f64| it.due <= by || activity.fork.attempted.iter().any(|own| own.name == it.site.name);
    let (near, far): (Vec<_>, Vec<_>) =
        climbing(activity, disturbances).into_iter().partition(|it| is_due(it, horizon));
    let mut noticeable: Vec<_> = near.iter().filter(|it| it.share >= NOTICEABLE).collect();
    noticeable.sort_by(|a, b| a.due.total_cmp(&b.due));
    let ahead =
        |it: &Pending| format!("The caller {} reaches the top tier after about {}", it.site.brief(), duration(it.due));
    let Some(&last) = noticeable.last() else {
        let remark = far.iter().find(|it| it.share >= NOTICEABLE);
        let remark =
            remark.map(|it| ReasonCode::TierUpAhead.because(format!("{}, which is no part of the score.", ahead(it))));
        let reasons = [successor(activity), remark, hastened(activity)].into_iter().flatten();
        return (Check::Final.holds("No caller of the hot code is due in the top tier.").with(reasons), Vec::new());
    };
    let names: Vec<&str> = noticeable.iter().map(|it| it.site.name.as_str()).collect();
    let outcome = |from: usize| probe::outcome(benchmark, &names[from..], Some(level), policy);
    let (reason, awaited) = match outcome(0) {
        Outcome::Harmless(moved) => {
            let message =
                format!("{}; tried in an extra fork, that moved the score by {}.", ahead(last), percent(moved.abs()));
            let reasons = successor(activity).into_iter().chain([ReasonCode::TierUpAhead.because(&message)]);
            return (Check::Final.holds(&message).with(reasons), Vec::new());
        }
        Outcome::Changes(moved) => {
            // Those that come after the last to change anything need not be waited for.
            let harmless = (1..names.len()).find(|&from| matches!(outcome(from), Outcome::Harmless(_)));
            let culprit = noticeable[harmless.unwrap_or(names.len()) - 1];
            let message =
                format!("{}; tried in an extra fork, that changed the time by {}.", ahead(culprit), change(moved));
            (ReasonCode::LowerTier.because(message), culprit.due)
        }
        Outcome::Inconclusive => {
            let why = match (benchmark.probes.is_empty(), last.pace) {
                (false, _) => "no extra fork showed what that does",
                (true, None) => "this JVM cannot bring that forward",
                (true, Some(_)) => "that was not tried",
            };
            (ReasonCode::TierUpUntried.because(format!("{}, and {why}.", ahead(last))), horizon)
        }
    };
    (Check::Final.stops_at(reason), near.iter().filter(|it| is_due(it, awaited)).cloned().collect())
}
