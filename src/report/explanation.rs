//! The last stage of a comparison: the text for a pair's decision and its evidence.

use crate::compare::metrics::{ALLOCATION, MetricComparison, WARMUP};
use crate::compare::{Decision, Outcome, Pair, Reason, Side, TestResult};
use crate::gate::leaves_slowdown_open;
use crate::judge::Verdict;
use crate::stats::forks::MOST_NEEDED;
use crate::timeline::{Role, brief};
use crate::words::{change, count, percent, score};

/// The slowdown, and its interval where that is bounded.
pub fn describe_estimate(result: &TestResult) -> (String, Option<String>) {
    (change(result.estimate.slowdown()), result.interval().map(|bounds| bounds.map(change).join(" to ")))
}

/// Such as "+12.0% (+8.1% to +16.0%)".
pub fn describe_slowdown(result: &TestResult) -> String {
    match describe_estimate(result) {
        (slowdown, Some(interval)) if result.estimate.is_warm() => format!("{slowdown} ({interval})"),
        (slowdown, Some(interval)) => format!("{slowdown} ({interval}, not warm)"),
        (slowdown, None) => format!("{slowdown} (not warm)"),
    }
}

/// The outcome with its slowdown, for a format that has no table.
pub fn describe_result(pair: &Pair) -> String {
    let slowdown = pair.time.as_ref().map(|time| format!(", slowdown {}", describe_slowdown(time)));
    format!("{}{}", pair.outcome().label(), slowdown.unwrap_or_default())
}

/// A metric's name as the subject of a sentence.
pub fn describe_metric(name: &str) -> &str {
    match name {
        ALLOCATION => "Allocation",
        WARMUP => "The time to warm up",
        other => other,
    }
}

pub fn describe_differences(pair: &Pair) -> Option<String> {
    let differences: Vec<&str> = pair.differences.iter().map(|difference| difference.text.as_str()).collect();
    (!differences.is_empty() && pair.outcome() != Outcome::Incomparable)
        .then(|| format!("Also different: {}.", differences.join("; ")))
}

/// The reason for the pair's outcome, and then what else its numbers rest on.
pub fn explain_pair(pair: &Pair, touched_method: Option<&str>) -> String {
    let mut sentences = Vec::from_iter(explain_decision(pair));
    sentences.extend(pair.metrics.iter().filter_map(|metric| describe_metric_change(pair, metric)));
    sentences.extend(pair.missing_metric.as_ref().map(|name| format!("The head has no {name} to compare.")));
    sentences.extend(pair.sides().filter_map(|(role, side)| describe_instability(pair, role, side)));
    sentences.extend(pair.time.as_ref().and_then(describe_modes));
    sentences.extend(describe_replaced_forks(pair));
    sentences.extend(describe_normalization(pair));
    sentences.extend(touched_method.map(|name| format!("It runs {}, which has changed.", brief(name))));
    sentences.join(" ")
}

fn explain_decision(pair: &Pair) -> Option<String> {
    use Reason::*;
    let time = pair.time.as_ref();
    match pair.decision {
        Decision::Decided(SlowdownConfirmed | SpeedupConfirmed) => time.map(describe_confirmed_change),
        Decision::Decided(SlowdownRuledOut | GatedMetricRegressed) => None,
        Decision::Continue | Decision::Decided(ForkLimit | Futility) => time.map(|time| explain_undecided(pair, time)),
        Decision::Decided(NotWarm) => Some("Warmup could explain the difference, or hide one.".to_owned()),
        Decision::Decided(MissingScore | SideFailed | OnlyInHead) => {
            pair.find_unusable_side().map(|(role, side)| match side.has_failed() {
                true => format!("The {role} failed. {}", side.judgement.reasons[0].message),
                false => format!("The {role} has no score. {}", side.explain_missing_score().unwrap_or_default()),
            })
        }
        Decision::Decided(MeaningChanged) => (pair.differences.iter().find(|it| it.part.changes_meaning()))
            .map(|difference| format!("The score has changed its meaning: {}.", difference.text)),
        Decision::Decided(OnlyInBase) => {
            Some("Only the base has it. JMH also leaves a benchmark that threw at once out of its files.".to_owned())
        }
    }
}

fn describe_confirmed_change(time: &TestResult) -> String {
    let estimate = &time.estimate;
    let direction = if estimate.log_ratio > 0.0 { "slower" } else { "faster" };
    let warmup = if estimate.is_warm() { "" } else { ", which is more than warmup can explain" };
    let forks = count(estimate.fork_count, "fork");
    format!("The head is {:.2}x {direction} over {forks} per side{warmup}.", estimate.log_ratio.abs().exp())
}

/// What an inconclusive test leaves open, and what would decide it.
fn explain_undecided(pair: &Pair, result: &TestResult) -> String {
    let is_faster = result.estimate.log_ratio < 0.0;
    let limit = percent(2.0 * result.threshold);
    let state = match result.rules_out_slowdown() {
        true if is_faster => return format!("A slowdown of {limit} is ruled out, but the speedup is not confirmed."),
        true => format!("A slowdown of {limit} is ruled out, but a smaller one is not."),
        false => format!("A slowdown of {limit} is not ruled out."),
    };
    let remedy = match result.decision {
        _ if !pair.is_live() => "",
        Decision::Continue if !pair.has_reached_max_forks() => "; raise --budget, or continue with --resume",
        _ => "; raise --max-forks or --threshold, or list it under known-unstable",
    };
    if pair.sides().any(|(_, side)| side.benchmark.forks.is_empty()) {
        return format!("{state} A CSV file or a table always counts as one fork; compare JMH's JSON (-rf json).");
    }
    let required = result.required_forks.map_or(format!("Over {MOST_NEEDED}"), |forks| format!("About {forks}"));
    format!("{state} {required} forks per side would decide it, and it has {}{remedy}.", result.estimate.fork_count)
}

fn describe_metric_change(pair: &Pair, metric: &MetricComparison) -> Option<String> {
    // Unless they are gated, percentiles and the collector's figures are left out, since they follow the time.
    let label = metric.name.rsplit([':', '·']).next().unwrap_or_default();
    let follows_time = ["gc.", "p0.", "p1."].iter().any(|prefix| label.starts_with(prefix));
    let is_open =
        metric.is_gated && metric.result.estimate.is_warm() && leaves_slowdown_open(&metric.result, pair.is_live());
    (is_open || (metric.result.confirms_change() && (metric.is_gated || !follows_time))).then(|| {
        let relative_change = Some(metric.head / metric.base - 1.0).filter(|it| it.abs() < 100.0);
        let relative_change = relative_change.map(|it| format!(" ({})", change(it))).unwrap_or_default();
        let caveat = if is_open { ", and a regression is neither confirmed nor ruled out" } else { "" };
        let (subject, base, head) = (describe_metric(&metric.name), score(metric.base), score(metric.head));
        format!("{subject} went from {base} to {head} {}{relative_change}{caveat}.", metric.unit)
    })
}

fn describe_instability(pair: &Pair, role: Role, side: &Side) -> Option<String> {
    let (state, reason) = match side.judgement.verdict {
        Verdict::Unstable if role == Role::Head => ("unstable", side.judgement.reasons.first()?),
        Verdict::Failed => return None,
        _ if pair.head.is_none() => return None,
        _ => ("not warm", side.list_warmup_reasons().next()?),
    };
    let subject = match role {
        Role::Head if pair.is_instability_shared => "Like the base, the head".to_owned(),
        _ => format!("The {role}"),
    };
    Some(format!("{subject} is {state}. {} {}", reason.message, reason.remedy))
}

fn describe_modes(time: &TestResult) -> Option<String> {
    let [base, head] = time
        .estimate
        .modes
        .as_ref()?
        .each_ref()
        .map(|[fast, slow]| format!("{} of {}", slow.fork_count(), fast.fork_count() + slow.fork_count()));
    Some(format!(
        "Both sides are bimodal, and are compared mode by mode; {base} base forks and {head} head forks were slow."
    ))
}

fn describe_replaced_forks(pair: &Pair) -> Option<String> {
    let replaced_count: usize = pair.sides().map(|(_, side)| side.replaced_fork_count).sum();
    let has_adaptive_forks = pair.sides().any(|(_, side)| side.forks.iter().any(|fork| fork.steered));
    let replacement = if has_adaptive_forks { "; the later ones were warmed up adaptively" } else { "" };
    (replaced_count > 0).then(|| format!("Left out as not warm: {}{replacement}.", count(replaced_count, "fork")))
}

fn describe_normalization(pair: &Pair) -> Option<String> {
    let (range, base, head) = (pair.normalization?.range, pair.base.as_ref()?, pair.head.as_ref()?);
    let format_score = |side: &Side| Some(format!("{} {}", score(side.measured_score()?), side.benchmark.unit));
    Some(format!(
        "Scores are normalized for CPU speed, which moved iterations by up to {}; measured: base {}, head {}.",
        percent(range),
        format_score(base)?,
        format_score(head)?
    ))
}
