//! From two runs to an outcome for each benchmark, and what differs. Nothing here reads a file or a clock.
//!
//! The stages are [`ForkSamples`] → [`Estimate`] → [`Decision`]; `report` adds the text. Bimodal forks, CPU speed
//! normalization and missing warmup change the samples or the estimate, and never the rule in [`sequential`].

mod estimate;
mod instability;
pub mod metrics;
mod modes;
mod normalization;
mod outcome;
mod pair;
pub mod pairing;
pub mod profile;
mod samples;
pub mod sequential;
mod side;
#[cfg(test)]
pub mod tests;
mod touched;
mod warmup;
pub mod why;

use rayon::prelude::*;

pub use estimate::Estimate;
pub use outcome::{Decision, Outcome, Reason};
pub use pair::Pair;
pub use samples::ForkSamples;
pub use sequential::TestResult;
pub use side::Side;

use self::pair::Context;
use self::sequential::{DEFAULT_MAX_FORKS, SequentialTest};
use crate::config::Layers;
use crate::judge::judge;
use crate::timeline::event::Skip;
use crate::timeline::{Benchmark, Identity, Run, Session};
use crate::tune::plan::Plan;

/// Compares two runs, and gives the worst outcome first.
pub fn compare<'a>(base: &'a Run, head: &'a Run, layers: &Layers, plan: Option<&Plan>) -> Vec<Pair<'a>> {
    let is_live = [base, head].iter().all(|run| run.sessions.first().is_some_and(Session::is_comparison));
    let test = if is_live { design_live_test(head, layers) } else { SequentialTest::with_single_look() };
    let context = Context { layers, plan, test, is_live };
    let [base_benchmarks, head_benchmarks] =
        [base, head].map(|run| run.benchmarks.iter().filter(|benchmark| benchmark.is_wanted()).collect::<Vec<_>>());
    let list_ids = |benchmarks: &[&'a Benchmark]| benchmarks.iter().map(|it| &it.id).collect::<Vec<&'a Identity>>();
    let build_side = |run: &'a Run, benchmark: &'a Benchmark| {
        let policy = layers.policy(&benchmark.id);
        match is_live {
            true => Side::from_live_run(run, benchmark, &policy),
            false => Side::from_judgement(run, benchmark, judge(benchmark, &policy)),
        }
    };
    let build_pair = |(base_index, head_index): (Option<usize>, Option<usize>)| {
        let base_side = base_index.map(|index| build_side(base, base_benchmarks[index]));
        Pair::new(base_side, head_index.map(|index| build_side(head, head_benchmarks[index])), &context)
    };
    let paired_indices = pairing::pair(&list_ids(&base_benchmarks), &list_ids(&head_benchmarks));
    let mut pairs: Vec<_> = paired_indices.into_par_iter().filter_map(build_pair).collect();
    let severity = |pair: &Pair| pair.time.as_ref().map_or(0.0, |time| time.estimate.slowdown().abs());
    pairs.sort_by(|a, b| a.outcome().cmp(&b.outcome()).then(severity(b).total_cmp(&severity(a))).then(a.id.cmp(b.id)));
    pairs
}

fn design_live_test(head: &Run, layers: &Layers) -> SequentialTest {
    // A shard counts the benchmarks of the other shards too, so that merging changes no outcome.
    let benchmark_count = head.benchmarks.iter().filter(|it| it.skipped != Some(Skip::Excluded)).count();
    SequentialTest::new(layers.max_forks().unwrap_or(DEFAULT_MAX_FORKS), benchmark_count * (1 + layers.gate_on().len()))
}
