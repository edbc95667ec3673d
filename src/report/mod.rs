//! Renders judged runs and comparisons.

mod advice;
mod assessment;
pub mod ci;
mod comparison;
pub mod doctor;
mod events;
mod explanation;
pub mod history;
pub mod html;
pub mod jmh;
pub mod json;
mod lanes;
pub mod markdown;
pub mod progress;
pub mod story;
mod summary;
pub mod text;
pub mod trace;

pub use assessment::{Assessed, Assessment, digest};
pub use comparison::{Comparison, ComparisonReport, ComparisonRow};
pub use summary::Summary;
