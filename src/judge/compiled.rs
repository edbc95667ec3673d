//! The check that the time is spent in code that will not be replaced.

use std::collections::HashSet;

use super::activity::{Activity, FEWEST_SAMPLES, NOTICEABLE};
use super::finding::{Check, Finding};
use super::load::BUSY_COMPILERS;
use super::verdict::{Reason, ReasonCode};
use crate::timeline::{Barrier, Engine, JitEvent, JitKind, Site, Tier};
use crate::words::{and_others, duration, percent};

/// From this share, code is what the benchmark is about.
const MUCH: f64 = 0.25;
/// Truffle splits a function whose graph was too big, and tries again when it is next called. A failure is
/// final only once this many seconds and operations have passed without that.
const RETRY: (f64, f64) = (1.0, 3.0);

type Profile<'a> = [(&'a Site, f64)];

/// The part of a site's time that the top tier would save. An interpreter is 10 to 30 times slower than that,
/// and profiling code and Truffle's first tier two to three times.
fn saving(site: &Site) -> f64 {
    match site.tier {
        _ if site.barrier == Some(Barrier::OnPurpose) => 0.0,
        Tier::Interpreter | Tier::GuestInterpreter => 0.95,
        Tier::Profiled | Tier::GuestFirst => 0.6,
        _ => 0.0,
    }
}

/// The part of the time that compiling the rest would save.
pub fn to_gain(profile: &Profile) -> f64 {
    profile.iter().map(|(site, share)| saving(site) * share).sum()
}

fn share(profile: &Profile, is_meant: impl Fn(&Site) -> bool) -> f64 {
    profile.iter().filter(|(site, _)| is_meant(site)).fold(0.0, |sum, (_, share)| sum + share).min(1.0)
}

/// `kept` is the accepted iterations, or else the last one.
pub fn check(activity: &Activity, kept: &[usize], tolerance: f64) -> Finding {
    // Earlier iterations were no warmer, so they can make up for too few samples.
    let span = activity.reaching_back(kept[0], kept[kept.len() - 1] + 1, FEWEST_SAMPLES);
    let indices = span.filter(|index| *index < kept[0] || kept.binary_search(index).is_ok());
    if indices.clone().map(|index| activity.whole(index)).sum::<f64>() < FEWEST_SAMPLES {
        let timed = duration(activity.clock.total().timed);
        let message = format!("JMH timed only {timed} of it, too little to see where the time went.");
        return Check::Compiled.stops_at(ReasonCode::TooFewSamples.because(message));
    }
    let profile = activity.profile(indices);
    let low = percent(share(&profile, |site| saving(site) > 0.0));
    let obstacle = (to_gain(&profile) > tolerance).then(|| {
        stuck(activity, &profile, tolerance).unwrap_or_else(|| {
            let most = profile.iter().find(|(site, _)| saving(site) > 0.0).map(|(site, _)| site.to_string());
            let most = most.unwrap_or_default();
            ReasonCode::LowerTier.because(format!("{low} of the time was below the top tier, most of all {most}."))
        })
    });
    let reasons = [obstacle, fallen_back(activity, &profile), unseen_guest(activity, &profile), kept_back(&profile)];
    Check::Compiled
        .holds(format!("{low} of the time was in code that a higher tier may replace."))
        .with(reasons.into_iter().flatten())
}

/// Why more warmup would not get the code compiled.
fn stuck(activity: &Activity, profile: &Profile, tolerance: f64) -> Option<Reason> {
    let stays = |why: String| Some(ReasonCode::CompilationGivenUp.because(format!("It stays slow: {why}.")));
    let interpreted =
        |why| Some(ReasonCode::InterpreterOnly.because(format!("Guest code ran in the interpreter only: {why}.")));
    let barred = |barrier| profile.iter().find(|&&(site, share)| site.barrier == Some(barrier) && share > tolerance);
    let guest = share(profile, |site| site.tier.engine() == Engine::Truffle && saving(site) > 0.0);
    if activity.fork.is_code_cache_full {
        stays("the code cache is full".to_owned()).map(|it| it.mended_by("Raise -XX:ReservedCodeCacheSize."))
    } else if let Some((site, _)) = barred(Barrier::TooLarge) {
        stays(format!("HotSpot compiles no method of over 8,000 bytes, such as {}", site.name))
    } else if barred(Barrier::NoCompiler).is_some() {
        interpreted("this Truffle runtime has no compiler")
    } else if guest > tolerance && !has_guest_events(activity) {
        interpreted("Truffle compiled nothing")
            .map(|it| it.mended_by("Check engine.Compilation, or warm up for longer."))
    } else {
        // The interpreter's samples name no function, and the first to be compiled was the first to get hot.
        let failures = guests_given_up(activity);
        let (first, others) = failures.split_first().filter(|_| guest >= MUCH)?;
        stays(gave_up(first, others.len()))
    }
}

fn gave_up(event: &JitEvent, others: usize) -> String {
    let reason = event.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("the optimizing compiler gave up on {}{reason}{}", event.code, and_others(others))
}

fn has_guest_events(activity: &Activity) -> bool {
    activity.fork.jit.iter().any(|event| event.engine == Engine::Truffle && event.kind != JitKind::Abandoned)
}

/// The failures of Truffle's that it has not tried again, although its compiler is idle.
fn guests_given_up<'a>(activity: &Activity<'a>) -> Vec<&'a JitEvent> {
    let (events, now) = (&activity.fork.jit, activity.clock.total());
    let is_idle = activity.loads.last().is_some_and(|load| load.compilers < BUSY_COMPILERS / 2.0);
    let is_old = |failure: &&JitEvent| {
        let then = activity.clock.at(failure.end);
        now.elapsed - then.elapsed >= RETRY.0 && now.invocations - then.invocations >= RETRY.1
    };
    let mut seen = HashSet::new();
    let attempts = events.iter().rev().filter(|event| is_idle && !event.is_loss());
    let latest = attempts.filter(|event| seen.insert((event.engine, event.id)));
    let mut lasting: Vec<_> = latest.filter(|event| event.kind == JitKind::GivenUp).filter(is_old).collect();
    lasting.reverse();
    lasting
}

/// HotSpot falls back to C1 without profiling for a method that C2 failed on, or recompiled too often.
fn fallen_back(activity: &Activity, profile: &Profile) -> Option<Reason> {
    let events = &activity.fork.jit;
    let mut in_c1 = profile.iter().filter(|&&(site, share)| site.tier == Tier::C1 && share >= NOTICEABLE);
    let event = in_c1.find_map(|(site, _)| {
        let own = events.iter().find(|event| (event.engine, event.id) == site.key())?;
        events.iter().any(|other| other.code == own.code && other.is_top_tier()).then_some(own)
    })?;
    Some(ReasonCode::CompilationGivenUp.because(format!("It stays slow: {}.", gave_up(event, 0))))
}

/// A guest in a polyglot isolate is native code here, and one whose runtime was there before the agent is a Java method.
fn unseen_guest(activity: &Activity, profile: &Profile) -> Option<Reason> {
    let unseen =
        share(profile, |site| site.tier == Tier::Native || site.name.ends_with("OptimizedCallTarget.profiledPERoot"));
    (activity.fork.truffle_loaded && unseen >= MUCH && !has_guest_events(activity)).then(|| {
        ReasonCode::GuestUnseen
            .because(format!("{} of the time may be guest code whose compiler cannot be seen.", percent(unseen)))
    })
}

fn kept_back(profile: &Profile) -> Option<Reason> {
    let is_kept = |site: &Site| site.barrier == Some(Barrier::OnPurpose);
    let (kept, (most, _)) = (share(profile, is_kept), profile.iter().find(|(site, _)| is_kept(site))?);
    let message = format!("{} of the time is kept from the top tier on purpose, most of all {most}.", percent(kept));
    (kept >= NOTICEABLE).then(|| ReasonCode::KeptBack.because(message))
}
