//! What a comparison concludes about one benchmark, and why.

use schemars::JsonSchema;
use serde::Serialize;

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Regressed,
    Incomparable,
    Inconclusive,
    Removed,
    Added,
    Improved,
    Unchanged,
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Incomparable => "incomparable",
            Self::Inconclusive => "inconclusive",
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Improved => "improved",
            Self::Unchanged => "unchanged",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    SlowdownConfirmed,
    SpeedupConfirmed,
    /// A slowdown of twice the threshold is outside the interval.
    SlowdownRuledOut,
    /// A side is not warm, and warmup could explain the difference.
    NotWarm,
    /// The last look has decided nothing.
    ForkLimit,
    /// The remaining looks are unlikely to decide anything.
    Futility,
    GatedMetricRegressed,
    MissingScore,
    SideFailed,
    /// The fingerprints differ in a part that changes what the score measures.
    MeaningChanged,
    OnlyInBase,
    OnlyInHead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// More forks are needed. A comparison that ends here is inconclusive.
    Continue,
    Decided(Reason),
}

impl Decision {
    pub fn outcome(self) -> Outcome {
        use Reason::*;
        match self {
            Self::Decided(SlowdownConfirmed | GatedMetricRegressed) => Outcome::Regressed,
            Self::Decided(SpeedupConfirmed) => Outcome::Improved,
            Self::Decided(SlowdownRuledOut) => Outcome::Unchanged,
            Self::Continue | Self::Decided(NotWarm | ForkLimit | Futility | MissingScore) => Outcome::Inconclusive,
            Self::Decided(SideFailed | MeaningChanged) => Outcome::Incomparable,
            Self::Decided(OnlyInBase) => Outcome::Removed,
            Self::Decided(OnlyInHead) => Outcome::Added,
        }
    }
}
