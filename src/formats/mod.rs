//! Readers for what JMH, the JVM and warmgate write. A file is recognized by its content.

mod console;
mod delimited;
mod figures;
pub mod hotspot;
mod jfr;
mod jmh_json;
pub mod journal;
mod rows;
mod truffle;

use std::collections::HashMap;
use std::io::{self, Read};

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::timeline::{Run, Unit, possible_score};

/// How much of a file's start is looked at to tell its kind.
const START: u64 = 64 << 10;

pub fn read(mut source: impl Read) -> Result<Run> {
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic)?;
    let mut source = magic.as_slice().chain(source);
    let mut run = if magic == jfr::MAGIC {
        // The JDK's parser reads from a file only.
        let mut copy = tempfile::NamedTempFile::new()?;
        io::copy(&mut source, &mut copy)?;
        jfr::read(copy.path())?
    } else {
        read_text(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source))?
    };
    let mut seen = HashMap::new();
    for benchmark in &mut run.benchmarks {
        benchmark.occurrence = *seen.entry(benchmark.id.clone()).and_modify(|count| *count += 1).or_insert(0);
    }
    Ok(run)
}

fn read_text(mut text: impl Read) -> Result<Run> {
    let mut start = Vec::new();
    text.by_ref().take(START).read_to_end(&mut start)?;
    ensure!(
        !start.starts_with(&[0x1f, 0x8b]) && !start.starts_with(b"PK\x03\x04"),
        "line 1: this is an archive; unpack it first"
    );
    // JMH creates its result file before it starts, so a run that broke leaves an empty one.
    if start.trim_ascii().is_empty() && (start.len() as u64) < START {
        return Ok(Run::default());
    }
    let kind = Kind::of(&start);
    if !matches!(kind, Kind::Console) {
        text.read_to_end(&mut start)?;
    }
    match kind {
        Kind::Json => jmh_json::read(&start),
        Kind::Csv(header) => delimited::read(&start, header),
        Kind::Console => console::read(start.as_slice().chain(text)),
    }
}

/// The kinds of text that JMH writes.
pub enum Kind {
    Json,
    Csv(delimited::Header),
    Console,
}

impl Kind {
    pub fn of(start: &[u8]) -> Self {
        let opening: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(2).collect();
        match opening[..] {
            [b'[', b'{' | b']' | b'['] | [b'['] | [b'{', ..] => Self::Json,
            _ => {
                // What comes after a benchmark's header may be the benchmark's own output.
                let start = &start[..memchr::memmem::find(start, b"# Benchmark: ").unwrap_or(start.len())];
                let pasted = jmh_json::LIST.is_match(start).then_some(Self::Json);
                pasted.or_else(|| delimited::find_header(start).map(Self::Csv)).unwrap_or(Self::Console)
            }
        }
    }
}

fn line_at(text: &[u8], offset: usize) -> usize {
    text[..offset].split(|&byte| byte == b'\n').count()
}

/// A number as JMH prints it in any locale: never grouped, with a point or a comma.
fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    text.parse().ok().or_else(|| text.replace(',', ".").parse().ok()).map(possible_score)
}

/// The value of a printed number's last digit.
fn last_digit(text: &str) -> f64 {
    let decimals = text.trim().rsplit_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
    if text.contains(['e', 'E']) { 0.0 } else { 0.1_f64.powi(decimals.min(300) as i32) }
}

/// `10 s`, `100 ms` or `single-shot`.
fn stage_seconds(text: &str) -> Option<f64> {
    if text.starts_with("single-shot") {
        return Some(0.0);
    }
    let (amount, unit) = text.trim().split_once(' ')?;
    Some(Unit::new(unit.trim(), false)?.cost(number(amount)?)).filter(|seconds| (0.0..1e9).contains(seconds))
}
