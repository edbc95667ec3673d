//! The plot of a fork: its score, where its time went, and its JIT events.

use std::collections::BTreeMap;

use super::canvas::{Canvas, Scale, bar, round, step, ticks};
use crate::judge::ForkJudgement;
use crate::report::lanes::{GC_LANE, LANES, lane};
use crate::timeline::{Fork, JitEvent, Nanos, Phase, Stage, Tier, Unit, seconds};
use crate::words::count;

const TOP: i32 = 20;
const BOTTOM: i32 = 160;
const TIERS_HEIGHT: i32 = 36;
const LANE_HEIGHT: i32 = 15;
/// Iteration numbers are this far apart, which leaves them room on a phone.
const NUMBERS_APART: f64 = 0.07;
/// What a plot takes without marks, and what a mark or a point takes, in bytes.
const BYTES: (usize, usize, usize) = (1800, 170, 16);

/// The tiers as they are stacked from the bottom, with their classes in the style sheet.
pub const TIERS: [(Tier, &str); 9] = [
    (Tier::Interpreter, "t0"),
    (Tier::GuestInterpreter, "t1"),
    (Tier::Profiled, "t2"),
    (Tier::C1, "t3"),
    (Tier::GuestFirst, "t4"),
    (Tier::Optimized, "t5"),
    (Tier::GuestLast, "t6"),
    (Tier::Native, "t7"),
    (Tier::Vm, "t8"),
];

struct Plot<'a> {
    fork: &'a Fork,
    judged: &'a ForkJudgement,
    canvas: Canvas,
    /// The bytes that marks and points may take.
    spare: usize,
}

/// One fork, thinned to about `bytes`. Thinning merges marks, and never drops a rejection.
pub fn plot(fork: &Fork, judged: &ForkJudgement, unit: Unit, recommended: Option<Stage>, bytes: usize) -> String {
    let mut plot = Plot { fork, judged, canvas: Canvas::default(), spare: bytes.saturating_sub(BYTES.0) };
    plot.phases();
    plot.scores(unit);
    let below_tiers = plot.tiers(BOTTOM + 4);
    let end = if fork.is_timed() { plot.lanes(below_tiers) } else { below_tiers };
    if let Some(at) = recommended.and_then(|stage| plot.warmup_end(stage)) {
        plot.canvas.shape("w", &format!("M{} {TOP}V{end}", step(at)), "the recommended end of warmup");
    }
    let length = plot.length();
    let times = ticks(0.0..length, 6).into_iter().map(|at| (at / length, format!("{} s", round(at))));
    plot.canvas.axis(end, times.filter(|_| fork.is_timed()));
    let description = format!(
        "The score over {}, of which {} rejected",
        count(fork.scores.len(), "iteration"),
        judged.rejections.len()
    );
    plot.canvas.finish(end + 20, &description)
}

impl Plot<'_> {
    /// In seconds, or else in iterations.
    fn length(&self) -> f64 {
        match &self.fork.windows[..] {
            [first, ..] if self.fork.is_timed() => {
                seconds(self.fork.windows[self.fork.windows.len() - 1].end - first.start).max(1e-9)
            }
            _ => self.fork.scores.len() as f64,
        }
    }

    fn x(&self, t: Nanos) -> f64 {
        (seconds(t.saturating_sub(self.fork.windows[0].start)) / self.length()).clamp(0.0, 1.0)
    }

    fn span(&self, index: usize) -> (f64, f64) {
        match self.fork.windows.get(index).filter(|_| self.fork.is_timed()) {
            Some(window) => (self.x(window.start), self.x(window.end)),
            None => (index as f64 / self.length(), (index + 1) as f64 / self.length()),
        }
    }

    fn middle(&self, index: usize) -> f64 {
        self.span(index).0.midpoint(self.span(index).1)
    }

    /// How many iterations are drawn as one, for a part that takes so many points for each.
    fn group(&self, points: usize) -> usize {
        self.fork.scores.len().div_ceil((self.spare / 3 / BYTES.2 / points).clamp(20 / points, 400))
    }

    fn phases(&mut self) {
        let mut from = 0;
        for run in self.fork.phases.chunk_by(|a, b| a == b) {
            let path = bar(self.span(from).0, self.span(from + run.len() - 1).1, TOP, BOTTOM - TOP);
            self.canvas.shape(run[0].label(), &path, "");
            from += run.len();
        }
        let mut last = f64::MIN;
        let first_measured = self.fork.indices(Phase::Measurement).next().map(|index| (index, self.middle(index)));
        for (index, number) in self.fork.numbers().enumerate() {
            let x = self.middle(index);
            let is_in_its_way = first_measured.is_some_and(|(first, at)| index < first && at - x < NUMBERS_APART);
            if x - last >= NUMBERS_APART && !is_in_its_way {
                self.canvas.label("", x, TOP - 5, &number.to_string());
                last = x;
            }
        }
    }

    /// Each iteration is a step as long as it ran; where there are too many, each group shows its extremes.
    fn scores(&mut self, unit: Unit) {
        let (scores, group) = (&self.fork.scores, self.group(1));
        let scale = Scale::new(scores.iter().copied(), TOP..BOTTOM);
        scale.draw(&mut self.canvas, &unit.to_string());
        let steps = scores.chunks(group).enumerate().map(|(number, scores)| {
            let heights = || scores.iter().map(|&score| scale.y(score));
            let (from, to) = (self.span(number * group).0, self.span(number * group + scores.len() - 1).1);
            format!("{} {} {} {}", step(from), heights().min().unwrap_or(0), step(to), heights().max().unwrap_or(0))
        });
        self.canvas.shape("l", &format!("M{}", steps.collect::<Vec<_>>().join(" ")), "");
        let mut crosses: Vec<_> =
            self.judged.rejections.iter().map(|&(it, _)| (self.middle(it), scale.y(scores[it]))).collect();
        crosses.dedup_by(|later, first| step(later.0) - step(first.0) < 5);
        crosses.into_iter().for_each(|(x, y)| self.canvas.label("x", x, y + 5, "✕"));
    }

    /// Stacks the shares of the tiers, and gives the height at which they end.
    fn tiers(&mut self, top: i32) -> i32 {
        let (mut paths, group) = (BTreeMap::<usize, String>::new(), self.group(3));
        for (number, windows) in self.fork.windows.chunks(group).enumerate() {
            let shares: Vec<_> = windows.iter().map(|window| window.tiers()).collect();
            let (from, to) = (self.span(number * group).0, self.span(number * group + windows.len() - 1).1);
            let (mut sum, mut below) = (0.0, 0);
            for (place, (tier, _)) in TIERS.iter().enumerate() {
                sum += shares.iter().filter_map(|shares| shares.get(tier)).sum::<f64>() / shares.len() as f64;
                let height = (sum * f64::from(TIERS_HEIGHT)).round() as i32;
                if height > below {
                    *paths.entry(place).or_default() += &bar(from, to, top + TIERS_HEIGHT - height, height - below);
                }
                below = height;
            }
        }
        if paths.is_empty() {
            return top;
        }
        paths.iter().for_each(|(&place, path)| self.canvas.shape(TIERS[place].1, path, ""));
        self.canvas.beside(top + TIERS_HEIGHT / 2, "time in");
        top + TIERS_HEIGHT + 4
    }

    /// Where a warmup would have ended in this fork, if within it.
    fn warmup_end(&self, stage: Stage) -> Option<f64> {
        if stage.seconds == 0.0 {
            let last = (stage.iterations as usize).checked_sub(1).filter(|&last| last < self.fork.scores.len())?;
            return Some(self.span(last).1);
        }
        let mut left = f64::from(stage.iterations) * stage.seconds / self.length();
        (0..self.fork.windows.len()).filter(|_| self.fork.is_timed()).map(|index| self.span(index)).find_map(
            |(start, end)| {
                left -= end - start;
                (left <= 0.0).then_some(end + left)
            },
        )
    }

    /// Draws the lanes that have events, and gives the height at which they end.
    fn lanes(&mut self, top: i32) -> i32 {
        let (fork, most) = (self.fork, (self.spare / 2 / BYTES.1).clamp(6, 900));
        let (first, last) = (fork.windows[0].start, fork.windows[fork.windows.len() - 1].end);
        let events = fork.jit.iter().zip(&self.judged.material);
        let events =
            events.map(|(event, &is_material)| ((lane(event), is_material), event.queued, event.end, Some(event)));
        let pauses = fork.pauses.iter().map(|pause| ((GC_LANE, false), pause.start, pause.end, None));
        let mut rows: BTreeMap<_, Vec<Cluster>> = BTreeMap::new();
        for (row, start, end, named) in events.chain(pauses).filter(|span| span.2 >= first && span.1 <= last) {
            rows.entry(row).or_default().push(Cluster { from: self.x(start), to: self.x(end), count: 1, named });
        }
        let (mut y, mut previous, marks) = (top - LANE_HEIGHT, None, (most / rows.len().max(1)).max(1));
        for ((lane, is_material), mut clusters) in rows {
            if previous.replace(lane) != Some(lane) {
                y += LANE_HEIGHT;
                self.canvas.beside(y + LANE_HEIGHT / 2, LANES[lane]);
            }
            clusters.sort_by(|a, b| a.from.total_cmp(&b.from));
            clusters.dedup_by(|later, first| {
                (step(later.from) <= step(first.from) + 2).then(|| *first = first.join(*later)).is_some()
            });
            // Immaterial events are thinner as well as paler.
            let (class, top, height) = if is_material { ("m", y + 1, 12) } else { ("i", y + 5, 4) };
            for part in clusters.chunks(clusters.len().div_ceil(marks)) {
                let pieces = part.chunks(part.len().div_ceil(if most > 50 { 50 } else { 4 })).map(Cluster::of);
                let path: String = pieces.map(|piece| bar(piece.from, piece.to, top, height)).collect();
                self.canvas.shape(class, &path, &Cluster::of(part).title(if most > 50 { 200 } else { 70 }));
            }
        }
        y + LANE_HEIGHT
    }
}

/// Events that are drawn as one mark.
#[derive(Clone, Copy)]
struct Cluster<'a> {
    from: f64,
    to: f64,
    count: usize,
    /// The longest; none for GC pauses.
    named: Option<&'a JitEvent>,
}

impl Cluster<'_> {
    fn of(clusters: &[Self]) -> Self {
        clusters[1..].iter().copied().fold(clusters[0], Self::join)
    }

    fn join(self, later: Self) -> Self {
        let weight = |event: &Option<&JitEvent>| event.map(|it| (!it.is_stub(), it.end.saturating_sub(it.queued)));
        let named = std::cmp::max_by_key(self.named, later.named, weight);
        Self { from: self.from, to: self.to.max(later.to), count: self.count + later.count, named }
    }

    fn title(self, longest: usize) -> String {
        let name = self.named.map_or("GC pause".to_owned(), |event| event.to_string().chars().take(longest).collect());
        if self.count == 1 { name } else { format!("{name}, and {} more", self.count - 1) }
    }
}
