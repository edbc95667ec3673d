//! From judged forks to settings: recommendations and plans. Nothing here reads a file or a clock.

mod cost;
mod model;
pub mod plan;
mod recommend;
mod search;
mod series;

pub use cost::Pace;
pub use recommend::{Basis, Recommendation, recommend};
