//! Compiled, undisturbed and final.

use super::*;
use crate::timeline::event::Attempted;
use crate::timeline::{Barrier, Recording};

fn barred(tier: Tier, barrier: Barrier) -> Arc<Site> {
    Arc::new(Site { tier, name: "a.B.cold".to_owned(), barrier: Some(barrier), ..Site::default() })
}

#[test]
fn time_below_the_top_tier_counts_by_what_compiling_it_would_save() {
    for (tier, harmless, too_much) in [(Tier::Interpreter, 0.04, 0.06), (Tier::Profiled, 0.08, 0.1)] {
        let spending = |share| Made::flat(10.0).spending(share, &site(tier, "a.B.cold", 7)).judged();
        assert_stable(&spending(harmless));
        assert_found(&spending(too_much), Check::Compiled, ReasonCode::LowerTier);
    }
    for tier in [Tier::Native, Tier::Vm, Tier::C1, Tier::GuestLast] {
        assert_stable(&Made::flat(10.0).spending(0.9, &site(tier, "other", 7)).judged());
    }
}

#[test]
fn many_small_shares_add_up() {
    let flat = (0..100).fold(Made::flat(10.0), |made, id| {
        made.spending(0.008, &site(Tier::Profiled, &format!("a.Rule{id}.apply"), 7 + id))
    });
    assert_found(&flat.judged(), Check::Compiled, ReasonCode::LowerTier);
}

#[test]
fn code_that_cannot_climb_is_named_for_why() {
    for (tier, barrier, code) in [
        (Tier::Interpreter, Barrier::OnPurpose, ReasonCode::KeptBack),
        (Tier::Interpreter, Barrier::TooLarge, ReasonCode::CompilationGivenUp),
        (Tier::GuestInterpreter, Barrier::NoCompiler, ReasonCode::InterpreterOnly),
    ] {
        assert_found(&Made::flat(10.0).spending(0.9, &barred(tier, barrier)).judged(), Check::Compiled, code);
    }
    let full = Made::flat(10.0).with(|fork| fork.is_code_cache_full = true);
    assert_stable(&full.clone().judged());
    assert_found(
        &full.spending(0.5, &site(Tier::Interpreter, "a.B.cold", 0)).judged(),
        Check::Compiled,
        ReasonCode::CompilationGivenUp,
    );

    let fallback = site(Tier::C1, "a.B.hard", 8);
    let tried =
        Made::flat(10.0).spending(0.9, &fallback).event(0.1, JitKind::Abandoned, &site(Tier::Optimized, "a.B.hard", 7));
    assert_found(
        &tried.event(0.2, JitKind::Compiled, &fallback).judged(),
        Check::Compiled,
        ReasonCode::CompilationGivenUp,
    );
}

#[test]
fn a_failure_of_truffle_is_final_only_once_it_has_not_tried_again() {
    let (function, interpreted) =
        (site(Tier::GuestFirst, "big", 9), Made::flat(10.0).spending(0.9, &site(Tier::GuestInterpreter, "", 0)));
    let failed = |at| interpreted.clone().event(at, JitKind::GivenUp, &function);
    assert_found(&failed(2.0).judged(), Check::Compiled, ReasonCode::CompilationGivenUp);
    let both = failed(2.0).event(2.5, JitKind::GivenUp, &site(Tier::GuestFirst, "helper", 10)).judged();
    assert!(both.reasons[0].message.ends_with("gave up on big and 1 other."), "{:?}", both.reasons);
    assert_found(&failed(7.5).judged(), Check::Compiled, ReasonCode::LowerTier);
    assert_found(
        &failed(2.0).event(2.1, JitKind::Unfinished, &function).judged(),
        Check::Compiled,
        ReasonCode::LowerTier,
    );
}

#[test]
fn a_guest_whose_compiler_cannot_be_seen_is_unverified() {
    let isolate = Made::flat(10.0).spending(0.95, &site(Tier::Native, "libpolyglotisolate.so", 0));
    assert_found(&isolate.with(|fork| fork.truffle_loaded = true).judged(), Check::Compiled, ReasonCode::GuestUnseen);
}

#[test]
fn only_timed_samples_are_evidence() {
    let with_fixture = |score: f64, operations| {
        let made = Made::flat(score).samples(0, |_, samples| (samples.shares[0].samples, samples.untimed) = (1, 249));
        let mut benchmark =
            benchmark([made.with(|fork| fork.windows.iter_mut().for_each(|window| window.operations = operations))]);
        benchmark.setup.invocation_fixtures = vec!["a.B.reset".to_owned()];
        judged(&benchmark)
    };
    assert_found(&with_fixture(1.0, 6000), Check::Compiled, ReasonCode::TooFewSamples);
    assert_stable(&with_fixture(10.0, 4000));
    // A benchmark that sleeps has few samples, and little to gain.
    assert_stable(
        &Made::flat(1e4)
            .samples(0, |_, samples| {
                samples.shares[0] =
                    Share { site: site(Tier::Interpreter, "a.B.nap", 0), samples: 2, from: None, is_recent: false }
            })
            .judged(),
    );
}

#[test]
fn one_long_iteration_is_stable_unless_its_time_moved_well_inside_it() {
    let single = || Made::new(&[10.0], &[10.0]);
    assert_stable(&single().judged());
    assert_stable(&single().moving(1, 0.02).judged());
    assert_found(&single().moving(1, 0.5).judged(), Check::Undisturbed, ReasonCode::TooManyRejected);
}

#[test]
fn a_move_is_harmless_where_the_level_stays() {
    let three = Made::new(&[10.0; 3], &[10.0; 3]).moving(4, 0.5).judged();
    assert_found(&three, Check::Undisturbed, ReasonCode::SomeRejected);
    assert_eq!((three.accepted, three.forks[0].rejections[0].0), (2, 4));
    assert_stable(&Made::flat(10.0).moving(7, 0.5).judged());
    assert_found(&Made::flat(10.0).moving(7, 0.9).judged(), Check::Undisturbed, ReasonCode::CompilingAtEnd);
    assert_found(
        &Made::new(&[10.0; 3], &[10.0, 10.0, 10.0, 10.0, 9.0]).moving(7, 0.5).judged(),
        Check::Undisturbed,
        ReasonCode::CompilingAtEnd,
    );
}

#[test]
fn what_came_before_a_move_that_changed_the_level_is_cold() {
    let stepped = Made::new(&[10.0; 3], &[10.0, 10.0, 9.0, 8.0, 8.0]).moving(5, 0.5).judged();
    assert_found(&stepped, Check::Undisturbed, ReasonCode::TooManyRejected);
    assert_found(&stepped, Check::Undisturbed, ReasonCode::ScoreMoved);
    assert_eq!(stepped.score, Some(8.0));
    // Nothing is rejected for being slow.
    assert_eq!(Made::new(&[10.0; 3], &[10.0, 10.0, 30.0, 10.0, 10.0]).judged().accepted, 5);
}

#[test]
fn a_loss_counts_where_the_code_was_hot() {
    let lost = |site: &Site| Made::flat(10.0).event(5.5, JitKind::Deoptimized, site).judged();
    assert_found(&lost(&hot()), Check::Undisturbed, ReasonCode::Deoptimization);
    assert_stable(&lost(&site(Tier::Optimized, "java.io.Rare.write", 9)));
    let again = (1..16)
        .fold(Made::flat(10.0), |made, half| made.event(f64::from(half) / 2.0 + 0.1, JitKind::Deoptimized, &hot()));
    assert_found(&again.judged(), Check::Undisturbed, ReasonCode::DeoptimizationLoop);
}

#[test]
fn busy_compilers_a_growing_heap_and_no_warmup_disturb() {
    let busy = Made::flat(10.0).cpu(0..8, |cpu| cpu.compilers = SECOND / 3).judged();
    assert_found(&busy, Check::Undisturbed, ReasonCode::TooManyRejected);
    let paging = |grown| Made::flat(10.0).cpu(0..8, move |cpu| (cpu.kernel, cpu.grown) = (SECOND / 5, grown)).judged();
    assert_found(&paging(100_000_000), Check::Undisturbed, ReasonCode::HeapGrowing);
    assert_eq!([100_000_000, 0].map(|grown| (paging(grown).forks[0].paged * 10.0).round()), [16.0, 0.0]);
    assert_stable(&paging(0));
    assert_found(&Made::new(&[], &[10.0; 9]).judged(), Check::Undisturbed, ReasonCode::NoWarmup);
}

#[test]
fn a_fork_that_is_slow_while_its_heap_grows_is_unwarmed_and_no_sign_of_instability() {
    let paging = Made::flat(20.0).cpu(0..8, |cpu| (cpu.kernel, cpu.grown) = (SECOND / 2, 100_000_000));
    assert_found(&judged(&benchmark([Made::flat(10.0), paging])), Check::Undisturbed, ReasonCode::HeapGrowing);
}

#[test]
fn a_recording_of_hot_code_being_compiled_condemns() {
    let jit = Made::flat(1.0).event(1.0, JitKind::Compiled, &site(Tier::GuestFirst, "f", 1)).0.jit;
    let recorded = Benchmark { recordings: vec![Recording { jit, ..Recording::default() }], ..benchmark([]) };
    assert_found(&judged(&recorded), Check::Undisturbed, ReasonCode::CompiledInRecording);
}

#[test]
fn a_pending_caller_is_unknown_until_it_is_tried() {
    let tried = |name: &str, after: Option<f64>| {
        let probe = Made::new(&[[1200.0; 4], [after.unwrap_or(1200.0); 4]].concat(), &[])
            .with_pending_tier_up(if after.is_some() { 4 } else { 8 }, 60.0);
        let probe = probe.with(|fork| {
            fork.attempted = vec![Attempted { name: name.to_owned(), scale: Some(0.1), target: 0, due: 60.0 }]
        });
        judged(&Benchmark { probes: vec![probe.0], ..benchmark([Made::flat(1000.0).with_pending_tier_up(8, 60.0)]) })
    };
    assert_found(&Made::flat(1000.0).with_pending_tier_up(8, 60.0).judged(), Check::Final, ReasonCode::TierUpUntried);
    // The probe's own level differs from the fork's, as forks do.
    assert_found(&tried("a.B.caller", Some(1210.0)), Check::Final, ReasonCode::TierUpAhead);
    assert_found(&tried("a.B.caller", Some(400.0)), Check::Final, ReasonCode::LowerTier);
    assert_found(&tried("a.B.caller", None), Check::Final, ReasonCode::TierUpUntried);
    assert_found(&tried("a.B.other", Some(1200.0)), Check::Final, ReasonCode::TierUpUntried);
}

#[test]
fn a_small_step_must_repeat() {
    let tried = |afters: &[f64]| {
        let probe = |&after: &f64| {
            let probe = Made::new(&[[1200.0; 4], [after; 4]].concat(), &[]).with_pending_tier_up(4, 60.0);
            probe
                .with(|fork| {
                    fork.attempted =
                        vec![Attempted { name: "a.B.caller".to_owned(), scale: Some(0.1), target: 0, due: 60.0 }]
                })
                .0
        };
        judged(&Benchmark {
            probes: afters.iter().map(probe).collect(),
            ..benchmark([Made::flat(1000.0).with_pending_tier_up(8, 60.0)])
        })
    };
    assert_found(&tried(&[1080.0]), Check::Final, ReasonCode::TierUpUntried);
    assert_found(&tried(&[1080.0, 1090.0]), Check::Final, ReasonCode::LowerTier);
    assert_found(&tried(&[1080.0, 1200.0]), Check::Final, ReasonCode::TierUpUntried);
    assert_found(&tried(&[1080.0, 1200.0, 1210.0]), Check::Final, ReasonCode::TierUpAhead);
}

#[test]
fn a_tier_up_that_no_fork_would_reach_is_a_remark() {
    assert_found(&Made::flat(3e4).with_pending_tier_up(8, 150.0).judged(), Check::Final, ReasonCode::TierUpAhead);
    let long = Made::new(&[1e4; 50], &[1e4; 5]).with_pending_tier_up(55, 58.0);
    assert_found(&long.judged(), Check::Final, ReasonCode::TierUpUntried);
    let standing =
        Made::flat(10.0).with_pending_tier_up(8, 60.0).samples(0, |_, samples| samples.callers[0].progress = Some(0.9));
    assert_stable(&standing.judged());
}

#[test]
fn a_caller_that_was_brought_forward_must_arrive_however_far_it_has_to_go() {
    let attempted = Attempted { name: "a.B.caller".to_owned(), scale: Some(0.2), target: 0, due: 97.0 };
    let judgement =
        Made::flat(3e4).with_pending_tier_up(8, 170.0).with(|fork| fork.attempted = vec![attempted]).judged();
    assert_found(&judgement, Check::Final, ReasonCode::TierUpUntried);
    assert_eq!(judgement.forks[0].pending.len(), 1);
}

#[test]
fn a_loop_whose_successor_has_not_run_is_not_final() {
    let entered = Arc::new(Site { osr: true, ..(*site(Tier::Optimized, "a.B.turn", 7)).clone() });
    let made = || Made::flat(10.0).spending(0.9, &entered);
    assert_stable(&made().judged());
    let waiting = made().event(7.5, JitKind::Compiled, &site(Tier::Optimized, "a.B.turn", 8));
    assert_found(&waiting.judged(), Check::Final, ReasonCode::CompilingAtEnd);
}

#[test]
fn a_tier_up_that_was_brought_forward_is_remarked_on() {
    let attempted =
        crate::timeline::event::Attempted { name: "a.B.caller".to_owned(), scale: Some(0.1), target: 0, due: 40.0 };
    assert_found(
        &Made::flat(10.0).with(|fork| fork.attempted = vec![attempted]).judged(),
        Check::Final,
        ReasonCode::Hastened,
    );
}

#[test]
fn the_deoptimizations_of_two_long_operations_are_no_loop() {
    let losing = |score: f64| {
        let made = Made::new(&[score], &[score]);
        (0..8).fold(made, |made, at| made.event(0.2 + 0.25 * f64::from(at), JitKind::Deoptimized, &hot())).judged()
    };
    assert_eq!([losing(10.0).verdict, losing(1e6).verdict], [Verdict::Unstable, Verdict::Unwarmed]);
}

#[test]
fn a_rejection_for_compiler_load_names_the_longest_compilation() {
    let busy = Made::flat(10.0).cpu([4], |cpu| cpu.compilers = SECOND * 8 / 10);
    let busy = [(4.1, "a.B.long"), (4.85, "a.B.brief")].into_iter().fold(busy, |made, (at, name)| {
        let made = made.event(at, JitKind::Compiled, &site(Tier::Optimized, name, 9));
        made.with(|fork| fork.jit.last_mut().unwrap().end = SECOND * 49 / 10)
    });
    let told = busy.clone().judged().forks[0].cause(4).unwrap().describe(&busy.0);
    assert!(told.ends_with("of a core, most of all for the C2/Graal compilation of a.B.long"), "{told}");
}
