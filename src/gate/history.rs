//! What stands against the latest run of a history.

use super::objection::{Objection, Rules};
use super::run::objection_to_verdict;
use crate::config::{FailOn, Layers};
use crate::history::track::Metric;
use crate::history::trend::Trend;
use crate::judge::Verdict;

/// Instability is not the latest run's doing where one of this many runs before had it too.
const RECENT: usize = 30;

/// `runs` counts those of the history.
pub fn objection_to_trend(trend: &Trend, runs: usize, rules: Rules) -> Option<Objection> {
    let (id, nights) = (&trend.track.id, &trend.track.nights);
    let Some(latest) = trend.latest else {
        let is_new = nights.last().is_some_and(|night| night.run + 2 == runs);
        return (is_new && rules.fail_on.contains(&FailOn::Removed))
            .then(|| Objection::Found(format!("{} was removed", id.short())));
    };
    let was_unstable = nights.iter().rev().skip(1).take(RECENT).any(|night| night.verdict == Verdict::Unstable);
    let of_verdict = objection_to_verdict(id, latest.verdict, &trend.policy, rules);
    let of_verdict = of_verdict.filter(|_| latest.verdict != Verdict::Unstable || !was_unstable);
    if trend.policy.known_unstable {
        return of_verdict;
    }
    let regressed = trend.new_regression.as_ref().filter(|_| rules.fail_on.contains(&FailOn::Regressed));
    let lacks_score = latest.forks[Metric::Time as usize].is_none() && latest.verdict != Verdict::Failed;
    (regressed.map(|_| Objection::Found(format!("{} has regressed", id.short()))))
        .or(of_verdict)
        .or_else(|| lacks_score.then(|| Objection::Lacking(format!("the latest run has no score for {}", id.short()))))
}

/// `trouble` says why the latest run is unreadable, or not whole.
pub fn objections_to_history(trends: &[Trend], trouble: Option<String>, layers: &Layers) -> Vec<Objection> {
    let current = || trends.iter().filter(|trend| trend.latest.is_some());
    let has_past = current().any(|trend| trend.track.nights.iter().rev().skip(1).any(|night| night.counts()));
    let is_followed = |name: &String| {
        let metric = Metric::ALL.into_iter().find(|metric| metric.name() == name);
        metric.is_some_and(|metric| {
            current().filter_map(|trend| trend.latest).any(|it| it.forks[metric as usize].is_some())
        })
    };
    let young = (!has_past && !layers.allows_empty_base()).then(|| {
        "no earlier run has a warm score for the latest one's benchmarks; check the inputs or, if the history has only begun, give --allow-empty-base".to_owned()
    });
    let unknown = layers.gate_on().iter().find(|name| !is_followed(name));
    let unknown = unknown
        .map(|name| format!("the latest run has no '{name}'; a history follows allocation (-prof gc) and warmup"));
    trouble.or(young).or(unknown).map(Objection::Broken).into_iter().collect()
}
