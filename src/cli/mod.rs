//! Arguments, configuration and exit codes. Each command has its own file.

mod archive;
mod check;
mod checkout;
mod compare;
mod doctor;
mod history;
mod inputs;
mod live;
mod merge;
mod options;
mod output;
mod run;
mod scope;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use crate::report::ComparisonReport;
use crate::report::history::HistoryReport;
use crate::report::json::RunReport;

/// Wraps a JMH run and tells you whether the JIT disturbed it
#[derive(Parser)]
#[command(name = "warmgate", version, max_term_width = 110)]
#[command(
    after_help = "Example:\n  warmgate run -- java -jar target/benchmarks.jar\n\nExit codes: 0 passed, 1 the gate failed, 2 the job could not be done."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Record and judge a JMH run
    #[command(
        after_help = "Examples:\n  warmgate run -- sbt bench\n  warmgate run --adaptive -- java -jar target/benchmarks.jar"
    )]
    Run(run::RunArgs),
    /// Find and confirm each benchmark's shortest trustworthy settings, and write them to a plan
    #[command(after_help = "Example:\n  warmgate tune --budget 30m -- sbt bench")]
    Tune(run::TuneArgs),
    /// Judge recorded runs or JMH's files
    #[command(after_help = "Example:\n  warmgate check nightly-run --format markdown")]
    Check(check::Args),
    /// Recommend settings from recorded runs or JMH's files
    #[command(after_help = "Example:\n  warmgate recommend jmh-result.json --tolerance 3%")]
    Recommend(check::Args),
    /// Compare two recorded runs or JMH files, or run both sides in turn
    #[command(
        after_help = "Examples:\n  warmgate compare base.json head.json\n  warmgate compare --adaptive --base-ref origin/main -- sbt bench"
    )]
    Compare(compare::Args),
    /// Find where each benchmark changed over many runs, and which are flaky
    #[command(after_help = "Example:\n  warmgate history warmgate-runs --format html > trends.html")]
    History(history::Args),
    /// Tell a benchmark's story, an iteration a line
    #[command(after_help = "Example:\n  warmgate explain nightly-run 'Parser.*'")]
    Explain(check::ExplainArgs),
    /// Join shards into one run
    #[command(after_help = "Example:\n  warmgate merge shard-1 shard-2 --out whole")]
    Merge(merge::Args),
    /// Say what on this host or JVM will disturb or prevent measuring
    #[command(after_help = "Example:\n  warmgate doctor --java /opt/graalvm/bin/java")]
    Doctor(doctor::Args),
    /// Print the JSON schema of a report
    #[command(after_help = "Example:\n  warmgate schema run")]
    Schema { report: Report },
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  warmgate completions bash > ~/.local/share/bash-completion/completions/warmgate"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command into a directory
    #[command(after_help = "Example:\n  warmgate man ~/.local/share/man/man1")]
    Man { directory: Option<std::path::PathBuf> },
}

#[derive(Clone, Copy, ValueEnum)]
enum Report {
    Run,
    Compare,
    History,
}

pub fn main() -> ExitCode {
    ExitCode::from(execute(Cli::parse().command).unwrap_or_else(|error| {
        output::complain(&format!("{error:#}"));
        2
    }))
}

fn execute(command: Command) -> Result<u8> {
    match command {
        Command::Run(args) => return run::run(&args),
        Command::Tune(args) => return run::tune(&args),
        Command::Check(args) => return check::check(&args),
        Command::Compare(args) => return compare::compare(&args),
        Command::History(args) => return history::history(&args),
        Command::Merge(args) => return merge::merge(&args),
        Command::Recommend(args) => check::recommend(&args),
        Command::Explain(args) => check::explain(&args),
        Command::Doctor(args) => doctor::doctor(&args),
        Command::Schema { report } => {
            let schema = match report {
                Report::Run => schemars::schema_for!(RunReport),
                Report::Compare => schemars::schema_for!(ComparisonReport),
                Report::History => schemars::schema_for!(HistoryReport),
            };
            output::to_stdout(|out| output::write_json(out, &schema))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "warmgate", &mut script);
            output::to_stdout(|out| Ok(out.write_all(&script)?))
        }
        Command::Man { directory: None } => {
            output::to_stdout(|out| Ok(clap_mangen::Man::new(Cli::command()).render(out)?))
        }
        Command::Man { directory: Some(directory) } => {
            Ok(std::fs::create_dir_all(&directory)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &directory))?)
        }
    }
    .map(|()| 0)
}
