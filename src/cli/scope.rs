//! The flags that choose what a live run does, and where it is recorded.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::options::read_plan;
use super::output;
use crate::cluster::slurm::Array;
use crate::config::{Config, Layers, Pattern};
use crate::record::{self, Interrupt, RunDir};
use crate::secrets::Secrets;
use crate::steer::{Job, Orders, Sharder};
use crate::timeline::{Builder, Method, Session, Shard, Task, Verb};
use crate::tune::plan::Plan;

/// Where each benchmark's settings come from.
#[derive(Clone, clap::Args)]
pub struct Choice {
    /// Warm up only until warm, replace rejected iterations, and stop when precise enough
    #[arg(long)]
    pub adaptive: bool,
    /// Apply the settings that `tune` wrote
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
}

impl Choice {
    pub fn job(&self) -> Job {
        if self.adaptive { Job::Adaptive } else { Job::Verify }
    }

    pub fn read_plan(&self) -> Result<Option<Plan>> {
        self.plan.as_deref().map(read_plan).transpose()
    }
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Choosing what runs")]
pub struct Scope {
    /// The run directory, which must be new or empty [default: a new one under warmgate-runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Continue the interrupted run in this directory
    #[arg(long, value_name = "DIR", conflicts_with = "out")]
    resume: Option<PathBuf>,
    /// Run only benchmarks whose name and parameters match, as in `Sort.quick size=10`
    #[arg(long, value_name = "REGEX")]
    include: Option<Pattern>,
    /// Start nothing more after this long, such as 90s or 30m
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    pub budget: Option<Duration>,
    /// How long an adaptive or calibrating fork may try to settle, and any fork may outstay JMH's timeout [default: 3m]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    fork_limit: Option<Duration>,
    /// Run share I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run N shards as a Slurm job array, and merge them
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    slurm: Option<NonZeroU32>,
    /// An option for sbatch, such as --sbatch=--partition=bench; may be repeated
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Set in the job's script: this is one task of the array that records below DIR.
    #[arg(long, value_name = "DIR", hide = true, requires = "slurm")]
    slurm_task: Option<PathBuf>,
}

impl Scope {
    pub fn is_slurm_task(&self) -> bool {
        self.slurm_task.is_some()
    }

    pub fn shard(&self) -> Result<Option<Shard>> {
        let Some(count) = self.slurm.filter(|_| self.is_slurm_task()) else { return Ok(self.shard) };
        let index = env::var("SLURM_ARRAY_TASK_ID").context("this is no task of a Slurm job array")?;
        format!("{index}/{count}").parse().map(Some).map_err(anyhow::Error::msg)
    }

    /// The directory to record in. A task of Slurm's resumes whatever is in its own.
    pub fn directory(&self) -> Result<RunDir> {
        if let Some((parent, shard)) = self.slurm_task.as_ref().zip(self.shard()?) {
            return RunDir::ensure(&shard_path(parent, shard.index));
        }
        let Some(path) = &self.resume else { return RunDir::create(self.out.as_deref()) };
        let directory = RunDir { path: path.clone() };
        let is_ours = directory.sessions() > 0
            || directory.is_comparison()
            || path.join("slurm-1.log").exists()
            || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        ensure!(is_ours, "{} is not a run directory, so there is nothing to resume; start with --out", path.display());
        Ok(directory)
    }

    /// With `--slurm`, has the cluster run this same command line as shards, and gives their directories.
    pub fn delegate(&self, directory: &RunDir, config: &Config, interrupt: &Interrupt) -> Result<Option<Vec<RunDir>>> {
        let Some(tasks) = self.slurm.filter(|_| !self.is_slurm_task()) else { return Ok(None) };
        ensure!(
            directory.sessions() == 0 && !directory.is_comparison(),
            "{} already holds a whole run; choose another --out",
            directory.path.display()
        );
        let path = std::path::absolute(&directory.path)?;
        let mut command: Vec<OsString> = env::args_os().collect();
        command[0] = env::current_exe()?.into();
        command.splice(2..2, ["--slurm-task".into(), path.clone().into()]);
        let options = [&config.sbatch[..], &self.sbatch].concat();
        Array { tasks: tasks.get(), command, options: &options, directory: &path }.run(interrupt, output::complain)?;
        Ok(Some((1..=tasks.get()).map(|index| RunDir { path: shard_path(&directory.path, index) }).collect()))
    }

    /// The gate is the merged run's, so a task succeeds whenever it has recorded its share.
    pub fn exit_code(&self, gate: u8, interrupt: &Interrupt) -> u8 {
        match gate {
            _ if interrupt.is_raised() => 2,
            1 if self.is_slurm_task() => 0,
            gate => gate,
        }
    }

    pub fn orders(&self, job: Job, plan: Option<Plan>, layers: Layers) -> Result<Orders> {
        let times = plan.iter().flat_map(Plan::entries).map(|(id, entry)| (id.clone(), entry.seconds()));
        let times = times.filter(|(id, _)| self.include.as_ref().is_none_or(|include| include.matches(id)));
        Ok(Orders {
            job,
            layers,
            sharder: self.shard()?.map(|shard| Sharder::new(shard, times)),
            plan,
            include: self.include.clone(),
            budget: self.budget.map(|budget| budget.as_secs_f64()),
            fork_limit: self.fork_limit.map(|limit| limit.as_secs_f64()),
            ..Orders::default()
        })
    }

    /// What a session stores of how it was asked to run.
    pub fn session(&self, verb: Verb, orders: &Orders, config: Config, flags: Config) -> Result<Session> {
        let method = match (orders.job, &orders.plan) {
            (Job::Adaptive, _) => Method::Adaptive,
            (Job::Verify, Some(_)) => Method::Planned,
            _ => Method::Declared,
        };
        Ok(Session {
            job: Some(Task { verb, method }),
            shard: self.shard()?,
            config: Config { sbatch: Vec::new(), ..config },
            flags,
            ..Session::default()
        })
    }
}

fn shard_path(parent: &Path, index: u32) -> PathBuf {
    parent.join(format!("shard-{index}"))
}

/// The record that a session is added to. It must have been made by the same job.
pub fn continued(directory: &RunDir, session: &Session, command: &[OsString]) -> Result<Builder> {
    let builder = record::load(directory)?;
    if let Some((earlier, task)) = builder.run().sessions.iter().rev().find_map(|it| Some((it, it.job?))) {
        let shard = earlier.shard.map(|shard| format!(" --shard {shard}")).unwrap_or_default();
        ensure!(
            (&earlier.job, earlier.shard, &earlier.command)
                == (&session.job, session.shard, &Secrets::from_environment().command(command)),
            "{} was recorded by `{task}{shard} -- {}`; resume it with the same, or start afresh with --out",
            directory.path.display(),
            shell_words::join(&earlier.command)
        );
    }
    Ok(builder)
}
