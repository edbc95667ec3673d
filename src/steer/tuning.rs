//! The rounds of `tune`: calibration in steered forks, and then confirmation of the settings that those recommend.

use super::rounds::{Round, steered_settings};
use crate::config::Policy;
use crate::judge::speed::{Scaling, scaled};
use crate::judge::{Judgement, ReasonCode, Verdict, judge_forks};
use crate::stats::mean;
use crate::timeline::{Benchmark, Fork, Mode, Purpose, Settings, Stage, Tuning};
use crate::tune::{Pace, Recommendation, recommend};
use crate::words::percent;

/// Fewer forks than this say too little about their spread.
const CALIBRATING_FORKS: u32 = 3;
/// How often `tune` tries longer settings after the recommended ones.
const BACK_OFFS: usize = 3;

pub fn calibration(benchmark: &Benchmark, own: Settings, policy: &Policy) -> Round {
    let forks = CALIBRATING_FORKS.min(policy.fork_limit());
    let steered = benchmark.id.mode != Mode::SingleShot;
    let shots = |stage: Stage| Stage { iterations: (4 * stage.iterations).max(30), ..stage };
    let single_shots = Settings { forks, warmup: shots(own.warmup), measurement: shots(own.measurement) };
    let settings = if steered { steered_settings(benchmark, own, forks) } else { single_shots };
    Round::Run { settings, purpose: Purpose::Calibrate, fresh: true, steered }
}

/// The next round of `tune`, which has `seconds` left for this benchmark.
pub fn next(benchmark: &Benchmark, own: Settings, policy: &Policy, seconds: f64) -> Round {
    if benchmark.forks.is_empty() {
        return calibration(benchmark, own, policy);
    }
    let since_calibration = benchmark.earlier.iter().rev().position(|attempt| attempt.purpose == Purpose::Calibrate);
    let calibration: &[Fork] = match since_calibration.filter(|_| benchmark.purpose == Purpose::Confirm) {
        Some(back) => &benchmark.earlier[benchmark.earlier.len() - 1 - back].forks,
        None => &benchmark.forks,
    };
    let calibrated = judge_forks(benchmark, calibration, policy);
    let conclude = |settings, advice: Option<&Recommendation>, note: String| {
        Round::Done(Some(Tuning {
            settings,
            calibrated_score: calibrated.score,
            fork_variation: advice.and_then(|advice| advice.fork_variation),
            meets_tolerance: settings.is_some() && advice.is_some_and(|advice| advice.meets_tolerance),
            note,
        }))
    };
    let advice = match recommend(benchmark, calibration, &calibrated, policy) {
        Ok(_) if calibrated.has(ReasonCode::NoJitEvidence) => {
            return conclude(None, None, "Settings cannot be confirmed without JIT evidence.".to_owned());
        }
        Ok(advice) => advice,
        Err(why) => return conclude(None, None, why),
    };
    let mut settings = advice.settings;
    if let Some(tried) = benchmark.forks[0].settings.filter(|_| benchmark.purpose == Purpose::Confirm) {
        let confirmed = judge_forks(benchmark, &benchmark.forks, policy);
        let Some(objection) = objection(benchmark, calibration, &calibrated, &confirmed, policy) else {
            // More forks of the same kind need no confirming.
            let forks = confirmed.forks_needed(policy.tolerance).unwrap_or(0).min(policy.fork_limit()).max(tried.forks);
            return conclude(
                Some(Settings { forks, ..tried }),
                Some(&advice),
                advice.note.clone().unwrap_or_else(|| "Confirmed in fresh forks.".to_owned()),
            );
        };
        if confirmed.verdict == Verdict::Failed || since_calibration >= Some(BACK_OFFS) {
            return conclude(None, Some(&advice), format!("No settings were confirmed: {objection}."));
        }
        settings = back_off(benchmark, tried, confirmed.verdict, policy);
    }
    let last = calibration.iter().find_map(|fork| fork.scores.last());
    if last.map_or(Pace::even(1.0), |&score| Pace::of(benchmark, score)).cost(settings) > seconds {
        return conclude(
            None,
            Some(&advice),
            "The time budget ran out before settings were confirmed; raise --budget.".to_owned(),
        );
    }
    Round::Run { settings, purpose: Purpose::Confirm, fresh: true, steered: false }
}

fn objection(
    benchmark: &Benchmark,
    calibration: &[Fork],
    calibrated: &Judgement,
    confirmed: &Judgement,
    policy: &Policy,
) -> Option<String> {
    if confirmed.verdict != Verdict::Stable {
        return Some(format!("the last that were tried came out {}", confirmed.verdict.label()));
    }
    // Single shots are calibrated by count, and may have been cold to the end; then only the verdict confirms.
    let ratio = confirmed.score? / calibrated.score.filter(|_| calibrated.verdict == Verdict::Stable)?;
    let scaling = Scaling::fit_both(&calibrated.readings(calibration), &confirmed.readings(&benchmark.forks));
    let factor = |forks, judgement| scaling.map_or(1.0, |it| scaling_factor(benchmark, forks, judgement, it));
    let off = (ratio * factor(&benchmark.forks, confirmed) / factor(calibration, calibrated) - 1.0).abs();
    // Both scores come from a few forks, and longer settings would not cure the chance difference between them.
    let chance = calibrated.precision?.error().hypot(confirmed.precision?.error());
    (off > policy.tolerance + chance).then(|| format!("the score was {} off the calibrated one", percent(off)))
}

/// What takes the score of some forks to the core's usual speed.
fn scaling_factor(benchmark: &Benchmark, forks: &[Fork], judgement: &Judgement, scaling: Scaling) -> f64 {
    let counted = forks.iter().zip(&judgement.forks).filter(|(fork, _)| fork.counts());
    let scores = counted
        .filter_map(|(fork, judged)| Some(judged.score? * scaled(benchmark, fork, &judged.accepted(fork), scaling).1));
    mean(&scores.collect::<Vec<_>>()) / mean(&judgement.fork_scores)
}

fn back_off(benchmark: &Benchmark, tried: Settings, verdict: Verdict, policy: &Policy) -> Settings {
    let doubled = |stage: Stage| match benchmark.keeps_iteration_length() {
        true => Stage { iterations: 2 * stage.iterations, ..stage },
        false => Stage { seconds: 2.0 * stage.seconds, ..stage },
    };
    let forks = if verdict == Verdict::Unwarmed { tried.forks } else { (tried.forks + 1).min(policy.fork_limit()) };
    Settings { forks, warmup: doubled(tried.warmup), measurement: doubled(tried.measurement) }
}
