//! What can stand against a gate, and what that comes to.

use schemars::JsonSchema;
use serde::Serialize;

use crate::config::FailOn;
use crate::words::and_others;

/// The benchmarks that a gate's reason names.
const MOST_NAMED: usize = 3;

/// What keeps a gate from passing. The text is a clause, such as "Sort.quick is unstable".
#[derive(Clone, Debug, PartialEq)]
pub enum Objection {
    /// The job could not be done.
    Broken(String),
    /// Evidence is missing. This fails whatever `fail-on` names.
    Lacking(String),
    Found(String),
    /// The user lets this pass, and the report says so first.
    Excused(String),
}

impl Objection {
    pub fn into_text(self) -> String {
        let (Self::Broken(text) | Self::Lacking(text) | Self::Found(text) | Self::Excused(text)) = self;
        text
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Gate {
    pub exit_code: u8,
    pub summary: String,
    /// Why it failed; or why it passed, where something would otherwise have failed it.
    pub reason: Option<String>,
    /// Why the job could not be done, with exit code 2.
    pub error: Option<String>,
}

/// What the command that is running lets fail.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// The user's list, or the default where that is `never`, so that the report can say what was let through.
    pub(super) fail_on: &'a [FailOn],
    only_reports: bool,
}

impl<'a> Rules<'a> {
    pub fn for_run(given: Option<&'a [FailOn]>) -> Self {
        Self::new(given, &[FailOn::Failed, FailOn::Unstable, FailOn::Unwarmed, FailOn::Unverified])
    }

    pub fn for_comparison(given: Option<&'a [FailOn]>) -> Self {
        Self::new(given, &[FailOn::Regressed, FailOn::Failed, FailOn::Unstable, FailOn::Unwarmed])
    }

    fn new(given: Option<&'a [FailOn]>, default: &'a [FailOn]) -> Self {
        let only_reports = given.is_some_and(|list| list.iter().all(|it| *it == FailOn::Never));
        Self { fail_on: given.filter(|_| !only_reports).unwrap_or(default), only_reports }
    }

    /// Whether an objection to one benchmark makes its row a failure.
    pub fn fails(self, objection: Option<&Objection>) -> bool {
        objection.is_some_and(|it| !self.only_reports || matches!(it, Objection::Broken(_)))
    }

    pub fn decide(self, objections: impl IntoIterator<Item = Objection>, summary: String) -> Gate {
        let (mut error, mut excuse, mut clauses) = (None, None, Vec::new());
        for objection in objections {
            match objection {
                Objection::Broken(why) => _ = error.get_or_insert(why),
                Objection::Lacking(clause) | Objection::Found(clause) => clauses.push(clause),
                Objection::Excused(clause) => excuse = Some(clause),
            }
        }
        let named = clauses.len().min(MOST_NAMED);
        let listed =
            (named > 0 && error.is_none()).then(|| clauses[..named].join("; ") + &and_others(clauses.len() - named));
        let exit_code = if error.is_some() { 2 } else { u8::from(listed.is_some() && !self.only_reports) };
        let reason =
            listed.map(|listed| if self.only_reports { format!("fail-on is never, but {listed}") } else { listed });
        Gate { exit_code, summary, reason: reason.or(excuse.filter(|_| exit_code == 0)), error }
    }
}

impl Gate {
    pub fn result(&self) -> &'static str {
        ["passed", "failed", "could not be done"][usize::from(self.exit_code)]
    }

    /// The result with its reason, as the first line of a report.
    pub fn headline(&self) -> String {
        self.reason.as_ref().map_or(self.result().to_owned(), |reason| format!("{}: {reason}", self.result()))
    }
}
