//! Where the benchmark's threads spent an iteration's CPU time.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Engine, Nanos, is_default, jit, seconds};

/// How the code at a site is run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Interpreter,
    /// C1 with profiling, HotSpot's tiers 2 and 3.
    Profiled,
    /// C1 without it, for trivial methods and for those that the top tier failed on.
    C1,
    /// C2 or Graal.
    Optimized,
    /// Java code of any tier that is interpreting guest code.
    GuestInterpreter,
    GuestFirst,
    GuestLast,
    Native,
    /// The JVM's runtime and its stubs.
    #[default]
    Vm,
}

impl Tier {
    pub fn label(self) -> &'static str {
        match self {
            Self::Interpreter => "the interpreter",
            Self::Profiled => "C1's profiling code",
            Self::C1 => "C1",
            Self::Optimized => "C2/Graal",
            Self::GuestInterpreter => "the guest's interpreter",
            Self::GuestFirst => "Truffle tier 1",
            Self::GuestLast => "Truffle tier 2",
            Self::Native => "native code",
            Self::Vm => "the VM",
        }
    }

    pub fn engine(self) -> Engine {
        match self {
            Self::GuestInterpreter | Self::GuestFirst | Self::GuestLast => Engine::Truffle,
            _ => Engine::HotSpot,
        }
    }
}

/// Why code will not leave a lower tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Barrier {
    /// The user excluded it from compilation, or turned the higher tiers off.
    OnPurpose,
    /// It has more bytecode than HotSpot compiles.
    TooLarge,
    /// It is guest code on a Truffle runtime that has no compiler.
    NoCompiler,
}

/// A place where time can go: one compilation, one method in the interpreter, a native library, or the VM.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    pub tier: Tier,
    /// Empty where it is not known, as in the guest's interpreter.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// A Java method's bytes of bytecode.
    #[serde(skip_serializing_if = "is_default")]
    pub size: u32,
    /// HotSpot's compile id; 0 for what is no compilation.
    #[serde(skip_serializing_if = "is_default")]
    pub compilation: u32,
    /// For guest code, the call target's id.
    #[serde(skip_serializing_if = "is_default")]
    pub target: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub osr: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub barrier: Option<Barrier>,
}

impl Site {
    /// What the JIT's events call it.
    pub fn key(&self) -> (Engine, u64) {
        let engine = self.tier.engine();
        (engine, if engine == Engine::Truffle { self.target } else { self.compilation.into() })
    }

    pub fn brief(&self) -> &str {
        jit::brief(&self.name)
    }

    pub fn is_stub(&self) -> bool {
        jit::is_stub(&self.name)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.brief() {
            "" => f.write_str(self.tier.label()),
            name => write!(f, "{name} in {}", self.tier.label()),
        }
    }
}

/// The CPU time that one site took. A journal refers to sites by number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share<S = Arc<Site>> {
    pub site: S,
    #[serde(rename = "n")]
    pub samples: u32,
    /// For code that was installed during this iteration, the part of it that had passed when it was first sampled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<f32>,
    /// Whether it was installed during the iteration before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_recent: bool,
}

/// Code in a lower tier that was on the stack, so near the top that it could take the running code in when it is compiled again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caller<S = Arc<Site>> {
    pub site: S,
    #[serde(rename = "n")]
    pub samples: u32,
    /// How far its counters have come, where 1 earns the top tier; none where they cannot be read.
    pub progress: Option<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples<S = Arc<Site>> {
    /// The CPU time that one sample stands for.
    pub period: Nanos,
    /// The largest first.
    pub shares: Vec<Share<S>>,
    pub callers: Vec<Caller<S>>,
    /// The samples that fell in per-invocation fixtures, which are in no share.
    pub untimed: u32,
    /// The nanoseconds that a fixed piece of code took on the benchmark's cores; 0 where unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub yardstick: u32,
}

impl<S> Samples<S> {
    pub fn count(&self) -> f64 {
        self.shares.iter().map(|share| f64::from(share.samples)).sum()
    }

    pub fn period_seconds(&self) -> f64 {
        seconds(self.period)
    }
}

impl Samples<usize> {
    /// None if it refers to a site that was never defined.
    pub fn resolve(self, sites: &[Arc<Site>]) -> Option<Samples> {
        let share = |Share { site, samples, from, is_recent }: Share<usize>| {
            Some(Share { site: sites.get(site)?.clone(), samples, from, is_recent })
        };
        let caller = |Caller { site, samples, progress }: Caller<usize>| {
            Some(Caller { site: sites.get(site)?.clone(), samples, progress })
        };
        let shares = self.shares.into_iter().map(share).collect::<Option<_>>()?;
        let callers = self.callers.into_iter().map(caller).collect::<Option<_>>()?;
        Some(Samples { period: self.period, shares, callers, untimed: self.untimed, yardstick: self.yardstick })
    }
}
