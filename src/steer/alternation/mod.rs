//! Which benchmarks of a live comparison get the next forks. Arrays of two hold the base and then the head.

use super::adaptive::FORK_START;
use super::orders::{Sampling, can_warm_up_adaptively};
use crate::compare::sequential::MIN_FORKS_TO_PASS;
use crate::compare::{Decision, Outcome, Pair, Reason, Side, TestResult};
use crate::config::{FailOn, Layers};
use crate::judge::Verdict;
use crate::stats::mean;
use crate::timeline::{Ending, Fork, Key, Run, seconds};

/// A side is given up once the forks that gave no sample outnumber those that did by this many.
const MAX_EXCESS_UNUSABLE_FORKS: usize = 4;
/// A batch runs for this many times the start-up of its command, which keeps that overhead near 5%.
const BATCH_TO_STARTUP_RATIO: f64 = 20.0;

/// The next fork of an undecided benchmark, on one side or both.
#[derive(Clone, Debug)]
pub struct ForkRequest {
    /// None for a side that is ahead of the other.
    pub keys: [Option<Key>; 2],
    /// Whether the fork warms up adaptively, because a fixed warmup has been too short.
    pub needs_adaptive_warmup: bool,
    /// Whether the estimate is a slowdown beyond the threshold.
    is_suspected: bool,
    /// The expected duration of one fork on each side.
    round_seconds: f64,
    /// The expected duration of all forks until the decision.
    pub remaining_seconds: f64,
}

/// The indices of the sides in the order in which they run. It flips each round, so that a drift of the host cancels.
pub fn order_sides(round: usize) -> [usize; 2] {
    if round.is_multiple_of(2) { [1, 0] } else { [0, 1] }
}

/// None where no further fork could change the pair's effect on the gate, or none is allowed.
pub fn request_fork(pair: &Pair, layers: &Layers) -> Option<ForkRequest> {
    let (sides, max_forks) = ([pair.base.as_ref()?, pair.head.as_ref()?], pair.max_forks?);
    let sample_count = sides.map(Side::count_warm_forks).into_iter().min()?;
    let is_behind = |side: &Side| side.count_warm_forks() == sample_count;
    let is_exhausted = |side: &Side| {
        let fork_limit = max_forks.min(2 * sample_count + MAX_EXCESS_UNUSABLE_FORKS);
        let has_given_up = side.benchmark.forks.iter().any(|fork| matches!(fork.ending, Ending::Unsettled(_)));
        has_given_up || side.benchmark.measured_forks().count() >= fork_limit
    };
    if !needs_more_forks(pair, sample_count, layers) || sides.iter().any(|side| is_behind(side) && is_exhausted(side)) {
        return None;
    }
    let required_forks = pair.list_gated_tests().filter(|result| result.decision == Decision::Continue);
    let required_forks = required_forks.map(|result| result.required_forks.map_or(max_forks, |forks| forks as usize));
    let required_forks = required_forks.max().unwrap_or(MIN_FORKS_TO_PASS).min(max_forks);
    let round_seconds: f64 = sides.iter().map(|side| estimate_fork_seconds(&side.benchmark.forks)).sum();
    Some(ForkRequest {
        keys: sides.map(|side| is_behind(side).then(|| side.benchmark.key())),
        needs_adaptive_warmup: sides.iter().all(|side| can_warm_up_adaptively(side.benchmark))
            && sides.iter().any(|side| !side.is_warm() || side.replaced_fork_count > 0),
        is_suspected: !pair.policy.known_unstable && pair.list_gated_tests().any(TestResult::looks_slower),
        round_seconds,
        remaining_seconds: round_seconds * required_forks.saturating_sub(sample_count).max(1) as f64,
    })
}

fn needs_more_forks(pair: &Pair, sample_count: usize, layers: &Layers) -> bool {
    let has_few_samples = sample_count < MIN_FORKS_TO_PASS;
    let is_head_unstable = pair.head.as_ref().is_some_and(|head| head.judgement.verdict == Verdict::Unstable);
    let fails_on_inconclusive = layers.fail_on().is_some_and(|list| list.contains(&FailOn::Inconclusive));
    match pair.decision {
        _ if pair.policy.known_unstable && !has_few_samples => false,
        Decision::Decided(Reason::MissingScore) => {
            pair.find_unusable_side().is_some_and(|(_, it)| it.scores.is_empty())
        }
        _ if pair.time.is_none() => false,
        _ if pair.sides().any(|(_, side)| !side.is_warm()) => {
            pair.sides().all(|(_, it)| can_warm_up_adaptively(it.benchmark))
        }
        _ if pair.outcome() == Outcome::Regressed => false,
        Decision::Continue if fails_on_inconclusive => true,
        // A few forks can look unstable on the head alone by chance.
        _ if is_head_unstable && !pair.is_instability_shared && has_few_samples => true,
        _ => pair.list_gated_tests().any(TestResult::is_slowdown_undecided),
    }
}

fn estimate_fork_seconds(forks: &[Fork]) -> f64 {
    FORK_START + mean(&forks.iter().map(Fork::wall_seconds).collect::<Vec<_>>()).max(0.0)
}

/// The seconds that both commands take to reach their first fork, at best: the first start may include a build.
pub fn estimate_startup_seconds(runs: [&Run; 2]) -> f64 {
    let estimate_side = |run: &&Run| {
        let forks = run.benchmarks.iter().flat_map(|benchmark| &benchmark.forks).filter(|fork| fork.is_timed());
        forks.map(|fork| fork.started).min().map_or(0.0, seconds)
    };
    runs.iter().map(estimate_side).sum()
}

/// The requests for the next round. Suspected slowdowns come first, since one regression decides the gate; among equals,
/// the one that is decided soonest. It takes only as many as `budget_seconds` can decide, and always one.
pub fn select_batch(
    mut requests: Vec<ForkRequest>,
    startup_seconds: f64,
    budget_seconds: Option<f64>,
) -> Vec<ForkRequest> {
    requests
        .sort_by(|a, b| b.is_suspected.cmp(&a.is_suspected).then(a.remaining_seconds.total_cmp(&b.remaining_seconds)));
    let (mut batch_seconds, mut committed_seconds) = (0.0, 0.0);
    let fitting_requests = requests.iter().take_while(|request| {
        let has_room = batch_seconds < BATCH_TO_STARTUP_RATIO * startup_seconds;
        batch_seconds += request.round_seconds;
        committed_seconds += request.remaining_seconds;
        has_room && budget_seconds.is_none_or(|budget| committed_seconds <= budget)
    });
    let batch_size = fitting_requests.count().max(1);
    requests.truncate(batch_size);
    requests
}

/// The part of `batch` that the side with `side_index` runs; none where that is empty.
pub fn build_sampling(batch: &[ForkRequest], side_index: usize) -> Option<Sampling> {
    let keys =
        batch.iter().filter_map(|request| Some((request.keys[side_index].clone()?, request.needs_adaptive_warmup)));
    let sampling = Sampling::Selected(keys.collect());
    batch.iter().any(|request| request.keys[side_index].is_some()).then_some(sampling)
}

#[cfg(test)]
mod tests;
