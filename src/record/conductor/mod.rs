//! The one thread that sees every input in order: it records each, and answers the JVMs.

mod messages;
mod questions;
mod status;

use std::collections::HashMap;
use std::time::Instant;

use anyhow::Result;
use crossbeam_channel::{Receiver, at, never, select};

use super::agent::Installation;
use super::diagnose::Signs;
use super::jvm::Jvm;
use super::screen::Screen;
use super::scribe::Scribe;
use super::{Input, Invocation, salvage};
use crate::steer::Director;
use crate::timeline::event::{Event, JvmId, TrialEnd};
use crate::timeline::{Finish, Nanos};
use crate::{formats, words};

pub struct Conductor<'a> {
    director: Director<'a>,
    scribe: Scribe<'a>,
    agent: &'a Installation,
    screen: Screen,
    invocation: &'a Invocation<'a>,
    jvms: HashMap<JvmId, Jvm>,
    signs: Signs,
    has_declared: bool,
    refusal: Option<String>,
}

impl<'a> Conductor<'a> {
    pub fn new(
        director: Director<'a>,
        scribe: Scribe<'a>,
        agent: &'a Installation,
        screen: Screen,
        invocation: &'a Invocation<'a>,
    ) -> Self {
        let (jvms, signs) = Default::default();
        Self { director, scribe, agent, screen, invocation, jvms, signs, has_declared: false, refusal: None }
    }

    /// Runs until the command has ended. In between inputs the thread sleeps.
    pub fn conduct(mut self, inputs: &Receiver<Input>) -> Result<()> {
        let (mut open_streams, mut exit, mut stopped) = (2, None, false);
        while exit.is_none() || open_streams > 0 {
            if !stopped && (self.invocation.interrupt.is_raised() || self.refusal.is_some()) {
                self.scribe.journal.flush();
                self.stop();
                stopped = true;
            }
            if inputs.is_empty() {
                self.scribe.journal.flush();
            }
            let overdue = self.jvms.values().filter_map(Jvm::deadline).min().map_or_else(never, at);
            let input = select! {
                recv(overdue) -> _ => {
                    self.end_hangs();
                    continue;
                }
                recv(inputs) -> input => input?,
                recv(self.invocation.interrupt.wakeups) -> _ => continue,
            };
            match input {
                Input::Line { t, stream, text } => self.line(t, stream, &text),
                Input::StreamClosed => open_streams -= 1,
                Input::Exited(code) => exit = Some(code),
                Input::Lingered => break,
                Input::Connected(id, answers) => {
                    self.signs.agent_connected = true;
                    self.jvms.insert(id, Jvm::new(answers, self.agent.log_file(id)));
                }
                // What a JVM says while it is being stopped is our doing, not the benchmark's.
                Input::Message(id, _) if self.invocation.interrupt.is_raised() || self.refusal.is_some() => {
                    self.disconnect(id)
                }
                Input::Message(id, message) => self.receive(id, message),
                Input::Disconnected(id) => self.disconnect(id),
            }
        }
        if self.invocation.interrupt.is_raised() && !stopped {
            self.stop();
        }
        self.finish(exit.flatten())
    }

    fn line(&mut self, t: Nanos, stream: &str, text: &str) {
        let was_unwatched = self.signs.is_unwatched();
        self.signs.read(text);
        self.scribe.line(t - self.scribe.origin, stream, text);
        // Said at once, since the suite may take hours. Stopping our command would not stop a build's server.
        if self.signs.is_unwatched() && !was_unwatched {
            self.screen.say(&self.explain(&Finish { exit_code: Some(0), ..Finish::default() }));
        }
    }

    fn explain(&self, finish: &Finish) -> String {
        self.signs.explain(self.scribe.builder.run().sessions.last().map_or(&[], |session| &session.command), finish)
    }

    fn stop(&self) {
        self.agent.jvms(self.jvms.values().filter_map(|jvm| jvm.pid)).stop_with_descendants();
    }

    /// Kills the forks whose iteration is overdue, so that JMH goes on to the next benchmark.
    fn end_hangs(&mut self) {
        let mut hung = Vec::new();
        for (&id, jvm) in
            self.jvms.iter_mut().filter(|(_, jvm)| jvm.deadline().is_some_and(|due| due <= Instant::now()))
        {
            jvm.answered = None;
            hung.extend(self.agent.jvms(jvm.pid).kill().then_some((id, jvm.patience)));
        }
        for (id, patience) in hung {
            let failure = format!(
                "a hang: an iteration had not ended after {}, so its JVM was killed; if it is only slow, raise JMH's timeout",
                words::duration(patience.as_secs_f64())
            );
            self.acknowledge(id, Event::TrialEnd(TrialEnd { failure: Some(failure), ..TrialEnd::default() }));
        }
    }

    /// Records what the console shows of a JMH that the agent could not follow.
    fn salvage(&mut self) -> Option<()> {
        let problem = self.signs.unrecognized().filter(|_| !self.has_declared && self.director.orders.only_watch())?;
        for mut benchmark in formats::read(self.scribe.journal.output().ok()?).ok()?.benchmarks {
            self.has_declared = true;
            self.scribe.secrets.identity(&mut benchmark.id);
            salvage::events(benchmark, &problem).into_iter().for_each(|event| self.emit(0, event));
        }
        Some(())
    }

    fn finish(mut self, exit_code: Option<i32>) -> Result<()> {
        self.screen.close();
        self.drain_all();
        if let Some(message) = self.signs.missed().filter(|_| self.has_declared) {
            self.emit(0, Event::Gap { message });
        }
        self.salvage();
        let interrupted = self.invocation.interrupt.is_raised();
        let finish = Finish { t: self.scribe.now(), exit_code, interrupted, ..Finish::default() };
        let has_no_benchmarks = !self.has_declared && !interrupted && self.signs.show_no_benchmarks();
        let trouble =
            self.refusal.take().or_else(|| (!self.has_declared && !interrupted).then(|| self.explain(&finish)));
        if let Some(plan) = self.director.orders.plan.as_ref().filter(|_| trouble.is_none() && !interrupted) {
            plan.mismatches(self.scribe.builder.run())
                .into_iter()
                .for_each(|message| self.emit(0, Event::Note { message }));
        }
        self.emit(0, Event::Finish(Finish { trouble, has_no_benchmarks, ..finish }));
        self.scribe.journal.flush();
        self.scribe.journal.check()
    }

    fn emit(&mut self, jvm: JvmId, event: Event) {
        self.scribe.event(jvm, event);
    }

    fn drain(&mut self, id: JvmId) {
        if let Some(jvm) = self.jvms.get_mut(&id) {
            jvm.log.drain(self.scribe.origin, |event| self.scribe.event(id, event));
        }
    }

    fn drain_all(&mut self) {
        self.jvms.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.drain(id));
    }

    fn disconnect(&mut self, id: JvmId) {
        if self.scribe.builder.running(id).is_some() {
            self.drain(id);
        }
        if self.jvms.remove(&id).is_some() {
            self.emit(id, Event::Gone);
        }
    }
}
