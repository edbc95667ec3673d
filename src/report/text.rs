//! The terminal's summary: a row for each benchmark, the worst first, with its advice.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table};
use textwrap::core::display_width;

use super::summary::{Summary, Tone};
use super::{Assessment, advice};
use crate::tune::Basis;
use crate::words::{duration, guard, one_line};

pub fn render(summary: &Summary, width: usize) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(&summary.columns);
    table.add_rows(summary.rows.iter().map(|row| row.cells().map(one_line).collect::<Vec<_>>()));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if column.index < 2 { CellAlignment::Left } else { CellAlignment::Right });
    }
    let lines: Vec<String> = table.lines().map(|line| line.trim_end().to_owned()).collect();
    let fits = lines.iter().all(|line| display_width(line) <= width);
    let mut text = String::from("\n");
    if summary.gate.reason.is_some() {
        text += &format!("{BOLD}{}{BOLD:#}\n", paragraph(&format!("The gate {}.", summary.gate.headline()), "", width));
    }
    if fits && !summary.rows.is_empty() {
        text += &format!("{BOLD}{}{BOLD:#}\n", lines[0]);
    }
    for (row, line) in summary.rows.iter().zip(lines.iter().skip(1)) {
        let style = style(row.tone);
        if fits {
            let advice = one_line(&row.advice);
            let is_brief = !advice.is_empty() && display_width(line) + 2 + display_width(&advice) <= width;
            text += &format!("{style}{}{style:#}{}", row.status, &line[row.status.len()..]);
            if is_brief {
                text += &format!("  {advice}\n");
                continue;
            }
            text.push('\n');
        } else {
            let title = paragraph(&format!("{} {}", row.status, row.name), "", width);
            text += &format!("{style}{}{style:#}{}", row.status, &title[row.status.len()..]);
            text += &paragraph(&summary.figures(row), "    ", width);
        }
        text += &paragraph(&row.advice, "    ", width);
    }
    text += &format!("\n{BOLD}{}{BOLD:#}\n", paragraph(&format!("{}.", summary.gate.summary), "", width).trim_end());
    text.extend(summary.notes.iter().map(|note| paragraph(note, "", width)));
    text.extend(
        summary.snippets.iter().map(|(what, lines)| format!("\nFor warmgate.toml, the {what}:\n{}", verbatim(lines))),
    );
    text
}

/// What `recommend` and `tune` print: the settings, as annotations and as flags.
pub fn recommendations(assessment: &Assessment, width: usize) -> String {
    let mut text = String::new();
    for row in &assessment.rows {
        let id = &row.benchmark.id;
        text += &format!("\n{BOLD}{}{BOLD:#} ({})\n", guard(&one_line(&id.to_string())), id.mode.label());
        let advice = match &row.recommendation {
            Ok(advice) => advice,
            Err(why) => {
                text += &paragraph(&format!("No recommendation. {why}"), "    ", width);
                continue;
            }
        };
        let present =
            advice.present_seconds.map(|seconds| format!(" instead of {}", duration(seconds))).unwrap_or_default();
        let promise = advice
            .note
            .clone()
            .unwrap_or_else(|| format!("That should land within {}.", crate::words::percent(row.policy.tolerance)));
        let basis =
            if advice.basis == Basis::Timings { " This is from timings alone, without JIT events." } else { "" };
        text += &paragraph(
            &format!(
                "{}: {}{present}. {promise}{basis}",
                advice::settings(advice.settings),
                duration(advice.total_seconds)
            ),
            "    ",
            width,
        );
        text += &textwrap::indent(
            &format!(
                "{}\n{}\n",
                advice::annotations(advice.settings, id.mode),
                advice::flags(advice.settings, id.mode)
            ),
            "      ",
        );
    }
    text
}

const BOLD: Style = Style::new().bold();

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Bad => AnsiColor::Red.on_default().bold(),
        Tone::Doubtful => AnsiColor::Yellow.on_default().bold(),
        Tone::Good | Tone::Notable => AnsiColor::Green.on_default(),
    }
}

/// Indented lines, which Markdown also takes as they are.
pub fn verbatim(text: &str) -> String {
    text.lines().map(|line| format!("    {}\n", guard(&one_line(line)))).collect()
}

pub fn paragraph(text: &str, indent: &str, width: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let options = textwrap::Options::new(width).initial_indent(indent).subsequent_indent(indent);
    textwrap::wrap(&one_line(text), options.word_splitter(textwrap::WordSplitter::NoHyphenation))
        .iter()
        .map(|line| guard(line) + "\n")
        .collect()
}
