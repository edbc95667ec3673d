//! `run` and `tune`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::merge;
use super::options::{Judging, PLAN_FILE, read_plan, write_plan};
use super::output::{self, Format, Subject};
use super::scope::{Choice, Scope, continued};
use crate::config::Layers;
use crate::record::{self, Interrupt, Invocation};
use crate::report::{Assessment, text};
use crate::steer::{Job, Orders};
use crate::timeline::Verb;
use crate::tune::plan::Plan;

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    method: Choice,
    /// Give a benchmark that is not stable up to this many more attempts, in fresh forks
    #[arg(long, value_name = "N", default_value_t = 0)]
    retry: u32,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct TuneArgs {
    /// The plan to write or update [default: warmgate-plan.toml]
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// What goes to standard output
    #[arg(long, default_value = "text")]
    format: Format,
    /// The command that runs JMH
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(args: &RunArgs) -> Result<u8> {
    args.common.execute(args.method.job(), args.method.read_plan()?, args.retry, None)
}

pub fn tune(args: &TuneArgs) -> Result<u8> {
    let scope = &args.common.scope;
    // Shards would overwrite each other's plan, so unless one is named, `merge` writes it.
    let by_default = scope.shard()?.is_none().then(|| PLAN_FILE.into());
    let plan = args.plan.clone().filter(|_| !scope.is_slurm_task()).or(by_default);
    plan.as_deref().map(check_writable).transpose()?;
    args.common.execute(Job::Tune, None, 0, plan.as_deref())
}

/// Finds out before the work, and not after it, that a plan cannot be updated.
fn check_writable(path: &Path) -> Result<()> {
    if path.exists() {
        read_plan(path)?;
    }
    tempfile::tempfile_in(record::directory_of(path))
        .map(drop)
        .with_context(|| format!("cannot write {}; choose another --plan", path.display()))
}

impl Common {
    fn execute(&self, job: Job, plan: Option<Plan>, retries: u32, tuned: Option<&Path>) -> Result<u8> {
        let (config, flags) = (self.judging.file()?, self.judging.flags());
        let mut orders =
            Orders { retries, ..self.scope.orders(job, plan, Layers(vec![config.clone(), flags.clone()]))? };
        let (directory, interrupt) = (self.scope.directory()?, Interrupt::catch()?);
        let _claim = directory.claim()?;
        if let Some(shards) = self.scope.delegate(&directory, &config, &interrupt)? {
            return merge::join(&shards, || Ok(directory), tuned, self.format, &self.judging);
        }
        let session =
            self.scope.session(if job == Job::Tune { Verb::Tune } else { Verb::Run }, &orders, config, flags)?;
        let mut builder = continued(&directory, &session, &self.command)?;
        let invocation = Invocation {
            command: &self.command,
            directory: None,
            echo: self.format.echo(),
            interrupt: &interrupt,
            format_status: None,
        };
        let sessions = builder.run().sessions.len();
        let recorded = record::record(&invocation, session, &mut orders, &directory, &mut builder);
        let run = builder.finish();
        if run.sessions.len() == sessions {
            // The command never started. Only an empty directory can be removed this way.
            _ = std::fs::remove_dir(&directory.path);
            return recorded.map(|()| 2);
        }
        let written = tuned.map_or(Ok(()), |plan| write_plan(plan, &run));
        let assessment = Assessment::new(&run, &orders.layers);
        if job == Job::Tune && self.format == Format::Text {
            output::to_stdout(|out| output::write_text(out, &text::recommendations(&assessment, output::width())))?;
        }
        let published =
            Subject::Run(&assessment, std::slice::from_ref(&directory)).publish(self.format, Some(&directory.path));
        Ok(self.scope.exit_code(recorded.and(written).and(published)?, &interrupt))
    }
}
