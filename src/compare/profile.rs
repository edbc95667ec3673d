//! Where the time of one operation goes in some forks, and how the code that takes it was compiled.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::judge::ForkJudgement;
use crate::judge::activity::Activity;
use crate::timeline::{Benchmark, Call, Engine, Fork, JitEvent, JitKind, Site, Tier, seconds};

/// A stored profile leaves out the methods that take less than this share.
const SMALLEST_STORED: f64 = 0.01;
/// It also leaves out the calls of getters and their like, which have at most this much bytecode (`MaxTrivialSize`).
const TRIVIAL: u32 = 6;
const MOST_STORED_FAILURES: usize = 10;

pub type Forks<'a> = (&'a Benchmark, &'a [(&'a Fork, &'a ForkJudgement)]);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    /// Seconds per operation, as are all times here.
    pub cost: f64,
    /// By name; code without one goes by its tier's.
    pub methods: BTreeMap<String, Method>,
    pub collector: f64,
    /// The time in which the benchmark's threads did not run.
    pub waiting: f64,
    /// None where no fork shows it.
    #[serde(default)]
    pub allocated: Option<Allocated>,
    /// The guest functions that Truffle failed to compile, the earliest first, each with that event in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<(String, String)>,
}

/// Over all forks that show it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Allocated {
    pub bytes: f64,
    pub operations: f64,
}

/// A method or a guest function, with all that is inlined into it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Method {
    pub seconds: f64,
    /// The compilation that took most in any fork, and that share.
    pub site: Site,
    #[serde(skip)]
    share: f64,
    /// Bytes of bytecode; 0 where unknown.
    pub size: u32,
    pub calls: Vec<Call>,
    /// The most deoptimizations that it had in one fork.
    pub losses: usize,
}

/// The JDK's and JMH's own methods, which change only with their versions.
pub(super) fn is_foreign(name: &str) -> bool {
    ["java.", "jdk.", "sun.", "org.openjdk.jmh."].iter().any(|it| name.starts_with(it))
}

impl Profile {
    /// None without samples.
    pub fn of((benchmark, forks): Forks) -> Option<Self> {
        let mut profile = Self::default();
        for &(fork, judged) in forks {
            profile.add(benchmark, fork, judged, 1.0 / forks.len() as f64)?;
        }
        let running: f64 = profile.methods.values().map(|method| method.seconds).sum();
        profile.waiting = (profile.cost - profile.collector - running).max(0.0);
        Some(profile).filter(|profile| profile.cost > 0.0 && (profile.cost + profile.collector).is_finite())
    }

    fn add(&mut self, benchmark: &Benchmark, fork: &Fork, judged: &ForkJudgement, weight: f64) -> Option<()> {
        let activity = Some(fork).filter(|fork| fork.is_timed()).map(|fork| Activity::new(benchmark, fork));
        let activity = activity.filter(Activity::is_sampled)?;
        let (accepted, cost) = (judged.accepted(fork), weight * benchmark.unit.cost(judged.score?));
        self.cost += cost;
        let mut events: BTreeMap<&str, Vec<&JitEvent>> = BTreeMap::new();
        fork.jit.iter().for_each(|event| events.entry(&event.code.name).or_default().push(event));
        for (site, share) in activity.profile(accepted.iter().copied()) {
            let name = if site.name.is_empty() { site.tier.label() } else { &site.name };
            let method = self.methods.entry(name.to_owned()).or_default();
            let own = events.get(name).map_or(&[][..], Vec::as_slice);
            method.seconds += share * cost;
            method.losses = method.losses.max(own.iter().filter(|event| event.is_loss()).count());
            if share > method.share {
                (method.site, method.share) = (site.clone(), share);
                method.size =
                    own.iter().find(|event| (event.engine, event.id) == site.key()).map_or(0, |it| it.code.size);
                method.calls = fork.inlining.get(&site.compilation).cloned().unwrap_or_default();
            }
        }
        let windows = || accepted.iter().map(|&index| &fork.windows[index]);
        let pauses = fork.pauses.iter().filter(|it| accepted.binary_search(&activity.clock.next(it.end)).is_ok());
        let paused: f64 = pauses.map(|pause| seconds(pause.end - pause.start)).sum();
        self.collector += cost * paused / windows().map(|window| window.seconds()).sum::<f64>();
        if let Some(bytes) = accepted.iter().map(|&index| fork.allocated(index)).sum::<Option<f64>>() {
            let allocated = self.allocated.get_or_insert_default();
            allocated.bytes += bytes;
            allocated.operations += windows().map(|window| window.operations as f64).sum::<f64>();
        }
        let is_failure = |event: &&JitEvent| event.engine == Engine::Truffle && event.kind == JitKind::GivenUp;
        let mut known: BTreeSet<String> = self.failures.iter().map(|(name, _)| name.clone()).collect();
        let failures = fork.jit.iter().filter(is_failure).filter(|event| known.insert(event.code.name.clone()));
        self.failures.extend(failures.map(|event| (event.code.name.clone(), event.to_string())));
        Some(())
    }

    /// What is worth keeping for years.
    pub fn abridged(mut self) -> Self {
        self.methods.retain(|_, method| method.seconds >= SMALLEST_STORED * self.cost);
        self.failures.truncate(MOST_STORED_FAILURES);
        let running: BTreeSet<String> = self.methods.keys().cloned().collect();
        for method in self.methods.values_mut() {
            method.calls.retain(|it| running.contains(&it.name) || (it.size > TRIVIAL && !is_foreign(&it.name)));
            method.calls.sort();
            method.calls.dedup();
        }
        self
    }

    pub fn seconds(&self, name: &str) -> f64 {
        self.methods.get(name).map_or(0.0, |method| method.seconds)
    }

    /// What the hot compilations did with the calls of a method, each with the caller's name.
    pub fn calls_of(&self, name: &str) -> impl Iterator<Item = (&str, &Call)> {
        let hot = self.methods.iter().filter(|(_, method)| method.site.tier == Tier::Optimized);
        hot.flat_map(move |(caller, method)| {
            method.calls.iter().filter(move |it| it.name == name).map(move |call| (caller.as_str(), call))
        })
    }

    pub fn inlined(&self, name: &str) -> Option<(&str, &Call)> {
        self.calls_of(name).find(|(_, call)| call.refusal.is_none())
    }
}
