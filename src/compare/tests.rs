//! Comparisons of made-up forks, mostly on a core that others use too.

use super::{Decision, Outcome, Reason, compare};
use crate::config::Layers;
use crate::judge::tests::speed::{ARRIVING, MOSTLY_GONE, MOSTLY_THERE, blind, on_core};
use crate::judge::tests::{Made, SECOND, benchmark};
use crate::timeline::{Ending, Method, Run, Session, Task, Verb};

pub fn build_warm_fork(cost: f64) -> Made {
    on_core(|_| cost, &[1.0; 10])
}

/// All of its time is in C1's profiling code.
pub fn build_cold_fork(cost: f64) -> Made {
    build_warm_fork(cost).in_profiling_code()
}

fn build_stored_run(forks: &[Made]) -> Run {
    Run { benchmarks: vec![benchmark(forks.iter().cloned())], ..Run::default() }
}

pub fn build_live_run(forks: &[Made]) -> Run {
    let session = Session { job: Some(Task { verb: Verb::Compare, method: Method::Declared }), ..Session::default() };
    Run { sessions: vec![session], ..build_stored_run(forks) }
}

/// The decision, and the slowdown.
fn decide_runs(base: &Run, head: &Run) -> (Decision, f64) {
    let pair = compare(base, head, &Layers::default(), None).remove(0);
    let slowdown = pair.time.unwrap().estimate.slowdown();
    let [base_score, head_score] = [pair.base, pair.head].map(|side| side.unwrap().score().unwrap());
    assert!((head_score / base_score - 1.0 - slowdown).abs() < 1e-9);
    (pair.decision, slowdown)
}

fn outcome(base: &[Made], head: &[Made]) -> (Outcome, f64) {
    let (decision, slowdown) = decide_runs(&build_stored_run(base), &build_stored_run(head));
    (decision.outcome(), slowdown)
}

#[test]
fn a_side_that_is_not_warm_is_no_evidence_in_a_stored_comparison() {
    let [warm, cold] =
        [build_warm_fork, build_cold_fork].map(|build| move |cost| build_stored_run(&[cost; 3].map(build)));
    let not_warm = Decision::Decided(Reason::NotWarm);
    for (base, head) in
        [(cold(10.0), cold(10.0)), (cold(10.0), cold(11.2)), (warm(10.0), cold(100.0)), (cold(100.0), warm(10.0))]
    {
        assert_eq!(decide_runs(&base, &head).0, not_warm);
    }
    assert_eq!(decide_runs(&cold(10.0), &warm(17.8)).0, not_warm);
    assert_eq!(decide_runs(&cold(10.0), &warm(30.0)).0.outcome(), Outcome::Regressed);
    assert_eq!(decide_runs(&warm(30.0), &cold(10.0)).0.outcome(), Outcome::Improved);
}

#[test]
fn a_live_comparison_decides_on_its_warm_forks_alone() {
    let build_side = |cost| build_live_run(&[&[build_cold_fork(50.0)], &[cost; 4].map(build_warm_fork)[..]].concat());
    let (decision, slowdown) = decide_runs(&build_side(10.0), &build_side(11.2));
    assert!(decision.outcome() == Outcome::Regressed && (slowdown - 0.12).abs() < 1e-9);
}

#[test]
fn a_live_comparison_takes_an_untried_tier_up_as_not_warm() {
    let forks = [(); 5].map(|()| build_warm_fork(10.0).with_pending_tier_up(10, 50.0));
    assert_eq!(decide_runs(&build_live_run(&forks), &build_live_run(&forks)).0, Decision::Decided(Reason::NotWarm));
}

#[test]
fn warmup_does_not_explain_a_large_slowdown_of_code_that_can_no_longer_be_compiled() {
    let base = build_live_run(&[build_warm_fork(10.0)]);
    let mut head = build_live_run(&[build_cold_fork(700.0).with_pending_tier_up(10, 50.0)]);
    assert_eq!(decide_runs(&base, &head).0, Decision::Decided(Reason::NotWarm));
    head.benchmarks[0].forks[0].is_code_cache_full = true;
    assert_eq!(decide_runs(&base, &head).0.outcome(), Outcome::Regressed);
}

#[test]
fn finished_forks_count_after_an_interrupt_or_a_spent_budget() {
    for ending in [Ending::Cut, Ending::OutOfTime(String::new())] {
        let mut head = build_live_run(&[17.0; 5].map(build_warm_fork));
        (head.benchmarks[0].forks[4].ending, head.benchmarks[0].done) = (ending, false);
        assert_eq!(
            decide_runs(&build_live_run(&[10.0; 4].map(build_warm_fork)), &head).0.outcome(),
            Outcome::Regressed
        );
    }
}

#[test]
fn a_thread_that_the_head_adds_is_not_taken_for_a_neighbour() {
    let base = [MOSTLY_GONE; 3].map(|core| on_core(|_| 10.0, &core));
    let head = [MOSTLY_THERE; 3].map(|core| on_core(|_| 10.0, &core).cpu(0..10, |cpu| cpu.others = SECOND));
    assert_eq!(outcome(&base, &head).0, Outcome::Regressed);
    let spinning = [MOSTLY_THERE; 3].map(|core| on_core(|_| 10.0, &core).samples(0, |_, it| it.shares[0].samples *= 2));
    assert_eq!(outcome(&base, &spinning).0, Outcome::Regressed);
}

#[test]
fn a_comparison_finds_the_codes_part_whichever_side_met_the_neighbour() {
    let side = |own: f64, core: [f64; 10]| [core; 4].map(|core| on_core(|_| own, &core));
    let mut leaving = ARRIVING;
    leaving[2..].reverse();
    // Sides that met it for very different times rest on the scaling alone, which rules nothing out.
    for (base, head, same) in [
        (MOSTLY_GONE, MOSTLY_THERE, Outcome::Inconclusive),
        (MOSTLY_THERE, MOSTLY_GONE, Outcome::Inconclusive),
        (ARRIVING, leaving, Outcome::Unchanged),
    ] {
        for (own, expected) in [(10.0, same), (11.0, Outcome::Regressed)] {
            let (found, slowdown) = outcome(&side(10.0, base), &side(own, head));
            assert!(found == expected && (slowdown - (own / 10.0 - 1.0)).abs() < 0.02, "{found:?} {slowdown}");
        }
    }
}

#[test]
fn a_side_that_lost_its_core_has_no_score_for_that_reason_whatever_else_is_wrong() {
    let mut run = Run::default();
    let leaking = blind(on_core(|index| 10.0 * (1 + index) as f64, &[1.0; 10]));
    run.benchmarks.push(benchmark([leaking.cpu(0..10, |cpu| cpu.waited = SECOND / 2)]));
    let pair = compare(&run, &run, &Layers::default(), None).remove(0);
    assert_eq!(pair.decision, Decision::Decided(Reason::MissingScore));
    assert!(pair.head.unwrap().explain_missing_score().unwrap().starts_with("The host was busy"));
}

#[test]
fn a_speed_that_only_one_side_had_is_not_taken_out() {
    let side = |by: f64| [ARRIVING; 3].map(|core| on_core(|_| 10.0, &core.map(|it| it * by)));
    assert_eq!(outcome(&side(1.0), &side(2.0)).0, Outcome::Regressed);
}

#[test]
fn a_slowdown_does_not_hide_where_the_score_stops_following_the_yardstick() {
    // The code loses no more once the core takes 1.3 times as long.
    let side =
        |own: f64, core: [f64; 10]| [core; 6].map(|core| on_core(|it| own * core[it].min(1.3) / core[it], &core));
    let base = side(10.0, [1.3, 1.3, 1.0, 1.3, 1.29, 1.0, 1.31, 1.28, 1.3, 1.32]);
    let head = side(11.0, [1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.305, 1.0, 1.295]);
    let (found, slowdown) = outcome(&base, &head);
    assert!(found == Outcome::Inconclusive && slowdown < 0.02, "{found:?} {slowdown}");
}
