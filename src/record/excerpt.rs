//! Reads stretches of the stamped logs, for the report.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};

use super::RunDir;
use crate::timeline::{Excerpts, Stretch};

const MOST_LINES: usize = 24;
const LONGEST_LINE: usize = 200;

/// One pass over each log that is needed. A log that is missing gives no lines.
pub fn excerpts(directories: &[RunDir], mut stretches: Vec<Stretch>) -> Excerpts {
    let logs: Vec<_> = directories
        .iter()
        .flat_map(|directory| (0..directory.sessions()).map(|session| directory.log(session)))
        .collect();
    let mut found = Excerpts::new();
    stretches.sort();
    for wanted in stretches.chunk_by(|a, b| a.session == b.session) {
        let opened = logs.get(wanted[0].session).and_then(|log| Some((log, File::open(log).ok()?)));
        let (Some((log, file)), mut over) = (opened, BTreeSet::new()) else { continue };
        for line in BufReader::new(file).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            let Some(t) = line
                .split_whitespace()
                .next()
                .and_then(|stamp| stamp.parse::<f64>().ok())
                .map(|seconds| (seconds * 1e9) as i64)
            else {
                continue;
            };
            let begun = &wanted[..wanted.partition_point(|stretch| stretch.from <= t)];
            for stretch in begun.iter().rev().take_while(|stretch| t <= stretch.to) {
                let (lines, is_over) = (found.entry(*stretch).or_default(), over.contains(stretch));
                // JMH's next fork or benchmark, which may be announced within the stretch's margin.
                if line.contains("# JMH version") || line.contains("# Run ") {
                    over.insert(*stretch);
                } else if is_over || line.trim_end().ends_with('|') {
                } else if lines.len() < MOST_LINES {
                    lines.push(anstream::adapter::strip_str(&line).to_string().chars().take(LONGEST_LINE).collect());
                } else {
                    lines.push(format!("… cut here; the rest is in {}", log.file_name().unwrap_or_default().display()));
                    over.insert(*stretch);
                }
            }
        }
    }
    found
}
