//! The mathematics that judging, tuning and comparing share.

pub mod changes;
pub mod forks;
pub mod spending;
pub mod trend;
pub mod weighted;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

/// The confidence of every interval that warmgate reports.
pub const CONFIDENCE: f64 = 0.95;

/// NaN for no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample variance; 0 for fewer than two values.
pub fn variance(values: &[f64]) -> f64 {
    if values.len() < 2 { 0.0 } else { values.variance() }
}

/// NaN for no values.
pub fn median(values: &[f64]) -> f64 {
    Data::new(values.to_vec()).median()
}

/// The standard deviation of a series around its local level, from the median of successive
/// differences, so that neither a trend, a step nor an outlier counts as noise.
pub fn local_noise(series: &[f64]) -> f64 {
    /// The median of |X - Y| for independent standard normal X and Y.
    const MEDIAN_DIFFERENCE: f64 = 0.954;
    let steps: Vec<f64> = series.windows(2).map(|pair| pair[1] - pair[0]).collect();
    if steps.is_empty() {
        return 0.0;
    }
    let slope = if steps.len() < 3 { 0.0 } else { median(&steps) };
    median(&steps.iter().map(|step| (step - slope).abs()).collect::<Vec<_>>()) / MEDIAN_DIFFERENCE
}

pub fn normal_quantile(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(probability)
}

pub fn t_quantile(probability: f64, degrees_of_freedom: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, degrees_of_freedom).ok().filter(|_| (0.0..=1.0).contains(&probability)) {
        Some(_) if degrees_of_freedom.is_infinite() => normal_quantile(probability),
        Some(distribution) => distribution.inverse_cdf(probability),
        None => f64::INFINITY,
    }
}

/// A half where nothing is known.
pub fn t_cdf(value: f64, degrees_of_freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, degrees_of_freedom).ok().filter(|_| !value.is_nan()).map_or(0.5, |t| t.cdf(value))
}

/// Half the width of Student's interval for the mean of independent values; infinite for fewer than two.
pub fn half_width(values: &[f64], confidence: f64) -> f64 {
    let count = values.len() as f64;
    if values.len() < 2 {
        return f64::INFINITY;
    }
    t_quantile(0.5 + confidence / 2.0, count - 1.0) * (variance(values) / count).sqrt()
}

/// The means of five consecutive batches. Neighbouring iterations are correlated, and batches much less so.
pub fn batch_means(series: &[f64]) -> Vec<f64> {
    let batches = series.len().min(5);
    (0..batches)
        .map(|batch| mean(&series[batch * series.len() / batches..(batch + 1) * series.len() / batches]))
        .collect()
}

/// A variance with the degrees of freedom behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VarianceEstimate {
    pub variance: f64,
    pub degrees_of_freedom: f64,
}

impl VarianceEstimate {
    pub fn of(values: &[f64]) -> Self {
        Self { variance: variance(values), degrees_of_freedom: values.len().saturating_sub(1) as f64 }
    }

    /// The pooled estimate. With a prior as `other`, it is the moderated variance of Smyth (2004).
    pub fn pool(self, other: Self) -> Self {
        let degrees_of_freedom = self.degrees_of_freedom + other.degrees_of_freedom;
        Self {
            variance: (self.variance * self.degrees_of_freedom + other.variance * other.degrees_of_freedom)
                / degrees_of_freedom.max(f64::MIN_POSITIVE),
            degrees_of_freedom,
        }
    }

    /// Pooled with a prior, which adds confidence but never makes noisy values look calm.
    pub fn moderated(self, prior: Self) -> Self {
        let pooled = self.pool(prior);
        Self { variance: pooled.variance.max(self.variance), ..pooled }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn the_interval_matches_the_t_table() {
        // t(0.975, 4) = 2.776, and the standard error is sqrt(2.5 / 5).
        assert!((half_width(&[1.0, 2.0, 3.0, 4.0, 5.0], 0.95) - 2.776 * 0.5_f64.sqrt()).abs() < 1e-3);
        assert_eq!(half_width(&[1.0], 0.95), f64::INFINITY);
    }

    #[test]
    fn a_quantile_that_does_not_exist_is_infinite() {
        for (probability, degrees_of_freedom) in
            [(f64::NEG_INFINITY, 4.0), (f64::NAN, 4.0), (1.5, 4.0), (0.9, 0.0), (0.9, f64::NAN)]
        {
            assert_eq!(t_quantile(probability, degrees_of_freedom), f64::INFINITY);
        }
    }

    #[test]
    fn the_median_of_an_even_count_is_between_the_middle_two() {
        assert_eq!(median(&[4.0, 1.0, 2.0, 9.0]), 3.0);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_trend_is_not_noise(series in prop::collection::vec(-1.0..1.0_f64, 4..40), slope in -5.0..5.0_f64) {
            let tilted: Vec<f64> = series.iter().enumerate().map(|(i, x)| x + slope * i as f64).collect();
            prop_assert!((local_noise(&tilted) - local_noise(&series)).abs() < 1e-9);
        }

        #[test]
        fn the_interval_scales_with_the_unit(values in prop::collection::vec(0.1..10.0_f64, 2..20), factor in 0.001..1000.0_f64) {
            let scaled: Vec<f64> = values.iter().map(|x| x * factor).collect();
            prop_assert!((half_width(&scaled, 0.95) / factor - half_width(&values, 0.95)).abs() < 1e-6);
        }

        #[test]
        fn pooling_lands_between_its_parts(values in prop::collection::vec(0.9..1.1, 1..12)) {
            let (own, prior) = (VarianceEstimate::of(&values), forks::PRIOR);
            let pooled = own.pool(prior).variance;
            prop_assert!(pooled >= own.variance.min(prior.variance) - 1e-15 && pooled <= own.variance.max(prior.variance) + 1e-15);
        }
    }
}
