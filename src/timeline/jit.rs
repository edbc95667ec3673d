//! Compilations and deoptimizations, and how they are put together from the steps that a JVM reports.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Nanos, is_default};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    #[default]
    HotSpot,
    Truffle,
}

/// A Java method or a guest function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    pub name: String,
    pub source: Option<String>,
    /// Bytes of bytecode, which tells overloads apart; 0 for guest code.
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JitKind {
    /// Queued or running when the record ends.
    Unfinished,
    Compiled,
    /// Dequeued, or failed in a way that allows another try.
    Abandoned,
    GivenUp,
    Deoptimized,
    Invalidated,
}

/// A compilation from `queued` to `end`, or a loss of compiled code at one instant.
#[derive(Clone, Debug)]
pub struct JitEvent {
    /// HotSpot does not log queueing, so there this equals `start`.
    pub queued: Nanos,
    pub start: Nanos,
    /// `Nanos::MAX` while unfinished.
    pub end: Nanos,
    /// As in [`JitRecord::id`].
    pub id: u64,
    pub code: Arc<Code>,
    pub reason: Option<Arc<String>>,
    pub engine: Engine,
    pub kind: JitKind,
    /// 1 to 4 on HotSpot; 1 or 2 on Truffle; 0 where unknown.
    pub tier: u8,
    pub osr: bool,
}

impl JitEvent {
    /// Whether compiled code was thrown away or left.
    pub fn is_loss(&self) -> bool {
        matches!(self.kind, JitKind::Deoptimized | JitKind::Invalidated)
    }

    pub fn is_top_tier(&self) -> bool {
        self.tier == if self.engine == Engine::HotSpot { 4 } else { 2 }
    }

    pub fn is_stub(&self) -> bool {
        is_stub(&self.code.name)
    }

    pub fn compiler(&self) -> &'static str {
        match (self.engine, self.tier) {
            (Engine::HotSpot, 1..=3) => "C1",
            (Engine::HotSpot, _) => "C2/Graal",
            (Engine::Truffle, 1) => "Truffle tier 1",
            (Engine::Truffle, 2) => "Truffle tier 2",
            (Engine::Truffle, _) => "Truffle",
        }
    }

    /// What happened, such as "C1 OSR compilation".
    pub fn action(&self) -> String {
        let osr = if self.osr { " OSR" } else { "" };
        match self.kind {
            JitKind::Deoptimized => "deoptimization".to_owned(),
            JitKind::Invalidated => "invalidation".to_owned(),
            JitKind::Abandoned => format!("abandoned {}{osr} compilation", self.compiler()),
            JitKind::GivenUp => format!("failed {}{osr} compilation", self.compiler()),
            JitKind::Compiled | JitKind::Unfinished => format!("{}{osr} compilation", self.compiler()),
        }
    }
}

/// Whether a method is the loop that JMH generates around the benchmark method.
pub fn is_stub(method: &str) -> bool {
    method.ends_with("_jmhStub")
}

/// JMH's generated classes have long names that only repeat the benchmark's.
pub fn brief(method: &str) -> &str {
    method.rsplit_once("_jmhTest.").map_or(method, |(_, method)| method)
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(brief(&self.name))?;
        self.source.iter().try_for_each(|source| write!(f, " ({source})"))
    }
}

impl fmt::Display for JitEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.action(), self.code)?;
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Queued,
    Dequeued,
    #[default]
    Started,
    Finished,
    Failed,
    GivenUp,
    Invalidated,
    Deoptimized,
}

/// One step in the life of compiled code, as a JVM reports it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JitRecord {
    pub t: Nanos,
    #[serde(skip_serializing_if = "is_default")]
    pub engine: Engine,
    pub what: Step,
    /// Ties the steps together: HotSpot's compile id, or a Truffle call target's.
    pub id: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub tier: u8,
    #[serde(skip_serializing_if = "is_default")]
    pub osr: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub size: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<String>,
}

/// A call that the top tier considered for inlining.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    /// Bytes of bytecode.
    pub size: u32,
    /// Why it was not inlined, in HotSpot's words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refusal: Option<String>,
}

/// The compilations of one fork that have not ended.
#[derive(Debug, Default)]
pub struct Unfinished {
    /// Their places among the fork's events.
    places: HashMap<(Engine, u64), usize>,
    /// The same in the order of their coming, with some that have ended since.
    order: VecDeque<((Engine, u64), usize)>,
    /// Truffle reports queueing after the fact, so a quick compiler thread can start, and even finish, first.
    started_early: HashSet<(u64, u8)>,
}

impl Unfinished {
    /// Ends those that were queued before the compilers fell idle. HotSpot does not log a failed
    /// compilation's end, and Truffle silently drops the tasks of code that was collected.
    pub fn abandon(&mut self, events: &mut [JitEvent], idle_from: Nanos) {
        while let Some((key, at)) = self.order.pop_front_if(|&mut (_, at)| events[at].queued < idle_from) {
            if self.places.get(&key) == Some(&at) {
                self.places.remove(&key);
                let event = &mut events[at];
                (event.start, event.end, event.kind) = (event.start.min(idle_from), idle_from, JitKind::Abandoned);
            }
        }
    }
}

/// Turns records into events, sharing their names.
#[derive(Debug, Default)]
pub struct JitLog {
    codes: HashSet<Arc<Code>>,
    reasons: HashSet<Arc<String>>,
}

impl JitLog {
    pub fn add(&mut self, record: JitRecord, events: &mut Vec<JitEvent>, unfinished: &mut Unfinished) {
        let JitRecord { t, engine, what, id, tier, osr, name, size, source, reason } = record;
        let (key, open) = ((engine, id), &mut unfinished.places);
        if what == Step::Started && engine == Engine::Truffle && !open.contains_key(&key) {
            unfinished.started_early.insert((id, tier));
        } else if what == Step::Queued && unfinished.started_early.remove(&(id, tier)) {
            return;
        }
        let reason =
            reason.map(|text| share(&mut self.reasons, text.lines().next().unwrap_or_default().to_owned().into()));
        let kind = match what {
            Step::Queued | Step::Started => JitKind::Unfinished,
            Step::Finished => JitKind::Compiled,
            Step::Dequeued | Step::Failed => JitKind::Abandoned,
            Step::GivenUp => JitKind::GivenUp,
            Step::Invalidated => JitKind::Invalidated,
            Step::Deoptimized => JitKind::Deoptimized,
        };
        match (what, open.get(&key).map(|&at| &mut events[at])) {
            (Step::Invalidated | Step::Deoptimized, _) => {}
            (Step::Queued, Some(_)) => return,
            (Step::Started, Some(event)) => return (event.start, event.tier) = (t, tier),
            (_, Some(event)) => {
                (event.start, event.end, event.kind, event.reason) = (event.start.min(t), t, kind, reason);
                open.remove(&key);
                return;
            }
            // The end of something that began before this fork, or that was cancelled twice.
            (_, None) if name.is_empty() || what == Step::Dequeued => return,
            (Step::Queued | Step::Started, None) => {
                open.insert(key, events.len());
                unfinished.order.push_back((key, events.len()));
            }
            (_, None) => {}
        }
        let start = if what == Step::Queued { Nanos::MAX } else { t };
        let end = if kind == JitKind::Unfinished { Nanos::MAX } else { t };
        let code = share(&mut self.codes, Code { name, source, size }.into());
        events.push(JitEvent { queued: t, start, end, id, code, reason, engine, kind, tier, osr });
    }
}

/// The copy of a value that others have too.
pub fn share<T: Eq + std::hash::Hash + ?Sized>(known: &mut HashSet<Arc<T>>, value: Arc<T>) -> Arc<T> {
    known.get(&value).cloned().unwrap_or_else(|| {
        known.insert(value.clone());
        value
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compilations_that_never_end_are_looked_at_once() {
        let (mut log, mut events, mut open) = (JitLog::default(), Vec::new(), Unfinished::default());
        for id in 0..1000 {
            log.add(
                JitRecord { t: id as Nanos, id, name: "a.B.c".to_owned(), ..JitRecord::default() },
                &mut events,
                &mut open,
            );
        }
        open.abandon(&mut events, 600);
        assert_eq!(
            (open.order.len(), events[599].kind, events[600].kind),
            (400, JitKind::Abandoned, JitKind::Unfinished)
        );
    }
}
