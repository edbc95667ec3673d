//! Runs the two sides of a comparison in turn, a fork at a time, while any benchmark is undecided.
//! Arrays of two hold the base and then the head.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::output;
use super::scope::continued;
use crate::compare::{Pair, compare};
use crate::record::{self, Echo, Interrupt, Invocation, RunDir, StatusFormatter};
use crate::report::progress::{self, ComparisonProgress};
use crate::steer::alternation::{self, ForkRequest};
use crate::steer::{Job, Orders, Sampling};
use crate::timeline::event::Skip;
use crate::timeline::{Builder, Ending, Key, Role, Session};

pub struct Command<'a> {
    pub role: Role,
    pub words: Vec<OsString>,
    pub at: Option<&'a Path>,
    pub session: Session,
    pub directory: RunDir,
}

struct LiveComparison<'a> {
    commands: &'a [Command<'a>; 2],
    builders: [Builder; 2],
    orders: &'a mut Orders,
    echo: Echo,
    interrupt: &'a Interrupt,
    start_time: Instant,
    budget_seconds: Option<f64>,
    /// Benchmarks whose command was asked for a fork and ran none. They are not requested again.
    stalled_keys: HashSet<Key>,
    log: DecisionLog,
}

pub fn alternate(commands: &[Command; 2], orders: &mut Orders, echo: Echo, interrupt: &Interrupt) -> Result<()> {
    let load = |command: &Command| continued(&command.directory, &command.session, &command.words);
    let builders = [load(&commands[0])?, load(&commands[1])?];
    // A resumed shard must assign the benchmarks in the order in which it first did, which starts with the head's.
    let benchmarks = builders.iter().rev().flat_map(|builder| &builder.run().benchmarks);
    if let Some(sharder) = &mut orders.sharder {
        benchmarks.filter(|it| it.skipped != Some(Skip::Excluded)).for_each(|it| _ = sharder.takes(&it.portable_id()));
    }
    let (stalled_keys, log) = Default::default();
    let (start_time, budget_seconds) = (Instant::now(), orders.budget);
    LiveComparison { commands, builders, orders, echo, interrupt, start_time, budget_seconds, stalled_keys, log }.run()
}

impl LiveComparison<'_> {
    fn run(&mut self) -> Result<()> {
        for side_index in alternation::order_sides(0) {
            let role = self.commands[side_index].role;
            let format_status: StatusFormatter =
                &|id, side_progress| progress::format_first_round_status(role, id, side_progress);
            if !self.run_side(0, side_index, Sampling::Unmeasured, format_status)? {
                return Ok(());
            }
        }
        for round in 1.. {
            let (requests, progress) = self.collect_requests();
            let budget_left = self.compute_budget_left();
            if requests.is_empty() || budget_left.is_some_and(|seconds| seconds <= 0.0) {
                break;
            }
            let expected_seconds = requests.iter().map(|request| request.remaining_seconds).sum::<f64>();
            let (expected_seconds, round_start) =
                (expected_seconds.min(budget_left.unwrap_or(f64::MAX)), Instant::now());
            let startup_seconds = alternation::estimate_startup_seconds(self.builders.each_ref().map(Builder::run));
            let batch = alternation::select_batch(requests, startup_seconds, budget_left);
            for side_index in alternation::order_sides(round) {
                let Some(sampling) = alternation::build_sampling(&batch, side_index) else { continue };
                let role = self.commands[side_index].role;
                let format_status: StatusFormatter =
                    &|id, _| progress.format_status(role, id, expected_seconds - round_start.elapsed().as_secs_f64());
                if !self.run_side(round, side_index, sampling, format_status)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn compute_budget_left(&self) -> Option<f64> {
        self.budget_seconds.map(|budget| budget - self.start_time.elapsed().as_secs_f64())
    }

    /// Compares the sides as they stand, and logs the pairs that have been decided since the last round.
    fn collect_requests(&mut self) -> (Vec<ForkRequest>, ComparisonProgress) {
        let orders = &*self.orders;
        let pairs = compare(self.builders[0].run(), self.builders[1].run(), &orders.layers, orders.plan.as_ref());
        let mut requests = Vec::new();
        for pair in &pairs {
            let is_runnable =
                |request: &ForkRequest| request.keys.iter().flatten().all(|key| !self.stalled_keys.contains(key));
            let Some(request) = alternation::request_fork(pair, &orders.layers).filter(is_runnable) else {
                self.log.log_decision(pair, pairs.len());
                continue;
            };
            if request.needs_adaptive_warmup && orders.job != Job::Adaptive {
                self.log.log_adaptive_warmup(pair);
            }
            requests.push(request);
        }
        let progress = ComparisonProgress::new(&pairs, requests.len());
        (requests, progress)
    }

    /// Starts one side's command once. Returns whether the comparison can go on.
    fn run_side(
        &mut self,
        round: usize,
        side_index: usize,
        sampling: Sampling,
        format_status: StatusFormatter,
    ) -> Result<bool> {
        // The side that goes first leaves half of the remaining budget to the other.
        let budget_share = if side_index == alternation::order_sides(round)[0] { 0.5 } else { 1.0 };
        self.orders.budget = self.compute_budget_left().map(|seconds| budget_share * seconds);
        let mut unserved_keys = sampling.collect_keys();
        self.orders.sampling = Some(sampling);
        let (command, builder) = (&self.commands[side_index], &mut self.builders[side_index]);
        let invocation = Invocation {
            command: &command.words,
            directory: command.at,
            echo: self.echo,
            interrupt: self.interrupt,
            format_status: Some(format_status),
        };
        record::record(&invocation, command.session.clone(), self.orders, &command.directory, builder)?;
        if self.interrupt.is_raised() {
            return Ok(false);
        }
        let (run, session) = (builder.run(), builder.run().sessions.len() - 1);
        let finish = run.sessions[session].finish.clone().unwrap_or_default();
        let mut has_failed = finish.exit_code != Some(0) || finish.trouble.is_some();
        for benchmark in &run.benchmarks {
            for fork in benchmark.forks.iter().filter(|fork| fork.session == session) {
                has_failed |= matches!(fork.ending, Ending::Failed(_));
                unserved_keys.remove(&benchmark.key());
            }
        }
        self.stalled_keys.extend(unserved_keys);
        if has_failed && self.echo == Echo::Hidden {
            output::complain(&format!("the {} had a failure; this is its output:", command.role));
            _ = File::open(command.directory.log(session)).and_then(|mut log| io::copy(&mut log, &mut io::stderr()));
        }
        // A base without benchmarks is for the gate to judge.
        Ok(finish.trouble.is_none() || (round == 0 && command.role == Role::Base))
    }
}

/// Writes each notice about a benchmark to standard error once.
#[derive(Default)]
struct DecisionLog {
    decided_keys: HashSet<Key>,
    adaptive_keys: HashSet<Key>,
}

impl DecisionLog {
    fn log_decision(&mut self, pair: &Pair, total_count: usize) {
        if self.decided_keys.insert(pair.key()) {
            output::complain(&progress::format_decision(pair, self.decided_keys.len(), total_count));
        }
    }

    fn log_adaptive_warmup(&mut self, pair: &Pair) {
        if self.adaptive_keys.insert(pair.key()) {
            output::complain(&progress::format_adaptive_warmup_notice(pair));
        }
    }
}
