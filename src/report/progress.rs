//! The status line of a live comparison, and the lines that it logs.

use std::collections::HashMap;

use super::explanation::{describe_result, describe_slowdown};
use crate::compare::Pair;
use crate::timeline::{Identity, Role};
use crate::words::{count, duration};

/// The state of a live comparison at the start of a round.
pub struct ComparisonProgress {
    decided_count: usize,
    total_count: usize,
    /// The running estimate of each benchmark that has one.
    slowdowns: HashMap<Identity, String>,
}

impl ComparisonProgress {
    pub fn new(pairs: &[Pair], undecided_count: usize) -> Self {
        let slowdowns = pairs.iter().filter_map(|pair| Some((pair.id.clone(), describe_slowdown(pair.time.as_ref()?))));
        Self { decided_count: pairs.len() - undecided_count, total_count: pairs.len(), slowdowns: slowdowns.collect() }
    }

    /// The estimate precedes the name, since a terminal may cut the line.
    pub fn format_status(&self, role: Role, benchmark: Option<&Identity>, remaining_seconds: f64) -> String {
        let time_left = if remaining_seconds >= 1.0 {
            format!(", about {} left", duration(remaining_seconds))
        } else {
            String::new()
        };
        let slowdown = benchmark.and_then(|id| self.slowdowns.get(id)).map(|it| format!("{it} ")).unwrap_or_default();
        format!(
            "[{} of {} decided{time_left}] {slowdown}{}",
            self.decided_count,
            self.total_count,
            format_subject(role, benchmark)
        )
    }
}

/// The status before anything can be compared. `side_progress` is how far the side's own command has come.
pub fn format_first_round_status(role: Role, benchmark: Option<&Identity>, side_progress: &str) -> String {
    format!("[{}] {}", format!("first forks: {side_progress}").trim_end_matches(": "), format_subject(role, benchmark))
}

fn format_subject(role: Role, benchmark: Option<&Identity>) -> String {
    benchmark.map_or(format!("starting the {role}"), |id| format!("{}, {role}", id.short()))
}

/// The log line for a pair that gets no more forks, the `number`th of `total_count`.
pub fn format_decision(pair: &Pair, number: usize, total_count: usize) -> String {
    let forks = pair.time.as_ref().map(|time| format!(", {} per side", count(time.estimate.fork_count, "fork")));
    format!("[{number} of {total_count}] {}: {}{}", pair.id.short(), describe_result(pair), forks.unwrap_or_default())
}

pub fn format_adaptive_warmup_notice(pair: &Pair) -> String {
    format!("{} was not warm, so its next forks warm up adaptively", pair.id.short())
}
