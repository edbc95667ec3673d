//! Values with how often each was seen.

use super::t_quantile;

#[derive(Clone, Debug)]
pub struct Weighted(Vec<(f64, u64)>);

impl Weighted {
    pub fn new(counted: impl IntoIterator<Item = (f64, u64)>) -> Self {
        let mut counted: Vec<_> = counted.into_iter().collect();
        counted.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(counted)
    }

    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        Self::new(values.into_iter().map(|value| (value, 1)))
    }

    pub fn count(&self) -> u64 {
        self.0.iter().fold(0, |sum: u64, &(_, count)| sum.saturating_add(count))
    }

    pub fn sum(&self) -> f64 {
        self.0.iter().map(|&(value, count)| value * count as f64).sum()
    }

    pub fn mean(&self) -> f64 {
        self.sum() / self.count() as f64
    }

    /// Half of Student's interval for the mean.
    pub fn half_width(&self, confidence: f64) -> f64 {
        let (mean, all) = (self.mean(), self.count() as f64);
        let squares: f64 = self.0.iter().map(|&(value, count)| (value - mean).powi(2) * count as f64).sum();
        t_quantile(0.5 + confidence / 2.0, all - 1.0) * (squares / (all - 1.0) / all).sqrt()
    }

    /// At position `rank` × (n + 1) / 100, which is definition 6 of Hyndman and Fan (1996). NaN for no values.
    pub fn percentile(&self, rank: f64) -> f64 {
        let at = |position: f64| {
            let mut seen = 0.0;
            let reaches = |&&(_, count): &&(f64, u64)| {
                seen += count as f64;
                seen >= position
            };
            self.0.iter().find(reaches).or(self.0.last()).map_or(f64::NAN, |&(value, _)| value)
        };
        let position = rank * (self.count() as f64 + 1.0) / 100.0;
        let (below, above) = (at(position.floor()), at(position.floor() + 1.0));
        below + (above - below) * position.fract()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_stand_for_repeated_values() {
        let values = Weighted::new([(4.0, 1), (1.0, 2), (2.0, 1)]);
        assert_eq!([0.0, 50.0, 70.0, 100.0].map(|rank| values.percentile(rank)), [1.0, 1.5, 3.0, 4.0]);
        assert!((values.half_width(0.95) - crate::stats::half_width(&[1.0, 1.0, 2.0, 4.0], 0.95)).abs() < 1e-12);
    }
}
