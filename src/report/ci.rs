//! What CI services read: JUnit XML, and GitHub's workflow annotations.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::summary::{Summary, Tone};
use crate::words::one_line;

/// GitHub shows this many errors, and as many warnings, for a step.
const MOST_ANNOTATIONS: usize = 10;

pub fn junit(summary: &Summary) -> Result<String> {
    let mut suite = TestSuite::new("warmgate");
    for row in &summary.rows {
        let mut status = match (row.fails_gate, row.tone) {
            (true, _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
            (false, Tone::Good | Tone::Notable) => TestCaseStatus::success(),
            (false, _) => TestCaseStatus::skipped(),
        };
        status
            .set_type(row.status)
            .set_message(format!("{}: {}", row.status, row.advice))
            .set_description(row.advice.as_str());
        let mut case = TestCase::new(one_line(&row.name), status);
        case.set_classname(row.id.name.rsplit_once('.').map_or("", |(class, _)| class))
            .set_system_out(summary.figures(row));
        suite.add_test_case(case);
    }
    // A gate that fails for the run as a whole must not leave a green report.
    if summary.gate.exit_code == 2 || (summary.gate.exit_code == 1 && !summary.rows.iter().any(|row| row.fails_gate)) {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        let why = summary
            .gate
            .error
            .clone()
            .unwrap_or_else(|| format!("{}. {}", summary.gate.headline(), summary.notes.join(" ")));
        status.set_message(why.as_str()).set_description(why);
        suite.add_test_case(TestCase::new("the run", status));
    }
    let mut report = Report::new("warmgate");
    report.add_test_suite(suite);
    Ok(report.to_string()?)
}

pub fn annotations(summary: &Summary) -> String {
    let data = |text: &str| one_line(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut text: String =
        summary.gate.error.iter().map(|error| format!("::error title=warmgate::{}\n", data(error))).collect();
    for (level, fails) in [("error", true), ("warning", false)] {
        for row in
            summary.rows.iter().filter(|row| row.fails_gate == fails && !row.tone.is_fine()).take(MOST_ANNOTATIONS)
        {
            text += &format!(
                "::{level} title={}::{}\n",
                property(&format!("{} is {}", row.name, row.status)),
                data(&row.advice)
            );
        }
    }
    text
}
