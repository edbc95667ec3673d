//! From verdicts and outcomes to pass or fail, and why. Nothing else decides an exit code.
//!
//! A gate passes only where no [`Objection`] stands, which leaves these ways to pass:
//!
//! 1. The record is whole, every benchmark was measured, and none has a verdict or an outcome that `fail-on` names.
//! 2. A benchmark that did not break is listed under `known-unstable`.
//! 3. In a comparison, the base is as unstable as the head; and no inconclusive test [`leaves_slowdown_open`].
//!    In a history, a recent run was unstable too, or the regression is old, accepted, or came with another JVM, host or plan.
//! 4. The base has no benchmarks, and JMH or `--allow-empty-base` says so.
//! 5. A shard had no benchmark to run.
//! 6. `fail-on` is `never`, and the job could be done.

mod comparison;
mod history;
mod objection;
mod run;

pub use comparison::{leaves_slowdown_open, objection_to_pair, objections_to_sides};
pub use history::{objection_to_trend, objections_to_history};
pub use objection::{Gate, Objection, Rules};
pub use run::{objection_to_verdict, objections_to_run};
