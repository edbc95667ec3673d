//! One iteration on the console. JMH announces it, the benchmark may then print anything, and JMH has the last word.

use std::sync::LazyLock;

use regex::Regex;

use crate::formats::hotspot::{crash_log, crashed};
use crate::formats::{last_digit, number};
use crate::timeline::{Nanos, Phase, Unit};

/// `12.345 us/op`, `12.345 ±(99.9%) 0.1 us/op` or `≈ 10⁻⁴ s/op`. What is left of a progress bar may follow.
static SCORE: LazyLock<Regex> = LazyLock::new(|| {
    let (figure, time) =
        (r"\d+[.,]\d+|NaN|Infinity|(?:\S*[^\x00-\x7f]|\?) (?:0|10[^\s\d.,]\S*)", "(?:[num]?s(?:ec)?|min|hr|day)");
    let pattern = format!(r"(?<score>{figure})(?: \S*\([\d.,]+%\) (?:{figure}))? (?<unit>ops/{time}|{time}(?:/op|$))");
    Regex::new(&pattern).expect("a valid pattern")
});

pub struct Score {
    /// None for an order of magnitude.
    pub value: Option<f64>,
    pub rounding: f64,
    pub unit: Unit,
    pub position: Nanos,
    is_alone: bool,
}

pub struct Iteration {
    pub phase: Phase,
    pub start: Nanos,
    /// Whether its number takes three places, as in JMH's own text.
    pub is_padded: bool,
    pub score: Option<Score>,
    pub failure: Option<String>,
    /// The words that a build tool or a CI service puts before each line.
    prefix: usize,
}

impl Iteration {
    /// The iteration that a line announces, and the rest of the line.
    pub fn announced(line: &str, start: Nanos) -> Option<(Self, &str)> {
        let (before, after) = line.split_once("Iteration ")?;
        let (count, rest) = after.split_once(':').filter(|(count, _)| count.trim().parse::<u32>().is_ok())?;
        let (phase, before) =
            before.strip_suffix("# Warmup ").map_or((Phase::Measurement, before), |it| (Phase::Warmup, it));
        let (prefix, is_padded) = (before.split_whitespace().count(), count.len() >= 3);
        Some((Self { phase, start, is_padded, score: None, failure: None, prefix }, rest))
    }

    /// Whether JMH has yet to say how it ended, so that what comes is the benchmark's own output.
    pub fn is_running(&self) -> bool {
        self.score.is_none() && self.failure.is_none()
    }

    pub fn read(&mut self, text: &str, position: Nanos) {
        let prefix = if position == self.start { 0 } else { self.prefix };
        if let Some(found) = SCORE.captures(text) {
            let (printed, before) = (&found["score"], &text[..found.get_match().start()]);
            let is_alone = before.split_whitespace().count() <= prefix;
            // Output that lacks its line end stands before JMH's score, and so does a secondary result's label.
            let may_follow_output = found["unit"].contains("op")
                && self.failure.is_none()
                && self.score.as_ref().is_none_or(|known| !known.is_alone && !before.contains(": "));
            if let Some(unit) = Unit::parse(&found["unit"]).filter(|_| is_alone || may_follow_output) {
                let (value, rounding) = (number(printed), last_digit(printed).min(1e-3));
                (self.score, self.failure) = (Some(Score { value, rounding, unit, position, is_alone }), None);
                return;
            }
        }
        let exception = || text.split_whitespace().find(|word| word.contains("Exception") || word.contains("Error"));
        match &self.failure {
            _ if crash_log(text).is_some() => self.failure = crash_log(text).map(crashed),
            None if text.contains("<failure>") || text.contains("<failure: ") => {
                self.failure = Some(UNNAMED.to_owned())
            }
            Some(known) if known == UNNAMED => {
                let start = exception().and_then(|word| text.find(word));
                start.into_iter().for_each(|start| self.failure = Some(text[start..].to_owned()));
            }
            _ => {}
        }
    }
}

/// A failure whose exception has not come yet.
const UNNAMED: &str = "an error";
