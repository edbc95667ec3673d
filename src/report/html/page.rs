//! One self-contained page. The template escapes all text; the plots escape their own.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use askama::Template;

use super::fork::TIERS;
use crate::report::summary::{Row, Summary, Tone};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    summary: &'a Summary,
    /// One for each row of the summary, with its name in links.
    sections: Vec<(String, Section)>,
    legend: Legend,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Legend {
    Forks,
    Trends,
}

#[derive(Default)]
pub struct Section {
    pub sentences: Vec<String>,
    pub plots: Vec<Plot>,
    /// Rows of a small table, the first of which is its head.
    pub settings: Vec<[String; 4]>,
    pub events: Vec<String>,
    pub log: Vec<String>,
    /// Text to copy, with what it is.
    pub snippets: Vec<(&'static str, String)>,
}

#[derive(Default)]
pub struct Plot {
    pub title: String,
    pub svg: String,
    /// What its marks would say when pointed at.
    pub notes: Vec<String>,
    /// Its numbers as lines of text.
    pub figures: String,
}

pub fn write(summary: &Summary, sections: Vec<Section>, legend: Legend, out: &mut dyn Write) -> Result<()> {
    let mut taken = HashSet::new();
    let mut unique = |name: String| {
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        [name.clone()].into_iter().chain(numbered).find(|it| taken.insert(it.clone())).unwrap_or_default()
    };
    let sections = summary.rows.iter().map(|row| unique(anchor(row))).zip(sections).collect();
    Ok(Page { summary, sections, legend }.write_into(out)?)
}

/// It depends on the benchmark alone, so that a link to it survives a new run.
fn anchor(row: &Row) -> String {
    let threads = if row.id.threads > 1 { format!("-t{}", row.id.threads) } else { String::new() };
    let plain = |c: char| if c.is_ascii_alphanumeric() || "._=".contains(c) { c } else { '-' };
    format!("{}-{}{threads}", row.id, row.id.mode.label()).chars().map(plain).collect()
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Bad => "bad",
            Self::Doubtful => "doubtful",
            Self::Notable | Self::Good => "good",
        }
    }
}
