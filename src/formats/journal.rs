//! warmgate's own journal: a header, then one `[jvm, event]` a line.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::timeline::event::{Event, FORMAT_VERSION, JvmId};
use crate::timeline::{Builder, Session};

const LONGEST_LINE: u64 = 64 << 20;

#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

/// Adds a session to a timeline, and shows each event to `observe` first.
/// A last line without its end is what a killed run leaves.
pub fn read(
    mut source: impl BufRead,
    builder: &mut Builder,
    mut observe: impl FnMut(&Builder, JvmId, &Event),
) -> Result<()> {
    let mut line = Vec::new();
    for number in 1_u64.. {
        let damaged = || format!("line {number} is damaged; restore the file or record the run again");
        line.clear();
        ensure!((source.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64) < LONGEST_LINE, damaged());
        if !line.ends_with(b"\n") {
            if number == 1 {
                builder.begin(Session::default());
            }
            break;
        }
        if number == 1 {
            let version = serde_json::from_slice::<Version>(&line).with_context(damaged)?.format_version;
            ensure!(
                (1..=FORMAT_VERSION).contains(&version),
                "it has format version {version}, and this warmgate reads 1 to {FORMAT_VERSION}; upgrade warmgate"
            );
            builder.begin(serde_json::from_slice(&line).with_context(damaged)?);
        } else {
            let (jvm, event): (JvmId, Event) = serde_json::from_slice(&line).with_context(damaged)?;
            ensure!(event.is_possible(), damaged());
            observe(builder, jvm, &event);
            builder.add(jvm, event);
        }
    }
    Ok(())
}
