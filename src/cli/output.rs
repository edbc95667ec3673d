//! Where reports go: standard output, the run directory, and GitHub's job summary.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

pub use crate::record::complain;
use crate::record::{Echo, RunDir, excerpts, write_atomically};
use crate::report::history::History;
use crate::report::{Assessment, Comparison, Summary, ci, html, jmh, json, markdown, text, trace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Junit,
    Html,
    /// The accepted iterations as JMH's JSON
    Jmh,
    /// The timeline as a Chrome trace, for Perfetto
    Trace,
}

impl Format {
    /// With any format but text, standard output holds the report and nothing else.
    pub fn echo(self) -> Echo {
        if self == Self::Text { Echo::Stdout } else { Echo::Stderr }
    }

    pub fn check_for_several(self) -> Result<()> {
        if matches!(self, Self::Jmh | Self::Trace) {
            bail!("that format describes one run; use it with `warmgate check`");
        }
        Ok(())
    }
}

/// The flags of a command that runs nothing, and so has no directory unless it is given one.
#[derive(clap::Args)]
pub struct Reports {
    /// What goes to standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// A new or empty directory for the reports as JSON, HTML and Markdown
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Reports {
    pub fn directory(&self) -> Result<Option<PathBuf>> {
        directory_for_reports(self.out.as_deref())
    }
}

pub fn directory_for_reports(out: Option<&Path>) -> Result<Option<PathBuf>> {
    out.map(|out| Ok(RunDir::create(Some(out))?.path)).transpose()
}

pub enum Subject<'a> {
    /// With the directories whose sessions the run consists of, in order.
    Run(&'a Assessment<'a>, &'a [RunDir]),
    Comparison(&'a Comparison<'a>),
    History(&'a History<'a>),
}

impl Subject<'_> {
    fn summary(&self) -> Summary {
        match self {
            Self::Run(assessment, _) => Summary::of_run(assessment),
            Self::Comparison(comparison) => comparison.summary(),
            Self::History(history) => history.summary(),
        }
    }

    fn write(&self, summary: &Summary, format: Format, out: &mut dyn Write) -> Result<()> {
        match (format, self) {
            (Format::Json, Self::Run(assessment, _)) => write_json(out, &json::run_report(assessment)),
            (Format::Json, Self::Comparison(comparison)) => write_json(out, &comparison.json()),
            (Format::Json, Self::History(history)) => write_json(out, &history.json()),
            (Format::Html, Self::History(history)) => html::history_page(history, summary, out),
            (Format::Html, Self::Run(assessment, directories)) => {
                html::run_page(assessment, summary, &excerpts(directories, html::stretches(assessment)), out)
            }
            (Format::Html, Self::Comparison(comparison)) => html::comparison_page(comparison, summary, out),
            (Format::Jmh, Self::Run(assessment, _)) => write_json(out, &jmh::render(assessment)),
            (Format::Trace, Self::Run(assessment, _)) => trace::write(assessment, out),
            (Format::Jmh | Format::Trace, _) => format.check_for_several(),
            (Format::Markdown, _) => Ok(out.write_all(markdown::render(summary).as_bytes())?),
            (Format::Junit, _) => Ok(out.write_all(ci::junit(summary)?.as_bytes())?),
            (Format::Text, _) => write_text(out, &text::render(summary, width())),
        }
    }

    pub fn print(&self, format: Format) -> Result<()> {
        to_stdout(|out| self.write(&self.summary(), format, out))
    }

    pub fn store(&self, directory: &Path) -> Result<()> {
        let summary = self.summary();
        let files = [("report.json", Format::Json), ("report.html", Format::Html), ("report.md", Format::Markdown)];
        let write = |(name, format)| write_atomically(&directory.join(name), |out| self.write(&summary, format, out));
        let digest = || {
            let Self::Run(assessment, _) = self else { return Ok(()) };
            let path = RunDir { path: directory.to_owned() }.summary();
            write_atomically(&path, |out| Ok(serde_json::to_writer(out, &assessment.digest())?))
        };
        (files.into_iter().try_for_each(write).and_then(|()| digest()))
            .context("the reports were not stored; `warmgate check` or `compare` gives them again")
    }

    /// Shows the report everywhere, stores it in `directory`, and gives the gate's exit code.
    pub fn publish(&self, format: Format, directory: Option<&Path>) -> Result<u8> {
        let summary = self.summary();
        // Where the disk is full, standard output is the one place that still has the result.
        let stored = directory.map_or(Ok(()), |directory| self.store(directory));
        if format != Format::Text || !summary.rows.is_empty() || summary.gate.error.is_none() {
            to_stdout(|out| self.write(&summary, format, out))?;
        }
        tell_github(&summary);
        if let Some(directory) = directory.filter(|_| stored.is_ok() && !summary.rows.is_empty()) {
            complain(&format!("the report is in {}", directory.join("report.html").display()));
        }
        summary.gate.error.iter().for_each(|error| complain(error));
        stored.map(|()| summary.gate.exit_code)
    }
}

fn tell_github(summary: &Summary) {
    if let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
        let file = fs::OpenOptions::new().append(true).create(true).open(path);
        if let Err(error) = file.and_then(|mut file| writeln!(file, "{}", markdown::render(summary))) {
            complain(&format!("cannot append to GITHUB_STEP_SUMMARY: {error}"));
        }
    }
    // The runner reads commands from both streams, and standard output may be a report.
    if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        _ = io::stderr().write_all(ci::annotations(summary).as_bytes());
    }
}

pub fn width() -> usize {
    let terminal = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    terminal.or_else(|| env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(120).max(30)
}

/// A reader that has gone away, such as `head`, is no error.
pub fn to_stdout(fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let is_closed = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    };
    fill(&mut out)
        .and_then(|()| Ok(out.flush()?))
        .or_else(|error| if is_closed(&error) { Ok(()) } else { Err(error) })
        .context("cannot write the report")
}

/// Writes text for standard output, with its colours only where they are wanted.
pub fn write_text(out: &mut dyn Write, text: &str) -> Result<()> {
    let is_plain = anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never;
    Ok(if is_plain { write!(out, "{}", anstream::adapter::strip_str(text)) } else { write!(out, "{text}") }?)
}

pub fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> Result<()> {
    serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}
