//! What stands against one run.

use super::objection::{Objection, Rules};
use crate::config::{FailOn, Policy};
use crate::judge::Verdict;
use crate::timeline::event::Skip;
use crate::timeline::{Identity, Run};
use crate::words::count;

pub fn objection_to_verdict(id: &Identity, verdict: Verdict, policy: &Policy, rules: Rules) -> Option<Objection> {
    let own = match verdict {
        Verdict::Failed => FailOn::Failed,
        _ if policy.known_unstable => return None,
        Verdict::Unstable => FailOn::Unstable,
        Verdict::Unwarmed => FailOn::Unwarmed,
        Verdict::Unverified => FailOn::Unverified,
        Verdict::Stable => return None,
    };
    let is = if verdict == Verdict::Failed { "has" } else { "is" };
    rules.fail_on.contains(&own).then(|| Objection::Found(format!("{} {is} {}", id.short(), verdict.label())))
}

/// `has_failure` says whether a failed benchmark explains the command's exit code.
pub fn objections_to_run(run: &Run, has_failure: bool) -> Vec<Objection> {
    let broken = recording_error(run, has_failure).or_else(|| why_empty(run)).map(Objection::Broken);
    let partial = run.is_partial().then(|| Objection::Lacking("a part of the run is missing".to_owned()));
    broken.into_iter().chain(partial).collect()
}

/// Why the command did not do its job.
pub(super) fn recording_error(run: &Run, has_failure: bool) -> Option<String> {
    run.last_sessions().find_map(|session| {
        let finish = session.finish.as_ref()?;
        let unexplained =
            || format!("the command {}, and no failed benchmark explains it; see its output", finish.ending());
        match &finish.trouble {
            _ if finish.interrupted => Some("it was interrupted; continue it with --resume".to_owned()),
            Some(trouble) => Some(trouble.clone()),
            None => (finish.exit_code != Some(0) && !has_failure).then(unexplained),
        }
    })
}

pub(super) fn is_shard(run: &Run) -> bool {
    run.benchmarks.iter().any(|benchmark| benchmark.skipped == Some(Skip::OtherShard))
}

/// A shard may rightly have nothing to do; any other empty run is an error.
pub(super) fn why_empty(run: &Run) -> Option<String> {
    if is_shard(run) || run.benchmarks.iter().any(|benchmark| benchmark.is_wanted()) {
        None
    } else if run.benchmarks.iter().any(|benchmark| benchmark.skipped == Some(Skip::Excluded)) {
        Some(format!("--include matches none of the {}", count(run.benchmarks.len(), "benchmark")))
    } else {
        Some("there is no benchmark in the input".to_owned())
    }
}
