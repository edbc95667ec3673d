//! The check that other programs left the benchmark its cores.

use super::activity::Activity;
use super::finding::{Check, Finding};
use super::load::{BUSY_HOST, OVERLOADED_HOST};
use super::verdict::ReasonCode;
use crate::words::percent;

/// `lost` is the workers' share of time lost to them.
pub fn check(activity: &Activity, measured: &[usize], lost: f64) -> Finding {
    if !measured.iter().all(|&index| activity.fork.windows.get(index).is_some_and(|window| window.cpu.is_some())) {
        let message = "What else ran is unknown: the fork's CPU time could not be read.";
        let of_file = activity.missing_evidence().filter(|_| !activity.fork.is_timed());
        return Check::QuietHost.stops_at(of_file.unwrap_or_else(|| ReasonCode::NoCpuCounters.because(message)));
    }
    let code = if lost >= OVERLOADED_HOST { ReasonCode::HostOverloaded } else { ReasonCode::HostBusy };
    let busy = code.because(format!("The host was busy: other work took {} of the benchmark's time.", percent(lost)));
    Check::QuietHost
        .holds(format!("Other work took {} of the benchmark's time.", percent(lost)))
        .with((lost >= BUSY_HOST).then_some(busy))
}
