//! The stopping rule of a steered fork: it asks the judge what the latest iterations would be worth as a measurement.
//! It is a function of the record so far, so a stored run replays to the same decisions.

use super::length::{self, Reading};
use super::probing;
use crate::config::Policy;
use crate::judge::activity::Activity;
use crate::judge::callers::Pending;
use crate::judge::load::PAGING;
use crate::judge::{Cause, Check, Disturbances, ForkJudgement, Reason, ReasonCode, State, Verdict};
use crate::judge::{judge_iterations, level, speed};
use crate::stats::forks::PRIOR;
use crate::stats::{CONFIDENCE, batch_means, half_width, variance};
use crate::timeline::event::{Decision, Lesson, Rule};
use crate::timeline::{Benchmark, Ending, Engine, Fork, Phase};
use crate::words::{change, count, duration};

/// A fork that reaches its limit in fewer iterations than this has had no chance to settle.
const FEWEST_BEFORE_GIVING_UP: usize = 12;
/// The code must stay the same for this share of a fork's time, or for as long as its declared measurement.
const QUIET: f64 = 0.25;
/// The shortest and the longest measurement, in seconds.
const MEASUREMENT: (f64, f64) = (1.0, 15.0);
/// The same when calibrating, which measures for as long as warmup took.
const CALIBRATION: (f64, f64) = (4.0, 30.0);
/// The seconds that a JVM takes to start and to end.
pub const FORK_START: f64 = 0.4;
/// A young fork of a large program can look like a loop for a moment, so it is not given up before this many seconds.
const YOUNG: f64 = 3.0;
/// When calibrating, a tier-up that is due within this many seconds is waited for, since a probe would take as long.
const SOON: f64 = 5.0;
/// Otherwise, it is where this many forks would wait for less than it takes to start again.
const WAITING_FORKS: f64 = 3.0;
/// Without evidence, warmup lasts this many seconds.
const BLIND_WARMUP: f64 = 5.0;

/// A decision, and what the fork is waiting for if it is to warm up further.
pub struct Next {
    pub decision: Decision,
    pub obstacle: Option<String>,
}

/// Why a fork is not warm, as a sentence.
enum Obstacle {
    Passing(String),
    Lasting(String),
}

type Step<T = Decision> = Result<T, Obstacle>;

impl From<&Reason> for Obstacle {
    fn from(reason: &Reason) -> Self {
        let is_lasting = reason.code.verdict() == Verdict::Unstable && reason.code != ReasonCode::Drift;
        if is_lasting { Self::Lasting(reason.message.clone()) } else { Self::Passing(reason.message.clone()) }
    }
}

impl Rule {
    pub fn decide(self, benchmark: &Benchmark, fork: &Fork, policy: &Policy) -> Next {
        let count = fork.windows.len();
        let decision = match benchmark.forks.last().map(|earlier| &earlier.ending) {
            _ if count == 0 => Decision::Warm,
            _ if self.probing => probing::decide(benchmark, fork, self.limit, policy),
            Some(Ending::Unsettled(cause)) => Decision::GiveUp(cause.clone()),
            _ if !fork.scores[count - 1].is_finite() => Decision::Keep(vec![count - 1]),
            _ => {
                let activity = Activity::new(benchmark, fork);
                let disturbances = Disturbances::new(&activity, policy);
                return Steering { rule: self, activity: &activity, disturbances, policy }.next();
            }
        };
        Next { decision, obstacle: None }
    }

    /// What follows an exception, unless it is the benchmark's own fault.
    pub fn excuse(self, benchmark: &Benchmark, fork: &Fork) -> Option<Decision> {
        let length = fork.settings?.measurement.seconds;
        let is_shortened = length < benchmark.declared?.measurement.seconds && !self.probing;
        let why = format!("it threw an exception in an iteration of {}", duration(length));
        (is_shortened && benchmark.setup.iteration_fixtures && self.may_discard)
            .then_some(Decision::Discard(Lesson::KeepLength(why)))
    }
}

struct Steering<'a> {
    rule: Rule,
    activity: &'a Activity<'a>,
    disturbances: Disturbances<'a>,
    policy: &'a Policy,
}

impl Steering<'_> {
    fn next(&self) -> Next {
        let fork = self.activity.fork;
        let from = fork.indices(Phase::Warmup).next_back().map_or(0, |index| index + 1);
        let measured: Vec<usize> = (from..fork.windows.len()).collect();
        let step = match measured[..] {
            _ if fork.is_torn_down => Ok(self.conclude(&measured)),
            [] => self.warm(),
            _ => self.measure(&measured),
        };
        match step {
            Ok(decision) => Next { decision, obstacle: None },
            Err(Obstacle::Lasting(cause)) if self.elapsed() >= YOUNG => {
                Next { decision: Decision::GiveUp(cause), obstacle: None }
            }
            Err(Obstacle::Lasting(cause) | Obstacle::Passing(cause)) => {
                Next { decision: self.persist(&cause), obstacle: Some(cause) }
            }
        }
    }

    /// Warms up further, while there is time.
    fn persist(&self, cause: &str) -> Decision {
        let (wall, iterations) = (self.activity.fork.wall_seconds(), self.activity.fork.windows.len());
        let after = format!("after {} and {}", duration(wall), count(iterations, "iteration"));
        if wall >= self.rule.limit && iterations >= FEWEST_BEFORE_GIVING_UP {
            Decision::GiveUp(format!("It was given up {after}. {cause}"))
        } else if wall >= self.rule.limit {
            Decision::OutOfTime(format!("A fork reached --fork-limit {after}. {cause}"))
        } else if self.is_over_budget() {
            Decision::OutOfTime(format!("A fork ran out of --budget {after}. {cause}"))
        } else {
            Decision::Warm
        }
    }

    fn is_over_budget(&self) -> bool {
        self.rule.budget.is_some_and(|budget| self.activity.fork.wall_seconds() >= budget)
    }

    fn elapsed(&self) -> f64 {
        self.activity.clock.total().elapsed
    }

    fn seconds(&self, indices: &[usize]) -> f64 {
        indices.iter().map(|&index| self.activity.fork.windows[index].seconds()).sum()
    }

    fn judge(&self, indices: &[usize]) -> ForkJudgement {
        judge_iterations(self.activity, indices, self.policy)
    }

    /// Measurement begins as soon as one iteration looks warm. If that was too soon, it counts as warmup.
    fn warm(&self) -> Step {
        let (fork, last) = (self.activity.fork, self.activity.fork.windows.len() - 1);
        let too_little = || Obstacle::Passing("Too little has run.".to_owned());
        let judged = self.judge(&[last]);
        self.holds(&judged, &[last])?;
        if let Some(cause) = judged.cause(last).cloned().or_else(|| self.disturbances.change_of_code(last)) {
            return Err(self.disturbed(&cause));
        }
        if let Some(decision) = self.hasten(&judged)? {
            return Ok(decision);
        }
        let patience =
            if judged.state(Check::Compiled) == State::Holds { self.rule.known_warmup } else { BLIND_WARMUP };
        if self.elapsed() < patience.min(self.rule.limit / 2.0) {
            return Err(too_little());
        }
        let has_test = fork.tests.last().is_some_and(|&test| test >= self.same_code_from());
        if self.wants_test() && !has_test && !self.is_length_harmless() {
            return Ok(Decision::Test);
        }
        Ok(if self.is_long_enough(&[]) && self.is_quiet_enough() { Decision::Last } else { Decision::Measure })
    }

    /// Decides about the callers that are climbing: to wait, to bring them forward, or to leave them to a probe.
    fn hasten(&self, judged: &ForkJudgement) -> Step<Option<Decision>> {
        let (fork, elapsed) = (self.activity.fork, self.elapsed());
        let may_try = self.policy.probe && !fork.runs_in_host();
        let is_attempted = |it: &Pending| fork.attempted.iter().any(|attempted| attempted.name == it.site.name);
        let is_far = |it: &&Pending| match self.rule.calibrating {
            true => it.due > elapsed + SOON && may_try && self.activity.benchmark.probes.is_empty(),
            false => WAITING_FORKS * (it.due - elapsed) > elapsed + FORK_START && !is_attempted(it),
        };
        let far: Vec<&Pending> = judged.pending.iter().filter(|it| it.pace.is_some()).filter(is_far).collect();
        let (guests, java): (Vec<&Pending>, Vec<_>) =
            far.iter().partition(|it| it.site.tier.engine() == Engine::Truffle);
        if !self.rule.calibrating && !guests.is_empty() {
            return Ok(Some(Decision::Promote(guests.into_iter().map(probing::promoted).collect())));
        }
        if !self.rule.calibrating && !java.is_empty() && may_try && self.rule.may_discard {
            return Ok(Some(Decision::Discard(Lesson::Hasten(probing::hasten(fork, judged)))));
        }
        let is_left = |it: &Pending| it.due >= self.rule.limit || (self.rule.calibrating && far.contains(&it));
        match judged.pending.iter().find(|it| !is_left(it) || is_attempted(it)) {
            Some(it) => Err(Obstacle::Passing(format!("The caller {} has not reached the top tier.", it.site.brief()))),
            None => Ok(None),
        }
    }

    /// An iteration that holds one operation or two cannot be told from a longer one.
    fn wants_test(&self) -> bool {
        let (fork, last) = (self.activity.fork, self.activity.fork.windows.len() - 1);
        let operation = self.activity.benchmark.invocation_seconds(fork.scores[last]);
        self.rule.may_discard && self.rule.test.is_some_and(|long| long > operation)
    }

    fn length(&self) -> Reading {
        length::read(self.activity, &self.disturbances, self.policy.tolerance)
    }

    fn is_length_harmless(&self) -> bool {
        self.length() == Reading::Harmless
    }

    /// What to do during measurement, or why warmup must resume.
    fn measure(&self, measured: &[usize]) -> Step {
        let fork = self.activity.fork;
        let rejections = self.disturbances.rejections(measured);
        let restarts = |cause: &Cause| cause.changes_code() || matches!(cause, Cause::Cold(_));
        let too_many = rejections.len() > 2 && 3 * rejections.len() > measured.len();
        // New code that left the level as it was costs only its own iteration.
        let is_lasting = |cause: &Cause| restarts(cause) && !matches!(cause, Cause::Moved(..));
        if let Some((_, cause)) = rejections.iter().find(|(_, cause)| too_many || is_lasting(cause)) {
            return Err(self.disturbed(cause));
        }
        let accepted: Vec<usize> =
            measured.iter().copied().filter(|index| rejections.iter().all(|(rejected, _)| rejected != index)).collect();
        if accepted.last() != measured.last() {
            return Ok(Decision::Measure);
        }
        if self.wants_test() && accepted.len() >= length::BESIDE {
            match self.length() {
                Reading::Harmless => {}
                Reading::Undecided => return Ok(Decision::Test),
                Reading::Matters(by) => {
                    let long = duration(self.rule.test.unwrap_or_default());
                    let why = format!("iterations of {long} change its time per operation by {}", change(by));
                    return Ok(Decision::Discard(Lesson::KeepLength(why)));
                }
            }
        }
        let is_tested = !self.wants_test() || self.is_length_harmless();
        if !is_tested || !self.is_long_enough(&accepted) || !self.is_quiet_enough() {
            return Ok(Decision::Measure);
        }
        // This is what the finished fork will be judged on.
        let judged = self.judge(&accepted);
        self.holds(&judged, &accepted)?;
        if let Some(decision) = self.hasten(&judged)? {
            return Ok(decision);
        }
        level::check(&[&judged.levels], self.policy)
            .reasons
            .iter()
            .filter(|it| it.code.verdict() < Verdict::Unverified)
            .try_for_each(|it| Err(Obstacle::from(it)))?;
        // A slow drift shows only over a share of the fork's life, however short the measurement.
        let latest: Vec<usize> =
            (self.quiet_from()..fork.windows.len()).filter(|it| !fork.tests.contains(it)).collect();
        self.is_level(&self.judge(&latest))?;
        Ok(if self.is_precise_enough(&accepted, &judged) { Decision::Last } else { Decision::Measure })
    }

    /// Whether one more iteration makes these a measurement.
    fn is_long_enough(&self, accepted: &[usize]) -> bool {
        let (fork, declared) = (self.activity.fork, self.activity.benchmark.declared.unwrap_or_default());
        let next =
            if accepted.is_empty() { self.next_seconds() } else { self.seconds(accepted) / accepted.len() as f64 };
        let least = match self.rule.calibrating {
            true => self
                .activity
                .clock
                .before(accepted.first().copied().unwrap_or(usize::MAX))
                .elapsed
                .clamp(CALIBRATION.0, CALIBRATION.1),
            false => self
                .rule
                .known_measurement
                .clamp(MEASUREMENT.0, MEASUREMENT.1)
                .min(self.declared_seconds().max(MEASUREMENT.0)),
        };
        let has_own_length = fork.settings.is_some_and(|it| it.measurement.seconds == declared.measurement.seconds);
        let fewest = if next >= MEASUREMENT.0 / 2.0 || has_own_length && next >= MEASUREMENT.0 { 3 } else { 5 };
        let fewest = if next >= MEASUREMENT.0 && !self.rule.calibrating {
            fewest.min(declared.measurement.iterations as usize)
        } else {
            fewest
        };
        self.seconds(accepted) + next >= least * 0.99 && accepted.len() + 1 >= fewest
    }

    fn next_seconds(&self) -> f64 {
        let fork = self.activity.fork;
        (0..fork.windows.len()).rfind(|index| !fork.tests.contains(index)).map_or(0.0, |index| self.seconds(&[index]))
    }

    fn declared_seconds(&self) -> f64 {
        let declared = self.activity.benchmark.declared.unwrap_or_default().measurement;
        f64::from(declared.iterations) * declared.seconds
    }

    /// The first iteration after the last change of code.
    fn same_code_from(&self) -> usize {
        let changed = (0..self.activity.fork.windows.len()).rfind(|&it| self.disturbances.change_of_code(it).is_some());
        changed.map_or(0, |index| index + 1)
    }

    /// Where the part begins in which the code must stay the same, if the next iteration is the last.
    fn quiet_from(&self) -> usize {
        let end = self.elapsed() + self.next_seconds();
        let start = end - (QUIET * end).min(self.declared_seconds().max(MEASUREMENT.0));
        let last = self.activity.fork.windows.len() - 1;
        (0..=last).rfind(|&index| self.activity.clock.before(index).elapsed <= start).unwrap_or(0)
    }

    /// After the code has changed, enough must follow to show whether the level did.
    fn is_quiet_enough(&self) -> bool {
        let since = self.activity.fork.windows.len() - self.same_code_from();
        self.same_code_from() <= self.quiet_from() && (since >= 2 || self.next_seconds() >= MEASUREMENT.0)
    }

    /// Measuring on pays only while it removes more error a second than another fork would (Kalibera and Jones,
    /// "Rigorous Benchmarking in Reasonable Time").
    fn is_precise_enough(&self, accepted: &[usize], judged: &ForkJudgement) -> bool {
        let scaling = level::scaling(&[&judged.levels]).filter(|_| self.rule.comparing);
        let levels = speed::levels(self.activity.benchmark, self.activity.fork, scaling);
        let levels: Vec<f64> = accepted.iter().map(|&index| levels[index]).collect();
        let (batches, seconds) = (batch_means(&levels), self.seconds(accepted));
        let between = self.rule.between_forks.map_or(PRIOR.variance, |deviation| deviation.powi(2));
        let another_fork = FORK_START + self.activity.clock.before(self.same_code_from()).elapsed;
        variance(&batches) / batches.len() as f64 <= between * seconds / another_fork
            || half_width(&batches, CONFIDENCE) <= self.policy.tolerance
            || seconds >= MEASUREMENT.1.min(self.declared_seconds())
            || self.is_over_budget()
    }

    /// The last iteration has run, and the trial's teardown with it, so nothing can be measured any more.
    fn conclude(&self, measured: &[usize]) -> Decision {
        let rejections = self.disturbances.rejections(measured);
        // A change at the very end is not passed over: the level after it is unknown.
        let is_kept = |index: &usize| {
            let cause = rejections.iter().find(|(rejected, _)| rejected == index);
            cause.is_none_or(|(_, cause)| {
                measured.last() == Some(index) && (cause.changes_code() || measured.len() == 1)
            })
        };
        let kept: Vec<usize> = measured.iter().copied().filter(is_kept).collect();
        let judged = self.judge(&kept);
        match judged.reasons().find(|reason| reason.code.verdict() == Verdict::Unwarmed) {
            Some(reason) if self.rule.may_discard => Decision::Discard(Lesson::WarmLonger(reason.message.clone())),
            _ => Decision::Keep(kept),
        }
    }

    fn disturbed(&self, cause: &Cause) -> Obstacle {
        Obstacle::Passing(format!("It is still disturbed: {}.", cause.describe(self.activity.fork)))
    }

    /// Whether no check fails, or is unknown only until more has run.
    fn holds(&self, judged: &ForkJudgement, indices: &[usize]) -> Step<()> {
        let is_obstacle =
            |it: &&Reason| it.code.verdict() < Verdict::Unverified || it.code == ReasonCode::TooFewSamples;
        if let Some(reason) = judged.reasons().filter(is_obstacle).min_by_key(|reason| reason.rank()) {
            return Err(reason.into());
        }
        // With a margin, so that the finished fork is not just over the line.
        if self.activity.mean_load(indices, |load| load.paging) >= PAGING.min(self.policy.tolerance) / 2.0 {
            return Err(Obstacle::Passing("The heap is still growing.".to_owned()));
        }
        self.is_level(judged)
    }

    /// A fork that can wait need make no allowance for the host.
    fn is_level(&self, judged: &ForkJudgement) -> Step<()> {
        level::own_movement(&judged.levels, self.policy.tolerance).map_or(Ok(()), |reason| Err((&reason).into()))
    }
}
