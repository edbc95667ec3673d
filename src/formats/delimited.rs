//! Results with a separator between their cells: JMH's CSV and SCSV files, also after a spreadsheet has saved them,
//! and its table as Markdown or with tabs.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::bytes::Regex;

use super::figures::Notation;
use super::number;
use super::rows::{Row, Rows};
use crate::timeline::{Identity, Mode, Run};

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?imR-u)^(?:[^\r\n]*?([,;\t|]))?[ "*`]*Benchmark[ "*`]*(?:([,;\t|])[^\r\n]*)?$"#)
        .expect("a valid pattern")
});

pub struct Header {
    offset: usize,
    separator: u8,
}

pub fn find_header(start: &[u8]) -> Option<Header> {
    HEADER.captures_iter(start).find_map(|found| {
        let (whole, separator) = (found.get(0)?, found.get(2).or(found.get(1))?.as_bytes()[0]);
        let (_, names) = records(whole.as_bytes(), separator).next()?.ok()?;
        Columns::of(&names).map(|_| Header { offset: whole.start(), separator })
    })
}

/// Each record's cells, with the place of the line ends before it.
fn records(text: &[u8], separator: u8) -> impl Iterator<Item = Result<(usize, Vec<String>)>> {
    let is_markdown = separator == b'|';
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).quoting(!is_markdown).trim(csv::Trim::All);
    let plain = move |cell: &[u8]| {
        let cell = String::from_utf8_lossy(cell);
        let inner = ["**", "`"].iter().fold(&*cell, |cell, mark| {
            cell.strip_prefix(mark).and_then(|rest| rest.strip_suffix(mark)).filter(|_| is_markdown).unwrap_or(cell)
        });
        inner.to_owned()
    };
    builder.from_reader(text).into_byte_records().map(move |record| {
        let record = record?;
        Ok((record.position().map_or(0, |position| position.byte() as usize), record.iter().map(plain).collect()))
    })
}

#[derive(Default)]
struct Columns {
    name: usize,
    mode: usize,
    score: usize,
    unit: usize,
    error: Option<usize>,
    threads: Option<usize>,
    count: Option<usize>,
    params: Vec<(String, usize)>,
    /// The cells up to the last that has a name.
    width: usize,
    /// Whether they are those of JMH's table, and not of its CSV.
    is_table: bool,
}

impl Columns {
    fn of(names: &[String]) -> Option<Self> {
        let find = |wanted: &[&str]| {
            let is_wanted = |name: &str| wanted.iter().any(|wanted| name.trim().eq_ignore_ascii_case(wanted));
            names.iter().position(|name| name.trim_start_matches(['±', ' ']).split(" (").take(1).any(is_wanted))
        };
        let param = |(place, name): (usize, &String)| {
            let of_csv = name.split_once(':').filter(|(start, _)| start.eq_ignore_ascii_case("param")).map(|it| it.1);
            Some((of_csv.or_else(|| name.strip_prefix('(')?.strip_suffix(')'))?.trim().to_owned(), place))
        };
        Some(Self {
            name: find(&["benchmark"])?,
            mode: find(&["mode"])?,
            score: find(&["score", "mean"])?,
            unit: find(&["unit", "units"])?,
            error: find(&["score error", "mean error", "error"]),
            threads: find(&["threads"]),
            count: find(&["samples", "cnt"]),
            params: names.iter().enumerate().filter_map(param).collect(),
            width: names.iter().rposition(|name| !name.is_empty())? + 1,
            is_table: find(&["units"]).is_some(),
        })
    }

    /// Anything else is a rule, a fence, or prose. A file may end in the middle of a name.
    fn is_row(&self, cells: &[String], is_cut: bool) -> bool {
        let is_name = |name: &String| {
            let is_word = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
            is_word && (is_cut || name.trim_end_matches('.').contains('.'))
        };
        cells.get(self.name).is_some_and(is_name)
            || cells.get(self.mode).is_some_and(|it| Mode::from_label(it).is_some())
    }

    /// The score and its error, which may share a cell.
    fn figures<'a>(&self, cells: &'a [String]) -> [&'a str; 2] {
        let cell = |place: Option<usize>| place.and_then(|place| cells.get(place)).map_or("", String::as_str);
        let (score, error) =
            cell(Some(self.score)).split_once('±').unwrap_or((cell(Some(self.score)), cell(self.error)));
        [score.trim(), error.trim_start_matches(|c: char| !c.is_ascii_alphanumeric())]
    }

    fn row(&self, cells: &[String], notation: Notation) -> Result<Row> {
        // A cell after the unit is a remark, but one after a parameter may be a part of its value.
        let ends_in_param = self.params.iter().any(|&(_, place)| place + 1 == self.width);
        ensure!(
            !ends_in_param || cells.iter().skip(self.width).all(String::is_empty),
            "it has more cells than the header"
        );
        let cell = |place: usize| cells.get(place).map(String::as_str).filter(|cell| !cell.is_empty());
        let required = |place: usize, what: &str| cell(place).with_context(|| format!("it has no {what}"));
        let whole = |place: Option<usize>, what: &str| {
            let parse = |text: &str| {
                let value = number(text).filter(|value| value.fract() == 0.0 && *value >= 0.0);
                let value = value.or_else(|| text.replace(['.', ','], "").parse::<u32>().ok().map(f64::from));
                value.with_context(|| format!("'{text}' is no count of {what}"))
            };
            place.and_then(cell).map(parse).transpose()
        };
        let (mode, [score, error]) = (required(self.mode, "mode")?, self.figures(cells));
        let mode =
            Mode::from_label(&mode.to_lowercase()).with_context(|| format!("'{mode}' is not one of JMH's modes"))?;
        let params = self.params.iter().filter_map(|(name, place)| {
            Some((name.clone(), cell(*place).filter(|value| !self.is_table || *value != "N/A")?.to_owned()))
        });
        let (name, threads) = (required(self.name, "benchmark")?.to_owned(), whole(self.threads, "threads")?);
        required(self.score, "score")?;
        let score = (!score.starts_with('≈')).then(|| notation.read(score)).transpose()?;
        Row {
            id: Identity { name, params: params.collect(), mode, threads: threads.unwrap_or(0.0) as u32 },
            count: whole(self.count, "samples")?.unwrap_or(1.0) as u64,
            score: score.map(|(value, _)| value),
            rounding: score.map_or(0.0, |(_, digit)| if self.is_table { digit } else { digit.min(1e-6) }),
            error: notation.read(error).ok().map(|(value, _)| value),
            unit: required(self.unit, "unit")?.to_owned(),
        }
        .checked()
    }
}

pub fn read(text: &[u8], Header { offset, separator }: Header) -> Result<Run> {
    let mut records: Vec<_> = records(&text[offset..], separator).collect::<Result<_>>()?;
    let mut columns = Columns::of(&records[0].1).unwrap_or_default();
    for (_, cells) in records.iter_mut().filter(|(_, cells)| cells.len() > columns.width) {
        // A table that was split at its spaces has the sign in a cell of its own.
        cells.retain(|cell| cell != "±");
    }
    let rows = records.iter().filter(|(_, cells)| columns.is_row(cells, false));
    let notation = Notation::of(rows.flat_map(|(_, cells)| columns.figures(cells)), separator, columns.is_table);
    let (mut run, mut rows) = (Run::default(), Rows::default());
    for (number, (start, cells)) in (1..).zip(&records) {
        let is_last = number == records.len() && !text.ends_with(b"\n") && !text.ends_with(b"\r");
        // Files that were joined repeat their header.
        if let Some(next) = Columns::of(cells) {
            columns = next;
        } else if columns.is_row(cells, is_last) {
            match columns.row(cells, notation) {
                _ if is_last && cells.len() < columns.width => run.mark_truncated(),
                Ok(row) => rows.add(row, &mut run),
                Err(_) if number == records.len() && cells.len() < columns.width => run.mark_truncated(),
                Err(error) => {
                    let line = super::line_at(text, text.len() - text[offset + start..].trim_ascii_start().len());
                    bail!("line {line}: {error}; use the file as JMH wrote it")
                }
            }
        }
    }
    Ok(run)
}
