//! A history with the gate's answer, as a summary and as JSON.

use std::collections::HashMap;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::assessment::tally;
use super::explanation::describe_metric;
use super::json::FORMAT_VERSION;
use super::summary::{Row, Summary, Tone};
use crate::compare::metrics;
use crate::compare::profile::Profile;
use crate::compare::why::{self, Cause};
use crate::config::Layers;
use crate::gate::{self, Gate, Rules};
use crate::history::changes::Change;
use crate::history::health::{Flakiness, Lapse};
use crate::history::track::{Metric, Stamp, Track};
use crate::history::trend::{Status, Trend};
use crate::judge::{ReasonCode, Verdict};
use crate::timeline::{Difference, Identity};
use crate::words::{and_others, change, count, percent, score};

/// A row tells of this many changes, and a note names this many benchmarks.
const MOST_CHANGES: usize = 2;
const MOST_NAMED: usize = 10;

/// By the run's place in the history, and the benchmark's in the run.
pub type Profiles = HashMap<(usize, usize), Profile>;

pub struct History<'a> {
    pub runs: &'a [Stamp],
    /// Each with whether it fails the gate; those that do come first.
    pub trends: Vec<(Trend<'a>, bool)>,
    pub profiles: Profiles,
    gate: Gate,
    notes: Vec<String>,
}

impl<'a> History<'a> {
    /// `trouble` is what is wrong with the latest run as a whole.
    pub fn new(
        runs: &'a [Stamp],
        tracks: &'a [Track],
        latest: usize,
        trouble: Option<String>,
        notes: Vec<String>,
        layers: &Layers,
    ) -> Self {
        let rules = Rules::for_comparison(layers.fail_on());
        let mut trends: Vec<Trend> =
            tracks.par_iter().map(|track| Trend::new(track, runs, latest, trouble.is_none(), layers)).collect();
        let last_change =
            |it: &Trend| it.series.iter().flatten().filter_map(|it| Some(it.changes.last()?.nights[1].run)).max();
        trends.sort_by_key(|trend| (trend.status, std::cmp::Reverse(last_change(trend)), &trend.track.id));
        let summary = format!("{}, {}", count(runs.len(), "run"), tally(trends.iter().map(|it| it.status.label())));
        let of_trends: Vec<_> = trends.iter().map(|trend| gate::objection_to_trend(trend, runs.len(), rules)).collect();
        let objections = gate::objections_to_history(&trends, trouble, layers).into_iter();
        let gate = rules.decide(objections.chain(of_trends.iter().flatten().cloned()), summary);
        let mut trends: Vec<_> = trends.into_iter().zip(of_trends.iter().map(|it| rules.fails(it.as_ref()))).collect();
        trends.sort_by_key(|(_, fails)| !fails);
        let unknown = layers.accepted().filter(|it| !runs.iter().any(|run| run.answers_to(&it.from)));
        let unknown = unknown.map(|it| format!("The change accepted from '{}' is in none of these runs.", it.from));
        let mut history = Self { runs, trends, profiles: Profiles::new(), gate, notes };
        history.notes.extend(unknown.chain(history.remarks()));
        history
    }

    /// The profiles that would explain the changes of time.
    pub fn wanted_profiles(&self) -> impl Iterator<Item = (usize, usize)> {
        let series = self.trends.iter().filter_map(|(trend, _)| trend.series[Metric::Time as usize].as_ref());
        series.flat_map(|series| &series.changes).flat_map(|change| change.nights).map(|night| (night.run, night.entry))
    }

    /// The flakiest first.
    fn flaky(&self) -> Vec<(&Trend<'a>, Flakiness)> {
        let current = self.trends.iter().map(|(trend, _)| trend).filter(|trend| trend.latest.is_some());
        let mut flaky: Vec<_> =
            current.filter_map(|it| Some((it, it.flakiness.filter(|it| it.is_notable())?))).collect();
        flaky.sort_by(|a, b| b.1.share.total_cmp(&a.1.share));
        flaky
    }

    /// For `warmgate.toml`.
    pub fn known_unstable(&self) -> Option<String> {
        let incurable =
            self.flaky().into_iter().filter(|(trend, it)| it.is_incurable() && !trend.policy.known_unstable);
        let lines: Vec<String> = incurable.map(|(trend, _)| format!("  {},\n", pattern(&trend.track.id))).collect();
        (!lines.is_empty()).then(|| format!("known-unstable = [\n{}]", lines.concat()))
    }

    /// For `warmgate.toml`.
    pub fn acceptance(&self, trend: &Trend) -> Option<String> {
        let series = trend.series[trend.new_regression.as_ref()?.metric as usize].as_ref()?;
        let from = toml::Value::from(self.runs[series.changes.last()?.nights[1].run].handle());
        Some(format!("[[accepted]]\nmatch = {}\nfrom = {from}", pattern(&trend.track.id)))
    }

    fn remarks(&self) -> Vec<String> {
        let list = |what: &str, names: Vec<String>| {
            let named = names.len().min(MOST_NAMED);
            (named > 0).then(|| format!("{what}: {}{}.", names[..named].join(", "), and_others(names.len() - named)))
        };
        let flaky =
            self.flaky().into_iter().map(|(trend, it)| format!("{} ({})", trend.track.id.short(), percent(it.share)));
        let stale = self.trends.iter().filter(|(it, _)| it.stale_plan.is_some() && it.latest.is_some());
        let stale = stale.map(|(trend, _)| trend.track.id.short());
        let lists = [
            list("Most often not stable", flaky.collect()),
            list("The plan is stale, so tune these again", stale.collect()),
        ];
        lists.into_iter().flatten().collect()
    }

    fn causes(&self, metric: Metric, change: &Change) -> Vec<Cause> {
        match change.nights.map(|night| self.profiles.get(&(night.run, night.entry))) {
            // Two runs that differ the other way, by chance, explain nothing.
            [Some(before), Some(after)]
                if metric == Metric::Time && (after.cost - before.cost) * change.slowdown() > 0.0 =>
            {
                why::between([before, after], ["the run before", "the run after"])
            }
            _ => Vec::new(),
        }
    }

    fn changes(&self, trend: &'a Trend, metric: Metric) -> Vec<ChangeReport<'_>> {
        let report = |it: &'a Change| {
            let [before, after] = it.levels.map(|level| value(trend.track, metric, level.mean));
            let mut report = ChangeReport {
                slowdown: it.slowdown(),
                interval: it.interval,
                before,
                after,
                from: &self.runs[it.nights[0].run],
                to: &self.runs[it.nights[1].run],
                coincides: &it.coincides,
                external: it.is_external(),
                accepted: it.is_accepted,
                causes: self.causes(metric, it),
                explanation: String::new(),
            };
            report.explanation = report.sentences(trend.track, metric);
            report
        };
        trend.series[metric as usize].iter().flat_map(|series| &series.changes).map(report).collect()
    }

    fn lapse(&self, lapse: &'a Lapse) -> LapseReport<'_> {
        let (first, last) = (&lapse.nights[0], &lapse.nights[lapse.nights.len() - 1]);
        let (from, why) = (&self.runs[first.run], last.reason.as_ref().map_or("", |it| &it.1));
        let why = if last.run + 1 == self.runs.len() || why.is_empty() {
            why.to_owned()
        } else {
            format!("The advice then: {why}")
        };
        let (runs, with) = (lapse.nights.len(), coinciding(&lapse.coincides));
        LapseReport {
            from,
            runs,
            verdict: last.verdict,
            reason: last.reason.as_ref().map(|it| it.0),
            coincides: &lapse.coincides,
            explanation: format!(
                "For {} from {} it was {}{with}. {why}",
                count(runs, "run"),
                from.handle(),
                last.verdict.label()
            ),
        }
    }

    /// Each change and lapse as sentences, the latest first.
    pub fn events(&self, trend: &'a Trend) -> Vec<String> {
        let changes = Metric::ALL.into_iter().flat_map(|metric| {
            let runs = trend.series[metric as usize].iter().flat_map(|it| &it.changes).map(|it| it.nights[1].run);
            runs.zip(self.changes(trend, metric).into_iter().map(|report| report.explanation))
        });
        let lapses = trend.lapses.iter().map(|it| (it.nights[it.nights.len() - 1].run, self.lapse(it).explanation));
        let mut events: Vec<_> = changes.chain(lapses).collect();
        events.sort_by_key(|&(run, _)| std::cmp::Reverse(run));
        events.into_iter().map(|(_, sentences)| sentences).collect()
    }

    fn advice(&self, trend: &'a Trend) -> String {
        let regression = trend.new_regression.as_ref().map(|it| {
            let subject = if it.metric == Metric::Time { "It" } else { describe_metric(it.metric.name()) };
            format!(
                "{subject} is now {} in all from the level of {}.",
                change(it.slowdown),
                self.runs[it.since].handle()
            )
        });
        let unstable = trend.latest.filter(|it| it.verdict == Verdict::Unstable).and_then(|it| it.reason.as_ref());
        let unstable = unstable.map(|(_, why)| format!("The latest run is unstable. {why}"));
        let mut events = self.events(trend);
        let more = events.drain(events.len().min(MOST_CHANGES)..).count();
        let more = (more > 0).then(|| format!("Before that: {}.", count(more, "other event")));
        let flaky = trend.flakiness.filter(|it| it.is_notable()).map(|it| {
            let (runs, code) = (count(trend.track.nights.len(), "run"), serde_json::json!(it.usual_reason));
            format!("It was not stable in {} of {runs}, mostly for {code}.", it.unsteady_runs)
        });
        let stale = trend.stale_plan.as_ref().map(|why| format!("Its plan is stale: {why}."));
        [regression, unstable]
            .into_iter()
            .flatten()
            .chain(events)
            .chain([more, flaky, stale].into_iter().flatten())
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn summary(&'a self) -> Summary {
        let row = |(trend, fails_gate): &'a (Trend, bool)| {
            let (track, status, time) = (trend.track, trend.status, trend.series[Metric::Time as usize].as_ref());
            let level =
                time.map(|it| format!("{} {}", score(value(track, Metric::Time, it.levels[1].mean)), track.unit));
            let overall =
                time.filter(|it| !it.changes.is_empty()).map(|it| change(it.levels[0].to(it.levels[1]).mean.exp_m1()));
            let warm = format!("{}/{}", track.nights.iter().filter(|night| night.counts()).count(), track.nights.len());
            Row {
                id: track.id.clone(),
                status: status.label(),
                tone: match status {
                    _ if *fails_gate => Tone::Bad,
                    Status::Regressed | Status::Lapsed | Status::Flaky => Tone::Doubtful,
                    Status::Changed if time.is_some_and(|it| it.levels[1].mean > it.levels[0].mean) => Tone::Doubtful,
                    Status::Changed => Tone::Notable,
                    Status::Removed | Status::Steady => Tone::Good,
                },
                name: track.id.short(),
                figures: [level, overall, Some(warm)].map(|figure| figure.unwrap_or_else(|| "-".to_owned())).to_vec(),
                advice: self.advice(trend),
                fails_gate: *fails_gate,
            }
        };
        let title = format!("the history up to {}", self.runs.last().map_or("", Stamp::handle));
        let columns = vec!["status", "benchmark", "level", "slowdown", "runs used"];
        let mut summary = Summary::new(
            title,
            columns,
            self.trends.par_iter().map(row).collect(),
            self.gate.clone(),
            self.notes.clone(),
        );
        let accepting: Vec<String> =
            self.trends.iter().filter_map(|(trend, _)| self.acceptance(trend)).take(MOST_NAMED).collect();
        summary
            .snippets
            .extend((!accepting.is_empty()).then(|| ("lines that accept these changes", accepting.join("\n\n"))));
        summary
            .snippets
            .extend(self.known_unstable().map(|lines| ("lines that excuse the unstable benchmarks", lines)));
        summary
    }

    pub fn json(&'a self) -> HistoryReport<'a> {
        let benchmark = |(trend, fails_gate): &'a (Trend, bool)| TrendReport {
            id: &trend.track.id,
            unit: trend.track.unit.to_string(),
            status: trend.status,
            advice: self.advice(trend),
            fails_gate: *fails_gate,
            runs: trend.track.nights.len(),
            new_slowdown: trend.new_regression.as_ref().map(|it| it.slowdown),
            changes: self.changes(trend, Metric::Time),
            allocation_changes: self.changes(trend, Metric::Allocation),
            warmup_changes: self.changes(trend, Metric::Warmup),
            lapses: trend.lapses.iter().map(|lapse| self.lapse(lapse)).collect(),
            flakiness: trend.flakiness,
            stale_plan: trend.stale_plan.as_deref(),
        };
        HistoryReport {
            format_version: FORMAT_VERSION,
            gate: &self.gate,
            notes: &self.notes,
            runs: self.runs,
            known_unstable: self.known_unstable(),
            benchmarks: self.trends.par_iter().map(benchmark).collect(),
        }
    }
}

/// A metric's level in its own unit.
pub fn value(track: &Track, metric: Metric, level: f64) -> f64 {
    if metric == Metric::Time { track.unit.score(level.exp()) } else { metrics::value(metric.name(), level) }
}

pub fn unit(track: &Track, metric: Metric) -> String {
    match metric {
        Metric::Time => track.unit.to_string(),
        Metric::Allocation => "B/op".to_owned(),
        Metric::Warmup => "s".to_owned(),
    }
}

/// A string of TOML that matches one benchmark.
fn pattern(id: &Identity) -> String {
    toml::Value::from(format!("^{}$", regex::escape(&id.to_string()))).to_string()
}

fn coinciding(differences: &[Difference]) -> String {
    let texts: Vec<&str> = differences.iter().map(|it| it.text.as_str()).collect();
    if texts.is_empty() { String::new() } else { format!(", with a change of {}", texts.join(" and of ")) }
}

#[derive(Serialize, JsonSchema)]
pub struct HistoryReport<'a> {
    format_version: u32,
    gate: &'a Gate,
    notes: &'a [String],
    /// In order, without those that could not be read.
    runs: &'a [Stamp],
    /// Lines for `warmgate.toml`.
    known_unstable: Option<String>,
    benchmarks: Vec<TrendReport<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct TrendReport<'a> {
    #[serde(flatten)]
    id: &'a Identity,
    unit: String,
    status: Status,
    advice: String,
    fails_gate: bool,
    runs: usize,
    /// Of a regression that is new in the latest runs, with the creep that led to it.
    new_slowdown: Option<f64>,
    /// Of the time per operation, in order.
    changes: Vec<ChangeReport<'a>>,
    allocation_changes: Vec<ChangeReport<'a>>,
    warmup_changes: Vec<ChangeReport<'a>>,
    /// The runs that were left out, as not warm, failed or without a score.
    lapses: Vec<LapseReport<'a>>,
    flakiness: Option<Flakiness>,
    /// Why its plan should be tuned again.
    stale_plan: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct ChangeReport<'a> {
    /// Positive is worse, in every mode.
    slowdown: f64,
    /// At 95%.
    interval: [f64; 2],
    before: f64,
    after: f64,
    /// The last run with the old level, and the first with the new.
    from: &'a Stamp,
    to: &'a Stamp,
    coincides: &'a [Difference],
    /// Whether it came with another JVM, host, plan or declared version.
    external: bool,
    accepted: bool,
    /// As in a comparison of those two runs.
    causes: Vec<Cause>,
    explanation: String,
}

impl ChangeReport<'_> {
    fn sentences(&self, track: &Track, metric: Metric) -> String {
        let (subject, size) = match metric {
            Metric::Time => ("It", format!(", {} ({})", change(self.slowdown), self.interval.map(change).join(" to "))),
            _ => (describe_metric(metric.name()), String::new()),
        };
        let [from, to] = match [self.from.handle(), self.to.handle()] {
            [from, to] if from == to => [self.from.name.as_str(), &self.to.name],
            handles => handles,
        };
        let (before, after, unit) = (score(self.before), score(self.after), unit(track, metric));
        let (with, accepted) = (coinciding(self.coincides), if self.accepted { " That is accepted." } else { "" });
        let cause = self.causes.first().map(|cause| format!(" {}", cause.message)).unwrap_or_default();
        format!("{subject} went from {before} to {after} {unit}{size}, between {from} and {to}{with}.{cause}{accepted}")
    }
}

#[derive(Serialize, JsonSchema)]
struct LapseReport<'a> {
    from: &'a Stamp,
    runs: usize,
    verdict: Verdict,
    reason: Option<ReasonCode>,
    coincides: &'a [Difference],
    explanation: String,
}
