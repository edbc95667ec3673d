//! The forks of a benchmark come in rounds. This says what JMH is told of each, and how many an adaptive run gets.

use super::length;
use crate::config::Policy;
use crate::judge::{Judgement, ReasonCode, Verdict};
use crate::stats::forks::Precision;
use crate::stats::mean;
use crate::timeline::{Benchmark, Fork, Phase, Purpose, Settings, Stage, Tuning};

/// The first round of an adaptive run.
const FIRST_FORKS: u32 = 2;
/// Two forks can agree by chance, so a third is spared only where a fork takes this many seconds.
const COSTLY_FORK: f64 = 8.0;
/// Unless the user says otherwise, forks beyond the third stop at this many, and at this many seconds for the benchmark.
const MOST_FORKS: u32 = 10;
const ALLOWANCE: f64 = 20.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Round {
    Run {
        settings: Settings,
        purpose: Purpose,
        fresh: bool,
        steered: bool,
    },
    /// An extra fork, which JMH does not see.
    Probe,
    Done(Option<Tuning>),
}

/// What JMH is told before a steered round. The counts are nominal, for its estimate of the time.
pub fn steered_settings(benchmark: &Benchmark, own: Settings, forks: u32) -> Settings {
    let stage = Stage { iterations: 5, seconds: length::seconds(benchmark, own) };
    Settings { forks, warmup: stage, measurement: stage }
}

/// The settings for JMH to state. Where forks differ, the counts are those that every fork reached.
pub fn stated_settings(benchmark: &Benchmark, last: Settings) -> Settings {
    let Some(steered) = benchmark.forks.iter().rfind(|fork| fork.steered).and_then(|fork| fork.settings) else {
        return last;
    };
    let scored = || benchmark.measured_forks().filter(|fork| fork.counts());
    let fewest = |phase| scored().map(|fork| fork.indices(phase).count() as u32).min().unwrap_or(0);
    Settings {
        forks: scored().count() as u32,
        warmup: Stage { iterations: fewest(Phase::Warmup), ..steered.warmup },
        measurement: Stage { iterations: fewest(Phase::Measurement), ..steered.measurement },
    }
}

pub fn first_forks(benchmark: &Benchmark, own: Settings, policy: &Policy) -> u32 {
    if benchmark.forks_chosen { own.forks } else { FIRST_FORKS }.min(policy.max_forks.unwrap_or(u32::MAX))
}

/// How many forks to add to an adaptive run that has taken some seconds so far.
pub fn more_forks(benchmark: &Benchmark, judged: &Judgement, seconds: f64, policy: &Policy) -> u32 {
    // Forks that disagree may only have met the host at different moments, which a longer one can show.
    let is_final = |code: ReasonCode| code.verdict() <= Verdict::Unstable && code != ReasonCode::ForksDisagree;
    let has_hope = !judged.reasons.iter().any(|reason| is_final(reason.code));
    let Some(precision) = judged.precision.filter(|_| has_hope) else { return 0 };
    let have = benchmark.measured_forks().count() as u32;
    let each = mean(&benchmark.forks.iter().map(Fork::wall_seconds).collect::<Vec<_>>());
    let most = match policy.max_forks {
        Some(most) => most,
        None if benchmark.forks_chosen => 0,
        None => (have + ((ALLOWANCE - seconds) / each) as u32).clamp(3, MOST_FORKS),
    };
    wanted_forks(precision, each, policy.tolerance).min(most).saturating_sub(have)
}

/// A spread that comes from few forks is rough, so their number is at most doubled before it is looked at again.
fn wanted_forks(precision: Precision, each: f64, tolerance: f64) -> u32 {
    let fewest = if each < COSTLY_FORK { 3 } else { FIRST_FORKS };
    precision.forks_for(tolerance).unwrap_or(u32::MAX).min(2 * precision.forks).max(fewest)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::stats::forks::{PRIOR, prior};
    use crate::testing::Forks;

    /// Stopping early must not leave the reported 95% interval covering much less.
    #[test]
    fn the_interval_keeps_its_coverage_when_forks_adapt() {
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        for (each, most) in [(2.0, 3), (2.0, 10), (30.0, 3)] {
            let covered = (0..4000).filter(|_| {
                let (forks, mut levels, mut wanted) = (Forks::new(&mut random), Vec::new(), FIRST_FORKS);
                loop {
                    levels.resize_with(wanted as usize, || forks.level(&mut random));
                    let precision = Precision::new(&levels, prior(PRIOR, 0.0, None));
                    wanted = wanted_forks(precision, each, 0.05).min(most);
                    if wanted <= precision.forks {
                        return mean(&levels).abs() <= precision.margin();
                    }
                }
            });
            let coverage = covered.count() as f64 / 4000.0;
            println!("forks of {each} s, at most {most}: coverage {coverage}");
            assert!(coverage >= 0.93, "{coverage}");
        }
    }
}
