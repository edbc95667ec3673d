//! What else used the CPU during each iteration: the compilers, the kernel, and other programs.

use super::clock::Clock;
use crate::timeline::{Benchmark, Fork, Nanos};

/// Compiling is material, whatever is compiled, from this share of a core over several iterations.
/// A warm javac's trickle takes about a tenth.
pub const BUSY_COMPILERS: f64 = 0.2;
/// Within one iteration, it is from this share: a third of the CPU time of a one-threaded benchmark.
const BURST: f64 = 0.5;
/// And it is wherever the workers lose this share of their time to it for want of a core.
const CROWDING: f64 = 0.05;
/// From this share of the workers' time lost to other programs, the host is reported as busy.
pub const BUSY_HOST: f64 = 0.05;

/// From this share, the score says more about the host than about the benchmark.
pub const OVERLOADED_HOST: f64 = 0.2;

/// From this growth of resident memory, in bytes a second, time in the kernel is put down to it.
const GROWING_HEAP: f64 = 16e6;
/// From this share, paging is a part of warming up.
pub const PAGING: f64 = 0.05;

/// Shares of an iteration's length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub compilers: f64,
    /// The place of the compilation that ran for the longest part of it.
    pub longest: Option<usize>,
    /// What the workers lost to the compilers, and to other programs.
    crowded: f64,
    pub host: f64,
    /// What the kernel took to give a growing heap fresh pages.
    pub paging: f64,
}

/// Whether the compilers' CPU time alone disturbs an iteration.
pub fn is_busy(loads: &[Load], index: usize) -> bool {
    let around = &loads[index.saturating_sub(2)..loads.len().min(index + 3)];
    let lasting = around.iter().map(|load| load.compilers.min(BURST)).sum::<f64>() / around.len() as f64;
    let own = loads[index];
    own.compilers >= BURST
        || own.crowded >= CROWDING
        || (own.compilers >= BUSY_COMPILERS / 2.0 && lasting >= BUSY_COMPILERS)
}

pub fn loads(benchmark: &Benchmark, fork: &Fork, clock: &Clock) -> Vec<Load> {
    // CPU time is read around setup and teardown too, so the logged compilations apportion it.
    let mut inside = vec![0; fork.windows.len()];
    let mut around = vec![0; fork.windows.len()];
    let mut longest = vec![(0, None); fork.windows.len()];
    for (at, event) in fork.jit.iter().enumerate().filter(|(_, event)| !event.is_loss() && event.start < Nanos::MAX) {
        let touched = clock.overlapping(event.start, event.end);
        let nearby = touched.start.saturating_sub(1)..(touched.end + 1).min(fork.windows.len());
        for index in nearby {
            let window = &fork.windows[index];
            let overlap = |from: Nanos, to: Nanos| (event.end.min(to) - event.start.max(from)).max(0);
            inside[index] += overlap(window.start, window.end);
            if overlap(window.start, window.end) > longest[index].0 {
                longest[index] = (overlap(window.start, window.end), Some(at));
            }
            around[index] += window.cpu.map_or(0, |cpu| overlap(cpu.from, cpu.to));
        }
    }
    let threads = f64::from(benchmark.id.threads.max(1));
    let load = |(index, window): (usize, &crate::timeline::Window)| {
        let length = (window.end - window.start).max(1) as f64;
        let longest = longest[index].1;
        let Some(cpu) = window.cpu else {
            return Load { compilers: inside[index] as f64 / length, longest, ..Load::default() };
        };
        let whole = (cpu.to - cpu.from).max(1) as f64;
        // Without a logged compilation, or for the part that the log does not explain, assume an even spread.
        let logged = cpu.compilers.min(around[index]) as f64;
        let compiling = logged * inside[index] as f64 / around[index].max(1) as f64
            + (cpu.compilers as f64 - logged) * length / whole;
        // The fork's own threads, and more workers than cores, also make workers wait.
        let crowding = (threads - f64::from(cpu.cores)).max(0.0) * whole;
        let own = if threads < f64::from(cpu.cores) { cpu.compilers / 2 } else { cpu.compilers } + cpu.others;
        let foreign = (cpu.waited as f64 - own as f64 - crowding).max(0.0) / threads + cpu.stolen as f64;
        let crowded = (cpu.waited as f64 - crowding).clamp(0.0, compiling) / threads / length;
        // The growth may have come in a setup, which then explains all of the time outside the window.
        // A forced collection gives the memory back before each iteration, so that paging is a part of the score.
        let is_growing = cpu.grown as f64 >= GROWING_HEAP * whole / 1e9 && !benchmark.setup.forces_gc;
        let paging =
            if is_growing { ((cpu.kernel as f64 - (whole - length)) / threads / length).clamp(0.0, 1.0) } else { 0.0 };
        Load { compilers: compiling / length, longest, crowded, paging, host: (foreign / whole).min(1.0) }
    };
    fork.windows.iter().enumerate().map(load).collect()
}
