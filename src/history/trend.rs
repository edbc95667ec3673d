//! All that the history says of one benchmark.

use schemars::JsonSchema;
use serde::Serialize;

use super::changes::{Method, Series};
use super::health::{self, Flakiness, Lapse};
use super::track::{Metric, Night, Stamp, Track};
use crate::config::{Layers, Policy};

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The regression is new in the latest runs.
    Regressed,
    /// The latest run gave no warm score.
    Lapsed,
    Changed,
    Flaky,
    Removed,
    Steady,
}

impl Status {
    fn of(trend: &Trend, is_whole: bool) -> Self {
        match trend.latest {
            None if !is_whole => Self::Lapsed,
            None => Self::Removed,
            _ if trend.new_regression.is_some() => Self::Regressed,
            Some(latest) if !latest.counts() => Self::Lapsed,
            _ if trend.series.iter().flatten().any(|series| !series.changes.is_empty()) => Self::Changed,
            _ if trend.flakiness.is_some_and(Flakiness::is_notable) => Self::Flaky,
            _ => Self::Steady,
        }
    }

    pub fn label(self) -> &'static str {
        ["regressed", "lapsed", "changed", "flaky", "removed", "steady"][self as usize]
    }
}

pub struct Regression {
    pub metric: Metric,
    pub slowdown: f64,
    /// The run whose level it is from.
    pub since: usize,
}

pub struct Trend<'a> {
    pub track: &'a Track,
    pub policy: Policy,
    pub status: Status,
    /// For each of [`Metric::ALL`].
    pub series: [Option<Series<'a>>; 3],
    /// Of the time, and of what `gate-on` names.
    pub new_regression: Option<Regression>,
    pub lapses: Vec<Lapse<'a>>,
    pub flakiness: Option<Flakiness>,
    pub stale_plan: Option<String>,
    /// None where the last run does not have it.
    pub latest: Option<&'a Night>,
}

impl<'a> Trend<'a> {
    /// A regression is new if it does not show without the `latest` runs. `is_whole` is said of the last run.
    pub fn new(track: &'a Track, runs: &[Stamp], latest: usize, is_whole: bool, layers: &Layers) -> Self {
        let (nights, policy) = (&track.nights[..], layers.policy(&track.id));
        let own = layers.accepted().filter(|accepted| accepted.pattern.matches(&track.id));
        let accepted: Vec<usize> = own.filter_map(|it| runs.iter().position(|run| run.answers_to(&it.from))).collect();
        let method = |metric| Method { metric, threshold: policy.threshold, accepted: &accepted };
        let series = Metric::ALL.map(|metric| Series::new(nights, method(metric)));

        // A young history is held to its first run that counts.
        let first = nights.iter().position(Night::counts).map_or(0, |at| at + 1);
        let earlier = &nights[..nights.partition_point(|night| night.run + latest < runs.len()).max(first)];
        let is_gated =
            |metric: &Metric| *metric == Metric::Time || layers.gate_on().iter().any(|it| it == metric.name());
        let new_regression = Metric::ALL.into_iter().filter(is_gated).find_map(|metric| {
            let now = series[metric as usize].as_ref().filter(|series| !series.changes.is_empty())?;
            let (slowdown, since) = now.new_regression(&Series::new(earlier, method(metric))?, policy.threshold)?;
            Some(Regression { metric, slowdown, since })
        });
        let trend = Self {
            track,
            status: Status::Steady,
            series,
            new_regression,
            lapses: health::lapses(nights),
            flakiness: Flakiness::of(nights),
            stale_plan: health::stale_plan(nights),
            latest: nights.last().filter(|night| night.run + 1 == runs.len()),
            policy,
        };
        Self { status: Status::of(&trend, is_whole), ..trend }
    }
}
