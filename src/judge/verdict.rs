//! The five verdicts, and the reasons that lead to each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Failed,
    Unstable,
    Unwarmed,
    Unverified,
    Stable,
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Unstable => "unstable",
            Self::Unwarmed => "unwarmed",
            Self::Unverified => "unverified",
            Self::Stable => "stable",
        }
    }
}

/// Stable codes. Of those with the same verdict, the earlier is shown first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReasonCode {
    Failure,
    NanScore,
    DeoptimizationLoop,
    CompilationGivenUp,
    NeverSettled,
    Drift,
    ForksDisagree,
    NoWarmup,
    Deoptimization,
    TooManyRejected,
    ScoreMoved,
    CompilingAtEnd,
    CompiledInRecording,
    LowerTier,
    HeapGrowing,
    StillImproving,
    NotMeasured,
    Incomplete,
    InterpreterOnly,
    NoJitEvidence,
    GuestUnseen,
    TooFewIterations,
    TooFewSamples,
    TierUpUntried,
    NoCpuCounters,
    HostOverloaded,
    NotTuned,
    HostBusy,
    Imprecise,
    SomeRejected,
    KeptBack,
    Hastened,
    TierUpAhead,
    InProcess,
    OneFork,
}

/// What more warmup cures. A report puts the recommended warmup in its place.
pub const WARM_UP: &str = "Warm up for longer.";
const QUIETER: &str = "The JIT is not the cause; measure on a quieter host.";

impl ReasonCode {
    /// The best verdict that a benchmark with this reason can have, and what to do about it.
    fn consequence(self) -> (Verdict, &'static str) {
        use ReasonCode::*;
        use Verdict::*;
        match self {
            Failure => (Failed, "Fix that, and run it again."),
            NanScore => (Failed, "Lengthen the iterations, so that an operation finishes in each."),
            DeoptimizationLoop => (
                Unstable,
                "More warmup won't help; stop changing the call site, constant or type that this code relies on.",
            ),
            CompilationGivenUp => (Unstable, "More warmup won't help; split that code into smaller methods."),
            NeverSettled => (Unstable, "Remove that cause or, if it is only slow to warm up, raise --fork-limit."),
            Drift => (Unstable, "More warmup won't help; look for state that grows, and reset it in a fixture."),
            ForksDisagree => (Unstable, "More warmup won't help; remove what differs, or allow it with --fork-spread."),
            NoWarmup | Deoptimization | TooManyRejected | ScoreMoved | CompilingAtEnd | CompiledInRecording
            | LowerTier | HeapGrowing | StillImproving => (Unwarmed, WARM_UP),
            NotMeasured => (Unverified, "Run it with a fork and a warmup."),
            Incomplete => (Unverified, "Run it again."),
            InterpreterOnly => (Unverified, "Use GraalVM, or enable JVMCI and add the Graal compiler."),
            NoJitEvidence => (Unverified, "Record it with `warmgate run`."),
            GuestUnseen => (Unverified, "Run the guest in a fork, and without a polyglot isolate."),
            TooFewIterations => (Unverified, "Add an iteration."),
            TooFewSamples => (Unverified, "Measure for longer."),
            TierUpUntried => (Unverified, WARM_UP),
            NoCpuCounters => (Unverified, "Run warmgate in the fork's own container, with /proc mounted."),
            HostOverloaded => (Unverified, QUIETER),
            NotTuned => (Unverified, "Tune it again, or use `warmgate run --adaptive`."),
            HostBusy => (Stable, QUIETER),
            Imprecise => (Stable, "Use more forks."),
            SomeRejected => (Stable, "Use the verified score, which leaves them out."),
            KeptBack => (Stable, "If that is not meant, remove the option or annotation."),
            Hastened => (Stable, "A plain run must warm up for that long to give this score."),
            TierUpAhead => (Stable, "Nothing to fix."),
            InProcess => (Stable, "Use a fork."),
            OneFork => (Stable, "Use more forks to measure it."),
        }
    }

    pub fn verdict(self) -> Verdict {
        self.consequence().0
    }

    /// Whether it says that the JIT was at work during the measurement.
    pub fn shows_compiling(self) -> bool {
        matches!(self, Self::Deoptimization | Self::TooManyRejected | Self::CompilingAtEnd | Self::LowerTier)
    }

    pub fn because(self, message: impl Into<String>) -> Reason {
        Reason { code: self, message: message.into(), remedy: self.consequence().1, forks: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Reason {
    pub code: ReasonCode,
    /// One sentence; where several forks have the reason, about the first of them.
    pub message: String,
    /// What to do about it.
    pub remedy: &'static str,
    /// The forks that have it, counting from 1; empty where it concerns the whole benchmark.
    pub forks: Vec<usize>,
}

impl Reason {
    /// With a remedy that fits better than its code's.
    pub fn mended_by(self, remedy: &'static str) -> Self {
        Self { remedy, ..self }
    }

    /// The worst comes first.
    pub fn rank(&self) -> (Verdict, ReasonCode) {
        (self.code.verdict(), self.code)
    }
}
