//! Whether the head's instability is new, or the base has it too.

use super::samples::ForkSamples;
use super::side::Side;
use crate::judge::{ReasonCode, Verdict};

/// The probability with which the same code may be blamed for forks that disagree.
const ALPHA: f64 = 0.01;

/// Whether `base` shares what makes `head` unstable or unwarmed.
pub fn is_instability_shared(base: &Side, head: &Side, is_live: bool) -> bool {
    let mut unstable_codes =
        head.judgement.reasons.iter().map(|it| it.code).filter(|it| it.verdict() == Verdict::Unstable);
    let is_base_unsteady = base.judgement.verdict <= Verdict::Unwarmed;
    match head.judgement.verdict {
        Verdict::Unwarmed => is_base_unsteady,
        Verdict::Unstable if unstable_codes.all(|code| code == ReasonCode::ForksDisagree) => {
            let has_similar_range = base.samples.compute_range() >= head.samples.compute_range() / 2.0;
            let may_be_chance = is_live && compute_outlier_p_value(&base.samples, &head.samples) > ALPHA;
            (has_similar_range || may_be_chance) && (is_base_unsteady || head.is_warm())
        }
        Verdict::Unstable => base.judgement.verdict == Verdict::Unstable,
        _ => false,
    }
}

/// The probability that, with the same code, the head gets all forks that are far slower than the base's slowest.
fn compute_outlier_p_value(base: &ForkSamples, head: &ForkSamples) -> f64 {
    let cutoff = base.log_costs.iter().copied().fold(f64::MIN, f64::max) + head.compute_range() / 2.0;
    let outlier_count = head.log_costs.iter().filter(|&&log_cost| log_cost > cutoff).count();
    let (head_count, total_count) = (head.fork_count(), head.fork_count() + base.fork_count());
    (0..outlier_count).map(|drawn| (head_count - drawn) as f64 / (total_count - drawn) as f64).product()
}
