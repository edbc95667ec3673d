//! `merge`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::options::{Judging, PLAN_FILE, read_plan, write_plan};
use super::output::{Format, Subject};
use crate::cluster;
use crate::record::{RunDir, load};
use crate::report::{Assessment, Comparison};
use crate::timeline::Role;
use crate::tune::plan::Plan;

#[derive(clap::Args)]
pub struct Args {
    /// Every shard's run directory
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The merged run's directory, which must be new or empty
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// For shards of `tune`, the plan to write or update [default: warmgate-plan.toml]; for those of `compare`, the one they ran with
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// What goes to standard output
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    judging: Judging,
}

pub fn merge(args: &Args) -> Result<u8> {
    let shards: Vec<_> = args.shards.iter().map(|path| RunDir { path: path.clone() }).collect();
    let out = || RunDir::create(args.out.as_deref());
    if !shards.iter().any(RunDir::is_comparison) {
        return join(
            &shards,
            out,
            Some(args.plan.as_deref().unwrap_or(PLAN_FILE.as_ref())),
            args.format,
            &args.judging,
        );
    }
    let directory = join_comparison(&shards, out)?;
    let plan = args.plan.as_deref().map(read_plan).transpose()?;
    publish_comparison(&directory, plan.as_ref(), args.format, &args.judging)
}

/// Merges the shards of a run or a tuning, and publishes the whole.
pub fn join(
    shards: &[RunDir],
    out: impl FnOnce() -> Result<RunDir>,
    plan: Option<&Path>,
    format: Format,
    judging: &Judging,
) -> Result<u8> {
    cluster::check_whole(shards)?;
    let directory = out()?;
    cluster::join(shards, &directory)?;
    let run = load(&directory)?.finish();
    plan.map(|plan| write_plan(plan, &run)).transpose()?;
    Subject::Run(&Assessment::new(&run, &judging.layers_for(&run)?), std::slice::from_ref(&directory))
        .publish(format, Some(&directory.path))
}

pub fn join_comparison(shards: &[RunDir], out: impl FnOnce() -> Result<RunDir>) -> Result<RunDir> {
    let sides =
        [Role::Head, Role::Base].map(|role| (role, shards.iter().map(|shard| shard.side(role)).collect::<Vec<_>>()));
    sides.iter().try_for_each(|(role, shards)| cluster::check_whole(shards).with_context(|| format!("the {role}")))?;
    let directory = out()?;
    sides.iter().try_for_each(|(role, shards)| cluster::join(shards, &RunDir::ensure(&directory.side(*role).path)?))?;
    Ok(directory)
}

/// Publishes the comparison whose sides are recorded in `base` and `head` below a directory.
pub fn publish_comparison(directory: &RunDir, plan: Option<&Plan>, format: Format, judging: &Judging) -> Result<u8> {
    let side = |role| load(&directory.side(role)).map(|builder| builder.finish());
    let (base, head) = (side(Role::Base)?, side(Role::Head)?);
    Subject::Comparison(&Comparison::new(&base, &head, &judging.layers_for(&head)?, plan))
        .publish(format, Some(&directory.path))
}
