//! Folds events into a run. A live run and a stored one go through the same code.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::sync::Arc;

use super::event::{Decision, Declared, Event, Exit, Iteration, JvmId, Launch, Skip, Trial, TrialEnd};
use super::{
    Attempt, Benchmark, Ending, Evidence, Fork, Identity, JitLog, Mode, Phase, Purpose, Run, Session, Site, Unfinished,
    Unit, Window, possible_score,
};

#[derive(Debug, Default)]
pub struct Builder {
    run: Run,
    /// The places in `run.benchmarks` of each identity's occurrences.
    places: HashMap<Identity, Vec<usize>>,
    /// How often the latest [`Session`] has declared each identity.
    declared: HashMap<Identity, usize>,
    /// For each benchmark whose fork is running: its launch, and whether it has reported a trial.
    launched: HashMap<usize, (Launch, bool)>,
    jvms: BTreeMap<JvmId, Jvm>,
    log: JitLog,
}

/// A JVM, with all that it has reported since its last measured trial.
#[derive(Debug, Default)]
struct Jvm {
    fork: Fork,
    open: Unfinished,
    trial: Option<Trial>,
    /// Set once a steered trial has been told to stop; its closing iteration is not kept.
    stopping: bool,
    /// The iterations of trials that only warmed up.
    warmed: HashMap<Identity, Fork>,
    problems: Vec<String>,
    sites: Vec<Arc<Site>>,
    is_code_cache_full: bool,
}

impl Builder {
    pub fn begin(&mut self, session: Session) {
        self.close_all();
        self.declared.clear();
        self.launched.clear();
        self.run.sessions.push(session);
    }

    pub fn finish(mut self) -> Run {
        self.close_all();
        self.run
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The occurrence of a benchmark that the latest [`Session`] declared last.
    pub fn benchmark(&self, id: &Identity) -> Option<&Benchmark> {
        Some(&self.run.benchmarks[self.place(id)?])
    }

    /// The occurrence that the next declaration will be, and what earlier sessions made of it.
    pub fn upcoming(&self, id: &Identity) -> (usize, Option<&Benchmark>) {
        let occurrence = self.declared.get(id).copied().unwrap_or(0);
        let place = self.places.get(id).and_then(|places| places.get(occurrence));
        (occurrence, place.map(|&place| &self.run.benchmarks[place]))
    }

    /// The benchmark that a JVM is running, and its fork so far.
    pub fn running(&self, jvm: JvmId) -> Option<(&Benchmark, &Fork)> {
        let jvm = self.jvms.get(&jvm)?;
        Some((self.benchmark(&jvm.trial.as_ref()?.id)?, &jvm.fork))
    }

    pub fn add(&mut self, source: JvmId, event: Event) {
        let jvm = self.jvms.entry(source).or_default();
        match event {
            Event::Declared(declared) => self.declare(*declared),
            Event::Round { id, purpose, fresh } => self.update(&id, |benchmark| {
                if fresh {
                    supersede(benchmark, 0);
                }
                benchmark.purpose = purpose;
            }),
            Event::Skipped { id, why } => self.update(&id, |benchmark| match benchmark.forks.is_empty() {
                true => benchmark.skipped = Some(why),
                false => benchmark.done = true,
            }),
            Event::Launch(launch) => {
                if let Some(place) = self.place(&launch.id) {
                    self.launched.insert(place, (launch, false));
                }
            }
            Event::Exit(exit) => self.exit(exit),
            Event::Done { id, tuning } => {
                self.update(&id, |benchmark| (benchmark.done, benchmark.tuning) = (true, tuning))
            }
            Event::Trial(trial) => jvm.begin(trial),
            Event::Site(site) => jvm.sites.push(Arc::new(site)),
            Event::Profile(_) => {}
            Event::Iteration(_) if jvm.stopping => {}
            Event::Iteration(iteration) => jvm.iterate(*iteration),
            Event::Decision(decision) => jvm.decide(decision),
            Event::Jit(record) => self.log.add(record, &mut jvm.fork.jit, &mut jvm.open),
            Event::Inlining { compilation, calls } => _ = jvm.fork.inlining.insert(compilation, calls),
            Event::Pause(pause) => jvm.fork.pauses.push(pause),
            Event::CodeCacheFull => (jvm.is_code_cache_full, jvm.fork.is_code_cache_full) = (true, true),
            Event::TrialEnd(end) => self.close(source, Some(end)),
            Event::Problem { message } if jvm.problems.contains(&message) => {}
            Event::Problem { message } => jvm.problems.push(message),
            Event::Gone => {
                self.close(source, None);
                self.jvms.remove(&source);
            }
            Event::Note { message } => self.run.note(message),
            Event::Gap { message } => {
                self.run.has_gaps = true;
                self.run.note(message);
            }
            Event::Finish(finish) => {
                self.close_all();
                if let Some(session) = self.run.sessions.last_mut() {
                    session.finish = Some(finish);
                }
            }
        }
    }

    fn session(&self) -> usize {
        self.run.sessions.len().saturating_sub(1)
    }

    fn place(&self, id: &Identity) -> Option<usize> {
        self.places.get(id)?.get(self.declared.get(id)? - 1).copied()
    }

    fn update(&mut self, id: &Identity, change: impl FnOnce(&mut Benchmark)) {
        if let Some(place) = self.place(id) {
            change(&mut self.run.benchmarks[place]);
        }
    }

    fn declare(&mut self, declared: Declared) {
        let Declared { id, settings, forks_chosen, setup, skip } = declared;
        let session = Some(self.session());
        let (occurrence, known) = self.upcoming(&id);
        if known.is_none() {
            self.places.entry(id.clone()).or_default().push(self.run.benchmarks.len());
            self.run.benchmarks.push(Benchmark { id: id.clone(), occurrence, skipped: skip, ..Benchmark::default() });
        }
        self.declared.insert(id.clone(), occurrence + 1);
        self.update(&id, |benchmark| {
            if skip.is_none() && !benchmark.done {
                // Only the interrupted session's forks are lost: a comparison's earlier rounds stand.
                supersede(benchmark, benchmark.forks.partition_point(|fork| Some(fork.session) < benchmark.session));
            }
            if skip.is_none() || benchmark.skipped.is_some() {
                benchmark.unit = Unit::new(&setup.time_unit, id.mode == Mode::Throughput).unwrap_or_default();
                (benchmark.declared, benchmark.forks_chosen, benchmark.setup) = (Some(settings), forks_chosen, setup);
            }
            match skip {
                None => (benchmark.skipped, benchmark.done, benchmark.session) = (None, false, session),
                Some(Skip::Budget) if benchmark.skipped.is_some() => {
                    (benchmark.skipped, benchmark.session) = (skip, session)
                }
                Some(_) => {}
            }
        });
    }

    /// The host has seen a fork end. One that said nothing itself is known by its scores alone.
    fn exit(&mut self, exit: Exit) {
        let running = |jvm: &Jvm| jvm.trial.as_ref().is_some_and(|trial| trial.measured && trial.id == exit.id);
        if let Some((&source, _)) = self.jvms.iter().find(|(_, jvm)| running(jvm)) {
            self.close(source, None);
        }
        let session = self.session();
        let Some(place) = self.place(&exit.id) else { return };
        let Some((launch, has_reported)) = self.launched.remove(&place) else { return };
        let (benchmark, is_warmup) = (&mut self.run.benchmarks[place], launch.warmup);
        if launch.probe {
            benchmark.probe_seconds += super::seconds(exit.t - launch.t);
        }
        let forks = if launch.probe { &mut benchmark.probes } else { &mut benchmark.forks };
        if !has_reported {
            let scores = exit.scores.iter().map(|score| score.map_or(f64::NAN, possible_score)).collect();
            let problems = vec![exit.problem.unwrap_or_else(|| {
                "the agent did not reach the fork; its JVM must inherit JAVA_TOOL_OPTIONS".to_owned()
            })];
            forks.push(Fork { is_warmup, session, problems, ..Fork::of_scores(scores) });
        }
        if let Some(fork) = forks.last_mut().filter(|_| exit.t > 0) {
            fork.ended.get_or_insert(exit.t);
        }
        if let (Some(fork), Some(failure)) = (forks.last_mut(), exit.failure)
            && !matches!(fork.ending, Ending::Failed(_))
        {
            fork.ending = Ending::Failed(failure);
        }
    }

    fn close_all(&mut self) {
        for source in self.jvms.keys().copied().collect::<Vec<_>>() {
            self.close(source, None);
        }
        self.jvms.clear();
    }

    /// Ends a JVM's trial; `end` is missing where it was cut off.
    fn close(&mut self, source: JvmId, end: Option<TrialEnd>) {
        let Some(jvm) = self.jvms.get_mut(&source) else { return };
        let Some(trial) = jvm.trial.take() else { return };
        if !trial.measured {
            let warmed = jvm.warmed.entry(trial.id).or_default();
            return swap_iterations(warmed, &mut jvm.fork);
        }
        let mut fork = mem::take(&mut jvm.fork);
        jvm.open = Unfinished::default();
        fork.jit.shrink_to_fit();
        fork.problems.clone_from(&jvm.problems);
        fork.session = self.session();
        let whole = end.is_some();
        if let Some(end) = end {
            fork.truffle_loaded = end.truffle_loaded;
            fork.ending = match (end.failure, fork.ending) {
                (Some(failure), _) => Ending::Failed(failure),
                (None, Ending::Cut) => Ending::Complete,
                (None, ending) => ending,
            };
        }
        let Some(place) = self.place(&trial.id) else { return };
        let benchmark = &mut self.run.benchmarks[place];
        let Some((launch, has_reported)) = self.launched.get_mut(&place) else {
            // Without forks there is no round to end.
            benchmark.done |= whole;
            return benchmark.forks.push(fork);
        };
        (fork.is_warmup, *has_reported) = (launch.warmup, true);
        match fork.ending {
            _ if launch.probe => benchmark.probes.push(fork),
            Ending::Discarded(_) => benchmark.discarded.push(fork),
            _ => benchmark.forks.push(fork),
        }
    }
}

fn supersede(benchmark: &mut Benchmark, from: usize) {
    let (purpose, forks) = (mem::replace(&mut benchmark.purpose, Purpose::Measure), benchmark.forks.split_off(from));
    if !forks.is_empty() {
        benchmark.earlier.push(Attempt { purpose, forks });
    }
}

fn swap_iterations(one: &mut Fork, other: &mut Fork) {
    mem::swap(&mut one.scores, &mut other.scores);
    mem::swap(&mut one.phases, &mut other.phases);
    mem::swap(&mut one.windows, &mut other.windows);
}

impl Jvm {
    fn begin(&mut self, trial: Trial) {
        swap_iterations(&mut self.warmed.remove(&trial.id).unwrap_or_default(), &mut self.fork);
        self.fork.evidence = Evidence::Agent;
        (self.fork.ending, self.fork.started) = (Ending::Cut, trial.t);
        (self.fork.settings, self.fork.steered) = (Some(trial.settings), trial.rule.is_some());
        (self.fork.attempted, self.fork.is_code_cache_full) = (trial.attempted.clone(), self.is_code_cache_full);
        (self.trial, self.stopping) = (Some(trial), false);
    }

    fn iterate(&mut self, iteration: Iteration) {
        let Iteration { phase, start, end, score, samples, operations, heap, histogram, secondary, cpu, cpu_samples } =
            iteration;
        if let Some(idle) = cpu.filter(|cpu| cpu.compilers < (cpu.to - cpu.from) / 20) {
            self.open.abandon(&mut self.fork.jit, idle.from);
        }
        self.fork.scores.push(score.map_or(f64::NAN, possible_score));
        self.fork.phases.push(phase);
        let cpu_samples = cpu_samples.and_then(|samples| samples.resolve(&self.sites));
        self.fork.windows.push(Window {
            start,
            end,
            operations,
            heap,
            samples,
            cpu,
            histogram,
            secondary,
            cpu_samples,
        });
    }

    fn decide(&mut self, decision: Decision) {
        let fork = &mut self.fork;
        let (kept, ending) = match decision {
            Decision::Warm | Decision::Measure => return,
            Decision::Test => return fork.tests.push(fork.windows.len()),
            Decision::Last => return fork.is_torn_down = true,
            Decision::Promote(mut guests) => {
                guests.retain(|guest| fork.attempted.iter().all(|known| known.name != guest.name));
                return fork.attempted.extend(guests);
            }
            Decision::Keep(kept) => (kept, Ending::Cut),
            Decision::GiveUp(cause) => (Vec::new(), Ending::Unsettled(cause)),
            Decision::OutOfTime(cause) => (Vec::new(), Ending::OutOfTime(cause)),
            Decision::Discard(lesson) => (Vec::new(), Ending::Discarded(lesson)),
        };
        fork.ending = ending;
        self.stopping = true;
        for (index, phase) in self.fork.phases.iter_mut().enumerate() {
            *phase = if kept.contains(&index) { Phase::Measurement } else { Phase::Warmup };
        }
    }
}
