//! Numbers as a spreadsheet or a person leaves them, where "52,417" may be fifty-two or fifty-two thousand.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;

use super::{last_digit, number};

/// Digits in groups of three, and what follows them.
static GROUPED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[1-9]\d{0,2}(?:[.,'’\s]\d{3})+([.,]\d+)?$").expect("a valid pattern"));

/// The decimal mark of one file, where that is known.
#[derive(Clone, Copy)]
pub struct Notation(Option<char>);

/// The decimal mark that a number can only have been written with.
fn shown_by(text: &str) -> Option<char> {
    let last = text.chars().rfind(|c| ".,".contains(*c))?;
    let marks = text.chars().filter(|c| !c.is_ascii_digit());
    match (GROUPED.is_match(text), marks.count(), text.matches(last).count()) {
        (true, 1, _) => None,
        (true, _, 2..) => Some(if last == '.' { ',' } else { '.' }),
        _ => number(&text.replace(|c: char| c != last && !c.is_ascii_alphanumeric() && c != '-', "")).map(|_| last),
    }
}

impl Notation {
    pub fn of<'a>(figures: impl Iterator<Item = &'a str> + Clone, separator: u8, is_table: bool) -> Self {
        let figures = figures.filter(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        let is_shown = |mark: char| figures.clone().any(|text| shown_by(text) == Some(mark));
        let all_have = |mark: char| figures.clone().all(|text| text.contains(mark));
        Self(match (is_shown('.'), is_shown(',')) {
            (true, true) => None,
            (true, false) => Some('.'),
            (false, true) => Some(','),
            // JMH's table gives every figure three decimals, and a spreadsheet with decimal commas separates by semicolons.
            _ if all_have(',') && (is_table || separator == b';') => Some(','),
            _ if figures.clone().any(|text| text.contains(',')) || (separator == b';' && !all_have('.')) => None,
            _ => Some('.'),
        })
    }

    /// A number, and the value of its last digit.
    pub fn read(self, text: &str) -> Result<(f64, f64)> {
        let mut plain = text.to_owned();
        if GROUPED.is_match(text) {
            let Some(mark) = shown_by(text).or(self.0).or((!text.contains(['.', ','])).then_some('.')) else {
                bail!("the mark in '{text}' may set decimals or thousands apart, and no other figure tells which")
            };
            plain.retain(|c| c.is_ascii_digit() || c == mark);
        }
        let value = number(&plain).with_context(|| format!("the score '{text}' is not a plain number"))?;
        Ok((value, last_digit(&plain)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_before_three_digits_is_read_as_the_files_other_figures_show() {
        for (figures, expected) in [
            (["52,417", "0,5"], Some(52.417)),
            (["52,417", "0.5"], Some(52_417.0)),
            (["52.417", "0,5"], Some(52_417.0)),
            (["52.417", "310"], Some(52.417)),
            (["52,417", "310"], None),
            (["52,417", "1,000,000"], Some(52_417.0)),
            (["1.052,417", "310"], Some(1052.417)),
            (["1 052.5", "310"], Some(1052.5)),
        ] {
            let read = Notation::of(figures.into_iter(), b',', false).read(figures[0]);
            assert_eq!(read.ok().map(|it| it.0), expected, "{figures:?}");
        }
    }
}
