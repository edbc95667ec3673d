//! `compare`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::checkout::Checkout;
use super::live::{self, Command};
use super::options::{Judging, config_in};
use super::output::{Format, Subject, directory_for_reports};
use super::scope::{Choice, Scope};
use super::{inputs, merge};
use crate::config::{Config, Layers};
use crate::record::{Echo, Interrupt, RunDir};
use crate::report::Comparison;
use crate::timeline::{Role, Run, Verb};
use crate::tune::plan::Plan;

#[derive(clap::Args)]
pub struct Args {
    /// Run directories or JMH files: one or more to compare against, and last the one to judge
    #[arg(value_names = ["BASE", "HEAD"], num_args = 2.., conflicts_with_all = ["base_cmd", "head_cmd", "base_ref", "base_dir", "head_dir", "build", "command", "adaptive", "resume", "include", "budget", "shard", "slurm"])]
    inputs: Vec<PathBuf>,
    /// The shell command that runs the base's benchmarks
    #[arg(long, value_name = "CMD")]
    base_cmd: Option<OsString>,
    /// The shell command that runs the head's benchmarks
    #[arg(long, value_name = "CMD")]
    head_cmd: Option<OsString>,
    /// Where the base's command runs [default: here]
    #[arg(long, value_name = "DIR")]
    base_dir: Option<PathBuf>,
    /// Where the head's command runs [default: here]
    #[arg(long, value_name = "DIR")]
    head_dir: Option<PathBuf>,
    /// Run the base in a temporary clone of this commit
    #[arg(long, value_name = "REF", conflicts_with = "base_dir")]
    base_ref: Option<String>,
    /// A shell command that is run once in each side's directory, before its benchmarks
    #[arg(long, value_name = "CMD")]
    build: Option<OsString>,
    #[command(flatten)]
    method: Choice,
    /// What goes to standard output
    #[arg(long, default_value = "text")]
    format: Format,
    /// Show the output of both commands, which otherwise goes to the run directory unless one fails
    #[arg(long)]
    verbose: bool,
    /// The command for each side that has none of its own
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    judging: Judging,
}

pub fn compare(args: &Args) -> Result<u8> {
    args.format.check_for_several()?;
    let plan = args.method.read_plan()?;
    let Some((head, bases)) = args.inputs.split_last() else { return compare_live(args, plan) };
    let piped = args.inputs.iter().filter(|input| *input == Path::new("-")).count();
    ensure!(piped <= 1, "only one side can come from standard input");
    let (base, head) = rayon::join(|| read_base(bases), || inputs::read(head));
    let (base, head) = (base?, head?);
    let out = directory_for_reports(args.scope.out.as_deref())?;
    let comparison = Comparison::new(&base, &head, &args.judging.layers_for(&head)?, plan.as_ref());
    Subject::Comparison(&comparison).publish(args.format, out.as_deref())
}

/// Several runs count as more forks of one, where their scores mean the same.
fn read_base(paths: &[PathBuf]) -> Result<Run> {
    if let [path] = paths {
        return inputs::read(path);
    }
    let (mut base, _) = inputs::read_all(paths)?;
    let meaning =
        |setup: &crate::timeline::Setup| (setup.operations_per_invocation.unwrap_or(1), setup.batch_size.unwrap_or(1));
    base.pool_forks(|one, other| meaning(one) == meaning(other));
    Ok(base)
}

/// Its output goes to standard error, since standard output may be a report.
fn build(line: &OsString, role: Role, at: Option<&Path>) -> Result<()> {
    let mut command = std::process::Command::new("sh");
    let status =
        command.arg("-c").arg(line).current_dir(at.unwrap_or(Path::new("."))).stdout(std::io::stderr()).status()?;
    ensure!(status.success(), "--build failed for the {role} ({status}); see its output");
    Ok(())
}

fn compare_live(args: &Args, plan: Option<Plan>) -> Result<u8> {
    let words = |own: &Option<OsString>| match own {
        Some(line) => Ok(vec!["sh".into(), "-c".into(), line.clone()]),
        None if args.command.is_empty() => {
            bail!("give BASE and HEAD, or --base-cmd and --head-cmd, or --base-ref REF -- CMD")
        }
        None => Ok(args.command.clone()),
    };
    let (base_words, head_words) = (words(&args.base_cmd)?, words(&args.head_cmd)?);
    for directory in args.base_dir.iter().chain(&args.head_dir) {
        ensure!(directory.is_dir(), "{} is not a directory", directory.display());
    }
    let (config, flags) = (args.judging.file()?, args.judging.flags());
    let interrupt = Interrupt::catch()?;
    let checkout =
        args.base_ref.as_deref().map(|reference| Checkout::new(reference, args.head_dir.as_deref())).transpose()?;
    let directory = args.scope.directory()?;
    let _claim = directory.claim()?;
    if let Some(shards) = args.scope.delegate(&directory, &config, &interrupt)? {
        return merge::publish_comparison(
            &merge::join_comparison(&shards, || Ok(directory))?,
            plan.as_ref(),
            args.format,
            &args.judging,
        );
    }
    let mut orders = args.scope.orders(args.method.job(), plan, Layers(vec![config.clone(), flags.clone()]))?;
    let base_dir = checkout.as_ref().map(|checkout| checkout.directory.as_path()).or(args.base_dir.as_deref());
    // Each side's own file says which versions its benchmarks have.
    let stored = |directory: Option<&Path>| -> Result<Config> {
        directory.map_or_else(|| Ok(config.clone()), |directory| Ok(config.with_versions_of(config_in(directory)?)))
    };
    let side = |role, words, at| -> Result<Command> {
        let session = args.scope.session(Verb::Compare, &orders, stored(at)?, flags.clone())?;
        Ok(Command { role, words, at, session, directory: RunDir::ensure(&directory.side(role).path)? })
    };
    let commands = [side(Role::Base, base_words, base_dir)?, side(Role::Head, head_words, args.head_dir.as_deref())?];
    if let Some(line) = &args.build {
        let [base, head] = &commands;
        build(line, Role::Head, head.at)?;
        // A base that is too old to have benchmarks may have nothing to build either.
        let built = if base.at == head.at { Ok(()) } else { build(line, Role::Base, base.at) };
        built.or_else(|error| if orders.layers.allows_empty_base() { Ok(()) } else { Err(error) })?;
    }
    let echo = if args.verbose { args.format.echo() } else { Echo::Hidden };
    live::alternate(&commands, &mut orders, echo, &interrupt)?;
    let code = merge::publish_comparison(&directory, orders.plan.as_ref(), args.format, &args.judging)?;
    Ok(args.scope.exit_code(code, &interrupt))
}
