//! A result as one row, of JMH's summary table or of a CSV file, and the benchmark that it belongs to.

use std::collections::{HashMap, VecDeque};

use anyhow::{Result, ensure};

use crate::timeline::{Benchmark, Identity, Run, Secondary, Summary, Unit};

pub struct Row {
    pub id: Identity,
    pub count: u64,
    /// None where JMH printed only an order of magnitude.
    pub score: Option<f64>,
    pub rounding: f64,
    pub error: Option<f64>,
    pub unit: String,
}

impl Row {
    /// Secondary results are named `benchmark:label`, and have units of their own.
    pub fn checked(self) -> Result<Self> {
        ensure!(
            self.id.name.contains(':') || Unit::parse(&self.unit).is_some(),
            "'{}' is not one of JMH's units",
            self.unit
        );
        Ok(self)
    }
}

/// Where rows belong in a run.
#[derive(Default)]
pub struct Rows {
    /// The places of benchmarks whose iterations were read, and whose row has not come, by [`Identity::core`].
    expected: HashMap<Identity, VecDeque<usize>>,
    /// The place that the latest row of a name went to, which its secondary results follow.
    latest: HashMap<Identity, usize>,
}

impl Rows {
    pub fn expect(&mut self, id: &Identity, place: usize) {
        self.expected.entry(id.core()).or_default().push_back(place);
    }

    pub fn expects_any(&self) -> bool {
        !self.expected.is_empty()
    }

    /// Completes the benchmark that expects this row, or else adds one.
    pub fn add(&mut self, row: Row, run: &mut Run) {
        let (name, label) = row.id.name.split_once(':').unwrap_or((&row.id.name, ""));
        let key = Identity { name: name.to_owned(), ..row.id.clone() };
        if !label.is_empty() {
            if let Some((&place, score)) = self.latest.get(&key).zip(row.score) {
                run.benchmarks[place]
                    .secondary
                    .insert(label.to_owned(), Secondary { unit: row.unit, forks: vec![score] });
            }
            return;
        }
        let error = row.error.filter(|error| error.is_finite());
        let summary = row.score.map(|score| Summary { score, error, count: row.count });
        if summary.is_none() {
            run.note("JMH printed some scores only as an order of magnitude; use a finer time unit, or its JSON.");
        }
        let is_own = |&place: &usize| key.may_stand_for(&run.benchmarks[place].id);
        let expected = self.expected.get_mut(&key.core()).and_then(|it| it.remove(it.iter().position(is_own)?));
        let place = expected.unwrap_or_else(|| {
            let (id, unit, rounding) = (row.id, Unit::parse(&row.unit).unwrap_or_default(), row.rounding);
            run.benchmarks.push(Benchmark { id, unit, rounding, done: true, ..Benchmark::default() });
            run.benchmarks.len() - 1
        });
        run.benchmarks[place].summary = summary;
        self.latest.insert(key, place);
    }
}
