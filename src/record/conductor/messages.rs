//! What is done with each message of the agent's.

use std::time::{Duration, Instant};

use super::Conductor;
use crate::formats::hotspot::crashed;
use crate::record::message::{ClassFile, Ended, Message};
use crate::record::{os, patch};
use crate::timeline::event::{Event, Exit, JvmId, Trial};
use crate::timeline::{JitRecord, Mode, Phase, seconds};
use crate::words;

impl Conductor<'_> {
    pub(super) fn receive(&mut self, id: JvmId, mut message: Message) {
        self.mask(&mut message);
        let origin = self.scribe.origin;
        let Some(jvm) = self.jvms.get_mut(&id) else { return };
        let answer = match message {
            Message::EndsUnlogged {} => return jvm.log.parser.ends_unlogged = true,
            Message::SetUp {} => return jvm.end_setup(),
            Message::Guest(guest) => return jvm.samples.add_guest(guest),
            Message::Jit(record) => return self.emit(id, Event::Jit(JitRecord { t: record.t - origin, ..record })),
            Message::Problem { message } => return self.problem(id, message),
            Message::Class(file) => self.patch(id, &file),
            Message::Tracing { pid } => {
                (jvm.pid, jvm.is_visible) = (Some(pid), os::is_jvm(pid));
                format!("{}\t{}", jvm.log.path(), jvm.samples.path.display()).into_bytes()
            }
            Message::IterationBegin {} => {
                jvm.counters = jvm.read_counters(origin);
                Vec::new()
            }
            Message::Declared(declared) => self.declare(id, *declared).into_bytes(),
            Message::NextRound { id: benchmark } => self.next_round(id, benchmark).into_bytes(),
            Message::Launch(launch) => self.launch(id, launch).into_bytes(),
            Message::NextIteration {} => self.next_iteration(id).into_bytes(),
            Message::Threw {} => self.threw(id).into_bytes(),
            Message::Sampled { start, end } => self.sampled(id, [start, end]).into_bytes(),
            Message::Trial(trial) => self.trial(id, trial),
            Message::Iteration(ended) => self.iteration(id, *ended),
            Message::TrialEnd(end) => self.acknowledge(id, Event::TrialEnd(end)),
            Message::Exit(exit) => {
                let log = self.signs.crash_log.take();
                let failure = exit.failure.clone().map(|failure| log.map_or(failure, |log| crashed(&log)));
                let exit = Exit { failure, problem: self.signs.unrecognized(), t: self.scribe.now(), ..exit };
                self.acknowledge(id, Event::Exit(exit))
            }
        };
        // Written before the fork goes on, so that the disk is left alone while it measures.
        self.scribe.journal.flush();
        if let Some(jvm) = self.jvms.get_mut(&id).filter(|_| self.refusal.is_none()) {
            jvm.answered = self.scribe.builder.running(id).map(|_| Instant::now());
            jvm.answers.send(&answer);
        }
    }

    fn patch(&mut self, id: JvmId, ClassFile { name, bytes, .. }: &ClassFile) -> Vec<u8> {
        // Gradle keeps JMH's lock in the project, which shards on several machines may share.
        let shard = self.scribe.builder.run().sessions.last().filter(|session| session.shard.is_some());
        let lock = shard.map(|session| format!("jmh-{}.lock", session.host.name));
        patch::patch(name, bytes, lock.as_deref()).unwrap_or_else(|error| {
            self.problem(id, format!("the class {} was not recognized: {error}", name.replace('/', ".")));
            Vec::new()
        })
    }

    /// From here on, a benchmark is known by its masked parameters alone.
    fn mask(&mut self, message: &mut Message) {
        let Some(id) = message.identity() else { return };
        let spelt_out = id.clone();
        self.scribe.secrets.identity(id);
        if let Some(plan) = self.director.orders.plan.as_mut().filter(|_| spelt_out != *id) {
            plan.rename(&spelt_out, id);
        }
    }

    pub(super) fn acknowledge(&mut self, id: JvmId, event: Event) -> Vec<u8> {
        self.drain_all();
        self.emit(id, event);
        Vec::new()
    }

    pub(super) fn problem(&mut self, id: JvmId, message: String) {
        // In JMH's runner there is no fork to carry it, and it may have cost us a whole benchmark.
        if self.jvms.get(&id).is_some_and(|jvm| jvm.pid.is_none()) {
            self.signs.problem.get_or_insert_with(|| message.clone());
            self.emit(0, Event::Gap { message: format!("The agent failed in a JVM: {message}.") });
        }
        self.emit(id, Event::Problem { message });
    }

    fn trial(&mut self, id: JvmId, mut trial: Trial) -> Vec<u8> {
        self.signs.reported.insert(trial.id.name.clone());
        let orders = self.director.fork(&trial.id).cloned().unwrap_or_default();
        if let Some((rule, seconds)) = orders.steering.filter(|_| trial.measured) {
            (trial.rule, trial.settings.warmup.seconds, trial.settings.measurement.seconds) =
                (Some(rule), seconds, seconds);
        }
        (trial.attempted, trial.t) = (orders.attempted, self.scribe.now());
        if let Some(jvm) = self.jvms.get_mut(&id) {
            jvm.patience = Duration::try_from_secs_f64(self.director.orders.patience(&trial)).unwrap_or(Duration::MAX);
            // A single shot's setup counts towards JMH's timeout.
            jvm.is_setting_up = trial.id.mode != Mode::SingleShot;
            jvm.samples.start();
        }
        let answer = if trial.rule.is_some() { b"steered".to_vec() } else { Vec::new() };
        self.emit(id, Event::Trial(trial));
        self.show_status(id, Phase::Warmup, None);
        answer
    }

    fn iteration(&mut self, id: JvmId, Ended { mut iteration, climbers }: Ended) -> Vec<u8> {
        let (Some(jvm), origin) = (self.jvms.get_mut(&id), self.scribe.origin) else { return Vec::new() };
        let running = self.scribe.builder.running(id).map(|(benchmark, _)| (benchmark.id.clone(), benchmark.unit));
        let counters = jvm.counters.take().zip(jvm.read_counters(origin));
        iteration.cpu =
            counters.map(|(before, after)| after.since(&before, running.as_ref().map_or(1, |(id, _)| id.threads)));
        (iteration.start, iteration.end) = (iteration.start - origin, iteration.end - origin);
        iteration.cpu_samples = jvm.samples.take(&climbers);
        let sites = std::mem::take(&mut jvm.samples.fresh);
        let hot =
            iteration.cpu_samples.as_ref().map(|samples| jvm.samples.hot_compilations(samples)).unwrap_or_default();
        if let Some((benchmark, unit)) = running {
            let phase = iteration.phase.label();
            let (score, length) =
                (words::score(iteration.score.unwrap_or(f64::NAN)), seconds(iteration.end - iteration.start));
            let text = format!(
                "{phase} iteration of {} ended: {score} {unit}, from {:.6} for {length:.6} s",
                benchmark.short(),
                seconds(iteration.start)
            );
            self.scribe.line(iteration.end, "jmh", &words::one_line(&text));
        }
        sites.into_iter().for_each(|site| self.emit(id, Event::Site(site)));
        self.acknowledge(id, Event::Iteration(Box::new(iteration)));
        for compilation in hot {
            let calls = self.jvms.get_mut(&id).and_then(|jvm| jvm.log.parser.calls.remove(&compilation.into()));
            calls
                .into_iter()
                .filter(|calls| !calls.is_empty())
                .for_each(|calls| self.emit(id, Event::Inlining { compilation, calls }));
        }
        self.show_declared_status(id);
        Vec::new()
    }
}
