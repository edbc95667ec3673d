//! The rows that a plot and a trace sort events into.

use crate::timeline::{Engine, JitEvent};

/// From the top.
pub const LANES: [&str; 6] = ["C1", "C2/Graal", "Truffle 1", "Truffle 2", "deopts", "GC"];
pub const GC_LANE: usize = 5;

pub fn lane(event: &JitEvent) -> usize {
    if event.is_loss() {
        4
    } else {
        2 * usize::from(event.engine == Engine::Truffle) + usize::from(event.is_top_tier())
    }
}
