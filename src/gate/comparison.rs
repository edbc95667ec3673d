//! What stands against a change.

use super::objection::{Objection, Rules};
use super::run::{is_shard, objection_to_verdict, recording_error, why_empty};
use crate::compare::{Decision, Outcome, Pair, Reason, Side, TestResult};
use crate::config::{FailOn, Layers};
use crate::judge::Verdict;
use crate::timeline::{Role, Run};

const IF_EMPTY: &str = "if it has no benchmarks to compare with yet, give --allow-empty-base";

pub fn objection_to_pair(pair: &Pair, rules: Rules) -> Option<Objection> {
    let name = pair.id.short();
    let verdict = pair.head.as_ref().map_or(Verdict::Stable, |head| head.judgement.verdict);
    let of_verdict =
        objection_to_verdict(pair.id, verdict, &pair.policy, rules).filter(|_| !pair.is_instability_shared);
    if pair.policy.known_unstable && verdict != Verdict::Failed {
        return None;
    }
    let own = match pair.outcome() {
        Outcome::Regressed => Some((FailOn::Regressed, "has")),
        Outcome::Incomparable => Some((FailOn::Incomparable, "is")),
        Outcome::Inconclusive => Some((FailOn::Inconclusive, "is")),
        Outcome::Removed => Some((FailOn::Removed, "was")),
        Outcome::Added | Outcome::Improved | Outcome::Unchanged => None,
    };
    let of_outcome = own.filter(|(own, _)| rules.fail_on.contains(own));
    let of_outcome = of_outcome.map(|(_, verb)| Objection::Found(format!("{name} {verb} {}", pair.outcome().label())));
    of_outcome.or(of_verdict).or_else(|| find_missing_evidence(pair, rules))
}

/// The rule for an inconclusive test: it fails where its estimate is beyond twice the threshold, and in a live
/// comparison also where its interval does not rule that out.
pub fn leaves_slowdown_open(result: &TestResult, is_live: bool) -> bool {
    let is_open = result.estimate.slowdown() > 2.0 * result.threshold || (is_live && !result.rules_out_slowdown());
    result.decision.outcome() == Outcome::Inconclusive && is_open
}

fn find_missing_evidence(pair: &Pair, rules: Rules) -> Option<Objection> {
    let name = pair.id.short();
    // A fork also fails when its runner is killed, which leaves the benchmark unfinished.
    let without_score = pair.find_unusable_side().filter(|(_, side)| !side.has_failed() || !side.benchmark.done);
    let clause = if let Some((Role::Base, side)) = without_score {
        let cause = side.explain_missing_score().unwrap_or_default();
        return Some(Objection::Broken(format!("the base has no score for {name}. {cause}")));
    } else if without_score.is_some() {
        format!("the head has no score for {name}")
    } else if let Some(metric) = &pair.missing_metric {
        format!("{metric} of {name} was not measured on both sides")
    } else if !rules.fail_on.contains(&FailOn::Regressed) {
        return None;
    } else if pair.decision == Decision::Decided(Reason::NotWarm) {
        format!("{name} is not warm, so a slowdown is not ruled out")
    } else if pair.list_gated_tests().any(|result| leaves_slowdown_open(result, pair.is_live())) {
        format!("a slowdown of {name} is not ruled out")
    } else {
        return None;
    };
    Some(Objection::Lacking(clause))
}

/// What stands against the comparison as a whole.
pub fn objections_to_sides(base: &Run, head: &Run, pairs: &[Pair], layers: &Layers) -> Vec<Objection> {
    let has_failed = |side: &Option<Side>| side.as_ref().is_some_and(Side::has_failed);
    let head_error = recording_error(head, pairs.iter().any(|pair| has_failed(&pair.head)));
    let mut objections = Vec::new();
    if has_none(head) || (head.benchmarks.is_empty() && head_error.is_none()) {
        objections.push(Objection::Lacking("the head has no benchmarks".to_owned()));
    } else if let Some(why) = head_error.or_else(|| why_empty(head)) {
        objections.push(Objection::Broken(format!("the head: {why}")));
    } else if head.is_partial() {
        objections.push(Objection::Lacking("a part of the head is missing".to_owned()));
    }

    let may_be_empty = layers.allows_empty_base();
    let base_error = recording_error(base, pairs.iter().any(|pair| has_failed(&pair.base)));
    let on_both = || pairs.iter().filter(|pair| pair.base.is_some() && pair.head.is_some());
    let is_empty = base.benchmarks.is_empty() && !base.is_partial();
    let why = match base_error {
        _ if is_empty && has_none(base) => None,
        Some(why) if is_empty && may_be_empty => {
            let excuse = format!("allow-empty-base is set, but nothing was compared; in the base, {why}");
            objections.push(Objection::Excused(excuse));
            None
        }
        Some(why) if is_empty => Some(format!("the base: {why}. If it must be built first, give --build; {IF_EMPTY}")),
        Some(why) => Some(format!("the base: {why}")),
        None if base.is_partial() => Some("a part of the base is missing; record it again".to_owned()),
        None if may_be_empty || head.benchmarks.is_empty() => None,
        None if base.benchmarks.is_empty() => Some(format!("the base has no results; {IF_EMPTY}")),
        None if on_both().next().is_none() && !is_shard(head) => {
            Some(format!("the base has no benchmark in common with the head; check the inputs or, {IF_EMPTY}"))
        }
        None if on_both().next().is_some()
            && on_both().all(|pair| has_failed(&pair.base) && !has_failed(&pair.head)) =>
        {
            Some(format!("every benchmark failed in the base; see its output or, {IF_EMPTY}"))
        }
        None => None,
    };
    let is_measured = |name: &String| on_both().any(|pair| pair.metrics.iter().any(|metric| metric.name == *name));
    let unknown = layers.gate_on().iter().find(|name| !is_measured(name) && on_both().any(|it| it.time.is_some()));
    let unknown =
        unknown.map(|name| format!("no benchmark has '{name}' on both sides; check --gate-on, and JMH's -prof"));
    objections.extend(why.or(unknown).map(Objection::Broken));
    objections
}

/// Whether JMH itself said that there is nothing to run.
fn has_none(run: &Run) -> bool {
    let says_so = |session: &crate::timeline::Session| session.finish.as_ref().is_some_and(|it| it.has_no_benchmarks);
    run.benchmarks.is_empty() && !run.sessions.is_empty() && run.sessions.iter().all(says_so)
}
