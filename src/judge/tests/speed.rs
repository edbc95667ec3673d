//! A core whose speed changes.

use super::*;

/// A fork of code that takes `own` at full speed, on a core that takes `core` times as long. Two iterations are warmup.
pub fn on_core(own: impl Fn(usize) -> f64, core: &[f64]) -> Made {
    let noise = |index: usize| 1.0 + 0.005 * (index * index % 5) as f64;
    let scores: Vec<f64> = core.iter().enumerate().map(|(index, core)| own(index) * core * noise(index)).collect();
    Made::new(&scores[..2], &scores[2..]).samples(0, |index, it| it.yardstick = (500.0 * core[index]) as u32)
}

pub fn blind(made: Made) -> Made {
    made.samples(0, |_, samples| samples.yardstick = 0)
}

pub const ARRIVING: [f64; 10] = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.6, 1.6, 1.6, 1.6];
pub const MOSTLY_THERE: [f64; 10] = [1.6, 1.0, 1.6, 1.6, 1.6, 1.6, 1.6, 1.6, 1.6, 1.6];
pub const MOSTLY_GONE: [f64; 10] = [1.0, 1.6, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];

#[test]
fn a_neighbour_that_arrives_is_no_drift_and_forks_that_met_it_do_not_disagree() {
    let arriving = on_core(|_| 10.0, &ARRIVING);
    assert_found(&blind(arriving.clone()).judged(), Check::Level, ReasonCode::Drift);
    assert_found(&arriving.judged(), Check::Level, ReasonCode::HostBusy);

    let forks = [on_core(|_| 10.0, &MOSTLY_THERE), on_core(|_| 10.0, &MOSTLY_GONE)];
    assert_found(&judged(&benchmark(forks.clone().map(blind))), Check::Level, ReasonCode::ForksDisagree);
    assert_found(&judged(&benchmark(forks)), Check::Level, ReasonCode::HostBusy);
}

#[test]
fn a_leak_shows_through_a_neighbour_and_beside_one_that_it_does_not_feel() {
    let (leak, core) = (|index| 10.0 + 0.5 * index as f64, [1.0, 1.6, 1.6, 1.0, 1.6, 1.0, 1.0, 1.6, 1.0, 1.0]);
    assert_stable(&blind(on_core(leak, &core)).judged());
    assert_found(&on_core(leak, &core).judged(), Check::Level, ReasonCode::Drift);
    let unfelt =
        on_core(leak, &[1.0; 10]).samples(0, |index, it| it.yardstick = 500 + 25 * index as u32 + [0, 90][index % 2]);
    assert_found(&unfelt.judged(), Check::Level, ReasonCode::Drift);
}

#[test]
fn what_the_forks_own_threads_take_of_the_core_stays_in_the_score() {
    let collecting = on_core(|_| 10.0, &ARRIVING).cpu(6..10, |cpu| cpu.others = SECOND);
    assert_found(&collecting.judged(), Check::Level, ReasonCode::Drift);
}
