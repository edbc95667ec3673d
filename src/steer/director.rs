//! Answers the questions of a live run: whether to run a benchmark, and with which forks.

use std::collections::HashMap;

use super::orders::{Job, Orders, Sampling, find_iteration_bound_profiler};
use super::progress::Progress;
use super::rounds::{self, Round};
use super::{length, lessons, probing, tuning};
use crate::config::Policy;
use crate::judge::{Judgement, Verdict, judge_forks};
use crate::timeline::event::{Attempted, Declared, Rule, Skip};
use crate::timeline::{Benchmark, Ending, Identity, Mode, Purpose, Settings};
use crate::tune::Pace;

/// The seconds that an adaptive fork is expected to take before any has run, and how many such forks tuning takes.
const USUAL_FORK: f64 = 5.0;
const USUAL_TUNING: f64 = 10.0;

/// How the next fork of a benchmark is run.
#[derive(Clone, Default)]
pub struct ForkOrders {
    /// Where it is steered: by which rule, and in iterations of how many seconds.
    pub steering: Option<(Rule, f64)>,
    /// The tier-ups that it brings forward.
    pub attempted: Vec<Attempted>,
}

/// A benchmark whose rounds are being run.
#[derive(Default)]
struct Current {
    began: f64,
    /// When its share of the budget ends.
    deadline: f64,
    /// The settings of the last round, and whether it was steered.
    last: Settings,
    steered: bool,
    /// The forks that the benchmark is to have after it.
    wanted: u32,
    retries: u32,
    /// Set while the round is a probe.
    probe: Option<probing::Probe>,
}

pub struct Director<'a> {
    pub orders: &'a mut Orders,
    current: HashMap<Identity, Current>,
    forks: HashMap<Identity, ForkOrders>,
    progress: Progress,
}

impl<'a> Director<'a> {
    pub fn new(orders: &'a mut Orders) -> Self {
        Self { orders, current: HashMap::new(), forks: HashMap::new(), progress: Progress::default() }
    }

    /// Whether a declared benchmark is skipped. `known` is what earlier sessions made of it.
    pub fn skip(
        &mut self,
        declared: &Declared,
        occurrence: usize,
        known: Option<&Benchmark>,
        now: f64,
    ) -> Option<Skip> {
        let (orders, id) = (&mut *self.orders, &declared.id);
        let is_wanted = match &orders.sampling {
            Some(Sampling::Selected(keys)) => keys.contains_key(&(id.clone(), occurrence)),
            _ => known.is_none_or(|known| !known.done),
        };
        if orders.include.as_ref().is_some_and(|include| !include.matches(id)) {
            Some(Skip::Excluded)
        } else if orders
            .sharder
            .as_mut()
            .is_some_and(|sharder| !sharder.takes(&id.portable(declared.setup.threads_by_cores)))
        {
            Some(Skip::OtherShard)
        } else if !is_wanted {
            Some(Skip::Finished)
        } else {
            self.is_too_late(id, now).then_some(Skip::Budget)
        }
    }

    /// Whether the budget ran out before a benchmark was started.
    pub fn is_too_late(&self, id: &Identity, now: f64) -> bool {
        self.orders.budget.is_some_and(|budget| now >= budget) && !self.current.contains_key(id)
    }

    /// Takes a benchmark on, and gives the settings that JMH should expect; or refuses the whole run.
    pub fn admit(&mut self, benchmark: &Benchmark, declared: &Declared) -> Result<Settings, String> {
        let (id, own) = (&benchmark.id, declared.settings);
        let steers = self.steers(benchmark) && (own.forks > 0 || self.orders.job != Job::Tune);
        if let Some(profiler) = find_iteration_bound_profiler(&declared.setup).filter(|_| steers) {
            return Err(format!(
                "the profiler '{profiler}' starts and stops by the declared iterations, which warmgate would change; \
                 tune without it, then profile with `warmgate run --plan`"
            ));
        }
        self.current.remove(id);
        self.forks.remove(id);
        if own.forks == 0 && steers && own.warmup.iterations > 0 {
            self.forks.insert(id.clone(), self.steered_fork(benchmark, None, false));
            return Ok(rounds::steered_settings(benchmark, own, 0));
        } else if own.forks == 0 {
            return Ok(own);
        }
        let settings = self.first_settings(benchmark, own);
        let expected = match self.orders.job {
            Job::Tune => USUAL_FORK * USUAL_TUNING,
            _ if steers => USUAL_FORK * f64::from(settings.forks + u32::from(!benchmark.forks_chosen)),
            _ => Pace::even(f64::EPSILON).cost(settings),
        };
        self.progress.admit(id, expected);
        Ok(settings)
    }

    /// Decides how the fork that is about to start is run.
    pub fn launch(&mut self, benchmark: &Benchmark, now: f64) -> &ForkOrders {
        let orders = match self.current.get(&benchmark.id) {
            Some(Current { probe: Some(probe), deadline, .. }) => {
                let limit = probe.limit.min(self.orders.fork_limit()).min(deadline - now);
                let seconds = length::seconds(benchmark, benchmark.declared.unwrap_or_default());
                let rule = Rule { limit, probing: true, ..Rule::default() };
                ForkOrders { steering: Some((rule, seconds)), attempted: probe.attempted.clone() }
            }
            Some(current) if current.steered => {
                // Calibration leaves half of the time for confirming.
                let calibrating = benchmark.purpose == Purpose::Calibrate;
                let shares =
                    current.wanted.saturating_sub(measured(benchmark)).max(1) * if calibrating { 2 } else { 1 };
                let budget = self.orders.budget.map(|_| (current.deadline - now) / f64::from(shares));
                self.steered_fork(benchmark, budget, calibrating)
            }
            _ => ForkOrders::default(),
        };
        self.forks.entry(benchmark.id.clone()).insert_entry(orders).into_mut()
    }

    pub fn fork(&self, id: &Identity) -> Option<&ForkOrders> {
        self.forks.get(id)
    }

    /// The next round of a benchmark, with the settings that JMH is to use, or to state once it is done.
    pub fn next_round(&mut self, benchmark: &Benchmark, now: f64) -> (Round, Settings) {
        let (own, policy) = (benchmark.declared.unwrap_or_default(), self.orders.layers.policy(&benchmark.id));
        let (round, mut current) = match self.current.remove(&benchmark.id) {
            Some(mut current) => (self.later_round(benchmark, &mut current, now, &policy), current),
            None => {
                let current = self.begin(own, now);
                let round = match self.orders.job {
                    Job::Tune => tuning::next(benchmark, own, &policy, current.deadline - now),
                    _ => self.first_round(benchmark, false),
                };
                (round, current)
            }
        };
        let settings = match round {
            Round::Done(_) => {
                self.progress.finish(&benchmark.id, now);
                return (round, rounds::stated_settings(benchmark, current.last));
            }
            Round::Probe => rounds::steered_settings(benchmark, own, 1),
            Round::Run { settings, steered, fresh, .. } => {
                (current.last, current.steered) = (settings, steered);
                current.wanted = settings.forks + if fresh { 0 } else { measured(benchmark) };
                settings
            }
        };
        self.current.insert(benchmark.id.clone(), current);
        (round, settings)
    }

    /// The benchmarks that are finished, all of them, and the seconds left where those can be told.
    pub fn progress(&self, current: &Identity, now: f64) -> (usize, usize, Option<f64>) {
        let allowed = self.orders.budget.map_or(f64::INFINITY, |budget| budget - now);
        let left = self.progress.left(current, now).map(|left| left.min(allowed)).filter(|&left| left > 0.0);
        (self.progress.finished, self.progress.finished + self.progress.unfinished(), left)
    }

    fn begin(&mut self, own: Settings, now: f64) -> Current {
        self.progress.begin(now);
        let left = self.orders.budget.map_or(f64::INFINITY, |budget| budget - now);
        // A benchmark may take up to twice its share, since most need far less than theirs.
        let share = 2.0 * left / self.progress.unfinished().max(1) as f64;
        Current { began: now, deadline: now + left.min(share), last: own, ..Current::default() }
    }

    fn first_round(&self, benchmark: &Benchmark, fresh: bool) -> Round {
        let settings = self.first_settings(benchmark, benchmark.declared.unwrap_or_default());
        Round::Run { settings, purpose: Purpose::Measure, fresh, steered: self.steers(benchmark) }
    }

    fn later_round(&self, benchmark: &Benchmark, current: &mut Current, now: f64, policy: &Policy) -> Round {
        let (own, seconds) = (benchmark.declared.unwrap_or_default(), current.deadline - now);
        let (is_tuning, has_probed) = (self.orders.job == Job::Tune, current.probe.take().is_some());
        if seconds <= 0.0 {
            return if is_tuning { tuning::next(benchmark, own, policy, seconds) } else { Round::Done(None) };
        }
        let judged = judge_forks(benchmark, &benchmark.forks, policy);
        if let forks @ 1.. = self.missing_forks(benchmark, current, &judged, now) {
            let settings = rounds::steered_settings(benchmark, own, forks);
            return Round::Run { settings, purpose: benchmark.purpose, fresh: false, steered: true };
        }
        // An adaptive fork brings its tier-ups forward itself.
        if is_tuning || !current.steered {
            current.probe = probing::plan(benchmark, &judged, length::seconds(benchmark, own), policy);
        }
        if current.probe.is_some() {
            Round::Probe
        } else if is_tuning && has_probed && probing::stopped_too_soon(benchmark, &judged) {
            tuning::calibration(benchmark, own, policy)
        } else if is_tuning {
            tuning::next(benchmark, own, policy, seconds)
        } else if current.retries < self.orders.retries && judged.verdict != Verdict::Stable {
            current.retries += 1;
            self.first_round(benchmark, true)
        } else {
            Round::Done(None)
        }
    }

    /// The steered forks that replace discarded ones, or that the tolerance asks for.
    fn missing_forks(&self, benchmark: &Benchmark, current: &Current, judged: &Judgement, now: f64) -> u32 {
        let mut session_forks = benchmark.forks.iter().filter(|fork| Some(fork.session) == benchmark.session);
        if !current.steered || session_forks.any(|fork| fork.ending != Ending::Complete) {
            0
        } else if measured(benchmark) < current.wanted || self.orders.job == Job::Tune || self.orders.sampling.is_some()
        {
            current.wanted.saturating_sub(measured(benchmark))
        } else {
            rounds::more_forks(benchmark, judged, now - current.began, &self.orders.layers.policy(&benchmark.id))
        }
    }

    fn steered_fork(&self, benchmark: &Benchmark, budget: Option<f64>, calibrating: bool) -> ForkOrders {
        let policy = self.orders.layers.policy(&benchmark.id);
        let judged = judge_forks(benchmark, &benchmark.forks, &policy);
        let learnt =
            lessons::rule(benchmark, &judged, self.planned(benchmark), self.orders.sampling.is_some(), &policy);
        let rule = Rule { limit: self.orders.fork_limit(), budget, calibrating, ..learnt };
        let attempted = if calibrating { probing::hastened(benchmark, &policy) } else { lessons::hastened(benchmark) };
        let seconds = length::seconds(benchmark, benchmark.declared.unwrap_or_default());
        ForkOrders { steering: Some((rule, seconds)), attempted: attempted.to_vec() }
    }

    /// Single shots are often cold on purpose, or tied to their count, so an adaptive run leaves them alone.
    fn steers(&self, benchmark: &Benchmark) -> bool {
        let is_requested = match &self.orders.sampling {
            Some(Sampling::Selected(keys)) => keys.get(&benchmark.key()) == Some(&true),
            _ => false,
        };
        (self.orders.job != Job::Verify || is_requested) && benchmark.id.mode != Mode::SingleShot
    }

    fn planned(&self, benchmark: &Benchmark) -> Option<Settings> {
        Some(self.orders.plan.as_ref()?.entry(benchmark)?.settings())
    }

    fn first_settings(&self, benchmark: &Benchmark, own: Settings) -> Settings {
        let policy = self.orders.layers.policy(&benchmark.id);
        let settings = match self.steers(benchmark) {
            true => rounds::steered_settings(benchmark, own, rounds::first_forks(benchmark, own, &policy)),
            false => self.planned(benchmark).unwrap_or(own),
        };
        let allowed = settings.forks.min(policy.max_forks.unwrap_or(u32::MAX));
        Settings { forks: if self.orders.sampling.is_some() { 1 } else { allowed }, ..settings }
    }
}

fn measured(benchmark: &Benchmark) -> u32 {
    benchmark.measured_forks().count() as u32
}
