//! What to tell the user about one benchmark, in the words that every format shares.

use super::Assessed;
use crate::judge::{Reason, ReasonCode, Verdict, WARM_UP};
use crate::timeline::{Mode, Purpose, Settings, Stage};
use crate::words::{count, duration, percent, score};

const NONE: &str = "-";

impl Assessed<'_> {
    /// The cause, and what to do about it.
    pub fn advice(&self) -> String {
        let excused = (self.policy.known_unstable && self.judgement.verdict != Verdict::Stable)
            .then(|| "It is listed as known to be unstable.".to_owned());
        [self.cause(), Some(self.remedy()), self.retries(), excused].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// The reason for the verdict. Of a stable benchmark's remarks, only those that bear on its score are told.
    fn leading(&self) -> Option<&Reason> {
        use ReasonCode::*;
        let mut reasons = self.judgement.reasons.iter();
        match self.judgement.verdict {
            Verdict::Stable => reasons
                .clone()
                .find(|it| it.code == Hastened && self.outran_declared_warmup())
                .or_else(|| reasons.find(|it| matches!(it.code, HostBusy | Imprecise | SomeRejected | KeptBack))),
            // No warmup helps a guest that has no compiler.
            Verdict::Unwarmed => reasons.clone().find(|it| it.code == InterpreterOnly).or(reasons.next()),
            _ => reasons.next(),
        }
    }

    /// Whether the declared run would have measured before a tier-up that was brought forward, and may score otherwise.
    fn outran_declared_warmup(&self) -> bool {
        let warmup = self.benchmark.declared.unwrap_or_default().warmup;
        let mut attempted = self.benchmark.forks.iter().flat_map(|fork| &fork.attempted);
        attempted.any(|it| it.due > f64::from(warmup.iterations) * warmup.seconds)
    }

    pub fn cause(&self) -> Option<String> {
        let (reason, forks) = (self.leading()?, self.benchmark.forks.len());
        let fork = reason.forks.first().filter(|_| reason.forks.len() < forks).map(|fork| format!("Fork {fork}:"));
        let is_host = |it: &&Reason| matches!(it.code, ReasonCode::HostOverloaded | ReasonCode::HostBusy);
        let host = self.judgement.reasons.iter().filter(is_host).find(|it| it.code != reason.code);
        let difference = self.causes.first().filter(|_| reason.code == ReasonCode::ForksDisagree);
        let parts =
            [fork.as_ref(), Some(&reason.message), difference.map(|it| &it.message), host.map(|it| &it.message)];
        Some(parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(" "))
    }

    pub fn remedy(&self) -> String {
        let (advice, is_stable) = (self.recommendation.as_ref().ok(), self.judgement.verdict == Verdict::Stable);
        match (self.leading(), advice) {
            (_, Some(advice)) if is_stable && self.benchmark.tuning.is_some() => {
                format!("Tuned to {}.", settings(advice.settings))
            }
            (Some(reason), Some(advice)) if reason.remedy == WARM_UP => {
                format!("Warm up for {}.", stage(advice.settings.warmup))
            }
            (Some(reason), _) if reason.code == ReasonCode::Imprecise => self.more_forks().to_owned(),
            (Some(reason), _) => reason.remedy.to_owned(),
            (None, Some(advice)) if self.benchmark.ran_as_declared() && advice.is_shorter_than(self.benchmark) => {
                format!("Nothing to fix; {} would do.", settings(advice.settings))
            }
            (None, _) => "Nothing to fix.".to_owned(),
        }
    }

    fn more_forks(&self) -> &'static str {
        match self.judgement.precision.and_then(|precision| precision.forks_for(self.policy.tolerance)) {
            None => "Raise --tolerance, or measure on a quieter host.",
            Some(_) if self.benchmark.forks.iter().any(|fork| fork.steered) => "Allow them with --max-forks.",
            Some(_) if !self.benchmark.ran_as_declared() => "Give it that many in the plan.",
            Some(_) => "Use that many.",
        }
    }

    fn retries(&self) -> Option<String> {
        let attempts =
            self.benchmark.earlier.iter().zip(&self.earlier).filter(|(attempt, _)| attempt.purpose == Purpose::Measure);
        let verdicts: Vec<_> = attempts.map(|(_, judged)| judged.verdict.label()).collect();
        (!verdicts.is_empty())
            .then(|| format!("This is attempt {}, after: {}.", verdicts.len() + 1, verdicts.join(", ")))
    }

    pub fn jmh_score(&self) -> String {
        self.judgement.jmh_score.map_or(NONE.to_owned(), |value| format!("{} {}", score(value), self.benchmark.unit))
    }

    /// The score from accepted iterations with its interval, where the JIT's evidence stands behind it.
    pub fn verified_score(&self) -> String {
        let is_verified =
            self.judgement.verdict != Verdict::Unverified && !self.judgement.has(ReasonCode::NoJitEvidence);
        let Some(value) = self.judgement.score.filter(|_| is_verified) else { return NONE.to_owned() };
        let margin = self.judgement.interval().map(|[_, high]| format!(" ±{}", percent((high - value) / value)));
        format!("{}{}", score(value), margin.unwrap_or_default())
    }

    pub fn accepted(&self) -> String {
        if self.judgement.measured == 0 {
            NONE.to_owned()
        } else {
            format!("{}/{}", self.judgement.accepted, self.judgement.measured)
        }
    }
}

fn stage(stage: Stage) -> String {
    if stage.seconds == 0.0 {
        count(stage.iterations as usize, "shot")
    } else {
        format!("{} × {}", stage.iterations, duration(stage.seconds))
    }
}

pub fn settings(settings: Settings) -> String {
    format!(
        "{} of {} warmup and {} measurement",
        count(settings.forks as usize, "fork"),
        stage(settings.warmup),
        stage(settings.measurement)
    )
}

pub fn annotations(settings: Settings, mode: Mode) -> String {
    let annotation = |name: &str, stage: Stage| match (mode, millis(stage)) {
        (Mode::SingleShot, _) => format!("@{name}(iterations = {})", stage.iterations),
        (_, millis) if millis % 1000 == 0 => {
            format!("@{name}(iterations = {}, time = {})", stage.iterations, millis / 1000)
        }
        (_, millis) => {
            format!("@{name}(iterations = {}, time = {millis}, timeUnit = TimeUnit.MILLISECONDS)", stage.iterations)
        }
    };
    format!(
        "{}\n{}\n@Fork({})",
        annotation("Warmup", settings.warmup),
        annotation("Measurement", settings.measurement),
        settings.forks
    )
}

pub fn flags(settings: Settings, mode: Mode) -> String {
    let time = |flag: &str, stage: Stage| {
        if mode == Mode::SingleShot { String::new() } else { format!(" {flag} {}ms", millis(stage)) }
    };
    let Settings { forks, warmup, measurement } = settings;
    format!(
        "-f {forks} -wi {}{} -i {}{}",
        warmup.iterations,
        time("-w", warmup),
        measurement.iterations,
        time("-r", measurement)
    )
}

fn millis(stage: Stage) -> u64 {
    (stage.seconds * 1e3).round().max(1.0) as u64
}
