//! Trouble that no warmup cures: hot code that is lost and compiled over and over.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::activity::Activity;
use super::clock::Progress;
use super::verdict::{Reason, ReasonCode};
use crate::timeline::{Engine, JitEvent, JitKind};
use crate::words::{count, duration};

/// Warming up deoptimizes one method a few times; HotSpot's PerBytecodeTrapLimit is 4.
const LOOP_REPEATS: usize = 6;
/// Events closer than this, in seconds, are one episode. So are those of one operation: a long one meets its rare
/// branches one after another, and each for the first time.
const EPISODE: f64 = 0.02;

/// Describes hot code that is lost or recompiled again and again, up to the end of the fork.
pub fn deoptimization_loop(activity: &Activity) -> Option<Reason> {
    // Without times there is no pace.
    activity.fork.is_timed().then_some(())?;
    let end = activity.clock.total().elapsed;
    let mut episodes: HashMap<_, (&JitEvent, Vec<Progress>)> = HashMap::new();
    for (_, event) in activity.material_events() {
        let repeats = event.is_loss() || event.kind == JitKind::Compiled;
        if repeats && activity.clock.next(event.queued) < activity.fork.windows.len() {
            let tier = if event.is_loss() { None } else { Some((event.tier, event.osr)) };
            let times = &mut episodes.entry((Arc::as_ptr(&event.code), tier)).or_insert((event, Vec::new())).1;
            let time = activity.clock.at(event.queued);
            if times.last().is_none_or(|last| {
                time.elapsed - last.elapsed >= EPISODE && time.invocations.floor() > last.invocations
            }) {
                times.push(time);
            }
        }
    }
    let loops = episodes.into_values().filter(|(event, times)| {
        // While code warms up, its deoptimizations grow rarer; in a loop they keep their pace.
        let late = times.iter().filter(|time| time.elapsed > end / 2.0).count();
        let recent = &times[times.len().saturating_sub(LOOP_REPEATS)..];
        let (first, last) = (recent[0].elapsed, recent[recent.len() - 1].elapsed);
        let pace = (last - first) / (LOOP_REPEATS - 1) as f64;
        // Truffle compiles each split copy of a function under the same name.
        let needed = if event.is_loss() { LOOP_REPEATS } else { 2 * LOOP_REPEATS };
        times.len() >= needed && 3 * late >= times.len() && end - last <= 2.0 * pace
    });
    let (event, times) =
        loops.max_by_key(|(event, times)| (event.is_loss(), !event.is_stub(), times.len(), event.queued))?;
    let verb = if event.is_loss() { "deoptimized" } else { "compiled" };
    let own = || activity.fork.jit.iter().rev().filter(|it| it.code == event.code);
    let why = own().filter(|it| it.is_loss()).find_map(|it| it.reason.as_ref()).map(|why| format!(" ({why})"));
    let code = match event.is_stub() {
        true => format!("{}, which JMH's loop has inlined,", activity.benchmark.id.name),
        false => event.code.to_string(),
    };
    let what = format!("{code} was {verb} {} in {}, up to the end", count(times.len(), "time"), duration(end));
    let targets: HashSet<u64> = own().filter(|it| it.engine == Engine::Truffle).map(|it| it.id).collect();
    Some(if 2 * targets.len() >= times.len() {
        let reason = ReasonCode::DeoptimizationLoop.because(format!("{what}, as a new function each time."));
        reason.mended_by("More warmup won't help; evaluate its source once, in a trial's setup.")
    } else {
        ReasonCode::DeoptimizationLoop.because(format!("{what}{}.", why.unwrap_or_default()))
    })
}
