//! Suites that are spread over several machines.

mod merge;
pub mod slurm;

pub use merge::{check_whole, join};
