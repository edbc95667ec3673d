//! warmgate wraps a JMH run and tells whether the JIT disturbed it.
//!
//! Data flows one way: [`record`] or [`formats`] → [`timeline`] → [`judge`], [`tune`], [`compare`],
//! [`history`] → [`gate`] → [`report`].
//! The library serves the binary and its tests; it is not a stable interface.

pub mod cli;
pub mod cluster;
pub mod compare;
pub mod config;
pub mod formats;
pub mod gate;
pub mod history;
pub mod judge;
pub mod record;
pub mod report;
mod secrets;
pub mod stats;
pub mod steer;
pub mod timeline;
pub mod tune;
pub mod words;

#[cfg(test)]
mod testing;
