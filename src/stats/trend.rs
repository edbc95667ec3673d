//! Whether some series, each at a level of its own, share a slope or a step.
//!
//! Each candidate shape is fitted by least squares, and tested by Student's t against what it leaves unexplained,
//! with Bonferroni's correction for the number of shapes. On normal noise of any size that keeps the stated chance.

use super::{mean, t_cdf};

/// A longer series is taken as this many means, whose noise is nearer to independent and normal.
const MOST_POINTS: usize = 20;

/// Points whose places run from 0 to 1.
#[derive(Clone, Debug)]
pub struct Series(Vec<(f64, f64)>);

#[derive(Clone, Copy, Debug)]
pub struct Trend {
    /// From start to end, by the weaker half of the series.
    pub change: f64,
    /// The common change, in standard errors.
    pub strength: f64,
    /// The chance that noise alone gives one so strong.
    pub chance: f64,
}

/// The sums of squares and products of one series about its means, for one shape.
struct Sums {
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Series {
    /// From (position, value) in order; gaps between positions are kept.
    pub fn new(points: &[(usize, f64)]) -> Self {
        let (first, last) = (points.first().map_or(0, |it| it.0), points.last().map_or(0, |it| it.0));
        let batch = |batch: &[(usize, f64)]| {
            let (places, values): (Vec<_>, Vec<_>) =
                batch.iter().map(|&(at, value)| ((at - first) as f64, value)).unzip();
            (mean(&places) / (last - first).max(1) as f64, mean(&values))
        };
        Self(points.chunks(points.len().div_ceil(MOST_POINTS).max(1)).map(batch).collect())
    }

    fn sums(&self, shape: impl Fn(f64) -> f64) -> Sums {
        let (xs, ys): (Vec<_>, Vec<_>) = self.0.iter().map(|&(place, value)| (shape(place), value)).unzip();
        let (x, y) = (mean(&xs), mean(&ys));
        let sum = |term: &dyn Fn(f64, f64) -> f64| xs.iter().zip(&ys).map(|(a, b)| term(a - x, b - y)).sum();
        Sums { xx: sum(&|a, _| a * a), xy: sum(&|a, b| a * b), yy: sum(&|_, b| b * b) }
    }
}

/// The shape that the series bear out best; none if they are too short to tell any from noise.
pub fn trend(series: &[Series]) -> Option<Trend> {
    let series: Vec<_> = series.iter().filter(|series| series.0.len() >= 2).collect();
    let longest = series.iter().map(|series| series.0.len()).max()?;
    let degrees_of_freedom = series.iter().map(|series| series.0.len() - 1).sum::<usize>() as f64 - 1.0;
    // In a single series, one odd value at either end is no step.
    let margin = if series.len() > 1 { 1 } else { 2 };
    let steps =
        (margin..=longest.saturating_sub(margin)).map(|before| Some((before as f64 - 0.5) / (longest - 1) as f64));
    let shapes: Vec<Option<f64>> = steps.chain([None]).collect();
    let fit = |step: &Option<f64>| {
        let shape = |place: f64| step.map_or(place, |step| f64::from(place > step));
        let sums: Vec<_> = series.iter().map(|series| series.sums(shape)).filter(|sums| sums.xx > 0.0).collect();
        let total = |part: fn(&Sums) -> f64| sums.iter().map(part).sum::<f64>();
        let (xx, xy, yy) = (total(|it| it.xx), total(|it| it.xy), total(|it| it.yy));
        let strength = xy.abs() / (xx * (yy - xy * xy / xx).max(f64::MIN_POSITIVE) / degrees_of_freedom).sqrt();
        let mut own: Vec<f64> = sums.iter().map(|sums| sums.xy / sums.xx * xy.signum()).collect();
        own.sort_by(f64::total_cmp);
        let change = own.get(own.len().checked_sub(1)? / 2)?.max(0.0) * xy.signum();
        (degrees_of_freedom >= 1.0 && !strength.is_nan()).then_some((strength, change))
    };
    let (strength, change) = shapes.iter().filter_map(fit).max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Trend { change, strength, chance: 2.0 * t_cdf(-strength.min(1e9), degrees_of_freedom) * shapes.len() as f64 })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn of(values: &[f64]) -> Series {
        Series::new(&values.iter().copied().enumerate().collect::<Vec<_>>())
    }

    #[test]
    fn a_slope_has_the_strength_that_regression_gives() {
        // The slope is 1.5 a point with a standard error of sqrt(1 / 12).
        let found = trend(&[of(&[0.0, 2.0, 3.0])]).unwrap();
        assert!((found.change - 3.0).abs() < 1e-9 && (found.strength - 1.5 * 12_f64.sqrt()).abs() < 1e-9);
        assert!(trend(&[of(&[0.0, 2.0])]).is_none());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_step_is_found_whatever_each_series_level(levels in prop::collection::vec(-5.0..5.0_f64, 2..6), before in 1..9_usize, size in 0.1..2.0_f64) {
            let stepped = |level: &f64| of(&(0..10).map(|at| level + size * f64::from(at >= before)).collect::<Vec<_>>());
            let found = trend(&levels.iter().map(stepped).collect::<Vec<_>>()).unwrap();
            prop_assert!((found.change - size).abs() < 1e-6 && found.chance < 1e-9);
        }
    }
}
