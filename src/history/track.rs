//! Each benchmark through all runs, in some dozens of bytes a run.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::digest::Entry;
use crate::compare::metrics::{self, ALLOCATION, WARMUP};
use crate::compare::pairing;
use crate::judge::{ReasonCode, Verdict};
use crate::stats::{VarianceEstimate, mean};
use crate::timeline::{Fingerprint, Identity, Unit, share};

/// What is followed over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Time,
    Allocation,
    Warmup,
}

impl Metric {
    pub const ALL: [Self; 3] = [Self::Time, Self::Allocation, Self::Warmup];

    /// As in `gate-on`.
    pub fn name(self) -> &'static str {
        ["time", ALLOCATION, WARMUP][self as usize]
    }
}

/// What tells a run from the others.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Stamp {
    /// Its path.
    pub name: String,
    /// RFC 3339. That of a JMH file comes from its name, or else from when it was last changed.
    pub date: Option<String>,
    pub revision: Option<String>,
    #[serde(skip)]
    pub has_profiles: bool,
}

impl Stamp {
    /// What the configuration may call it.
    pub fn handle(&self) -> &str {
        self.revision.as_deref().map_or(&self.name, |revision| revision.get(..10).unwrap_or(revision))
    }

    pub fn answers_to(&self, words: &str) -> bool {
        let starts = |own: &Option<String>| words.len() >= 7 && own.as_ref().is_some_and(|own| own.starts_with(words));
        starts(&self.revision) || starts(&self.date) || std::path::Path::new(&self.name).ends_with(words)
    }
}

/// The mean of some forks' levels, and how they differ.
#[derive(Clone, Copy)]
pub struct Forks {
    pub level: f64,
    pub spread: VarianceEstimate,
}

/// One benchmark in one run.
pub struct Night {
    /// The run's place in the history, and the benchmark's in the run.
    pub run: usize,
    pub entry: usize,
    pub verdict: Verdict,
    pub reason: Option<(ReasonCode, Arc<str>)>,
    /// For each of [`Metric::ALL`].
    pub forks: [Option<Forks>; 3],
    pub is_planned: bool,
    pub fingerprint: Arc<Fingerprint>,
}

impl Night {
    /// Whether its score says something of the code.
    pub fn counts(&self) -> bool {
        !matches!(self.verdict, Verdict::Failed | Verdict::Unwarmed) && self.forks[Metric::Time as usize].is_some()
    }
}

pub struct Track {
    pub id: Identity,
    pub unit: Unit,
    pub nights: Vec<Night>,
}

#[derive(Default)]
pub struct Tracks {
    tracks: Vec<Track>,
    /// The places of each identity's occurrences.
    places: HashMap<Identity, Vec<usize>>,
    fingerprints: HashSet<Arc<Fingerprint>>,
    sentences: HashSet<Arc<str>>,
}

impl Tracks {
    pub fn add<P>(&mut self, run: usize, entries: Vec<Entry<P>>) {
        let mut is_taken = vec![false; self.tracks.len()];
        let mut take = |entry: &Entry<P>| {
            self.places.get(&entry.id)?.iter().copied().find(|&place| !std::mem::replace(&mut is_taken[place], true))
        };
        let mut places: Vec<Option<usize>> = entries.iter().map(&mut take).collect();
        // Another kind of file may spell the same benchmark differently. Another mode or thread count is another benchmark.
        let new: Vec<usize> = (0..entries.len()).filter(|&at| places[at].is_none()).collect();
        let free: Vec<usize> = (0..is_taken.len()).filter(|&place| !is_taken[place] && !new.is_empty()).collect();
        let (known, ids): (Vec<_>, Vec<_>) =
            (free.iter().map(|&it| &self.tracks[it].id).collect(), new.iter().map(|&it| &entries[it].id).collect());
        for (place, at) in pairing::pair(&known, &ids).into_iter().filter_map(|(place, at)| place.zip(at)) {
            let (one, other) = (known[place], ids[at]);
            if one.mode == other.mode && (one.threads == other.threads || one.threads.min(other.threads) == 0) {
                places[new[at]] = Some(free[place]);
            }
        }
        for (number, (entry, place)) in entries.into_iter().zip(places).enumerate() {
            let unit = Unit::parse(&entry.unit).unwrap_or_default();
            let place = place.unwrap_or_else(|| {
                self.places.entry(entry.id.clone()).or_default().push(self.tracks.len());
                self.tracks.push(Track { id: entry.id.clone(), unit, nights: Vec::new() });
                self.tracks.len() - 1
            });
            let night = self.night(run, number, unit, entry);
            self.tracks[place].unit = unit;
            self.tracks[place].nights.push(night);
        }
    }

    fn night<P>(&mut self, run: usize, number: usize, unit: Unit, entry: Entry<P>) -> Night {
        let forks = Metric::ALL.map(|metric| {
            let levels: Vec<f64> = match metric {
                Metric::Time => entry.scores.iter().map(|&score| unit.cost(score).ln()).collect(),
                _ => metrics::levels(metric.name(), entry.metrics.get(metric.name())?),
            };
            // The level of the mean score, which is what a run reports.
            let level = if metric == Metric::Time { unit.cost(mean(&entry.scores)).ln() } else { mean(&levels) };
            (level + mean(&levels)).is_finite().then(|| Forks { level, spread: VarianceEstimate::of(&levels) })
        });
        Night {
            run,
            entry: number,
            verdict: entry.verdict,
            reason: entry.reason.map(|(code, sentence)| (code, share(&mut self.sentences, sentence.into()))),
            forks,
            is_planned: entry.is_planned,
            fingerprint: share(&mut self.fingerprints, entry.fingerprint.into()),
        }
    }

    /// `places` gives each run, by the number that it was added with, its place in the history.
    pub fn in_order(mut self, places: &[usize]) -> Vec<Track> {
        for track in &mut self.tracks {
            track.nights.iter_mut().for_each(|night| night.run = places[night.run]);
            track.nights.sort_by_key(|night| night.run);
        }
        self.tracks
    }
}
