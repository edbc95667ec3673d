//! The cheapest settings that land within the tolerance of the steady score.

use schemars::JsonSchema;
use serde::Serialize;

use super::cost::{Pace, iteration_seconds, stage_seconds};
use super::model::{Chance, Model};
use super::search::{PROMISE, Search};
use super::series::Series;
use crate::config::Policy;
use crate::judge::{Judgement, ReasonCode, Verdict};
use crate::stats::{mean, median, variance};
use crate::timeline::{Benchmark, Ending, Fork, Mode, Phase, Settings, Stage};
use crate::words::{count, duration, percent};

/// No time is spent on a better chance of landing within the tolerance than this.
const SURE_ENOUGH: f64 = 0.95;
/// The same for timings alone, where a late compilation can hide in a fork that was not recorded.
const SURE_ENOUGH_WITHOUT_JIT: f64 = 0.99;
/// Warmup goes on this much longer than the JIT's last material work, as that varies from fork to fork: after one
/// recorded fork, two, three, and more. The latest of a few forks says less of the next ones than the latest of many.
const JIT_MARGINS: [f64; 4] = [2.0, 1.75, 1.6, 1.5];
/// The time that a growing heap's fresh pages took is added this many times. In a virtual machine it depends on
/// whether the hypervisor has them at hand, and has been seen to differ sixfold between forks.
const PAGING_MARGIN: f64 = 4.0;
/// A heap grows in steps, at collections that lie ever further apart. The next may come at this many times the age of the last.
const NEXT_GROWTH: f64 = 2.0;
/// Warmup that has just proved too short is at least doubled.
const AFTER_FAILURE: f64 = 2.0;
/// Timings alone are no reason to guess a longer warmup than JMH's default.
const DEFAULT_WARMUP: f64 = 50.0;
/// JMH's own loop is compiled, lost and compiled again in the first two iterations, and for good in the third.
const FEWEST_WARMUPS: u32 = 3;
const NEVER_SETTLES: &str = "It never settles, so no settings help; remove the cause first.";
const STAYS_UNSTABLE: &str = "Its forks disagree, so expect it to be unstable with any settings.";
const ITERATION_SECONDS: [f64; 17] =
    [0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0, 20.0, 30.0, 60.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    JitEvents,
    Timings,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Recommendation {
    #[serde(flatten)]
    pub settings: Settings,
    pub meets_tolerance: bool,
    /// How near the steady score the settings should land nine times in ten, as a fraction of it.
    pub precision: f64,
    pub basis: Basis,
    /// What the benchmark takes with these settings, and with its own.
    pub total_seconds: f64,
    pub present_seconds: Option<f64>,
    /// The standard deviation between forks, as a fraction of the score.
    pub fork_variation: Option<f64>,
    /// Why the tolerance or a stable verdict is not promised, and what would help.
    pub note: Option<String>,
}

impl Recommendation {
    /// Whether it saves a third of the time of a benchmark's own settings, with no stage that is longer.
    pub fn is_shorter_than(&self, benchmark: &Benchmark) -> bool {
        let size = |stage: Stage| f64::from(stage.iterations) * if stage.seconds > 0.0 { stage.seconds } else { 1.0 };
        let fits = |own: Settings| {
            size(self.settings.warmup) <= size(own.warmup) && size(self.settings.measurement) <= size(own.measurement)
        };
        self.present_seconds > Some(1.5 * self.total_seconds)
            && benchmark.declared.is_some_and(|own| fits(own.in_mode(benchmark.id.mode)))
    }
}

/// Recommends settings from a benchmark's judged forks, or says why there is no basis for any.
pub fn recommend(
    benchmark: &Benchmark,
    forks: &[Fork],
    judgement: &Judgement,
    policy: &Policy,
) -> Result<Recommendation, String> {
    refuse(judgement)?;
    let forks: Vec<_> = (forks.iter().zip(&judgement.forks))
        .filter(|(fork, _)| fork.ending == Ending::Complete && fork.scores.len() >= 2)
        .filter(|(fork, _)| fork.scores.iter().all(|&score| score > 0.0) && fork.settings.is_some())
        .collect();
    if forks.is_empty() {
        return Err(
            "It takes a fork with two iterations and their lengths; use a run directory or JMH's JSON.".to_owned()
        );
    }
    let latest = forks.iter().flat_map(|&(fork, _)| {
        let indices = (0..fork.scores.len()).rev().take(fork.scores.len().div_ceil(3).min(50));
        indices.map(move |index| benchmark.unit.score(benchmark.cost(fork, index)))
    });
    let pace = Pace::of(benchmark, median(&latest.collect::<Vec<_>>()));
    let series: Vec<_> = forks.iter().map(|(fork, it)| Series::new(benchmark, fork, it, pace.measurement)).collect();
    let model = Model::new(&series);
    // In a record from the very start, a slowdown that came to an end is a part of warming up.
    if judgement.has(ReasonCode::Drift)
        && (!judgement.has(ReasonCode::NoWarmup) || -model.late_fall() > policy.tolerance)
    {
        return Err(NEVER_SETTLES.to_owned());
    }
    let need = Need::of(&series, &model, judgement, policy);
    let failed =
        forks.iter().filter(|_| judgement.verdict == Verdict::Unwarmed).map(|(fork, _)| had_warmup(fork, pace));
    let floor = failed.fold(need.seconds, |floor, had| floor.max(AFTER_FAILURE * had));

    let (own, is_judged) =
        (benchmark.declared.map(|own| own.in_mode(benchmark.id.mode)), need.basis == Basis::JitEvents);
    let own_warmup = own.map(|own| if own.warmup.seconds > 0.0 { own.warmup } else { own.measurement });
    let warmups = from_floor(stages(benchmark, own_warmup, FEWEST_WARMUPS, pace.warmup, is_judged), floor, pace.warmup);
    let measurements = stages(benchmark, own.map(|own| own.measurement), 5, pace.measurement, is_judged);
    let enough = Chance::new(if is_judged { SURE_ENOUGH } else { SURE_ENOUGH_WITHOUT_JIT });
    let most_forks = policy.fork_limit();
    let search = Search { model: &model, warmups: &warmups, measurements: &measurements, pace, most_forks, enough };
    let best = search.best(policy.tolerance).ok_or("Its scores do not say how long an operation takes.")?;
    // The report of a stable run says how many forks its interval takes, and these settings must not say fewer.
    let needed = judgement.forks_needed(policy.tolerance);
    let best = best.with_at_least(needed.unwrap_or(0).min(most_forks));
    let (mut settings, mut precision) = (best.settings, best.precision(*PROMISE));
    let are_enough = judgement.verdict == Verdict::Stable && needed.is_none() && benchmark.ran_as_declared();
    let own_run = own.map(|own| Settings { forks: forks.len() as u32, ..own });
    if let Some(own) = own_run.filter(|&own| are_enough && pace.cost(own) <= pace.cost(settings)) {
        (settings, precision) = (own, precision.min(policy.tolerance));
    }
    let note = if let Some(recorded) = need.unfinished_after {
        let recorded = duration(recorded);
        Some(format!(
            "Warming up outlasted the {recorded} recorded, so the warmup is an estimate; `warmgate tune` finds it."
        ))
    } else if series.len() == 1 {
        Some("Only one fork was recorded, so this takes the forks to differ as they usually do.".to_owned())
    } else if precision > policy.tolerance {
        Some(shortfall(&model, precision, policy))
    } else {
        let wanted = percent(policy.tolerance);
        (needed > Some(most_forks)).then(|| format!("An interval of ±{wanted} takes more forks; raise --max-forks."))
    };
    let meets_tolerance = note.is_none();
    let stays_unstable = judgement.has(ReasonCode::ForksDisagree).then(|| STAYS_UNSTABLE.to_owned());
    let note = stays_unstable.into_iter().chain(note).reduce(|first, second| format!("{first} {second}"));
    Ok(Recommendation {
        settings,
        meets_tolerance,
        precision,
        basis: need.basis,
        total_seconds: pace.cost(settings),
        present_seconds: own.map(|own| pace.cost(own)),
        fork_variation: (series.len() > 1).then(|| variance(&model.levels).sqrt()),
        note,
    })
}

/// The least warmup that the record calls for.
struct Need {
    seconds: f64,
    basis: Basis,
    /// The seconds recorded, where the benchmark was not warm by then.
    unfinished_after: Option<f64>,
}

impl Need {
    fn of(series: &[Series], model: &Model, judgement: &Judgement, policy: &Policy) -> Self {
        let jit_done = series.iter().try_fold(0.0, |latest: f64, series| Some(latest.max(series.settled?)));
        let recorded = series.iter().map(Series::end).fold(f64::INFINITY, f64::min);
        let outlasts = |series: &Series| series.settled.is_some_and(|it| it > series.end() - series.resolution());
        let is_unfinished = match jit_done {
            _ if judgement.verdict != Verdict::Unwarmed && !judgement.has(ReasonCode::TierUpUntried) => false,
            Some(_) => series.iter().any(outlasts),
            None => judgement.has(ReasonCode::StillImproving) && model.late_fall() > policy.tolerance,
        };
        // Where it was not warm by the end, all that is known is that it takes longer than that.
        let guess = if is_unfinished { 3.0 * recorded } else { 0.0 };
        let margin = JIT_MARGINS[series.len().min(JIT_MARGINS.len()) - 1];
        let paging = PAGING_MARGIN * mean(&judgement.forks.iter().map(|fork| fork.paged).collect::<Vec<_>>());
        let grown = NEXT_GROWTH * judgement.forks.iter().map(|fork| fork.paged_until).fold(0.0, f64::max);
        let seconds = jit_done.map_or(guess.min(DEFAULT_WARMUP), |done| guess.max(done.max(grown) * margin + paging));
        Self {
            seconds: series.iter().map(|series| series.earliest).fold(seconds, f64::max),
            basis: if jit_done.is_some() { Basis::JitEvents } else { Basis::Timings },
            unfinished_after: is_unfinished.then_some(recorded),
        }
    }
}

fn had_warmup(fork: &Fork, pace: Pace) -> f64 {
    let own = fork.settings.unwrap_or_default().warmup;
    let iterations = if fork.steered { fork.indices(Phase::Warmup).count() as u32 } else { own.iterations };
    stage_seconds(Stage { iterations, ..own }, pace.warmup)
}

/// The stages that last some seconds; or, where none does, more iterations of the longest.
fn from_floor(mut stages: Vec<Stage>, floor: f64, invocation: f64) -> Vec<Stage> {
    let longest = stages[stages.len() - 1];
    stages.retain(|&stage| stage_seconds(stage, invocation) >= floor * 0.999);
    if stages.is_empty() {
        stages.push(Stage {
            iterations: (floor / iteration_seconds(longest.seconds, invocation)).ceil() as u32,
            ..longest
        });
    }
    stages
}

fn shortfall(model: &Model, precision: f64, policy: &Policy) -> String {
    let (reached, wanted) = (percent(precision), percent(policy.tolerance));
    let why = match model.forks_for(policy.tolerance, *PROMISE) {
        Some(forks) if forks <= policy.fork_limit() => {
            "the score wanders too much within a fork; raise --max-forks, or use a quieter host".to_owned()
        }
        Some(forks) => format!("that takes at least {}; raise --max-forks", count(forks as usize, "fork")),
        None => "its forks differ too much for that; raise --tolerance".to_owned(),
    };
    format!("That should land within {reached}, and not {wanted}: {why}.")
}

fn refuse(judgement: &Judgement) -> Result<(), String> {
    use ReasonCode::*;
    let hopeless = [DeoptimizationLoop, CompilationGivenUp, NeverSettled];
    if judgement.verdict == Verdict::Failed {
        Err("It failed; fix that first.".to_owned())
    } else if hopeless.into_iter().any(|code| judgement.has(code)) {
        Err(NEVER_SETTLES.to_owned())
    } else if judgement.has(InterpreterOnly) || judgement.has(NotMeasured) {
        Err("What was recorded says nothing about its compiled speed.".to_owned())
    } else {
        Ok(())
    }
}

/// The candidate stages, from shortest to longest.
fn stages(benchmark: &Benchmark, own: Option<Stage>, fewest: u32, invocation: f64, is_judged: bool) -> Vec<Stage> {
    let fewest = if invocation > 1.0 { fewest.min(3) } else { fewest };
    if benchmark.keeps_iteration_length() {
        let is_single_shot = benchmark.id.mode == Mode::SingleShot;
        let seconds = if is_single_shot { 0.0 } else { own.map_or(1.0, |own| own.seconds) };
        let counts =
            [1, 10, 100, 1000].into_iter().flat_map(|scale| [3, 4, 5, 7, 10, 15, 20].map(|count| count * scale));
        let counts = counts.filter(|&count| count >= fewest && (is_single_shot || count <= 500));
        return counts.map(|iterations| Stage { iterations, seconds }).collect();
    }
    // In a shorter iteration, the compilation of JMH's own code is no longer a negligible load.
    let shortest = if is_judged { 0.2 } else { 0.1 };
    let lengths =
        ITERATION_SECONDS.into_iter().filter(|&seconds| seconds >= shortest && seconds >= invocation.min(60.0));
    let mut stages: Vec<_> = lengths.map(|seconds| Stage { iterations: 5, seconds }).collect();
    if fewest < 5 {
        stages.insert(0, Stage { iterations: fewest, ..stages[0] });
    }
    stages
}
