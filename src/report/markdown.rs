//! Markdown for a job summary or a pull request's comment.

use super::summary::{Row, Summary, Tone};
use super::text::verbatim;
use crate::words::{count, one_line};

/// GitHub takes 65,536 characters in a comment, and 1 MiB in a job summary.
const LONGEST: usize = 60_000;
const LONGEST_CELL: usize = 500;

pub fn render(summary: &Summary) -> String {
    let mut text = format!("### warmgate: {}\n\n{}.\n\n", escape(&summary.gate.headline()), summary.gate.summary);
    for note in summary.gate.error.iter().chain(&summary.notes).take(20) {
        text += &format!("> {}\n\n", escape(note));
    }
    for (what, lines) in summary.snippets.iter().filter(|(_, lines)| lines.len() < LONGEST / 10) {
        text += &format!("For warmgate.toml, the {what}:\n\n{}\n", verbatim(lines));
    }
    let (shown, folded): (Vec<_>, Vec<_>) = summary.rows.iter().partition(|row| row.tone != Tone::Good);
    let mut left_out = table(&mut text, summary, &shown);
    if !folded.is_empty() && left_out == 0 {
        text += &format!("<details><summary>{} with nothing to fix</summary>\n\n", count(folded.len(), "benchmark"));
        left_out = table(&mut text, summary, &folded);
        text += "</details>\n\n";
    } else {
        left_out += folded.len();
    }
    if left_out > 0 {
        text += &format!("{} did not fit; see report.html in the run directory.\n", count(left_out, "more row"));
    }
    text
}

/// Adds as many rows as fit, and gives the number that did not.
fn table(text: &mut String, summary: &Summary, rows: &[&Row]) -> usize {
    if rows.is_empty() {
        return 0;
    }
    *text += &format!(
        "| {} | notes |\n|---|---|{}---|\n",
        summary.columns.join(" | "),
        "--:|".repeat(summary.columns.len() - 2)
    );
    let mut left = rows.len();
    for row in rows {
        let cells: Vec<_> = row.cells().skip(1).chain([row.advice.as_str()]).map(escape).collect();
        let emphasis = if row.fails_gate { "**" } else { "" };
        let line = format!("| {emphasis}{}{emphasis} | {} |\n", row.status, cells.join(" | "));
        if text.len() + line.len() > LONGEST {
            break;
        }
        *text += &line;
        left -= 1;
    }
    text.push('\n');
    left
}

/// Character references keep text from being read as Markdown, HTML or a table's border. GitHub looks
/// for mentions, links and emoji after it has resolved them, so those are broken with a word joiner.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars().take(LONGEST_CELL) {
        match c {
            '@' | '#' => escaped += &format!("&#{};&#8288;", u32::from(c)),
            '<' | '>' | '&' | '|' | '`' | '*' | '_' | '[' | ']' | '\\' | '~' | '$' | '!' => {
                escaped += &format!("&#{};", u32::from(c))
            }
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", ":&#8288;//").replace("::", "&#58;&#58;")
}
