//! Everything that one run directory or JMH file holds, and how several are put together.

use std::collections::HashMap;

use super::{Benchmark, Fork, Identity, Session, Setup};

#[derive(Debug, Default)]
pub struct Run {
    /// That of the file or directory that it was read from.
    pub name: String,
    /// One for each start of the user's command; none for a JMH file.
    pub sessions: Vec<Session>,
    pub benchmarks: Vec<Benchmark>,
    /// What a reader should know about the input as a whole.
    pub notes: Vec<String>,
    /// Whether benchmarks may be missing from it.
    pub has_gaps: bool,
}

impl Run {
    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn mark_truncated(&mut self) {
        self.note("The input is truncated; only its complete benchmarks are shown.");
        self.has_gaps = true;
    }

    /// What tells it from other runs.
    pub fn title(&self) -> String {
        let started = self.sessions.first().map_or("", |session| &session.started);
        format!("{} {started}", self.name).trim().to_owned()
    }

    /// The session in which a benchmark last ran.
    pub fn session_of(&self, benchmark: &Benchmark) -> Option<&Session> {
        self.sessions.get(benchmark.session?)
    }

    /// The sessions that count: one that resumes another makes good what was wrong with it.
    pub fn last_sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions
            .chunk_by(|a, b| (a.input, a.shard) == (b.input, b.shard) || a.job.is_none())
            .filter_map(<[Session]>::last)
    }

    fn was_stopped(&self) -> bool {
        self.last_sessions().any(|session| session.finish.as_ref().is_none_or(|finish| finish.interrupted))
    }

    /// Whether more was to come than is here, so that the run cannot pass as a whole.
    pub fn is_partial(&self) -> bool {
        self.has_gaps || self.was_stopped()
    }

    pub fn all_notes(&self) -> Vec<String> {
        let stopped =
            self.was_stopped().then(|| "The run was stopped before its end; continue it with --resume.".to_owned());
        self.notes.iter().cloned().chain(stopped).collect()
    }

    /// Adds the run that was read from the user's `input`th argument.
    pub fn append(&mut self, other: Self, input: usize) {
        let offset = self.sessions.len();
        self.name = if self.name.is_empty() { other.name } else { self.name.clone() };
        self.sessions.extend(other.sessions.into_iter().map(|session| Session { input, ..session }));
        for mut benchmark in other.benchmarks {
            benchmark.session = benchmark.session.map(|session| session + offset);
            benchmark.forks.iter_mut().for_each(|fork| fork.session += offset);
            self.benchmarks.push(benchmark);
        }
        other.notes.into_iter().for_each(|note| self.note(note));
        self.has_gaps |= other.has_gaps;
    }

    /// Gives a JFR recording, which has no scores, to the one benchmark of its name and mode that has.
    pub fn attach_recordings(&mut self) {
        let (recorded, scored) = std::mem::take(&mut self.benchmarks)
            .into_iter()
            .partition::<Vec<_>, _>(|benchmark| !benchmark.recordings.is_empty());
        self.benchmarks = scored;
        for recorded in recorded {
            let mut namesakes = self.benchmarks.iter_mut().filter(|other| {
                other.id.name == recorded.id.name && other.id.mode == recorded.id.mode && other.recordings.is_empty()
            });
            match (namesakes.next(), namesakes.next()) {
                (Some(benchmark), None) => benchmark.recordings = recorded.recordings,
                _ => self.benchmarks.push(recorded),
            }
        }
    }

    /// Treats runs of one benchmark as more forks of it, where `is_alike` holds for their setups.
    pub fn pool_forks(&mut self, is_alike: impl Fn(&Setup, &Setup) -> bool) {
        let mut places: HashMap<Identity, Vec<usize>> = HashMap::new();
        for benchmark in std::mem::take(&mut self.benchmarks).into_iter().filter(Benchmark::is_wanted) {
            let namesakes = places.entry(benchmark.id.clone()).or_default();
            let is_twin = |other: &Benchmark| other.unit == benchmark.unit && is_alike(&other.setup, &benchmark.setup);
            match namesakes.iter().find(|&&place| is_twin(&self.benchmarks[place])) {
                Some(&place) => pool(&mut self.benchmarks[place], benchmark),
                None => {
                    namesakes.push(self.benchmarks.len());
                    self.benchmarks.push(benchmark);
                }
            }
        }
    }
}

fn pool(first: &mut Benchmark, mut other: Benchmark) {
    for benchmark in [&mut *first, &mut other] {
        // A summary alone counts as one fork.
        let lone = benchmark.summary.take().filter(|_| benchmark.forks.is_empty());
        benchmark.forks.extend(lone.map(|summary| Fork::of_scores(vec![summary.score])));
    }
    first.forks.extend(other.forks);
    first.probes.extend(other.probes);
    first.discarded.extend(other.discarded);
    first.probe_seconds += other.probe_seconds;
    (first.done, first.shortfall) = (first.done && other.done, first.shortfall.take().or(other.shortfall));
    for (label, mut metric) in other.secondary {
        first.secondary.entry(label).and_modify(|known| known.forks.append(&mut metric.forks)).or_insert(metric);
    }
}
