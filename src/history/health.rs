//! What a benchmark's verdicts say over time: its lapses, how flaky it is, and whether its plan still fits.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::track::Night;
use crate::judge::{ReasonCode, Verdict};
use crate::timeline::{Difference, Part};
use crate::words::count;

/// A benchmark is flaky from this many runs that were not stable, and this share of all.
const FLAKY: (usize, f64) = (2, 0.1);
/// A plan is stale where it left the benchmark unwarmed in this many of so many latest runs.
const STALE: (usize, usize) = (2, 5);

/// Successive runs that were left out.
pub struct Lapse<'a> {
    pub nights: &'a [Night],
    /// What changed with the first of them.
    pub coincides: Vec<Difference>,
}

/// A change of setup begins a new one, since it may be a new cause.
pub fn lapses(nights: &[Night]) -> Vec<Lapse<'_>> {
    let (mut found, mut before) = (Vec::new(), None::<&Night>);
    let alike = |a: &Night, b: &Night| a.counts() || a.fingerprint.differences(&b.fingerprint).is_empty();
    for nights in nights.chunk_by(|a, b| a.counts() == b.counts() && alike(a, b)) {
        if !nights[0].counts() {
            let coincides = before.map(|it| it.fingerprint.differences(&nights[0].fingerprint)).unwrap_or_default();
            found.push(Lapse { nights, coincides });
        }
        before = nights.last();
    }
    found
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Flakiness {
    /// The runs in which it was not `stable`. A JMH file that shows nothing wrong is not one of them.
    pub unsteady_runs: usize,
    pub share: f64,
    pub usual_reason: ReasonCode,
}

impl Flakiness {
    pub fn of(nights: &[Night]) -> Option<Self> {
        let mut counts = BTreeMap::new();
        for &(code, _) in nights.iter().flat_map(|night| &night.reason).filter(|it| it.0 != ReasonCode::NoJitEvidence) {
            *counts.entry(code).or_insert(0) += 1;
        }
        let (unsteady_runs, (&usual_reason, _)) = (counts.values().sum(), counts.iter().rev().max_by_key(|it| it.1)?);
        Some(Self { unsteady_runs, share: unsteady_runs as f64 / nights.len() as f64, usual_reason })
    }

    pub fn is_notable(self) -> bool {
        self.unsteady_runs >= FLAKY.0 && self.share >= FLAKY.1
    }

    /// More warmup cures what is unwarmed, and nothing excuses a failure.
    pub fn is_incurable(self) -> bool {
        self.is_notable() && self.usual_reason.verdict() == Verdict::Unstable
    }
}

/// Why the plan that the last run had should be tuned again.
pub fn stale_plan(nights: &[Night]) -> Option<String> {
    let last = nights.last()?;
    let is_alike = |night: &&Night| night.is_planned && night.fingerprint.iterations == last.fingerprint.iterations;
    let planned = || nights.iter().rev().take_while(is_alike);
    let cold = planned().take(STALE.1).filter(|night| night.verdict == Verdict::Unwarmed).count();
    let jvm = planned().last()?.fingerprint.differences(&last.fingerprint).into_iter().find(|it| it.part == Part::Jvm);
    let latest = count(planned().take(STALE.1).count(), "run");
    (cold >= STALE.0)
        .then(|| format!("it was unwarmed in {cold} of its last {latest}"))
        .or(jvm.map(|it| format!("it has another {}", it.text)))
}
