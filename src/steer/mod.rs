//! What a live run does next: which benchmarks, which forks, and which iterations. Nothing here reads a file or a clock.

mod adaptive;
pub mod alternation;
mod director;
mod length;
mod lessons;
mod orders;
mod probing;
mod progress;
mod rounds;
mod shard;
pub mod tuning;

pub use adaptive::Next;
pub use director::Director;
pub use orders::{Job, Orders, Sampling};
pub use probing::count_extra_loop_invocations;
pub use rounds::Round;
pub use shard::Sharder;
