//! From many judged runs to each benchmark's changes over time. Nothing here reads a file or a clock.

pub mod changes;
pub mod digest;
pub mod health;
pub mod track;
pub mod trend;
