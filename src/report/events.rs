//! The material events of a fork's measurement, in groups.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::judge::ForkJudgement;
use crate::timeline::{Code, Engine, Fork, JitEvent, JitKind, Phase};

#[derive(Serialize, JsonSchema)]
pub struct CauseGroup {
    pub engine: Engine,
    pub name: String,
    pub source: Option<String>,
    pub event: String,
    pub reason: Option<String>,
    pub count: usize,
}

impl fmt::Display for CauseGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = Code { name: self.name.clone(), source: self.source.clone(), size: 0 };
        write!(f, "{} × {} of {code}", self.count, self.event)?;
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}

fn measured<'a>((fork, judged): (&'a Fork, &'a ForkJudgement)) -> impl Iterator<Item = &'a JitEvent> {
    // A fork that never settled has no measurement, and its later half tells why.
    let first = fork.indices(Phase::Measurement).next().unwrap_or(fork.windows.len() / 2);
    let span = fork.windows.get(first).zip(fork.windows.last());
    let is_within =
        move |event: &&JitEvent| span.is_some_and(|(from, to)| event.end >= from.start && event.queued <= to.end);
    fork.jit
        .iter()
        .zip(&judged.material)
        .filter(|(_, is_material)| **is_material)
        .map(|(event, _)| event)
        .filter(is_within)
}

/// The weightiest groups, and how many more there are. Lost code weighs most, then the top tier, then what is frequent.
pub fn weightiest<'a>(
    forks: impl IntoIterator<Item = (&'a Fork, &'a ForkJudgement)>,
    most: usize,
) -> (Vec<CauseGroup>, usize) {
    let mut groups = BTreeMap::new();
    for event in forks.into_iter().flat_map(measured) {
        let key = (event.engine, &event.code.name, &event.code.source, event.action(), event.reason.as_deref());
        groups.entry(key).or_insert((event, 0)).1 += 1;
    }
    let mut groups: Vec<(&JitEvent, usize)> = groups.into_values().collect();
    groups.sort_by_key(|&(it, count)| {
        Reverse((it.is_loss() || it.kind == JitKind::GivenUp, it.is_top_tier(), count, it.engine))
    });
    let group = |&(event, count): &(&JitEvent, usize)| CauseGroup {
        engine: event.engine,
        name: event.code.name.clone(),
        source: event.code.source.clone(),
        event: event.action(),
        reason: event.reason.as_deref().cloned(),
        count,
    };
    (groups.iter().take(most).map(group).collect(), groups.len().saturating_sub(most))
}
