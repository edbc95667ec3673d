//! Splits console output into lines, and tells cheaply which of them can matter.

use std::io::Read;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use memchr::memmem::Finder;
use memchr::{memchr2_iter, memrchr};
use regex::bytes::Regex;

const LONGEST_LINE: usize = 16 << 20;
const CHUNK: u64 = 256 << 10;

/// Visits each line that is not empty. Progress displays, and old Macs, end one with a carriage return alone.
pub fn for_each(mut source: impl Read, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut buffer, mut number) = (Vec::new(), 1_u64);
    loop {
        let (searched, mut start) = (buffer.len(), 0);
        if source.by_ref().take(CHUNK).read_to_end(&mut buffer)? == 0 {
            return visit(&buffer).with_context(|| format!("line {number}"));
        }
        for end in memchr2_iter(b'\n', b'\r', &buffer[searched..]).map(|at| searched + at) {
            if end > start {
                visit(&buffer[start..end]).with_context(|| format!("line {number}"))?;
            }
            number += u64::from(buffer[end] == b'\n');
            start = end + 1;
        }
        buffer.drain(..start);
        ensure!(buffer.len() < LONGEST_LINE, "line {number} is longer than 16 MiB, so this is no output of JMH's");
    }
}

/// What a line is, at a glance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Glance {
    /// `PrintCompilation`'s line for a tier below the top, which most of a large log consists of.
    LowerTier,
    TopTier,
    Other,
}

/// `PrintCompilation` puts the tier and seven spaces before `Class::method`. JMH's own text may precede all that.
pub fn glance(line: &[u8]) -> Glance {
    static COLONS: LazyLock<Finder> = LazyLock::new(|| Finder::new("::"));
    let before_name = COLONS.find(line).and_then(|colons| Some(&line[..=memrchr(b' ', &line[..colons])?]));
    match before_name.and_then(|before| before.strip_suffix(b"       ")) {
        // An iteration's number ends in a colon and a space, which a timestamp's colons lack.
        Some([before @ .., b' ', tier @ b'0'..=b'4']) if !before.windows(2).any(|pair| pair == b": ") => {
            if *tier == b'4' { Glance::TopTier } else { Glance::LowerTier }
        }
        _ => Glance::Other,
    }
}

/// Whether a line can start something: a header, an iteration, a compiler's event, a failure or a table.
pub fn has_marker(line: &[u8]) -> bool {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)# [A-Z]|Iteration |\] opt | bytes\)|<forked VM failed|Benchmark[ \t]|[ \t](?:thrpt|avgt|sample|ss)\b")
            .expect("a valid pattern")
    });
    MARKER.is_match(line)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_compilers_line_is_skipped_only_where_jmh_has_no_part_in_it() {
        for (line, expected) in [
            ("     41    7       3       java.lang.String::hashCode (60 bytes)", Glance::LowerTier),
            ("03:04:05Z [INFO]  41    8     n 0       java.lang.Object::hashCode (native)", Glance::LowerTier),
            ("    141  507 %     4       a.B::c @ 2 (60 bytes)   made not entrant", Glance::TopTier),
            ("Iteration   3:     41    7       3       java.lang.String::hashCode (60 bytes)", Glance::Other),
            ("     41    2             java.lang.String::hashCode (60 bytes)", Glance::Other),
        ] {
            assert_eq!(glance(line.as_bytes()), expected, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20, ..crate::testing::seeded() })]

        #[test]
        fn lines_survive_any_ending_and_any_chunk_boundary(lines in prop::collection::vec((1..100_000_usize, "\n|\r\n|\r"), 1..9)) {
            let text: String = lines.iter().map(|(length, end)| "x".repeat(*length) + end).collect();
            let mut lengths = Vec::new();
            for_each(text.trim_end().as_bytes(), |line| {
                lengths.push(line.len());
                Ok(())
            })
            .unwrap();
            prop_assert_eq!(lengths, lines.iter().map(|(length, _)| *length).collect::<Vec<_>>());
        }
    }
}
