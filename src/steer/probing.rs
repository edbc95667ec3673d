//! Brings callers' tier-ups forward: in a steered fork, or in a probe. That is an extra fork which warms up, holds
//! the level that was measured, and then has its callers reach the top tier.

use std::collections::BTreeMap;

use crate::config::Policy;
use crate::judge::callers::Pending;
use crate::judge::probe::{Outcome, Reading, outcome};
use crate::judge::{Check, Finding, ForkJudgement, Judgement, ReasonCode, State, Verdict};
use crate::timeline::event::{Attempted, Decision};
use crate::timeline::{Benchmark, Engine, Fork, Tier, Window, is_stub};

/// The most probes of one benchmark, over all its rounds.
const MOST_PROBES: usize = 4;
/// Younger profiles compile differently: HotSpot's inlining asks for 250 calls, and this leaves 300.
const LEAST_SCALE: f64 = 0.06;
/// JMH's loop counts turns, of which this leaves 400.
const LEAST_LOOP_SCALE: f64 = 0.01;
/// Another fork may take this much longer to warm up.
const MARGIN: f64 = 1.3;
/// The seconds, and the iterations, for which the level before the tier-up is held.
const HELD: (f64, f64) = (1.2, 2.2);
/// Callers arrive in their own order, but closer together: one that is due ten times later comes this many iterations later.
const APART: f64 = 4.0;

/// HotSpot's `Tier4MinInvocationThreshold`. A method with this many calls needs 15,000 loop iterations, not 40,000.
const TOP_TIER_MIN_INVOCATIONS: f64 = 600.0;

pub struct Probe {
    pub attempted: Vec<Attempted>,
    /// The seconds of iterations after which it gives up.
    pub limit: f64,
}

/// The probe that a benchmark needs, if only a pending tier-up keeps its forks from being judged warm.
/// `iteration` is the length that the probe's iterations will have.
pub fn plan(benchmark: &Benchmark, judgement: &Judgement, iteration: f64, policy: &Policy) -> Option<Probe> {
    if !policy.probe || benchmark.probes.len() >= MOST_PROBES || judgement.verdict <= Verdict::Unstable {
        return None;
    }
    let fails = |check: &Finding| check.state == State::Fails;
    let untried = judgement.forks.iter().filter(|fork| {
        fork.reasons().any(|reason| reason.code == ReasonCode::TierUpUntried) && !fork.findings.iter().any(fails)
    });
    let (mut callers, mut settled) = (BTreeMap::new(), 0.0_f64);
    for fork in untried {
        settled = settled.max(fork.settled?);
        for pending in &fork.pending {
            callers.insert(&pending.site.name, (pending, pending.pace?));
        }
    }
    let start = MARGIN * settled + HELD.0.max(HELD.1 * iteration);
    let (attempted, last) = schedule(callers.into_values().collect(), start, APART * iteration, iteration)?;
    Some(Probe { attempted, limit: 3.0 * last.max(start) + 10.0 * iteration.max(0.5) })
}

/// What the forks after this one bring forward: its own, and the callers that are still climbing in it.
pub fn hasten(fork: &Fork, judged: &ForkJudgement) -> Vec<Attempted> {
    let iteration = fork.windows.last().map_or(0.0, |window| window.seconds());
    let elapsed: f64 = fork.windows.iter().map(|window| window.seconds()).sum();
    let is_new = |it: &&Pending| it.due > elapsed && fork.attempted.iter().all(|known| known.name != it.site.name);
    let callers = judged.pending.iter().filter(is_new).filter_map(|it| Some((it, it.pace?))).collect();
    let start = judged.settled.unwrap_or(0.0).max(HELD.1 * iteration);
    let new = schedule(callers, start, iteration, iteration).map(|(attempted, _)| attempted).unwrap_or_default();
    fork.attempted.iter().cloned().chain(new).filter(|it| it.scale.is_some()).collect()
}

/// The extra calls of JMH's loop that shorten the wait for its forced tier-up. JMH calls it once an iteration, which is
/// too seldom to count. They are made once, as soon as it has a profile, and never where an iteration resets state.
pub fn count_extra_loop_invocations(benchmark: &Benchmark, fork: &Fork) -> Option<u64> {
    let stub = fork.attempted.iter().find(|it| is_stub(&it.name) && !benchmark.setup.resets_iterations())?;
    let is_profiled = |window: &Window| {
        let mut callers = window.cpu_samples.iter().flat_map(|samples| &samples.callers);
        callers.any(|caller| caller.site.name == stub.name && caller.site.tier == Tier::Profiled)
    };
    let is_first_profiled = fork.windows.iter().position(is_profiled)? + 1 == fork.windows.len();
    is_first_profiled.then_some((TOP_TIER_MIN_INVOCATIONS * stub.scale?).ceil() as u64)
}

pub fn promoted(guest: &Pending) -> Attempted {
    Attempted { name: guest.site.name.clone(), scale: None, target: guest.site.target, due: guest.due }
}

/// Scales thresholds so that the first caller arrives after `start` seconds, and one that is due ten times later
/// `apart` seconds after it. Each comes with its pace. Also gives the time of the last arrival.
fn schedule(
    mut callers: Vec<(&Pending, f64)>,
    start: f64,
    apart: f64,
    iteration: f64,
) -> Option<(Vec<Attempted>, f64)> {
    callers.sort_by(|(a, _), (b, _)| a.site.is_stub().cmp(&b.site.is_stub()).then(a.due.total_cmp(&b.due)));
    let first = callers.first()?.0.due;
    let (mut attempted, mut last) = (Vec::new(), start - HELD.1 * iteration);
    for (pending, pace) in callers {
        let wanted = start + apart * (pending.due / first).log10();
        let (scale, arrival) = if pending.site.is_stub() {
            // JMH's loop earns its profile after three fifths of its turns, or after a hundred iterations. It then
            // takes the benchmark method in, whose own tier-up must be over.
            let to_profile = (0.6 * pending.due).min(100.0 * iteration);
            let scale = ((last + HELD.1 * iteration) / to_profile).clamp(LEAST_LOOP_SCALE, 1.0);
            (Some(scale), scale * (to_profile + 0.4 * pending.due))
        } else if pending.site.tier.engine() == Engine::HotSpot {
            // The part of its way that the caller had gone by then.
            let scale = (1.0 - pace * (pending.due - wanted)).clamp(LEAST_SCALE, 1.0);
            (Some(scale), pending.due - (1.0 - scale) / pace)
        } else {
            (None, start)
        };
        attempted.push(Attempted { name: pending.site.name.clone(), scale, target: 0, due: pending.due });
        last = last.max(arrival);
    }
    Some((attempted, last))
}

/// Whether calibrating forks left a tier-up to the probes, which did not find it harmless. They are then run again.
pub fn stopped_too_soon(benchmark: &Benchmark, judgement: &Judgement) -> bool {
    let mut forks = benchmark.forks.iter().zip(&judgement.forks);
    forks.any(|(fork, judged)| fork.steered && judged.state(Check::Final) != State::Holds)
}

/// The callers whose tier-up a calibrating fork brings forward: those of the last probe, unless it found them harmless.
pub fn hastened<'a>(benchmark: &'a Benchmark, policy: &Policy) -> &'a [Attempted] {
    let attempted = benchmark.probes.last().map_or(&[][..], |probe| &probe.attempted);
    match outcome(benchmark, &names(attempted), None, policy) {
        Outcome::Harmless(_) => &[],
        Outcome::Changes(_) | Outcome::Inconclusive => attempted,
    }
}

fn names(attempted: &[Attempted]) -> Vec<&str> {
    attempted.iter().map(|it| it.name.as_str()).collect()
}

pub fn decide(benchmark: &Benchmark, probe: &Fork, limit: f64, policy: &Policy) -> Decision {
    let reading = Reading::new(benchmark, probe, &names(&probe.attempted), policy);
    let elapsed = probe.windows.iter().map(|window| window.seconds()).sum::<f64>();
    if reading.is_decided(policy.tolerance) || elapsed >= limit {
        Decision::Keep(Vec::new())
    } else if reading.has_level_before && !reading.waiting_guests.is_empty() {
        Decision::Promote(reading.waiting_guests)
    } else {
        Decision::Warm
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::judge::tests::benchmark;
    use crate::judge::tests::speed::on_core;
    use crate::timeline::{Caller, Site};

    #[test]
    fn the_loop_gets_extra_calls_once_it_is_profiled_unless_iterations_reset_state() {
        let name = "a.B_run_jmhTest.run_avgt_jmhStub".to_owned();
        let site = Arc::new(Site { tier: Tier::Profiled, name: name.clone(), ..Site::default() });
        let count_after = |iteration_count: usize, has_iteration_fixtures: bool| {
            let caller = Caller { site: site.clone(), samples: 250, progress: None };
            let fork =
                on_core(|_| 10.0, &vec![1.0; iteration_count]).samples(3, |_, it| it.callers.push(caller.clone()));
            let mut benchmark = benchmark([fork]);
            benchmark.setup.iteration_fixtures = has_iteration_fixtures;
            benchmark.forks[0].attempted.push(Attempted { name: name.clone(), scale: Some(0.1), target: 0, due: 90.0 });
            count_extra_loop_invocations(&benchmark, &benchmark.forks[0])
        };
        assert_eq!([3, 4, 5].map(|iteration_count| count_after(iteration_count, false)), [None, Some(60), None]);
        assert_eq!(count_after(4, true), None);
    }
}
