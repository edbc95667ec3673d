//! What the HTML page says of each benchmark of a run or a comparison.

mod canvas;
mod change;
mod fork;
mod page;
mod trend;

use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;

use self::page::{Legend, Plot, Section};
pub use self::trend::history_page;
use super::events::weightiest;
use super::{Assessed, Assessment, Comparison, ComparisonRow, Summary, advice, story};
use crate::judge::{ForkJudgement, jmh_mean};
use crate::timeline::{Benchmark, Ending, Excerpts, Fork, Nanos, Stage, Stretch};
use crate::words::{self, count, duration, percent, score};

/// The bytes that all plots together aim for, which keeps the largest suites' pages quick to open.
const PLOT_BYTES: usize = 9_000_000;
/// What a line of a fork's iterations takes.
const LINE_BYTES: usize = 120;
const MOST_EVENTS: usize = 10;
const MOST_REJECTIONS: usize = 3;

/// Where a benchmark's log is worth showing: around its first rejection, or before its failure.
fn stretch(row: &Assessed) -> Option<Stretch> {
    const MARGIN: Nanos = 100_000_000;
    let mut forks = row.benchmark.forks.iter().zip(&row.judgement.forks).filter(|(fork, _)| fork.is_timed());
    forks.find_map(|(fork, judged)| {
        let window = |rejection: Option<&(usize, _)>| Some(&fork.windows[rejection?.0]);
        let (from, to) = if matches!(fork.ending, Ending::Failed(_)) {
            let last = fork.windows.last().map(|it| (it.start, 2 * it.end - it.start));
            let (from, to) = last.unwrap_or((fork.started, fork.started));
            (from, fork.ended.unwrap_or(to))
        } else {
            (window(judged.rejections.first())?.start, window(judged.rejections.last())?.end)
        };
        // The fork's last lines may reach us a moment after its end.
        let end = fork.ended.map_or(Nanos::MAX, |ended| ended + MARGIN / 20);
        Some(Stretch { session: fork.session, from: (from - MARGIN).max(fork.started), to: (to + MARGIN).min(end) })
    })
}

pub fn stretches(assessment: &Assessment) -> Vec<Stretch> {
    assessment.rows.iter().filter_map(stretch).collect()
}

fn fork_plot(
    (title, fork, judged): (String, &Fork, &ForkJudgement),
    benchmark: &Benchmark,
    warmup: Option<Stage>,
    bytes: usize,
) -> Option<Plot> {
    fork.scores.first()?;
    let numbers: Vec<usize> = fork.numbers().collect();
    let told =
        |(index, cause): &(usize, crate::judge::Cause)| format!("✕ {}: {}", numbers[*index], cause.describe(fork));
    let more = judged.rejections.len().checked_sub(MOST_REJECTIONS + 1).map(|more| format!("✕ and {} more", more + 1));
    let has_room = LINE_BYTES * fork.scores.len() <= bytes / 4;
    let unit = benchmark.unit;
    // In a comparison `judged.score` may be normalized, while the plot shows the measured iterations.
    let measured_score = jmh_mean(benchmark.id.mode, judged.accepted(fork).into_iter().map(|index| (fork, index)));
    Some(Plot {
        title: match measured_score.zip(judged.score) {
            Some((measured, normalized)) if measured != normalized => {
                format!("{title}: {} {unit} measured, {} normalized for CPU speed", score(measured), score(normalized))
            }
            Some((measured, _)) => format!("{title}: {} {unit}", score(measured)),
            None => title,
        },
        svg: fork::plot(fork, judged, unit, warmup, bytes),
        notes: judged.rejections.iter().take(MOST_REJECTIONS).map(told).chain(more).collect(),
        figures: if has_room { story::iterations(fork, judged) } else { String::new() },
    })
}

pub fn run_page(assessment: &Assessment, summary: &Summary, excerpts: &Excerpts, out: &mut dyn Write) -> Result<()> {
    let bytes = PLOT_BYTES / assessment.rows.iter().map(|row| row.forks().count()).sum::<usize>().max(1);
    let sections = assessment.rows.par_iter().map(|row| run_section(row, excerpts, bytes)).collect();
    page::write(summary, sections, Legend::Forks, out)
}

fn run_section(row: &Assessed, excerpts: &Excerpts, bytes: usize) -> Section {
    let (benchmark, judgement, told) = (row.benchmark, &row.judgement, row.advice());
    let advice = row.recommendation.as_ref().ok();
    let reasons = judgement.reasons.iter().map(|reason| &reason.message);
    let others =
        reasons.chain(row.causes.iter().map(|cause| &cause.message)).filter(|message| !told.contains(*message));
    let moved = judgement.jmh_score.zip(judgement.score).filter(|_| judgement.accepted < judgement.measured);
    let moved = moved.map(|(jmh, clean)| {
        format!(
            "With the rejected iterations in it, JMH's score is {} from the verified one.",
            words::change(jmh / clean - 1.0)
        )
    });
    let (events, more) = weightiest(benchmark.forks.iter().zip(&judgement.forks), MOST_EVENTS);
    let more = (more > 0).then(|| format!("and {}, which the trace has", count(more, "lesser kind")));
    let warmup = advice.map(|advice| advice.settings.warmup);
    let mut section = Section {
        sentences: others.cloned().chain(moved).chain(advice.and_then(|advice| advice.note.clone())).collect(),
        plots: row.forks().filter_map(|fork| fork_plot(fork, benchmark, warmup, bytes)).collect(),
        events: events.iter().map(ToString::to_string).chain(more).collect(),
        log: stretch(row).and_then(|stretch| excerpts.get(&stretch).cloned()).unwrap_or_default(),
        ..Section::default()
    };
    if let Some((advice, own)) = advice.zip(benchmark.declared) {
        let shown = |value: Option<f64>| value.map_or("-".to_owned(), |it| format!("{} {}", score(it), benchmark.unit));
        let (after, before_score, after_score) = match &benchmark.tuning {
            Some(tuning) => ("tuned", shown(tuning.calibrated_score) + " (calibrated)", shown(judgement.score)),
            None => ("recommended", shown(judgement.jmh_score.filter(|_| benchmark.ran_as_declared())), shown(None)),
        };
        let (mode, present) = (benchmark.id.mode, advice.present_seconds.map(duration).unwrap_or_default());
        section.settings = vec![
            ["", "settings", "time", "score"].map(str::to_owned),
            ["its own".to_owned(), advice::settings(own.in_mode(mode)), present, before_score],
            [after.to_owned(), advice::settings(advice.settings), duration(advice.total_seconds), after_score],
        ];
        section.snippets = vec![
            ("annotations", advice::annotations(advice.settings, mode)),
            ("flags", advice::flags(advice.settings, mode)),
        ];
    }
    section
}

pub fn comparison_page(comparison: &Comparison, summary: &Summary, out: &mut dyn Write) -> Result<()> {
    let forks = comparison.rows.iter().flat_map(|row| row.pair.sides()).map(|(_, side)| side.forks.len());
    let bytes = PLOT_BYTES / forks.sum::<usize>().max(1);
    let section = |ComparisonRow { pair, .. }: &ComparisonRow| {
        let label = if pair.normalization.is_some() { ", normalized for CPU speed" } else { "" };
        let threshold = percent(pair.policy.threshold);
        let title = format!("The slowdown against the threshold of {threshold}, and each side's forks{label}");
        let change = change::plot(pair).map(|svg| Plot { title, svg, ..Plot::default() });
        let forks = pair.sides().flat_map(|(role, side)| {
            let forks = (1..).zip(side.forks.iter().zip(&side.judgement.forks));
            forks.filter_map(move |(number, (fork, judged))| {
                fork_plot((format!("Fork {number} of the {role}"), fork, judged), side.benchmark, None, bytes)
            })
        });
        let reasons = pair.sides().flat_map(|(role, side)| {
            side.judgement.reasons.iter().map(move |reason| format!("The {role}: {}", reason.message))
        });
        Section { sentences: reasons.collect(), plots: change.into_iter().chain(forks).collect(), ..Section::default() }
    };
    page::write(summary, comparison.rows.par_iter().map(section).collect(), Legend::Forks, out)
}
