//! The one data model: benchmarks, their forks, and each fork's iterations and JIT events on one clock.

mod benchmark;
mod builder;
pub mod event;
mod fingerprint;
mod fork;
mod identity;
mod jit;
mod run;
mod samples;
mod session;

pub use benchmark::{
    Attempt, Benchmark, Heat, Key, LengthTest, Purpose, Recording, Secondary, Settings, Setup, Stage, Summary, Tuning,
};
pub use builder::Builder;
pub use fingerprint::{Difference, Fingerprint, Part};
pub use fork::{Cpu, Ending, Evidence, Fork, Histogram, Joined, Metric, Pause, Phase, Window, is_allocation};
pub use identity::{Identity, Mode, Unit};
pub use jit::{Call, Code, Engine, JitEvent, JitKind, JitLog, JitRecord, Step, Unfinished, brief, is_stub, share};
pub use run::Run;
pub use samples::{Barrier, Caller, Samples, Share, Site, Tier};
pub use session::{Excerpts, Finish, Host, Method, Role, Session, Shard, Stretch, Task, Verb};

/// Nanoseconds on the monotonic clock since the session began.
pub type Nanos = i64;

pub fn seconds(nanos: Nanos) -> f64 {
    nanos as f64 / 1e9
}

/// Such a field is left out of a journal.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A score as it is kept. One that no benchmark can have is NaN, so that squares and ratios of the others are finite.
pub fn possible_score(value: f64) -> f64 {
    if value == 0.0 || (1e-30..=1e30).contains(&value) { value } else { f64::NAN }
}
