//! The answers to what the agent asks, as words with tabs between them.

use std::fmt::Display;

use super::Conductor;
use crate::record::{Echo, flags};
use crate::steer::{Job, Next, Round, count_extra_loop_invocations};
use crate::timeline::event::{Decision, Declared, Event, JvmId, Launch, Skip};
use crate::timeline::{Ending, Identity, Nanos, Phase, Settings, Setup, seconds};

impl Conductor<'_> {
    pub(super) fn declare(&mut self, jvm: JvmId, mut declared: Declared) -> String {
        self.has_declared = true;
        self.signs.reported.insert(declared.id.name.clone());
        if self.director.orders.job == Job::Tune && declared.settings.forks == 0 {
            self.emit(
                0,
                Event::Note {
                    message: "Benchmarks that run without a fork cannot be tuned, and kept their own settings."
                        .to_owned(),
                },
            );
        }
        let now = seconds(self.scribe.now());
        let (occurrence, known) = self.scribe.builder.upcoming(&declared.id);
        declared.skip = self.director.skip(&declared, occurrence, known, now);
        if declared.skip.is_some_and(|why| why != Skip::Budget) {
            // Every shard declares the whole suite, and merging needs only what tells one suite from another.
            declared.setup = Setup {
                code: declared.setup.code,
                threads_by_cores: declared.setup.threads_by_cores,
                ..Setup::default()
            };
        }
        self.emit(jvm, Event::Declared(Box::new(declared.clone())));
        let Some(benchmark) = self.scribe.builder.benchmark(&declared.id).filter(|_| declared.skip.is_none()) else {
            return "skip".to_owned();
        };
        match self.director.admit(benchmark, &declared) {
            Ok(settings) => answer("run", settings),
            Err(refusal) => self.refusal.insert(refusal).clone(),
        }
    }

    pub(super) fn next_round(&mut self, jvm: JvmId, id: Identity) -> String {
        let now = seconds(self.scribe.now());
        let Some(benchmark) = self.scribe.builder.benchmark(&id) else { return "stock".to_owned() };
        if self.director.is_too_late(&id, now) {
            let own = benchmark.declared.unwrap_or_default();
            self.emit(jvm, Event::Skipped { id, why: Skip::Budget });
            return answer("void", own);
        }
        let has_no_score = benchmark.forks.iter().any(|fork| matches!(fork.ending, Ending::Unsettled(_)));
        match self.director.next_round(benchmark, now) {
            (Round::Run { purpose, fresh, .. }, settings) => {
                self.emit(jvm, Event::Round { id, purpose, fresh });
                answer(if fresh { "fresh" } else { "more" }, settings)
            }
            (Round::Probe, settings) => answer("probe", settings),
            (Round::Done(tuning), settings) => {
                self.emit(jvm, Event::Done { id, tuning });
                answer(if has_no_score { "void" } else { "done" }, settings)
            }
        }
    }

    pub(super) fn launch(&mut self, jvm: JvmId, launch: Launch) -> String {
        let t = self.scribe.now();
        let orders = self.scribe.builder.benchmark(&launch.id).map(|it| self.director.launch(it, seconds(t)));
        let flags = orders.map(|orders| flags::scaling(&orders.attempted)).unwrap_or_default();
        self.acknowledge(jvm, Event::Launch(Launch { t, ..launch }));
        tabbed("with", flags.iter())
    }

    pub(super) fn next_iteration(&mut self, jvm: JvmId) -> String {
        let next = self.scribe.builder.running(jvm).and_then(|(benchmark, fork)| {
            let (rule, _) = self.director.fork(&benchmark.id)?.steering?;
            Some(rule.decide(benchmark, fork, &self.director.orders.layers.policy(&benchmark.id)))
        });
        let Next { decision, obstacle } = next.unwrap_or(Next { decision: Decision::Keep(Vec::new()), obstacle: None });
        let is_measuring = matches!(decision, Decision::Measure | Decision::Last | Decision::Keep(_));
        self.show_status(jvm, if is_measuring { Phase::Measurement } else { Phase::Warmup }, obstacle.as_deref());
        self.order(jvm, decision)
    }

    pub(super) fn threw(&mut self, jvm: JvmId) -> String {
        let running = self.scribe.builder.running(jvm);
        let excuse = running.and_then(|(it, fork)| self.director.fork(&it.id)?.steering?.0.excuse(it, fork));
        excuse.map_or_else(|| "fail".to_owned(), |decision| self.order(jvm, decision))
    }

    /// Records a decision, and words it for the fork.
    fn order(&mut self, jvm: JvmId, decision: Decision) -> String {
        let running = self.scribe.builder.running(jvm);
        let count = running.map_or(0, |(_, fork)| fork.scores.len());
        let (rule, usual) = running.and_then(|(it, _)| self.director.fork(&it.id)?.steering).unwrap_or_default();
        let (word, arguments): (_, Vec<u64>) = match &decision {
            Decision::Warm if !rule.probing => {
                ("warmup", Vec::from_iter(running.and_then(|(it, fork)| count_extra_loop_invocations(it, fork))))
            }
            Decision::Warm | Decision::Test => ("warmup", Vec::new()),
            Decision::Measure => ("measure", Vec::new()),
            Decision::Last => ("last", Vec::new()),
            Decision::Promote(guests) => ("promote", guests.iter().map(|guest| guest.target).collect()),
            // Counted back from the last, since under bulk warmup the fork has more iterations than this trial.
            Decision::Keep(kept) => ("finish", kept.iter().map(|index| (count - index) as u64).collect()),
            Decision::GiveUp(_) | Decision::OutOfTime(_) | Decision::Discard(_) => ("finish", Vec::new()),
        };
        let length = rule.test.filter(|_| decision == Decision::Test).unwrap_or(usual);
        if let Decision::Discard(lesson) = &decision
            && self.invocation.echo != Echo::Hidden
        {
            self.screen.say(&format!("this fork is run again. {lesson}"));
        }
        self.emit(jvm, Event::Decision(decision));
        tabbed(word, [nanos(length)].iter().chain(&arguments))
    }

    pub(super) fn sampled(&mut self, id: JvmId, span: [Nanos; 2]) -> String {
        let fixtures =
            self.scribe.builder.running(id).map_or(&[][..], |(benchmark, _)| &benchmark.setup.invocation_fixtures);
        let targets = self.jvms.get_mut(&id).map_or(Ok(Vec::new()), |jvm| jvm.samples.read(span, fixtures));
        let targets = targets.inspect_err(|error| self.problem(id, format!("{error:#}"))).unwrap_or_default();
        tabbed("count", targets.iter())
    }
}

fn answer(word: &str, settings: Settings) -> String {
    let Settings { forks, warmup, measurement } = settings;
    let stages = [warmup, measurement].map(|stage| [u64::from(stage.iterations), nanos(stage.seconds)]);
    tabbed(word, [u64::from(forks)].iter().chain(stages.as_flattened()))
}

fn nanos(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

fn tabbed(word: &str, values: impl Iterator<Item = impl Display>) -> String {
    values.fold(word.to_owned(), |answer, value| format!("{answer}\t{value}"))
}
