//! Group-sequential boundaries from an error-spending function: Lan and DeMets, "Discrete sequential boundaries for
//! clinical trials" (Biometrika 70, 1983), with their linear function α(t) = α·t and equally spaced looks.

use statrs::distribution::{Continuous, ContinuousCDF, Normal};

/// The grid spacing of the numerical integration, in standard deviations of one observation.
const GRID_STEP: f64 = 0.1;
/// A normal density is taken as zero beyond this many standard deviations.
const TAIL_CUTOFF: f64 = 7.0;

/// The nominal one-sided significance level of each of `look_count` looks. Under the null hypothesis, the probability
/// that any of the first k looks has a p-value below its level is `alpha` · k / `look_count`.
///
/// The distribution of the running sum, over the paths that have crossed no boundary, is carried from look to look by
/// numerical convolution.
pub fn compute_nominal_levels(alpha: f64, look_count: usize) -> Vec<f64> {
    let normal = Normal::standard();
    let alpha_per_look = alpha / look_count as f64;
    let kernel_radius = (TAIL_CUTOFF / GRID_STEP) as usize;
    let to_position = |index: usize, radius: usize| (index as f64 - radius as f64) * GRID_STEP;
    let kernel: Vec<f64> =
        (0..=2 * kernel_radius).map(|index| normal.pdf(to_position(index, kernel_radius)) * GRID_STEP).collect();
    let grid_radius = (kernel_radius as f64 * (look_count as f64).sqrt()) as usize;
    let mut probabilities = vec![0.0; 2 * grid_radius + 1];
    probabilities[grid_radius] = 1.0;

    let compute_level = |look: usize| {
        probabilities = convolve(&probabilities, &kernel);
        let boundary = remove_upper_tail(&mut probabilities, alpha_per_look) - grid_radius as f64;
        // The exact level lies between the alpha of this look and that of all looks so far, which fixes the first one.
        normal.sf(boundary * GRID_STEP / (look as f64).sqrt()).clamp(alpha_per_look, alpha_per_look * look as f64)
    };
    (1..=look_count).map(compute_level).collect()
}

/// Convolves `values` with a symmetric `kernel` of odd length, keeping the length of `values`.
fn convolve(values: &[f64], kernel: &[f64]) -> Vec<f64> {
    let radius = kernel.len() / 2;
    let compute_cell = |index: usize| {
        let (neighbors, weights) = (&values[index.saturating_sub(radius)..], &kernel[radius.saturating_sub(index)..]);
        neighbors.iter().zip(weights).map(|(value, weight)| value * weight).sum()
    };
    (0..values.len()).map(compute_cell).collect()
}

/// Removes `tail_probability` from the highest cells, and returns the fractional index of the boundary.
fn remove_upper_tail(probabilities: &mut [f64], mut tail_probability: f64) -> f64 {
    for (index, probability) in probabilities.iter_mut().enumerate().rev() {
        if *probability > tail_probability {
            let removed_fraction = tail_probability / *probability;
            *probability -= tail_probability;
            return index as f64 + 0.5 - removed_fraction;
        }
        tail_probability -= std::mem::take(probability);
    }
    0.0
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::*;
    use crate::stats::normal_quantile;
    use crate::testing::assert_rate_near;

    #[test]
    fn a_single_look_spends_all_of_alpha() {
        assert_eq!(compute_nominal_levels(0.025, 1), [0.025]);
    }

    #[test]
    fn five_looks_have_the_critical_values_of_a_multivariate_normal_integral() {
        // From SciPy's `multivariate_normal.cdf` with the covariance sqrt(i / j) of the five z statistics.
        let expected = [2.576, 2.492, 2.411, 2.339, 2.275];
        for (level, expected) in compute_nominal_levels(0.025, 5).into_iter().zip(expected) {
            let critical_value = normal_quantile(1.0 - level);
            assert!((critical_value - expected).abs() < 0.005, "{critical_value} differs from {expected}");
        }
    }

    #[test]
    fn random_walks_cross_thirty_boundaries_at_the_rate_alpha() {
        let (alpha, walk_count) = (0.025, 40_000);
        let critical_values: Vec<f64> =
            compute_nominal_levels(alpha, 30).iter().map(|level| normal_quantile(1.0 - level)).collect();
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        let crossing_walks = (0..walk_count).filter(|_| {
            let mut sum = 0.0;
            (1..).zip(&critical_values).any(|(look, critical_value)| {
                sum += random.sample::<f64, _>(StandardNormal);
                sum / f64::from(look).sqrt() > *critical_value
            })
        });
        assert_rate_near(crossing_walks.count(), walk_count, alpha);
    }
}
