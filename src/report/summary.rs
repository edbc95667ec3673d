//! The table that a run and a comparison both come down to, from which text, Markdown, JUnit,
//! annotations and the head of the HTML page are made.

use std::collections::HashMap;

use super::Assessment;
use crate::gate::Gate;
use crate::judge::Verdict;
use crate::timeline::Identity;
use crate::words::{count, duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Bad,
    Doubtful,
    /// Fine, and worth showing.
    Notable,
    Good,
}

impl Tone {
    pub fn is_fine(self) -> bool {
        matches!(self, Self::Notable | Self::Good)
    }
}

pub struct Summary {
    /// What it is of.
    pub title: String,
    /// The status, the name, and one for each figure.
    pub columns: Vec<&'static str>,
    /// The worst first.
    pub rows: Vec<Row>,
    pub gate: Gate,
    pub notes: Vec<String>,
    /// Text for `warmgate.toml`, with what it is.
    pub snippets: Vec<(&'static str, String)>,
}

pub struct Row {
    pub id: Identity,
    pub status: &'static str,
    pub tone: Tone,
    /// As short as it can be while it tells the rows apart.
    pub name: String,
    pub figures: Vec<String>,
    pub advice: String,
    pub fails_gate: bool,
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        [self.status, &self.name].into_iter().chain(self.figures.iter().map(String::as_str))
    }
}

impl Summary {
    pub fn of_run(assessment: &Assessment) -> Self {
        let rows = assessment.rows.iter().map(|row| Row {
            id: row.benchmark.id.clone(),
            status: row.judgement.verdict.label(),
            tone: match row.judgement.verdict {
                Verdict::Failed | Verdict::Unstable => Tone::Bad,
                Verdict::Unwarmed | Verdict::Unverified => Tone::Doubtful,
                Verdict::Stable => Tone::Good,
            },
            name: row.benchmark.id.short(),
            figures: vec![row.jmh_score(), row.verified_score(), row.accepted()],
            advice: row.advice(),
            fails_gate: row.fails_gate,
        });
        let probed: Vec<f64> =
            assessment.rows.iter().map(|row| row.benchmark.probe_seconds).filter(|&it| it > 0.0).collect();
        let probes = (!probed.is_empty()).then(|| {
            let (benchmarks, took) = (count(probed.len(), "benchmark"), duration(probed.iter().sum()));
            format!("Trying the pending tier-ups of {benchmarks} in extra forks took {took}.")
        });
        // A run that chose its own settings, or had a plan's, is in no need of others.
        let is_advised =
            assessment.rows.iter().all(|row| row.benchmark.ran_as_declared() || row.benchmark.tuning.is_some());
        let notes = assessment
            .saving()
            .filter(|_| is_advised)
            .into_iter()
            .chain(probes)
            .chain(assessment.notes.iter().cloned())
            .collect();
        Self::new(
            assessment.run.title(),
            vec!["verdict", "benchmark", "JMH's score", "verified", "accepted"],
            rows.collect(),
            assessment.gate.clone(),
            notes,
        )
    }

    /// A row's figures with their names.
    pub fn figures(&self, row: &Row) -> String {
        self.columns[2..]
            .iter()
            .zip(&row.figures)
            .map(|(column, figure)| format!("{column} {figure}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(super) fn new(
        title: String,
        columns: Vec<&'static str>,
        mut rows: Vec<Row>,
        gate: Gate,
        notes: Vec<String>,
    ) -> Self {
        lengthen(&mut rows, |row| format!("{} ({})", row.name, row.id.mode.label()));
        lengthen(&mut rows, |row| {
            format!("{} ({}, {})", row.id, row.id.mode.label(), count(row.id.threads as usize, "thread"))
        });
        Self { title, columns, rows, gate, notes, snippets: Vec::new() }
    }
}

/// Gives a longer name to the rows that share theirs.
fn lengthen(rows: &mut [Row], longer: impl Fn(&Row) -> String) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    rows.iter().for_each(|row| *uses.entry(row.name.clone()).or_default() += 1);
    rows.iter_mut().filter(|row| uses[&row.name] > 1).for_each(|row| row.name = longer(row));
}
