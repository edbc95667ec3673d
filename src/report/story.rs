//! Each fork's story, an iteration a line.

use super::Assessed;
use super::comparison::fork_scores;
use super::events::weightiest;
use super::explanation::{describe_result, explain_pair};
use super::text::paragraph;
use crate::compare::Pair;
use crate::judge::ForkJudgement;
use crate::timeline::{Fork, Phase, Window, seconds};
use crate::words::{count, one_line, percent, score};

pub fn explain(row: &Assessed, width: usize) -> String {
    let id = &row.benchmark.id;
    let mut text = format!(
        "{}: {} ({}, {})\n",
        row.judgement.verdict.label(),
        one_line(&id.to_string()),
        id.mode.label(),
        row.benchmark.unit
    );
    let advice = row.advice();
    text += &paragraph(&advice, "  ", width);
    let is_told = |message: &String| {
        advice.contains(message) || row.judgement.checks.iter().any(|finding| finding.message == *message)
    };
    for reason in row.judgement.reasons.iter().filter(|reason| !is_told(&reason.message)) {
        text += &paragraph(&reason.message, "  ", width);
    }
    text.push('\n');
    for finding in &row.judgement.checks {
        let head = format!("  {:<12} {:<8} ", finding.check.label(), finding.state.label());
        let body = paragraph(&finding.message, &" ".repeat(head.len()), width.max(2 * head.len()));
        text += &format!("{head}{}", body.trim_start());
    }
    for (title, fork, judged) in row.forks() {
        text += &format!("\n{}{}", paragraph(&title, "  ", width), iterations(fork, judged));
        let (causes, more) = weightiest([(fork, judged)], 5);
        let more = (more > 0).then(|| format!("and {} of event", count(more, "more kind")));
        text.extend(causes.iter().map(ToString::to_string).chain(more).map(|line| paragraph(&line, "    ", width)));
    }
    text + "\n"
}

/// What differs between the two sides of a comparison, whether or not that counts as a change.
pub fn difference(pair: &Pair, width: usize) -> String {
    if pair.sides().count() < 2 {
        return String::new();
    }
    let causes = pair.find_causes().into_iter().map(|cause| cause.message);
    let lines = [describe_result(pair), explain_pair(pair, None)]
        .into_iter()
        .chain(causes)
        .chain(fork_scores(pair, usize::MAX));
    let body: String = lines.map(|line| paragraph(&line, "  ", width)).collect();
    format!("what differs: {}, head against base\n{body}\n", one_line(&pair.id.to_string()))
}

/// The two tiers that took most of an iteration, where they took a twentieth.
fn largest_tiers(window: &Window) -> String {
    let mut tiers: Vec<_> = window.tiers().into_iter().filter(|&(_, share)| share >= 0.05).collect();
    tiers.sort_by(|a, b| b.1.total_cmp(&a.1));
    let named: Vec<_> =
        tiers.iter().take(2).map(|(tier, share)| format!("{} {}", tier.label(), percent(*share))).collect();
    if named.is_empty() { String::new() } else { format!("  {}", named.join(", ")) }
}

pub(super) fn iterations(fork: &Fork, judged: &ForkJudgement) -> String {
    let mut events = vec![(0, 0); fork.windows.len()];
    for (event, &is_material) in fork.jit.iter().zip(&judged.material) {
        if let Some((all, material)) = events.get_mut(fork.windows.partition_point(|window| window.end < event.queued))
        {
            (*all, *material) = (*all + 1, *material + usize::from(is_material));
        }
    }
    let mut text =
        format!("  {:>15} {:>9} {:>10} {:>14}  most time in\n", "iteration", "at", "score", "JIT (hot code)");
    for (index, (&phase, number)) in fork.phases.iter().zip(fork.numbers()).enumerate() {
        let name = format!("{} {number}", phase.label());
        let at = fork
            .windows
            .get(index)
            .filter(|_| fork.is_timed())
            .map(|window| format!("{:.2} s", seconds(window.start - fork.windows[0].start)));
        let jit = events.get(index).map(|(all, material)| format!("{all} ({material})"));
        let most = fork.windows.get(index).map(largest_tiers).unwrap_or_default();
        let fate = match judged.cause(index) {
            Some(cause) => format!("  rejected: {}", one_line(&cause.describe(fork))),
            None if phase == Phase::Measurement => "  accepted".to_owned(),
            None => String::new(),
        };
        text += &format!(
            "  {name:>15} {:>9} {:>10} {:>14}{most}{fate}\n",
            at.unwrap_or_default(),
            score(fork.scores[index]),
            jit.unwrap_or_default()
        );
    }
    if fork.scores.is_empty() { format!("  {}\n", count(0, "iteration")) } else { text }
}
