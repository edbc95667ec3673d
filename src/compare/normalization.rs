//! CPU speed normalization of two sides, and the slowdown that its error could hide.

use super::side::Side;
use crate::judge::precision;
use crate::judge::speed::{MISFIT, Reading, Scaling, scaled};
use crate::stats::{batch_means, mean};

#[derive(Clone, Copy, Debug)]
pub struct Normalization {
    /// The relative change of the cost that CPU speed caused, from the fastest iteration to the slowest.
    pub range: f64,
    /// The slowdown that it may have hidden, as a log ratio.
    pub error: f64,
}

/// Gives both sides the scores that they would have had at one CPU speed, where the scores are known to depend on it.
pub fn normalize_sides<'a>(base: &mut Side<'a>, head: &mut Side<'a>) -> Option<Normalization> {
    let scaling = Scaling::fit_both(&base.judgement.readings(&base.forks), &head.judgement.readings(&head.forks))
        .filter(|_| base.fingerprint.host == head.fingerprint.host)?;
    let readings = [&*base, &*head].map(|side| {
        side.judgement.readings(&side.forks).concat().iter().map(|it| it.scaled(scaling)).collect::<Vec<_>>()
    });
    let [base_shift, head_shift] = [base, head].map(|side| normalize_side(side, scaling));
    // A score need not follow the calibration loop in a straight line, so iterations at equal speed bound the error.
    let correction = (head_shift - base_shift).abs();
    let error = measure_hidden_slowdown(&readings).min(correction).max(MISFIT * correction);
    Some(Normalization { range: scaling.range.exp_m1(), error })
}

/// Returns the change of the side's mean log cost.
fn normalize_side(side: &mut Side, scaling: Scaling) -> f64 {
    let measured_log_cost = mean(&side.samples.log_costs);
    side.collect_scores(Some(scaling));
    let mut within_fork_variances = Vec::new();
    for (fork, judged) in side.forks.iter().zip(&mut side.judgement.forks) {
        let (scores, factor) = scaled(side.benchmark, fork, &judged.accepted(fork), scaling);
        judged.score = judged.score.map(|score| score * factor);
        let score = judged.score.filter(|_| fork.counts());
        within_fork_variances.extend(score.map(|score| precision::of_batches(&batch_means(&scores), score)));
    }
    side.judgement.within = side.judgement.within.min(mean(&within_fork_variances));
    mean(&side.samples.log_costs) - measured_log_cost
}

/// The head's slowdown between iterations that are adjacent in CPU speed, less that between all iterations.
fn measure_hidden_slowdown([base, head]: &[Vec<Reading>; 2]) -> f64 {
    let compute_mean = |side: &[Reading]| mean(&side.iter().map(|it| it.level).collect::<Vec<_>>());
    let mut by_speed: Vec<_> = base.iter().map(|it| (-1.0, it)).chain(head.iter().map(|it| (1.0, it))).collect();
    by_speed.sort_by(|(_, a), (_, b)| a.yardstick.total_cmp(&b.yardstick));
    let adjacent = by_speed.array_windows().filter(|[(first_sign, _), (second_sign, _)]| first_sign != second_sign);
    let slowdowns: Vec<f64> = adjacent.map(|[(sign, a), (_, b)]| sign * (a.level - b.level)).collect();
    mean(&slowdowns) - (compute_mean(head) - compute_mean(base))
}
