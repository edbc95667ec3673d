//! The line that says where a run is.

use super::Conductor;
use crate::timeline::event::JvmId;
use crate::timeline::{Phase, Purpose, seconds};
use crate::words::duration;

impl Conductor<'_> {
    /// `obstacle` is what a steered fork is waiting for. It comes last, since a terminal may cut the line.
    pub(super) fn show_status(&self, jvm: JvmId, phase: Phase, obstacle: Option<&str>) {
        let Some((benchmark, _)) = self.scribe.builder.running(jvm) else { return };
        let (finished, all, left) = self.director.progress(&benchmark.id, seconds(self.scribe.now()));
        let place = if all > finished { format!("{} of {all}", finished + 1) } else { String::new() };
        let left = left.map(|left| format!("about {} left", duration(left))).unwrap_or_default();
        let overall: Vec<_> = [place, left].into_iter().filter(|part| !part.is_empty()).collect();
        let is_probe = self.director.fork(&benchmark.id).and_then(|it| it.steering).is_some_and(|it| it.0.probing);
        let number = benchmark.forks.len() + 1;
        let fork = match benchmark.purpose {
            _ if is_probe => "an extra fork".to_owned(),
            Purpose::Measure => format!("fork {number}"),
            Purpose::Calibrate => format!("fork {number} of calibration"),
            Purpose::Confirm => format!("fork {number} of confirmation"),
        };
        let doing = if phase == Phase::Warmup { "warming up" } else { "measuring" };
        let subject = match self.invocation.format_status {
            Some(format_status) => format_status(Some(&benchmark.id), &overall.join(", ")),
            None => format!("[{}] {}", overall.join(", "), benchmark.id.short()),
        };
        let status = format!("{subject}, {fork}: {doing}. {}", obstacle.unwrap_or_default());
        self.screen.status(status.trim_start_matches("[] ").trim_end().to_owned());
    }

    /// A fork that is not steered goes by its settings.
    pub(super) fn show_declared_status(&self, jvm: JvmId) {
        if let Some((_, fork)) = self.scribe.builder.running(jvm).filter(|(_, fork)| !fork.steered) {
            let is_warming = fork.settings.is_some_and(|own| fork.scores.len() < own.warmup.iterations as usize);
            self.show_status(jvm, if is_warming { Phase::Warmup } else { Phase::Measurement }, None);
        }
    }
}
