//! `summary.json`: what is kept of a run for its history.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::compare::Side;
use crate::compare::metrics::{ALLOCATION, Metrics, WARMUP};
use crate::compare::profile::Profile;
use crate::judge::{Judgement, ReasonCode, Verdict};
use crate::timeline::{Benchmark, Fingerprint, Identity, Method, Run};

pub const SUMMARY_VERSION: u32 = 1;

/// `P` is a [`Profile`], or something that skips one.
#[derive(Serialize, Deserialize)]
pub struct Digest<P = Profile> {
    pub summary_version: u32,
    /// RFC 3339; none for a JMH file.
    pub started: Option<String>,
    pub revision: Option<String>,
    /// The journals that it was made from.
    pub sessions: usize,
    /// Why the run is not whole.
    pub trouble: Option<String>,
    pub benchmarks: Vec<Entry<P>>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry<P> {
    pub id: Identity,
    pub unit: String,
    pub verdict: Verdict,
    /// For a verdict other than `stable`: its code, and its sentence with the remedy.
    pub reason: Option<(ReasonCode, String)>,
    /// Each fork's; none where a part of the measurement is missing.
    pub scores: Vec<f64>,
    pub metrics: Metrics,
    pub is_planned: bool,
    pub fingerprint: Fingerprint,
    pub profile: Option<P>,
}

impl Digest {
    pub fn new(run: &Run, judged: Vec<(&Benchmark, Judgement)>, trouble: Option<String>) -> Self {
        let first = run.sessions.first();
        let mut benchmarks: Vec<_> =
            judged.into_par_iter().map(|(it, judged)| (it.occurrence, entry(run, it, judged))).collect();
        benchmarks.sort_by(|a, b| (&a.1.id, a.0).cmp(&(&b.1.id, b.0)));
        Self {
            summary_version: SUMMARY_VERSION,
            started: first.map(|session| session.started.clone()).filter(|started| !started.is_empty()),
            revision: first.and_then(|session| session.revision.clone()),
            sessions: run.sessions.len(),
            trouble,
            benchmarks: benchmarks.into_iter().map(|(_, entry)| entry).collect(),
        }
    }
}

fn entry(run: &Run, benchmark: &Benchmark, judgement: Judgement) -> Entry<Profile> {
    let side = Side::from_judgement(run, benchmark, judgement);
    let verdict = side.judgement.verdict;
    let reason = side.judgement.reasons.first().filter(|_| verdict != Verdict::Stable);
    let had_plan = run.session_of(benchmark).and_then(|it| it.job).is_some_and(|task| task.method == Method::Planned);
    let is_kept = |name: &String| [ALLOCATION, WARMUP].contains(&name.as_str());
    Entry {
        id: benchmark.id.clone(),
        unit: benchmark.unit.to_string(),
        verdict,
        reason: reason.map(|reason| (reason.code, format!("{} {}", reason.message, reason.remedy))),
        scores: if side.explain_missing_score().is_none() { side.scores.clone() } else { Vec::new() },
        is_planned: had_plan && !benchmark.ran_as_declared(),
        profile: Profile::of((benchmark, &side.usable())).map(Profile::abridged),
        metrics: side.metrics.into_iter().filter(|(name, _)| is_kept(name)).collect(),
        fingerprint: side.fingerprint,
    }
}
