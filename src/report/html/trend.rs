//! The page of a history: each benchmark's scores over the runs.

use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;

use super::canvas::{Canvas, STEPS, Scale, dot, step};
use super::page::{self, Legend, Plot, Section};
use crate::history::track::{Metric, Night, Stamp};
use crate::history::trend::Trend;
use crate::report::explanation::describe_metric;
use crate::report::history::{History, unit, value};
use crate::report::summary::Summary;
use crate::words::count;

const TOP: i32 = 20;
const BOTTOM: i32 = 150;
/// The runs that are named below a plot.
const NAMED: usize = 3;

pub fn history_page(history: &History, summary: &Summary, out: &mut dyn Write) -> Result<()> {
    let section = |((trend, _), row): (&(Trend, bool), &crate::report::summary::Row)| Section {
        sentences: history.events(trend).into_iter().filter(|event| !row.advice.contains(event)).collect(),
        plots: Metric::ALL.into_iter().filter_map(|metric| plot(trend, metric, history.runs)).collect(),
        ..Section::default()
    };
    page::write(summary, history.trends.par_iter().zip(&summary.rows).map(section).collect(), Legend::Trends, out)
}

/// Allocation and the time to warm up are drawn where they have changed.
fn plot(trend: &Trend, metric: Metric, runs: &[Stamp]) -> Option<Plot> {
    let series =
        trend.series[metric as usize].as_ref().filter(|it| metric == Metric::Time || !it.changes.is_empty())?;
    let (track, mut canvas) = (trend.track, Canvas::default());
    let x = |run: usize| (run as f64 + 0.5) / runs.len() as f64;
    let score = |night: &Night| Some(value(track, metric, night.forks[metric as usize]?.level));
    let scale = Scale::new(track.nights.iter().filter(|night| night.counts()).filter_map(score), TOP..BOTTOM);
    scale.draw(&mut canvas, &unit(track, metric));

    let warm = track.nights.iter().filter(|night| night.counts());
    let dots: String = warm.filter_map(|night| Some(dot(x(night.run), scale.y(score(night)?)))).collect();
    canvas.shape(if runs.len() > 60 { "f p" } else { "f d" }, &dots, "");
    let y = |level: f64| scale.y(value(track, metric, level));
    let steps = series
        .changes
        .iter()
        .map(|it| format!("H{}V{}", step(x(it.nights[0].run).midpoint(x(it.nights[1].run))), y(it.levels[1].mean)));
    let [from, to] = [track.nights.first()?, track.nights.last()?].map(|night| step(x(night.run)));
    canvas.shape("l", &format!("M{from} {}{}H{to}", y(series.levels[0].mean), steps.collect::<String>()), "");
    let mut cold: Vec<&Night> = track.nights.iter().filter(|night| !night.counts()).collect();
    cold.dedup_by(|later, first| x(later.run) - x(first.run) < 10.0 / STEPS);
    cold.into_iter()
        .for_each(|night| canvas.label("x", x(night.run), score(night).map_or(TOP, |it| scale.y(it)) + 5, "✕"));

    canvas.axis(BOTTOM, []);
    let name = |run: &Stamp| run.date.as_deref().and_then(|date| date.get(..10)).unwrap_or(run.handle()).to_owned();
    for (place, class) in ["s", "", "e"].into_iter().enumerate().filter(|&(place, _)| place != 1 || runs.len() > 2) {
        let run = place * (runs.len() - 1) / (NAMED - 1);
        canvas.label(class, x(run), BOTTOM + 16, &name(&runs[run]));
    }
    let title = if metric == Metric::Time { "The score" } else { describe_metric(metric.name()) };
    let description =
        format!("{title} over {}, with {}", count(track.nights.len(), "run"), count(series.changes.len(), "change"));
    Some(Plot { svg: canvas.finish(BOTTOM + 20, &description), title: description, ..Plot::default() })
}
