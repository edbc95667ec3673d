//! The checks that `stable` consists of, and what one of them found.

use schemars::JsonSchema;
use serde::Serialize;

use super::verdict::{Reason, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    /// Every fork that JMH started is accounted for, and ended normally.
    Complete,
    /// The time is spent in code that will not be replaced.
    Compiled,
    /// No noticeable share of the time moved to other code, and the compilers took no noticeable CPU.
    Undisturbed,
    /// No caller of the hot code is still climbing, or its tier-up was tried and changed nothing.
    Final,
    /// The score holds its level, and the forks agree.
    Level,
    /// Other programs left the benchmark its cores.
    QuietHost,
}

impl Check {
    pub const ALL: [Self; 6] =
        [Self::Complete, Self::Compiled, Self::Undisturbed, Self::Final, Self::Level, Self::QuietHost];

    pub fn label(self) -> &'static str {
        ["complete", "compiled", "undisturbed", "final", "level", "quiet host"][self as usize]
    }

    pub fn holds(self, evidence: impl Into<String>) -> Finding {
        Finding { check: self, state: State::Holds, message: evidence.into(), reasons: Vec::new() }
    }

    /// It fails or is unknown, as the reason's verdict says.
    pub fn stops_at(self, reason: Reason) -> Finding {
        self.holds("").with([reason])
    }
}

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Fails,
    Unknown,
    Holds,
}

impl State {
    pub fn label(self) -> &'static str {
        ["fails", "unknown", "holds"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Finding {
    pub check: Check,
    pub state: State,
    /// The evidence, the cause, or what is missing; of several forks, the worst one's.
    pub message: String,
    /// What keeps it from holding, and remarks.
    #[serde(skip)]
    pub reasons: Vec<Reason>,
}

impl Finding {
    /// The first of the worst reasons gives the state and the message. A remark changes neither.
    pub fn with(mut self, reasons: impl IntoIterator<Item = Reason>) -> Self {
        for reason in reasons {
            let state = match reason.code.verdict() {
                Verdict::Failed | Verdict::Unstable | Verdict::Unwarmed => State::Fails,
                Verdict::Unverified => State::Unknown,
                Verdict::Stable => State::Holds,
            };
            if state < self.state {
                (self.state, self.message) = (state, reason.message.clone());
            }
            self.reasons.push(reason);
        }
        self
    }
}
