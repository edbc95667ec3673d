//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::{Distribution, StudentT};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Quantiles of the standard deviation between forks in the public data of Traini et al. (EMSE 2023).
const VARIATION: [(f64, f64); 8] =
    [(0.0, 0.001), (0.1, 0.0054), (0.25, 0.014), (0.5, 0.032), (0.75, 0.057), (0.9, 0.103), (0.97, 0.233), (1.0, 0.4)];

/// The forks of a benchmark drawn from that data. Their levels have heavy tails, around 0.
pub struct Forks(f64);

impl Forks {
    pub const USUAL: Self = Self(VARIATION[3].1);

    pub fn new(random: &mut StdRng) -> Self {
        let rank: f64 = random.random();
        let [(from, low), (to, high)] = *VARIATION.array_windows().find(|[_, (to, _)]| rank <= *to).unwrap();
        Self(low + (high - low) * (rank - from) / (to - from))
    }

    pub fn level(&self, random: &mut StdRng) -> f64 {
        self.0 * StudentT::new(5.0).unwrap().sample(random) * 0.6_f64.sqrt()
    }
}

/// Three standard deviations of the observed frequency of an event with probability `rate`.
fn compute_sampling_margin(trial_count: usize, rate: f64) -> f64 {
    3.0 * (rate * (1.0 - rate) / trial_count as f64).sqrt()
}

#[track_caller]
pub fn assert_rate_near(event_count: usize, trial_count: usize, rate: f64) {
    let difference = event_count as f64 / trial_count as f64 - rate;
    assert!(
        difference.abs() <= compute_sampling_margin(trial_count, rate),
        "{event_count} of {trial_count}, not {rate}"
    );
}

#[track_caller]
pub fn assert_rate_at_most(event_count: usize, trial_count: usize, rate: f64) {
    let excess = event_count as f64 / trial_count as f64 - rate;
    assert!(excess <= compute_sampling_margin(trial_count, rate), "{event_count} of {trial_count}, over {rate}");
}
