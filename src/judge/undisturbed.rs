//! The check that compilation left the measurement alone, or touched so little of it that the rest can stand.

use super::activity::Activity;
use super::chronic;
use super::finding::{Check, Finding};
use super::rejection::{Cause, Disturbances};
use super::verdict::{Reason, ReasonCode};
use crate::stats::{mean, variance};
use crate::words::{count, percent};

/// A fork may have this many iterations rejected, one for each compiler, or this share of them; but never half.
const REJECTED: (f64, f64) = (2.0, 0.2);
/// They may move JMH's score this far.
const SCORE_MOVED: f64 = 0.01;

/// The iterations that a fork is judged on.
pub struct Measurement<'a> {
    pub measured: &'a [usize],
    pub accepted: &'a [usize],
    pub rejections: &'a [(usize, Cause)],
}

pub fn check(activity: &Activity, disturbances: &Disturbances, measurement: &Measurement, tolerance: f64) -> Finding {
    let Measurement { measured, accepted, rejections } = *measurement;
    let fork = activity.fork;
    let had_no_warmup = measured.first() == Some(&0)
        && (fork.is_timed() || fork.settings.is_some_and(|own| own.warmup.iterations == 0));
    let lost = rejections.iter().find_map(|(index, cause)| match *cause {
        Cause::Event(at) if fork.jit[at].is_loss() && activity.material[at] => {
            Some(format!("Iteration {} saw the {}.", measured.partition_point(|other| other <= index), fork.jit[at]))
        }
        _ => None,
    });
    let at_end = rejections.last().filter(|(index, cause)| {
        let is_material = if let Cause::Event(at) = *cause { activity.material[at] } else { cause.changes_code() };
        measured.last() == Some(index) && is_material && !disturbances.is_shown_harmless(*index)
    });
    let paging = activity.mean_load(accepted, |load| load.paging);
    let reasons = [
        chronic::deoptimization_loop(activity),
        had_no_warmup.then(|| ReasonCode::NoWarmup.because("It was measured without any warmup.")),
        lost.map(|message| ReasonCode::Deoptimization.because(message)),
        rejected(activity, measurement),
        score_moved(activity, measurement),
        at_end.map(|(_, cause)| {
            let what = cause.describe(fork);
            ReasonCode::CompilingAtEnd.because(format!("It ended during the {what}, so the level after it is unknown."))
        }),
        (paging >= tolerance).then(|| {
            let share = percent(paging);
            ReasonCode::HeapGrowing
                .because(format!("The heap was still growing, and its fresh pages took {share} of the time."))
        }),
        activity.missing_evidence(),
    ];
    let compilers = percent(activity.mean_load(accepted, |load| load.compilers));
    let evidence = format!(
        "The code stayed the same in {}, and the compilers took {compilers} of a core.",
        count(accepted.len(), "accepted iteration")
    );
    Check::Undisturbed.holds(evidence).with(reasons.into_iter().flatten())
}

fn rejected(activity: &Activity, &Measurement { measured, accepted, rejections }: &Measurement) -> Option<Reason> {
    let (first, last) = (rejections.first()?.1.describe(activity.fork), rejections.last()?.1.describe(activity.fork));
    let summary = format!("{} of {} rejected", rejections.len(), count(measured.len(), "iteration"));
    Some(
        if rejections.len() >= accepted.len()
            || rejections.len() as f64 > REJECTED.0.max(REJECTED.1 * measured.len() as f64)
        {
            ReasonCode::TooManyRejected.because(format!("{summary}; the last for: {last}."))
        } else {
            ReasonCode::SomeRejected.because(format!("{summary}: {first}."))
        },
    )
}

fn score_moved(activity: &Activity, measurement: &Measurement) -> Option<Reason> {
    measurement.rejections.first()?;
    let scores = |indices: &[usize]| indices.iter().map(|&index| activity.fork.scores[index]).collect::<Vec<_>>();
    let (kept, all) = (scores(measurement.accepted), scores(measurement.measured));
    let moved = (mean(&all) / mean(&kept) - 1.0).abs();
    // How far the mean of all would stray from that of the accepted, if the rejected were like them.
    let error =
        (variance(&kept) * (all.len() - kept.len()) as f64 / (kept.len() * all.len()) as f64).sqrt() / mean(&kept);
    (moved > SCORE_MOVED.max(3.0 * error)).then(|| {
        ReasonCode::ScoreMoved.because(format!("Rejected iterations moved JMH's score by {}.", percent(moved)))
    })
}
