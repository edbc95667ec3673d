//! A drawing that is as wide as the page, with text that keeps its size. Places across go from 0 to 1, and
//! places down are pixels. Colours come from the style sheet.

use std::fmt::Write;
use std::ops::Range;

use askama::filters::{Html, escape};
use plotters::coord::ranged1d::{BoldPoints, Ranged};
use plotters::coord::types::RangedCoordf64;

/// Shapes are placed in this many steps across.
pub const STEPS: f64 = 1000.0;
const TICK: i32 = 4;

#[derive(Default)]
pub struct Canvas {
    shapes: String,
    labels: String,
}

fn text(text: &str) -> String {
    escape(text, Html).map(|escaped| escaped.to_string()).unwrap_or_default()
}

fn percent(x: f64) -> f64 {
    (STEPS * x).round() / (STEPS / 100.0)
}

pub fn step(x: f64) -> i32 {
    (STEPS * x.clamp(0.0, 1.0)).round() as i32
}

/// The path of a rectangle.
pub fn bar(from: f64, to: f64, top: i32, height: i32) -> String {
    let width = (step(to) - step(from)).max(2);
    format!("M{} {top}h{width}v{height}h-{width}z", step(from))
}

/// At most so many round numbers in a range.
pub fn ticks(range: Range<f64>, most: usize) -> Vec<f64> {
    RangedCoordf64::from(range).key_points(BoldPoints(most))
}

/// A tick's label, without the noise of binary fractions.
pub fn round(value: f64) -> String {
    let value: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { (value + 0.0).to_string() } else { format!("{value:e}") }
}

impl Canvas {
    /// A title names it when it is pointed at.
    pub fn shape(&mut self, class: &str, path: &str, title: &str) {
        _ = match (path, title) {
            ("", _) => Ok(()),
            (_, "") => write!(self.shapes, r#"<path class="{class}" d="{path}"/>"#),
            _ => write!(self.shapes, r#"<path class="{class}" d="{path}"><title>{}</title></path>"#, text(title)),
        };
    }

    /// Text that is centred on its place, unless its class is `s` to start there or `e` to end there.
    pub fn label(&mut self, class: &str, x: f64, y: i32, words: &str) {
        let class = if class.is_empty() { String::new() } else { format!(r#" class="{class}""#) };
        _ = write!(self.labels, r#"<text{class} x="{}%" y="{y}">{}</text>"#, percent(x), text(words));
    }

    /// Text in the left margin.
    pub fn beside(&mut self, y: i32, words: &str) {
        _ = write!(self.labels, r#"<text class="e" x="-6" y="{}">{}</text>"#, y + 4, text(words));
    }

    /// A line with ticks, and their labels below.
    pub fn axis(&mut self, y: i32, marks: impl IntoIterator<Item = (f64, String)>) {
        let mut path = format!("M0 {y}H{STEPS}");
        for (x, words) in marks {
            path += &format!("M{} {y}v{TICK}", step(x));
            self.label("", x, y + 16, &words);
        }
        self.shape("a", &path, "");
    }

    pub fn finish(self, height: i32, description: &str) -> String {
        let Self { shapes, labels } = self;
        format!(
            r#"<svg class="plot" height="{height}" role="img" aria-label="{}"><svg viewBox="0 0 {STEPS} {height}" preserveAspectRatio="none">{shapes}</svg>{labels}</svg>"#,
            text(description)
        )
    }
}

/// Scores from the bottom of a band to its top.
pub struct Scale {
    low: f64,
    high: f64,
    is_log: bool,
    band: Range<i32>,
}

impl Scale {
    pub fn new(scores: impl Iterator<Item = f64> + Clone, band: Range<i32>) -> Self {
        let shown = scores.filter(|score| score.is_finite() && *score > 0.0);
        let (low, high) = (shown.clone().reduce(f64::min).unwrap_or(1.0), shown.reduce(f64::max).unwrap_or(1.0));
        let is_log = high > 8.0 * low;
        // At least a fifth of the level, so that noise does not look like a change.
        let pad = (0.1 * (high - low)).max(0.1 * low);
        let (low, high) = if is_log { (low / 1.3, high * 1.3) } else { (low - pad, high + pad) };
        Self { low, high, is_log, band }
    }

    pub fn y(&self, score: f64) -> i32 {
        let place = |score: f64| if self.is_log { score.ln() } else { score };
        let share =
            (place(score.max(self.low).min(self.high)) - place(self.low)) / (place(self.high) - place(self.low));
        self.band.end - (share * f64::from(self.band.end - self.band.start)).round() as i32
    }

    pub fn draw(&self, canvas: &mut Canvas, unit: &str) {
        let marks: Vec<f64> = if self.is_log {
            let decades = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
            let factors: &[f64] = if self.high > 100.0 * self.low { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let all = decades.flat_map(|decade| factors.iter().map(move |factor| factor * 10_f64.powi(decade)));
            all.filter(|mark| (self.low..self.high).contains(mark)).collect()
        } else {
            ticks(self.low..self.high, 5)
        };
        let mut grid = String::new();
        for &mark in marks.iter().step_by(marks.len().div_ceil(7).max(1)) {
            canvas.beside(self.y(mark), &round(mark));
            grid += &format!("M0 {}H{STEPS}", self.y(mark));
        }
        canvas.shape("g", &grid, "");
        canvas.beside(self.band.start - 12, &format!("{unit}{}", if self.is_log { ", log" } else { "" }));
    }
}

/// The path of a dot, which a round line cap draws.
pub fn dot(x: f64, y: i32) -> String {
    format!("M{} {y}h0", step(x))
}
