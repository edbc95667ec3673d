//! Joins shards into one run. Their sessions are copied as they are, so each keeps its host.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, bail, ensure};

use crate::record::{RunDir, load};
use crate::timeline::event::Skip;
use crate::timeline::{Identity, Run, Shard, Task};

/// What all shards of one run have in common.
#[derive(PartialEq)]
struct Kinship {
    count: u32,
    job: Task,
    revision: Option<String>,
    /// Each benchmark, with the checksum of its code and whether `--include` left it out.
    suite: BTreeMap<(Identity, usize), (Option<String>, bool)>,
}

/// Checks that the shards are the whole of one run, with each benchmark in it once.
pub fn check_whole(shards: &[RunDir]) -> Result<()> {
    let mut first: Option<(&RunDir, Kinship)> = None;
    let (mut places, mut runners) = (BTreeMap::new(), BTreeMap::new());
    for directory in shards {
        let (name, run) = (directory.path.display(), load(&RunDir::open(&directory.path)?)?.finish());
        let (shard, kinship) =
            describe(&run).with_context(|| format!("{name} is not a shard; record it with --shard"))?;
        let finish = run.sessions.last().and_then(|session| session.finish.as_ref());
        ensure!(
            finish.is_some_and(|finish| !finish.interrupted),
            "shard {shard} in {name} is unfinished; continue it with --resume"
        );
        if let Some((other, known)) = &first
            && let Some(difference) = kinship.difference(known)
        {
            bail!("shard {shard} in {name} is from another run than {}: {difference}", other.path.display());
        }
        if let Some(other) = places.insert(shard.index, directory) {
            bail!("shard {shard} is given twice, in {} and in {name}; leave one out", other.path.display());
        }
        for benchmark in run.benchmarks.into_iter().filter(|benchmark| benchmark.is_wanted()) {
            if let Some(other) = runners.insert((benchmark.portable_id(), benchmark.occurrence), shard) {
                bail!(
                    "{} ran in both shard {other} and shard {shard}; give every shard the same plan and options",
                    benchmark.id
                );
            }
        }
        first.get_or_insert((directory, kinship));
    }
    let (_, kinship) = first.context("there is no shard to merge")?;
    let missing: Vec<_> = (1..=kinship.count)
        .filter(|index| !places.contains_key(index))
        .take(20)
        .map(|index| Shard { index, count: kinship.count }.to_string())
        .collect();
    ensure!(missing.is_empty(), "shard {} is missing; run it, and merge all {}", missing.join(", "), kinship.count);
    if let Some(((id, _), _)) =
        kinship.suite.iter().find(|(key, (_, is_excluded))| !is_excluded && !runners.contains_key(key))
    {
        bail!("{id} ran in no shard; give every shard the same plan and options");
    }
    Ok(())
}

pub fn join(shards: &[RunDir], out: &RunDir) -> Result<()> {
    let sessions =
        shards.iter().flat_map(|directory| (0..directory.sessions()).map(move |session| (directory, session)));
    // The first journal makes a directory a run, so it comes last: a merge that breaks off leaves no smaller run.
    for (number, (directory, session)) in sessions.enumerate().collect::<Vec<_>>().into_iter().rev() {
        for (from, to) in [(directory.log(session), out.log(number)), (directory.events(session), out.events(number))] {
            fs::copy(&from, &to).with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))?;
        }
    }
    Ok(())
}

fn describe(run: &Run) -> Option<(Shard, Kinship)> {
    let session = run.sessions.last()?;
    let shard = session
        .shard
        .filter(|_| run.sessions.iter().all(|other| other.shard.is_none() || other.shard == session.shard))?;
    let suite = run.benchmarks.iter().map(|benchmark| {
        (
            (benchmark.portable_id(), benchmark.occurrence),
            (benchmark.setup.code.clone(), benchmark.skipped == Some(Skip::Excluded)),
        )
    });
    Some((
        shard,
        Kinship { count: shard.count, job: session.job?, revision: session.revision.clone(), suite: suite.collect() },
    ))
}

impl Kinship {
    fn difference(&self, other: &Self) -> Option<String> {
        let odd_one = |a: &Self, b: &Self| {
            a.suite
                .iter()
                .find(|(key, facts)| b.suite.get(key) != Some(facts))
                .map(|((id, _), _)| format!("they differ in {id}"))
        };
        if self.count != other.count {
            Some(format!("one of {} shards, not of {}", self.count, other.count))
        } else if self.job != other.job {
            Some(format!("`{}`, not `{}`", self.job, other.job))
        } else if self.revision.is_some() && other.revision.is_some() && self.revision != other.revision {
            Some("they ran on different git commits".to_owned())
        } else {
            odd_one(self, other).or_else(|| odd_one(other, self))
        }
    }
}
