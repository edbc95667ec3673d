//! The flags that several commands share, and the configuration file behind them.

use std::fs;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::{Config, FailOn, Layers, Percent};
use crate::record::write_atomically;
use crate::timeline::Run;
use crate::tune::plan::{self, Plan};

const CONFIG_FILE: &str = "warmgate.toml";
pub const PLAN_FILE: &str = "warmgate-plan.toml";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Judging")]
pub struct Judging {
    /// How far from the steady score a result may land [default: 5%]
    #[arg(long, value_name = "PERCENT")]
    pub tolerance: Option<Percent>,
    /// For a comparison, the slowdown that counts as a regression [default: 5%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
    /// The most forks to run or recommend for a benchmark; in a live comparison, the total for a side [default there: 30]
    #[arg(long, value_name = "N")]
    pub max_forks: Option<NonZeroU32>,
    /// How much slower than the fastest fork the slowest may be [default: 25%]
    #[arg(long, value_name = "PERCENT")]
    pub fork_spread: Option<Percent>,
    /// Count every compilation as material
    #[arg(long)]
    pub strict: bool,
    /// Never run the extra fork that tries a pending tier-up; such a benchmark is then unverified
    #[arg(long)]
    pub no_probe: bool,
    /// What gives exit code 1, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub fail_on: Option<Vec<FailOn>>,
    /// For a comparison, what to gate on beside the time: allocation, warmup, or secondary results by name
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub gate_on: Option<Vec<String>>,
    /// Let a comparison pass whose base has no benchmarks to compare with
    #[arg(long)]
    pub allow_empty_base: bool,
    /// The configuration file [default: warmgate.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl Judging {
    pub fn flags(&self) -> Config {
        Config {
            tolerance: self.tolerance,
            threshold: self.threshold,
            fork_spread: self.fork_spread,
            strict: self.strict.then_some(true),
            probe: self.no_probe.then_some(false),
            max_forks: self.max_forks,
            fail_on: self.fail_on.clone(),
            gate_on: self.gate_on.clone(),
            allow_empty_base: self.allow_empty_base.then_some(true),
            ..Config::default()
        }
    }

    pub fn file(&self) -> Result<Config> {
        self.config.as_deref().map_or_else(|| config_in(Path::new("")), read_config)
    }

    /// The settings for a stored run: today's file and flags, each over the one that it ran with.
    pub fn layers_for(&self, run: &Run) -> Result<Layers> {
        let (config, flags) =
            run.sessions.last().map(|session| (session.config.clone(), session.flags.clone())).unwrap_or_default();
        Ok(Layers(vec![config.without_gate(), self.file()?, flags.without_gate(), self.flags()]))
    }
}

/// The configuration file of a directory, if it has one.
pub fn config_in(directory: &Path) -> Result<Config> {
    let path = directory.join(CONFIG_FILE);
    if path.exists() { read_config(&path) } else { Ok(Config::default()) }
}

fn read_config(path: &Path) -> Result<Config> {
    toml::from_str(&read_text(path)?).with_context(|| path.display().to_string())
}

pub fn read_plan(path: &Path) -> Result<Plan> {
    Plan::parse(&read_text(path)?).with_context(|| path.display().to_string())
}

/// Adds a run's confirmed settings to a plan, if it has any.
pub fn write_plan(path: &Path, run: &Run) -> Result<()> {
    if run.benchmarks.iter().any(|benchmark| benchmark.tuning.as_ref().is_some_and(|tuning| tuning.settings.is_some()))
    {
        let old = path.exists().then(|| read_text(path)).transpose()?;
        let text = plan::updated(old.as_deref(), run).with_context(|| path.display().to_string())?;
        write_atomically(path, |file| Ok(file.write_all(text.as_bytes())?))?;
        super::output::complain(&format!("wrote {0}; apply it with `warmgate run --plan {0}`", path.display()));
    }
    Ok(())
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    anyhow::ensure!(!is_malformed, "{} is not Unicode text; save it as UTF-8", path.display());
    Ok(text.into_owned())
}
