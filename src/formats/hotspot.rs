//! HotSpot's compilation lines, as its unified log and `-XX:+PrintCompilation` write them.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::timeline::event::Event;
use crate::timeline::{Call, JitRecord, Nanos, Pause, Step};

/// The most calls that are kept of one compilation.
const MOST_CALLS: usize = 300;
/// How C2's reasons for inlining a call begin. Up to JDK 21, nothing else marks a refusal.
const INLINED: [&str; 6] = ["inline", "force inline", "accessor", "(intrinsic", "intrinsic", "late inline succeeded"];

/// The start of a compilation, or compiled code being made not entrant:
/// `591 %     4       pkg.Class::method @ 13 (57 bytes)   made not entrant: uncommon trap`.
/// It is read from the name outwards, since a console line may have anything before it.
pub fn task(text: &str) -> Option<JitRecord> {
    let (described, ending) = text.rsplit_once(" bytes)")?;
    let (what, reason) = match ending.trim() {
        "" => (Step::Started, None),
        ending => (Step::Deoptimized, ending.strip_prefix("made not entrant")?.strip_prefix(": ")),
    };
    // A search for one character needs no setting up, which counts over millions of lines.
    let (described, size) = described.rsplit_once('(')?;
    let colons = described.match_indices(':').map(|(at, _)| at).find(|&at| described[at..].starts_with("::"))?;
    let mut words = described[..colons].split_ascii_whitespace().rev();
    let (class, method) = (words.next()?, described[colons + 2..].strip_suffix(' ')?);
    let loop_entry = method.rsplit_once('@').and_then(|(method, _)| method.strip_suffix(' '));
    let mut numbers = words.filter(|word| !word.chars().all(|flag| "%s!bn".contains(flag)));
    let mut number = || numbers.next()?.parse::<u64>().ok();
    // Without tiered compilation there is no tier, and everything is compiled by the top one.
    let (tier, id) = match number()? {
        tier @ 1..=4 => number().map_or((4, tier), |id| (tier as u8, id)),
        id => (4, id),
    };
    let name = unescape([class, ".", loop_entry.unwrap_or(method)].concat());
    Some(JitRecord {
        what,
        id,
        osr: loop_entry.is_some(),
        tier,
        name,
        size: size.parse().ok()?,
        reason: reason.map(str::to_owned),
        ..JitRecord::default()
    })
}

/// `@ 12   pkg.Class::method (57 bytes)   failed to inline: too big`
fn call(text: &str) -> Option<Call> {
    let (described, why) = text.split_once(" bytes)")?;
    let (name, size) = described.rsplit_once(" (")?;
    let why = why.trim().trim_start_matches("failed to inline: ");
    let refusal = (!INLINED.iter().any(|start| why.starts_with(start))).then(|| why.to_owned());
    let name = unescape(name.split_whitespace().next_back()?.replacen("::", ".", 1));
    Some(Call { name: without_numbers(&name), size: size.parse().ok()?, refusal })
}

/// The numbers in the names of generated classes differ from fork to fork.
pub fn without_numbers(name: &str) -> String {
    static GENERATED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\$\$Lambda)[^.]*|[+/]0x[0-9a-f]+").expect("a valid pattern"));
    GENERATED.replace(name, "$1*").into_owned()
}

/// HotSpot writes a letter beyond ASCII as `\u00f6`, as JSON does.
fn unescape(name: String) -> String {
    if name.contains('\\') { serde_json::from_str(&format!("\"{name}\"")).unwrap_or(name) } else { name }
}

/// Whether code was made not entrant only because better code took its place. JDK 25 says so itself.
/// All guest code goes by one name here, whether replaced or lost, and Truffle's own events tell which.
pub fn is_replacement(record: &JitRecord) -> bool {
    if record.what == Step::Deoptimized && record.name.ends_with("OptimizedCallTarget.profiledPERoot") {
        return true;
    }
    match record.reason.as_deref() {
        Some(reason) => reason == "not used" || reason.starts_with("OSR invalidation"),
        None => record.osr && record.tier < 4,
    }
}

/// Reads lines decorated with `timenanos,tid,tags`. A compilation's end is known only by its thread.
#[derive(Debug, Default)]
pub struct UnifiedLog {
    /// Where set, a compilation is an instant, and its length shows only in the compilers' CPU time.
    pub ends_unlogged: bool,
    /// The id and method that each compiler thread is working on.
    compiling: HashMap<u64, (u64, String)>,
    /// The calls of each top-tier compilation, until it turns out hot.
    pub calls: HashMap<u64, Vec<Call>>,
}

impl UnifiedLog {
    /// `origin` is the session's start on the JVM's clock.
    pub fn read(&mut self, line: &str, origin: Nanos) -> Vec<Event> {
        let Some((t, thread, tags, text)) = split(line) else { return Vec::new() };
        let t = t.saturating_sub(origin);
        let ended = |what, (id, _): (u64, String)| Event::Jit(JitRecord { t, what, id, ..JitRecord::default() });
        match tags {
            "jit,compilation" => {
                let Some(record) = task(text) else { return Vec::new() };
                if record.what != Step::Started {
                    let is_replaced = is_replacement(&record)
                        || self.compiling.get(&thread).is_some_and(|(_, name)| *name == record.name);
                    return if is_replaced { Vec::new() } else { vec![Event::Jit(JitRecord { t, ..record })] };
                }
                if record.tier == 4 {
                    self.calls.insert(record.id, Vec::new());
                }
                let unfinished = self.compiling.insert(thread, (record.id, record.name.clone()));
                if self.ends_unlogged {
                    return vec![Event::Jit(JitRecord { t, what: Step::Finished, ..record })];
                }
                // A thread that moves on without installing code has failed.
                unfinished
                    .map(|task| ended(Step::Failed, task))
                    .into_iter()
                    .chain([Event::Jit(JitRecord { t, ..record })])
                    .collect()
            }
            "nmethod,install" => {
                self.compiling.remove(&thread).map(|task| ended(Step::Finished, task)).into_iter().collect()
            }
            "jit,inlining" => {
                let calls = self.compiling.get(&thread).and_then(|(id, _)| self.calls.get_mut(id));
                if let Some(calls) = calls.filter(|calls| calls.len() < MOST_CALLS) {
                    let new = call(text).filter(|call| !calls.contains(call));
                    calls.extend(new);
                }
                Vec::new()
            }
            "codecache" => text.contains(" is full").then_some(Event::CodeCacheFull).into_iter().collect(),
            _ => pause(text)
                .map(|length| {
                    Event::Pause(Pause { start: t.saturating_sub(length), end: t, freed: freed(text).unwrap_or(0) })
                })
                .into_iter()
                .collect(),
        }
    }
}

/// `[719510382441ns][3987][jit,compilation] text`
fn split(line: &str) -> Option<(Nanos, u64, &str, &str)> {
    let (t, rest) = line.strip_prefix('[')?.split_once("][")?;
    let (thread, rest) = rest.split_once("][")?;
    let (tags, text) = rest.split_once(']')?;
    Some((t.trim().strip_suffix("ns")?.parse().ok()?, thread.trim().parse().ok()?, tags.trim(), text.trim_end()))
}

/// `GC(0) Pause Young (Normal) (G1 Evacuation Pause) 19M->5M(388M) 2.833ms`, logged when it ends.
fn pause(text: &str) -> Option<Nanos> {
    let millis = text.contains(" Pause ").then_some(text)?.rsplit(' ').next()?.strip_suffix("ms")?;
    Some((millis.replace(',', ".").parse::<f64>().ok()? * 1e6) as Nanos)
}

fn freed(text: &str) -> Option<u64> {
    let (before, after) = text.split_once("M->")?;
    let (before, after) = (before.rsplit(' ').next()?.parse::<u64>().ok()?, after.split_once('M')?.0.parse().ok()?);
    before.checked_sub(after)?.checked_mul(1 << 20)
}

/// The path in the line with which a JVM that crashes names its log.
pub fn crash_log(line: &str) -> Option<&str> {
    let (_, path) = line.trim_end().rsplit_once("# ").filter(|_| line.contains("hs_err_pid"))?;
    path.ends_with(".log").then_some(path)
}

/// As a fork's failure.
pub fn crashed(log: &str) -> String {
    format!("a crash of the JVM, whose log is {log}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn steps(lines: &[&str]) -> Vec<(Step, u64, Nanos)> {
        let mut log = UnifiedLog::default();
        let events = lines.iter().flat_map(|line| log.read(line, 100));
        events
            .filter_map(
                |event| if let Event::Jit(record) = event { Some((record.what, record.id, record.t)) } else { None },
            )
            .collect()
    }

    #[test]
    fn a_replaced_method_is_no_deoptimization_but_a_trap_is() {
        let found = steps(&[
            "[110ns][7 ][jit,compilation]  540       4       a.B::tree (34 bytes)",
            "[120ns][7 ][jit,compilation]  539       3       a.B::tree (34 bytes)   made not entrant",
            "[130ns][7 ][nmethod,install] Installing method (4) a.B.tree(I)V ",
            "[140ns][12][jit,compilation]  540       4       a.B::tree (34 bytes)   made not entrant",
            "[150ns][12][jit,compilation]  540       4       a.B::tree (34 bytes)   made zombie",
            "[160ns][12][jit,compilation]    4     n 0       a.B::peek (native)   ",
        ]);
        assert_eq!(found, [(Step::Started, 540, 10), (Step::Finished, 540, 30), (Step::Deoptimized, 540, 40)]);
    }

    #[test]
    fn a_compilation_without_an_end_failed_when_its_thread_moved_on() {
        let found = steps(&[
            "[110ns][7][jit,compilation]  1       4       a.B::c (3 bytes)",
            "[190ns][7][jit,compilation]  2       4       a.B::d (3 bytes)",
        ]);
        assert_eq!(found, [(Step::Started, 1, 10), (Step::Failed, 1, 90), (Step::Started, 2, 90)]);
    }

    #[test]
    fn the_calls_of_the_top_tier_are_kept_with_their_refusals() {
        let mut log = UnifiedLog::default();
        for line in [
            "[1ns][7][jit,compilation]  1       4       a.B::c (3 bytes)",
            "[2ns][8][jit,compilation]  2       3       a.B::d (3 bytes)",
            "[3ns][8][jit,inlining   ]      @ 1   a.B::low (9 bytes)   inline",
            "[4ns][7][jit,inlining   ]      @ 1   a.B::small (9 bytes)   inline (hot)",
            "[5ns][7][jit,inlining   ]  !     @ 5   a.B::big (400 bytes)   failed to inline: hot method too big",
        ] {
            log.read(line, 0);
        }
        let calls: Vec<_> = log.calls[&1].iter().map(|it| (it.name.as_str(), it.size, it.refusal.as_deref())).collect();
        assert_eq!(
            (calls, log.calls.len()),
            (vec![("a.B.small", 9, None), ("a.B.big", 400, Some("hot method too big"))], 1)
        );
    }

    #[test]
    fn a_pause_ends_at_its_line() {
        let events =
            UnifiedLog::default().read("[9000000ns][3][gc   ] GC(0) Pause Young (Normal) 19M->5M(388M) 2,500ms", 0);
        assert!(matches!(events[..], [Event::Pause(Pause { start: 6_500_000, end: 9_000_000, freed: 14_680_064 })]));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_task_line_reads_back(id in 5..99_999_u64, tier in proptest::option::of(1..=4_u8), osr: bool, flags in "[s ][! ][b ]", class in "[a-zé][a-zA-Z0-9.$/]{0,30}", method in "[a-z<][a-zA-Z $>]{0,12}[a-z]", size in 0..9000_u32) {
            let level = tier.map_or(String::new(), |tier| format!("{tier} "));
            let line = format!("{id:4} {}{flags}  {level}      {class}::{method}{} ({size} bytes)", if osr { '%' } else { ' ' }, if osr { " @ 7" } else { "" });
            let expected = JitRecord { id, tier: tier.unwrap_or(4), osr, name: format!("{class}.{method}"), size, ..JitRecord::default() };
            prop_assert_eq!(task(&line), Some(expected));
        }
    }
}
