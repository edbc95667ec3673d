//! What a JFR recording shows of the JIT.

use super::activity::NOTICEABLE;
use super::finding::{Check, Finding};
use super::verdict::ReasonCode;
use crate::timeline::{Engine, JitEvent, Recording};

/// The share of a recording's samples from which a method counts as hot. They name inlined methods, so each has less.
const HOT: f64 = NOTICEABLE / 3.0;

/// What a recording of the measurement shows. It has no iteration boundaries, so it never proves `stable`.
pub fn recorded(recording: &Recording) -> Finding {
    let has = |samples: u32, share: f64| samples >= 2 && f64::from(samples) >= share * f64::from(recording.samples);
    let is_material = |event: &&JitEvent| {
        let heat = recording.methods.get(&event.code.name).copied().unwrap_or_default();
        let is_hot = has(heat.own, HOT) || (event.is_loss() && has(heat.near, NOTICEABLE));
        event.engine == Engine::Truffle || (is_hot && !event.is_stub())
    };
    let material: Vec<_> = recording.jit.iter().filter(is_material).collect();
    let found = material.last().map(|last| {
        let events = crate::words::count(material.len(), "event");
        let guest = material.iter().filter(|event| event.engine == Engine::Truffle).count();
        let guest = if guest == 0 { String::new() } else { format!(", {guest} of them Truffle's") };
        ReasonCode::CompiledInRecording.because(format!(
            "The JFR recording has {events} of hot code during measurement{guest}; the last is the {last}."
        ))
    });
    let limit = match (&recording.hidden, &found) {
        (Some(why), _) => {
            let message = format!("The JFR recording proves nothing by its silence: {why}.");
            let reason =
                ReasonCode::NoJitEvidence.because(message).mended_by("Set jdk.Compilation's threshold to 0 ms.");
            return Check::Undisturbed.stops_at(reason).with(found);
        }
        (None, None) => {
            "The JFR recording shows no compilation of hot code, but has no iteration boundaries and covers one fork."
        }
        (None, Some(_)) => {
            "The JFR recording has no iteration boundaries, so no iteration can be accepted or rejected by it."
        }
    };
    Check::Undisturbed.stops_at(ReasonCode::NoJitEvidence.because(limit)).with(found)
}
