//! The timeline in the Trace Event Format that Perfetto reads: a process for each fork, and a track for each lane.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::Assessment;
use super::lanes::{GC_LANE, LANES, lane};
use crate::judge::ForkJudgement;
use crate::timeline::{Fork, Nanos, Phase, Unit};
use crate::words::score;

/// One end of an asynchronous event. Those may overlap on one track, as compilations on several threads do.
#[derive(Clone, Copy, Serialize)]
struct Edge<'a> {
    ph: char,
    pid: usize,
    tid: u8,
    cat: &'a str,
    name: &'a str,
    id2: Id,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<&'a Details>,
}

#[derive(Clone, Copy, Serialize)]
struct Id {
    local: usize,
}

#[derive(Default, Serialize)]
struct Details {
    what: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    material: Option<bool>,
}

pub fn write(assessment: &Assessment, out: &mut dyn Write) -> Result<()> {
    let forks = assessment.rows.iter().flat_map(|row| row.forks().map(move |fork| (row.benchmark, fork)));
    write!(out, "{{\"traceEvents\":[")?;
    for (pid, (benchmark, (title, fork, judged))) in (1..).zip(forks.filter(|(_, (_, fork, _))| fork.is_timed())) {
        let name = format!("{}, {title}", benchmark.id.short());
        let process = json!({"ph": "M", "pid": pid, "name": "process_name", "args": {"name": name}});
        // The output is a trait object, which JSON's many small writes would each go through.
        let mut text = format!("{}{process}", if pid == 1 { "" } else { ",\n" }).into_bytes();
        for (local, (track, start, end, details)) in spans(fork, judged, benchmark.unit).enumerate() {
            let begin = Edge {
                ph: 'b',
                pid,
                tid: 0,
                cat: track,
                name: track,
                id2: Id { local },
                ts: start as f64 / 1e3,
                args: Some(&details),
            };
            for edge in [begin, Edge { ph: 'e', ts: end as f64 / 1e3, args: None, ..begin }] {
                text.extend(b",\n");
                serde_json::to_writer(&mut text, &edge).map_err(io::Error::from)?;
            }
        }
        out.write_all(&text)?;
    }
    Ok(writeln!(out, "]}}")?)
}

fn spans(
    fork: &Fork,
    judged: &ForkJudgement,
    unit: Unit,
) -> impl Iterator<Item = (&'static str, Nanos, Nanos, Details)> {
    let iterations = fork.windows.iter().enumerate().map(move |(index, window)| {
        let rejected = judged.cause(index).map(|cause| cause.describe(fork));
        let track = match (fork.phases[index], &rejected) {
            (Phase::Warmup, _) => "warmup",
            (_, None) => "accepted",
            (_, Some(_)) => "rejected",
        };
        let what = format!("{} {unit}", score(fork.scores[index]));
        (track, window.start, window.end, Details { what, rejected, material: None })
    });
    let last = fork.windows.last().map_or(0, |window| window.end);
    let events = fork.jit.iter().zip(&judged.material).map(move |(event, &is_material)| {
        let end = if event.end == Nanos::MAX { last.max(event.queued) } else { event.end };
        let details = Details { what: event.to_string(), rejected: None, material: Some(is_material) };
        (LANES[lane(event)], event.queued, end, details)
    });
    let pauses = fork.pauses.iter().map(|pause| {
        (LANES[GC_LANE], pause.start, pause.end, Details { what: "pause".to_owned(), ..Details::default() })
    });
    iterations.chain(events).chain(pauses)
}
