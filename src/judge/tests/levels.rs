//! The level check, in noise.

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, Normal};

use super::*;
use crate::judge::{judge_fork, level};

fn noisy(random: &mut StdRng, deviation: f64, levels: &[f64]) -> Vec<f64> {
    levels.iter().map(|level| level * Normal::new(0.0, deviation).unwrap().sample(random).exp()).collect()
}

/// In twenty draws of 1% noise, with one iteration of warmup at each fork's first level.
#[track_caller]
fn assert_seen(forks: &[&[f64]], code: ReasonCode) {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..20 {
        let made = forks.iter().map(|levels| Made::new(&levels[..1], &noisy(&mut random, 0.01, levels)));
        assert_found(&judged(&benchmark(made)), Check::Level, code);
    }
}

#[test]
fn forks_are_pooled() {
    assert_seen(&[&[1.0, 2.0, 4.0][..]; 3], ReasonCode::Drift);
    assert_seen(&[&[1.0, 1.0, 1.0, 1.2, 1.2][..]; 3], ReasonCode::Drift);
    assert_seen(&[&[1.0, 1.0, 1.0, 1.0, 1.2][..]; 2], ReasonCode::Drift);
    assert_seen(&[&[1.2, 1.2, 1.0, 1.0, 1.0][..]; 5], ReasonCode::StillImproving);
}

#[test]
fn two_forks_of_five_that_are_still_falling_are_seen_and_one_that_wanders_is_not() {
    let (flat, falling) = (&[1.0; 5][..], &[1.28, 1.21, 1.14, 1.07, 1.0][..]);
    assert_seen(&[flat, falling, flat, falling, flat], ReasonCode::StillImproving);
    assert_stable(&judged(&benchmark([flat, falling, flat, flat, flat].map(|levels| Made::new(&levels[..1], levels)))));
    assert_stable(&Made::new(&[1.0], &[1.0, 1.0, 1.0, 1.1, 1.1, 1.1]).judged());
}

#[test]
fn a_leak_shows_beside_an_iteration_that_lost_its_core() {
    let leak = [1.0, 1.04, 2.2, 1.12, 1.16, 1.2, 1.24, 1.28];
    assert_seen(&[&leak], ReasonCode::Drift);
    let counted = Made::new(&[1.0], &leak[..5].iter().map(|level| level * level).collect::<Vec<_>>());
    assert_found(&counted.cpu([3], |cpu| cpu.waited = SECOND / 2).judged(), Check::Level, ReasonCode::Drift);
}

#[test]
fn a_measurement_may_not_be_much_slower_than_the_warmup_before_it() {
    assert_found(&Made::new(&[1.0, 1.01, 0.99], &[1.35, 1.36, 1.34]).judged(), Check::Level, ReasonCode::Drift);
    assert_found(&Made::new(&[1.0], &[1.35]).judged(), Check::Level, ReasonCode::Drift);
    // New code that is slower is the final level all the same.
    assert_stable(&Made::new(&[1.0, 1.0, 1.2, 1.35], &[1.35; 3]).moving(2, 0.5).judged());
}

#[test]
fn forks_must_agree_and_one_iteration_needs_another() {
    assert_seen(&[&[1.0; 5], &[1.4; 5]], ReasonCode::ForksDisagree);
    assert_found(&Made::new(&[20.0], &[10.0]).moving(0, 0.9).judged(), Check::Level, ReasonCode::TooFewIterations);
}

#[test]
fn white_noise_is_rarely_flagged_in_any_shape() {
    let (mut random, policy, draws) = (StdRng::seed_from_u64(1), Policy::default(), 2000);
    let mut worst = 0;
    for iterations in 3..=10 {
        let fork = |_| {
            let made =
                Made::new(&noisy(&mut random, 0.05, &[1.0; 3]), &noisy(&mut random, 0.05, &vec![1.0; iterations]));
            judge_fork(&benchmark([]), &made.0, &policy).levels
        };
        // Forks are drawn from a pool, which is quicker than making each afresh.
        let pool: Vec<_> = (0..draws).map(fork).collect();
        for forks in 1..=5 {
            let drawn = |draw: usize| (0..forks).map(|fork| &pool[(draw + fork * 389) % draws]).collect::<Vec<_>>();
            let flagged = (0..draws).filter(|&draw| level::check(&drawn(draw), &policy).state != State::Holds).count();
            assert!(flagged * 200 <= draws, "{flagged} of {draws} in {forks} × {iterations}");
            worst = worst.max(flagged);
        }
    }
    println!("noise of 5%: at most {worst} of {draws} flagged in any shape");
}

#[test]
fn forks_do_not_disagree_where_one_of_them_has_wandered_as_far() {
    let wandering = Made::new(&[10.0, 10.0, 10.0, 10.0, 14.0, 14.0, 14.0, 14.0], &[14.0; 5]);
    assert_stable(&judged(&benchmark([Made::flat(10.0), wandering])));
    assert_found(&judged(&benchmark([Made::flat(10.0), Made::flat(14.0)])), Check::Level, ReasonCode::ForksDisagree);
}

#[test]
fn a_score_that_is_wider_than_the_tolerance_says_how_many_forks_would_do() {
    let of = |scores: &[f64]| judged(&benchmark(scores.iter().map(|&score| Made::flat(score))));
    let wide = of(&[10.0, 11.0]);
    assert!(
        wide.reasons[0].code == ReasonCode::Imprecise && wide.reasons[0].message.ends_with("takes about 10 forks."),
        "{:?}",
        wide.reasons
    );
    assert!(!of(&[10.0, 10.1, 10.0]).has(ReasonCode::Imprecise));
}

#[test]
fn a_lone_fork_with_an_impossible_score_fails_and_disagrees_with_nothing() {
    for place in 0..6 {
        let mut scores = vec![16.0; 6];
        scores[place] = f64::NAN;
        let lone = Benchmark { forks: vec![Fork::of_scores(scores)], ..benchmark([]) };
        let judgement = judged(&lone);
        assert!(judgement.verdict == Verdict::Failed && !judgement.has(ReasonCode::ForksDisagree));
    }
}
