//! `history`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use super::archive::{self, Archive};
use super::options::Judging;
use super::output::{Reports, Subject};
use crate::compare::profile::Profile;
use crate::config::Layers;
use crate::report::history::History;

#[derive(clap::Args)]
pub struct Args {
    /// Run directories, their summary.json, JMH's files, or directories of those
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A regression fails the gate if it does not show without this many latest runs
    #[arg(long, value_name = "N", default_value = "3")]
    latest: NonZeroUsize,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    judging: Judging,
}

pub fn history(args: &Args) -> Result<u8> {
    args.reports.format.check_for_several()?;
    let layers = Layers(vec![args.judging.file()?, args.judging.flags()]);
    let Archive { paths, runs, tracks, trouble, notes } = Archive::read(&args.inputs, &args.judging)?;
    let mut history = History::new(&runs, &tracks, args.latest.get(), trouble, notes, &layers);
    // Profiles are most of a summary, so only those beside a change are read.
    let mut wanted = BTreeMap::<usize, Vec<usize>>::new();
    history
        .wanted_profiles()
        .filter(|&(run, _)| runs[run].has_profiles)
        .for_each(|(run, entry)| wanted.entry(run).or_default().push(entry));
    let of_run = |(run, entries): (usize, Vec<usize>)| {
        let mut all = archive::load::<Profile>(&paths[run], &args.judging).map(|it| it.benchmarks).unwrap_or_default();
        entries.into_iter().filter_map(move |entry| Some(((run, entry), all.get_mut(entry)?.profile.take()?)))
    };
    history.profiles = wanted.into_par_iter().flat_map_iter(of_run).collect();
    Subject::History(&history).publish(args.reports.format, args.reports.directory()?.as_deref())
}
