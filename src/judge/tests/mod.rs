//! Each check, and each reason, on forks that are made up for it.

mod code;
mod levels;
pub mod speed;
mod whole;

use std::sync::Arc;

use super::{Check, Judgement, ReasonCode, State, Verdict, judge};
use crate::config::Policy;
use crate::timeline::{
    Benchmark, Caller, Code, Cpu, Engine, Evidence, Fork, JitEvent, JitKind, Nanos, Phase, Samples, Share, Site, Tier,
    Unit, Window,
};

pub const SECOND: Nanos = 1_000_000_000;

fn site(tier: Tier, name: &str, id: u32) -> Arc<Site> {
    Arc::new(Site { tier, name: name.to_owned(), compilation: id, target: id.into(), ..Site::default() })
}

fn hot() -> Arc<Site> {
    site(Tier::Optimized, "a.B.hot", 1)
}

/// A fork of iterations of a second, in microseconds an operation, with all its time in one finished compilation.
#[derive(Clone)]
pub struct Made(Fork);

impl Made {
    fn new(warmup: &[f64], measured: &[f64]) -> Self {
        let window = |(at, score): (Nanos, &f64)| {
            let (start, end) = (at * SECOND, (at + 1) * SECOND - 1);
            let shares = vec![Share { site: hot(), samples: 250, from: None, is_recent: false }];
            Window {
                start,
                end,
                operations: (1e6 / score) as u64,
                cpu: Some(Cpu { from: start, to: end, cores: 4, ..Cpu::default() }),
                cpu_samples: Some(Samples {
                    period: SECOND / 250,
                    shares,
                    callers: Vec::new(),
                    untimed: 0,
                    yardstick: 0,
                }),
                ..Window::default()
            }
        };
        let scores = [warmup, measured].concat();
        let phases = [vec![Phase::Warmup; warmup.len()], vec![Phase::Measurement; measured.len()]].concat();
        Self(Fork {
            windows: (0..).zip(&scores).map(window).collect(),
            scores,
            phases,
            evidence: Evidence::Agent,
            ..Fork::default()
        })
    }

    /// Three iterations of warmup and five of measurement.
    fn flat(score: f64) -> Self {
        Self::new(&[score; 3], &[score; 5])
    }

    fn with(mut self, change: impl FnOnce(&mut Fork)) -> Self {
        change(&mut self.0);
        self
    }

    pub fn samples(mut self, from: usize, mut change: impl FnMut(usize, &mut Samples)) -> Self {
        for (index, window) in self.0.windows.iter_mut().enumerate().skip(from) {
            change(index, window.cpu_samples.as_mut().unwrap());
        }
        self
    }

    /// Gives a share of every iteration to another site.
    fn spending(self, share: f64, site: &Arc<Site>) -> Self {
        self.samples(0, |_, samples| {
            samples.shares[0].samples -= (250.0 * share) as u32;
            samples.shares.push(Share {
                site: site.clone(),
                samples: (250.0 * share) as u32,
                from: None,
                is_recent: false,
            });
        })
    }

    pub fn in_profiling_code(self) -> Self {
        self.spending(1.0, &site(Tier::Profiled, "a.B.hot", 3))
    }

    /// All the time moves to a new compilation, when a part of some iteration has passed.
    fn moving(self, at: usize, part: f32) -> Self {
        let new = site(Tier::Optimized, "a.B.caller", 100 + at as u32);
        self.samples(at, |index, samples| {
            let old = if index == at { (250.0 * part) as u32 } else { 0 };
            samples.shares[0].samples = old;
            samples.shares.push(Share {
                site: new.clone(),
                samples: 250 - old,
                from: (index == at).then_some(part),
                is_recent: index == at + 1,
            });
        })
    }

    /// A caller waits below the hot code in the first iterations, and would reach the top tier after `due` seconds.
    pub fn with_pending_tier_up(self, iterations: usize, due: f32) -> Self {
        let site = site(Tier::Profiled, "a.B.caller", 2);
        self.samples(0, |index, samples| {
            let caller = Caller { site: site.clone(), samples: 250, progress: Some((index + 1) as f32 / due) };
            samples.callers.extend((index < iterations).then_some(caller));
        })
    }

    fn event(mut self, seconds: f64, kind: JitKind, site: &Site) -> Self {
        let (t, (engine, id)) = ((seconds * 1e9) as Nanos, site.key());
        let known = self.0.jit.iter().find(|event| event.code.name == site.name).map(|event| event.code.clone());
        let code = known.unwrap_or_else(|| Arc::new(Code { name: site.name.clone(), source: None, size: 0 }));
        let tier = if engine == Engine::Truffle || site.tier == Tier::C1 { 1 } else { 4 };
        self.0.jit.push(JitEvent {
            queued: t,
            start: t,
            end: t,
            id,
            code,
            reason: None,
            engine,
            kind,
            tier,
            osr: false,
        });
        self
    }

    pub fn cpu(mut self, indices: impl IntoIterator<Item = usize>, change: impl Fn(&mut Cpu)) -> Self {
        indices.into_iter().for_each(|index| change(self.0.windows[index].cpu.as_mut().unwrap()));
        self
    }

    fn judged(self) -> Judgement {
        judged(&benchmark([self]))
    }
}

pub fn benchmark(forks: impl IntoIterator<Item = Made>) -> Benchmark {
    let forks = forks.into_iter().map(|made| made.0).collect();
    Benchmark { unit: Unit::new("us", false).unwrap(), forks, done: true, ..Benchmark::default() }
}

fn judged(benchmark: &Benchmark) -> Judgement {
    judge(benchmark, &Policy::default())
}

/// The verdict is the reason's, and the reason comes from that check.
#[track_caller]
fn assert_found(judgement: &Judgement, check: Check, code: ReasonCode) {
    let finding = &judgement.checks[check as usize];
    let state = match code.verdict() {
        Verdict::Stable => State::Holds,
        Verdict::Unverified => State::Unknown,
        _ => State::Fails,
    };
    assert!(finding.reasons.iter().any(|reason| reason.code == code), "{:#?}", judgement.reasons);
    assert_eq!((judgement.verdict, finding.state), (code.verdict(), state), "{:#?}", judgement.reasons);
}

#[track_caller]
fn assert_stable(judgement: &Judgement) {
    assert_eq!(judgement.verdict, Verdict::Stable, "{:#?}", judgement.reasons);
    assert!(judgement.checks.iter().all(|finding| finding.state == State::Holds));
}
