//! Complete, the quiet host, and what missing evidence does.

use super::*;
use crate::timeline::event::Skip;
use crate::timeline::{Ending, Settings, Tuning};

#[test]
fn a_fork_that_ended_badly_is_never_dropped_in_silence() {
    for (ending, code) in [
        (Ending::Cut, ReasonCode::Incomplete),
        (Ending::Failed("an exception".to_owned()), ReasonCode::Failure),
        (Ending::Unsettled("it leaks".to_owned()), ReasonCode::NeverSettled),
    ] {
        let judgement = judged(&benchmark([Made::flat(10.0), Made::flat(10.0).with(|fork| fork.ending = ending)]));
        assert_found(&judgement, Check::Complete, code);
        assert_eq!(judgement.reasons[0].forks, [2]);
    }
    assert_found(&Made::new(&[1.0], &[1.0, f64::NAN]).judged(), Check::Complete, ReasonCode::NanScore);
}

#[test]
fn what_did_not_run_is_unknown() {
    let warm = || benchmark([Made::flat(10.0)]);
    let tuning = Tuning {
        settings: None,
        calibrated_score: None,
        fork_variation: None,
        meets_tolerance: false,
        note: String::new(),
    };
    assert_found(&judged(&Benchmark { done: false, ..warm() }), Check::Complete, ReasonCode::Incomplete);
    assert_found(&judged(&Benchmark { tuning: Some(tuning), ..warm() }), Check::Complete, ReasonCode::NotTuned);
    let skipped = judged(&Benchmark { skipped: Some(Skip::Budget), ..benchmark([]) });
    assert_found(&skipped, Check::Complete, ReasonCode::NotMeasured);
    assert!(skipped.checks.iter().all(|finding| finding.state == State::Unknown));
}

#[test]
fn a_lone_fork_is_remarked_on() {
    assert_found(&Made::flat(10.0).judged(), Check::Level, ReasonCode::OneFork);
    assert_found(
        &Made::flat(10.0).with(|fork| fork.settings = Some(Settings::default())).judged(),
        Check::Level,
        ReasonCode::InProcess,
    );
}

#[test]
fn other_programs_are_told_from_the_benchmarks_own_threads() {
    let waited = |waited: Nanos, others: Nanos| {
        Made::flat(10.0).cpu(0..8, |cpu| (cpu.waited, cpu.others) = (waited, others)).judged()
    };
    assert_found(&waited(SECOND / 10, 0), Check::QuietHost, ReasonCode::HostBusy);
    assert_found(&waited(SECOND / 2, 0), Check::QuietHost, ReasonCode::HostOverloaded);
    assert_stable(&waited(SECOND / 2, SECOND));
}

#[test]
fn any_evidence_that_is_missing_is_an_unknown() {
    assert_stable(&Made::flat(10.0).judged());
    for index in 3..8 {
        let without_counters = Made::flat(10.0).with(|fork| fork.windows[index].cpu = None);
        assert_found(&without_counters.judged(), Check::QuietHost, ReasonCode::NoCpuCounters);
        let without_samples = Made::flat(10.0).with(|fork| fork.windows[index].cpu_samples = None).judged();
        for check in [Check::Compiled, Check::Undisturbed, Check::Final] {
            assert_found(&without_samples, check, ReasonCode::NoJitEvidence);
        }
    }
    let troubled = Made::flat(10.0).with(|fork| fork.problems.push("the sampler failed".to_owned()));
    assert_found(&troubled.judged(), Check::Compiled, ReasonCode::NoJitEvidence);
}
