//! The one place where text enters the record: it is masked, written to the journal, and added to the timeline.

use super::os;
use super::store::Journal;
use crate::secrets::Secrets;
use crate::timeline::event::{Event, Exit, JvmId, TrialEnd};
use crate::timeline::{Builder, Finish, JitRecord, Nanos};

/// The most characters of an exception's message that are kept.
const LONGEST_FAILURE: usize = 1000;

pub struct Scribe<'a> {
    pub journal: Journal,
    pub builder: &'a mut Builder,
    pub secrets: Secrets,
    /// The session's start on the monotonic clock.
    pub origin: Nanos,
}

impl Scribe<'_> {
    pub fn now(&self) -> Nanos {
        os::now() - self.origin
    }

    pub fn line(&mut self, t: Nanos, stream: &str, text: &str) {
        self.journal.line(t, stream, &self.secrets.text(text));
    }

    /// Its identity, if it has one, is masked already, since benchmarks are looked up by it.
    pub fn event(&mut self, jvm: JvmId, mut event: Event) {
        let mask = |text: &mut String| *text = self.secrets.text(text).into_owned();
        match &mut event {
            Event::Declared(declared) => declared.setup.jvm_args = self.secrets.jvm_args(&declared.setup.jvm_args),
            Event::Exit(Exit { failure, .. }) | Event::TrialEnd(TrialEnd { failure, .. }) => {
                *failure = failure.take().map(|text| self.secrets.text(&text).chars().take(LONGEST_FAILURE).collect());
            }
            Event::Jit(JitRecord { source, reason, .. }) => source.iter_mut().chain(reason).for_each(mask),
            Event::Problem { message } | Event::Note { message } | Event::Gap { message } => mask(message),
            Event::Finish(Finish { trouble, .. }) => trouble.iter_mut().for_each(mask),
            _ => {}
        }
        self.journal.event(jvm, &event);
        self.builder.add(jvm, event);
    }
}
