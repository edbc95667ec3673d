//! Truffle's `TraceCompilation` lines, in the formats of 21.3 to 25.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::timeline::{Engine, JitRecord, Step};

/// Reads what follows `[engine] opt `, such as `done   engine=1  id=7   fib   |Tier 1|Time …|Src fib.js:3`.
/// The stamps are left unread: JMH's lines have none to set them against.
pub fn trace(text: &str) -> Option<JitRecord> {
    let (kind, rest) = text.split_once(' ')?;
    let (mut name, fields) = rest.split_once('|').map_or((rest.trim(), ""), |(name, fields)| (name.trim(), fields));
    let field = |key: &str| {
        fields
            .split('|')
            .find_map(|field| field.trim().strip_prefix(key))
            .map(|value| value.trim_start_matches(':').trim())
    };
    let what = match kind {
        "queued" => Step::Queued,
        "unque." | "unqueued" => Step::Dequeued,
        "start" => Step::Started,
        "done" => Step::Finished,
        "failed" => Step::Failed,
        "inval." | "inv." | "invalidated" | "reprof" => Step::Invalidated,
        "deopt" => Step::Deoptimized,
        _ => return None,
    };
    // The ids, where there are any, and the name with its split together tell one call target from another.
    let mut id = DefaultHasher::new();
    name.hash(&mut id);
    for key in ["engine=", "id="] {
        name =
            name.strip_prefix(key).map_or(name, |rest| rest.split_once(' ').map_or("", |(_, name)| name.trim_start()));
    }
    Some(JitRecord {
        engine: Engine::Truffle,
        what,
        id: id.finish(),
        tier: field("Tier ").and_then(|tier| tier.parse().ok()).unwrap_or(0),
        osr: name.contains("<OSR"),
        name: name.split(" <split").next()?.to_owned(),
        source: field("Src ")
            .and_then(|source| source.split(" 0x").next())
            .filter(|source| *source != "n/a")
            .map(str::to_owned),
        reason: field("Reason").filter(|reason| !reason.is_empty()).map(str::to_owned),
        ..JitRecord::default()
    })
    .filter(|record| !record.name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_generation_gives_the_same_event() {
        for line in [
            "done     block in run <split-40>    |AST   45|Tier 2|Time   54(  51+3   )ms|CodeSize 1255|Src a.rb:2",
            "done     id=12    block in run   |Tier 2|Time 465(-408011+408476)ms|AST 45|Timestamp 2156962607|Src a.rb:2",
            "done   engine=1  id=12    block in run  |Tier 2|Time 5( 3+2 )ms|CompId 99 |UTC 2025-01-02T03:04:05.006|Src a.rb:2 0x5f2a",
        ] {
            let record = trace(line).unwrap();
            assert_eq!(
                (record.what, record.tier, record.name.as_str(), record.source.as_deref()),
                (Step::Finished, 2, "block in run", Some("a.rb:2"))
            );
        }
        assert_eq!(
            trace("inv.   id=3  f   |Timestamp 1|Src n/a|Reason assumption broke").unwrap().reason.as_deref(),
            Some("assumption broke")
        );
    }
}
