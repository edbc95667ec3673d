//! `check`, `recommend` and `explain`: three views of what is already recorded.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::inputs;
use super::options::Judging;
use super::output::{self, Format, Reports, Subject};
use crate::compare::compare;
use crate::config::Pattern;
use crate::record::RunDir;
use crate::report::{Assessment, story, text};
use crate::timeline::{Identity, Role, Run};

#[derive(clap::Args)]
pub struct Args {
    /// Run directories; JMH's JSON, CSV or console output; JFR recordings; or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    judging: Judging,
}

#[derive(clap::Args)]
pub struct ExplainArgs {
    /// The directory of a run or of a comparison, or a file of JMH's
    #[arg(value_name = "RUN_DIR")]
    input: PathBuf,
    /// The benchmarks to explain [default: all]
    #[arg(value_name = "REGEX")]
    pattern: Option<Pattern>,
    /// What goes to standard output
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    judging: Judging,
}

pub fn check(args: &Args) -> Result<u8> {
    let (run, directories) = inputs::read_all(&args.inputs)?;
    Subject::Run(&Assessment::new(&run, &args.judging.layers_for(&run)?), &directories)
        .publish(args.reports.format, args.reports.directory()?.as_deref())
}

pub fn recommend(args: &Args) -> Result<()> {
    let (mut run, directories) = inputs::read_all(&args.inputs)?;
    run.pool_forks(|one, other| one == other);
    let assessment = answerable(Assessment::new(&run, &args.judging.layers_for(&run)?))?;
    let subject = Subject::Run(&assessment, &directories);
    args.reports.directory()?.map(|directory| subject.store(&directory)).transpose()?;
    if args.reports.format != Format::Text {
        return subject.print(args.reports.format);
    }
    let width = output::width();
    let notes: String =
        assessment.saving().iter().chain(&assessment.notes).map(|note| text::paragraph(note, "", width)).collect();
    output::to_stdout(|out| output::write_text(out, &format!("{}\n{notes}", text::recommendations(&assessment, width))))
}

impl ExplainArgs {
    fn is_selected(&self, id: &Identity) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| pattern.matches(id))
    }

    fn select(&self, run: &mut Run) {
        run.benchmarks.retain(|benchmark| self.is_selected(&benchmark.id));
    }

    fn ensure_match(&self, is_matched: bool) -> Result<()> {
        match &self.pattern {
            Some(pattern) if !is_matched => bail!("no benchmark matches '{pattern}'; `warmgate check` lists them"),
            _ => Ok(()),
        }
    }
}

pub fn explain(args: &ExplainArgs) -> Result<()> {
    let directory = RunDir { path: args.input.clone() };
    if directory.is_comparison() && args.format == Format::Text {
        return explain_comparison(args, &directory);
    }
    let (mut run, directories) = inputs::read_all(std::slice::from_ref(&args.input))?;
    args.select(&mut run);
    args.ensure_match(!run.benchmarks.is_empty())?;
    let assessment = answerable(Assessment::new(&run, &args.judging.layers_for(&run)?))?;
    if args.format != Format::Text {
        return Subject::Run(&assessment, &directories).print(args.format);
    }
    output::to_stdout(|out| {
        assessment.rows.iter().try_for_each(|row| output::write_text(out, &story::explain(row, output::width())))
    })
}

fn explain_comparison(args: &ExplainArgs, directory: &RunDir) -> Result<()> {
    let side = |role| inputs::read(&directory.side(role).path);
    let (mut base, mut head) = (side(Role::Base)?, side(Role::Head)?);
    let (layers, width) = (args.judging.layers_for(&head)?, output::width());
    // The selection comes after the comparison, whose intervals depend on the size of the suite.
    let selected_pairs = compare(&base, &head, &layers, None).into_iter().filter(|pair| args.is_selected(pair.id));
    let mut text: String = selected_pairs.map(|pair| story::difference(&pair, width)).collect();
    [&mut base, &mut head].into_iter().for_each(|run| args.select(run));
    args.ensure_match(!base.benchmarks.is_empty() || !head.benchmarks.is_empty())?;
    for (role, run) in [(Role::Head, &head), (Role::Base, &base)] {
        let mut assessment = Assessment::new(run, &layers);
        // A pair has one interval, that of its slowdown.
        assessment.rows.iter_mut().for_each(|row| row.judgement.remove_precision_remark());
        text.extend(assessment.rows.iter().map(|row| format!("the {role} is {}", story::explain(row, width))));
    }
    output::to_stdout(|out| output::write_text(out, &text))
}

fn answerable(assessment: Assessment) -> Result<Assessment> {
    match &assessment.gate.error {
        Some(error) if assessment.rows.is_empty() => bail!("{error}"),
        _ => Ok(assessment),
    }
}
