//! What some forks say of a benchmark's level. The fork is the sample, and a level is the logarithm of a cost.

use super::{CONFIDENCE, VarianceEstimate, normal_quantile, t_quantile};

/// How two forks of the same code differ, before any is seen. It is about the median in the public data of Traini
/// et al. (EMSE 2023), with few degrees of freedom because such differences have heavy tails.
pub const PRIOR: VarianceEstimate = VarianceEstimate { variance: 0.028 * 0.028, degrees_of_freedom: 3.0 };
/// A plan's measured variation counts like this many more forks.
const PLAN_FREEDOM: f64 = 4.0;
/// No more forks than this are ever said to be needed.
pub const MOST_NEEDED: u32 = 200;

/// The prior of a sequential test, whose early looks lie far out in the tail, where [`PRIOR`] is too confident. It was
/// chosen on the same data, between [`PRIOR`] and Smyth's (2004) fit to it: 1.4% with 0.9 degrees of freedom.
pub const SEQUENTIAL_PRIOR: VarianceEstimate = VarianceEstimate { variance: 0.02 * 0.02, degrees_of_freedom: 2.0 };

/// What is known of the variation between forks apart from the forks at hand: the `general` prior, and a plan's standard
/// deviation. `within` is the variance of one fork's level that its own iterations show, which is a lower bound.
pub fn prior(general: VarianceEstimate, within: f64, planned: Option<f64>) -> VarianceEstimate {
    let general = VarianceEstimate { variance: general.variance.max(within), ..general };
    planned.map_or(general, |deviation| {
        general
            .pool(VarianceEstimate { variance: (deviation * deviation).max(within), degrees_of_freedom: PLAN_FREEDOM })
    })
}

/// How well the mean level of some forks is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    pub spread: VarianceEstimate,
    pub forks: u32,
}

impl Precision {
    pub fn new(levels: &[f64], prior: VarianceEstimate) -> Self {
        Self { spread: VarianceEstimate::of(levels).moderated(prior), forks: levels.len() as u32 }
    }

    /// Between one fork and another.
    pub fn deviation(self) -> f64 {
        self.spread.variance.sqrt()
    }

    pub fn error(self) -> f64 {
        self.deviation() / f64::from(self.forks).sqrt()
    }

    /// Half of the interval, as a difference of levels.
    pub fn margin(self) -> f64 {
        t_quantile(0.5 + CONFIDENCE / 2.0, self.spread.degrees_of_freedom) * self.error()
    }

    /// The forks that would bring the interval within `tolerance`, if the variance stayed as it is.
    pub fn forks_for(self, tolerance: f64) -> Option<u32> {
        count_required_forks(self.spread, self.forks, 0.5 + CONFIDENCE / 2.0, tolerance.ln_1p())
    }
}

/// The fewest forks, from `fork_count` up, for which the one-sided Student bound on a mean at `confidence` lies within
/// `max_margin`. `variance` is that of one fork; each further fork adds a degree of freedom and leaves it unchanged.
pub fn count_required_forks(
    variance: VarianceEstimate,
    fork_count: u32,
    confidence: f64,
    max_margin: f64,
) -> Option<u32> {
    let compute_margin = |forks: u32| {
        let degrees_of_freedom = variance.degrees_of_freedom + f64::from(forks - fork_count);
        t_quantile(confidence, degrees_of_freedom) * (variance.variance / f64::from(forks)).sqrt()
    };
    // The normal quantile gives a lower bound.
    let lower_bound = (variance.variance * (normal_quantile(confidence) / max_margin).powi(2)) as u32;
    (lower_bound.max(fork_count)..=MOST_NEEDED.max(fork_count)).find(|&forks| compute_margin(forks) <= max_margin)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_fork_has_the_priors_interval_and_two_that_agree_a_narrower_one() {
        // t(0.975, 3) = 3.182 and t(0.975, 4) = 2.776.
        assert!((Precision::new(&[1.0], PRIOR).margin() - 3.182 * 0.028).abs() < 1e-4);
        assert!((Precision::new(&[1.0, 1.0], PRIOR).margin() - 2.776 * 0.028 * 0.375_f64.sqrt()).abs() < 1e-4);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_tighter_tolerance_never_takes_fewer_forks(levels in prop::collection::vec(0.0..0.3, 1..8), tolerance in 0.01..0.2_f64) {
            let precision = Precision::new(&levels, PRIOR);
            let forks = |tolerance| precision.forks_for(tolerance).unwrap_or(u32::MAX);
            prop_assert!(forks(tolerance * 0.8) >= forks(tolerance));
            prop_assert_eq!(forks(tolerance) == precision.forks, precision.margin() <= tolerance.ln_1p());
        }
    }
}
