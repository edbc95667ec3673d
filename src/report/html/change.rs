//! The plot of a comparison: the change with its interval, and both sides' forks, on one axis from the base's mean.

use super::canvas::{Canvas, bar, dot, round, step, ticks};
use crate::compare::Pair;
use crate::words::change;

const TOP: i32 = 18;
const ROW: i32 = 28;
const BOTTOM: i32 = TOP + 3 * ROW;

pub fn plot(pair: &Pair) -> Option<String> {
    let (base, head, time) = (pair.base.as_ref()?, pair.head.as_ref()?, pair.time.as_ref()?);
    let (threshold, estimate, [low, high]) = (time.threshold, &time.estimate, time.interval()?);
    let zero = base.samples.compute_log_mean_cost();
    let forks =
        [base, head].map(|side| side.samples.log_costs.iter().map(|it| (it - zero).exp_m1()).collect::<Vec<_>>());
    let all = || forks.iter().flatten().copied().chain([low, high.min(10.0), -threshold, threshold]);
    let (least, most) = (all().fold(0.0, f64::min), all().fold(0.0, f64::max).min(1e6));
    let (from, to) = (least - 0.08 * (most - least), most + 0.08 * (most - least));
    let x = |change: f64| (change.min(most) - from) / (to - from);
    let y = |row: i32| TOP + row * ROW + ROW / 2;

    let mut canvas = Canvas::default();
    canvas.shape("measurement", &bar(x(-threshold), x(threshold), TOP, BOTTOM - TOP), "");
    canvas.shape("w", &format!("M{} {TOP}V{BOTTOM}", step(x(threshold))), "");
    canvas.label("", x(threshold), TOP - 6, "threshold");
    canvas.shape("l", &format!("M{} {}v10m0-5H{}m0-5v10", step(x(low)), y(0) - 5, step(x(high))), "");
    canvas.shape("l d", &dot(x(estimate.slowdown()), y(0)), "");
    canvas.beside(y(0), "slowdown");
    for (row, (changes, name)) in (1..).zip(forks.iter().zip(["base forks", "head forks"])) {
        canvas.beside(y(row), name);
        changes.iter().for_each(|&it| canvas.shape("f d", &dot(x(it), y(row)), &change(it)));
    }
    canvas.axis(BOTTOM, ticks(from..to, 6).into_iter().map(|at| (x(at), format!("{}%", round(100.0 * at)))));
    Some(canvas.finish(BOTTOM + 20, "The slowdown with its interval, and each side's forks"))
}
