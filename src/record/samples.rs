//! Turns the stacks that the native sampler wrote for an iteration into shares of sites.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use regex::RegexSet;
use serde::Deserialize;

use super::flags::Flags;
use crate::formats::hotspot::without_numbers;
use crate::stats::mean;
use crate::timeline::{Barrier, Caller, Engine, Nanos, Samples, Share, Site, Tier};

/// How many frames above the running one may inline it: HotSpot's `MaxInlineLevel`, from JDK 14.
const INLINING_DEPTH: usize = 15;
/// Callers with less of the samples than this are left out of the record.
const RARE_CALLER: f64 = 0.01;
/// From this share of an iteration, what a compilation has inlined is recorded.
const HOT: f64 = 0.06;
/// Truffle never inlines this method, and its first instructions jump to the compiled guest code if there is any.
/// So it is below the top of a stack only while a guest function is being interpreted.
const INTERPRETING: &str = "OptimizedCallTarget.callBoundary";
/// The class in which JMH's main thread starts the workers and waits for them.
const CONTROL: &str = "org.openjdk.jmh.runner.BenchmarkHandler.";
/// The call targets of a runtime that has no compiler.
const UNCOMPILABLE: &str = "com.oracle.truffle.api.impl.DefaultCallTarget.";

#[derive(Deserialize)]
struct Dump {
    flags: Flags,
    period: Nanos,
    compiler_threads: Vec<u32>,
    frames: Vec<Frame>,
    /// The time, the periods that it stands for, the yardstick's nanoseconds, and its frames from the top.
    samples: Vec<(Nanos, u32, u32, Vec<usize>)>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Frame {
    Vm,
    Native { name: String },
    Java(Method),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Method {
    name: String,
    size: u32,
    /// 0 in the interpreter.
    id: u32,
    tier: u8,
    osr: bool,
    /// How many iterations before this one it was installed.
    age: Option<u32>,
    counters: Option<[[u32; 2]; 2]>,
}

/// A compilation of guest code, as Truffle's listener reports it.
#[derive(Debug, Deserialize)]
pub struct Guest {
    compilation: u32,
    id: u64,
    tier: u8,
    name: String,
    is_last_tier: bool,
}

/// The counters of guest code in the first tier. The second takes both its calls, and its calls and loop turns together.
#[derive(Debug, Deserialize)]
pub struct Climber {
    id: u64,
    calls: f32,
    calls_needed: f32,
    count: f32,
    count_needed: f32,
}

/// A frame, with what the judge needs to know of it.
struct Located {
    site: Site,
    age: Option<u32>,
    progress: Option<f32>,
    /// Set where this frame shows that the Java code above it interprets guest code.
    interprets: Option<Site>,
    is_fixture: bool,
}

/// Reads one JVM's dumps, and numbers its sites.
pub struct Reader {
    pub path: PathBuf,
    /// The compilers' threads, on a JVM that does not name them.
    pub compiler_threads: Vec<u32>,
    guests: HashMap<u32, Guest>,
    numbers: HashMap<Site, usize>,
    /// The compile id of each site, by its number.
    compilations: Vec<u32>,
    /// Sites that the journal does not have yet.
    pub fresh: Vec<Site>,
    /// The latest iteration's, and for each of its callers the guest's call target, or 0.
    latest: Option<(Samples<usize>, Vec<u64>)>,
}

impl Reader {
    pub fn new(path: PathBuf) -> Self {
        let (compiler_threads, guests, numbers, compilations, fresh, latest) = Default::default();
        Self { path, compiler_threads, guests, numbers, compilations, fresh, latest }
    }

    pub fn add_guest(&mut self, guest: Guest) {
        self.guests.insert(guest.compilation, guest);
    }

    /// Reads the dump that the sampler writes when it starts, if it has started.
    pub fn start(&mut self) {
        self.compiler_threads = self.dump().map(|dump| dump.compiler_threads).unwrap_or_default();
    }

    fn dump(&self) -> Result<Dump> {
        Ok(serde_json::from_slice(&fs::read(&self.path)?)?)
    }

    /// Reads the iteration that ran over a span, and gives the call targets whose counters are wanted.
    pub fn read(&mut self, span: [Nanos; 2], fixtures: &[String]) -> Result<Vec<u64>> {
        let dump = self.dump().context("the samples cannot be read")?;
        self.tally(dump, span, fixtures).context("the samples are damaged")
    }

    /// The samples that were read last, with the counters that were wanted.
    pub fn take(&mut self, climbers: &[Climber]) -> Option<Samples<usize>> {
        let (mut samples, targets) = self.latest.take()?;
        for (caller, target) in samples.callers.iter_mut().zip(targets) {
            if let Some(it) = climbers.iter().find(|climber| climber.id == target) {
                caller.progress = Some((it.calls / it.calls_needed.max(1.0)).min(it.count / it.count_needed.max(1.0)));
            }
        }
        Some(samples)
    }

    /// The compilations that took a noticeable share of some samples.
    pub fn hot_compilations(&self, samples: &Samples<usize>) -> Vec<u32> {
        let least = HOT * samples.count();
        let hot = samples.shares.iter().take_while(|share| f64::from(share.samples) >= least);
        hot.map(|share| self.compilations[share.site]).collect()
    }

    fn tally(&mut self, dump: Dump, [start, end]: [Nanos; 2], fixtures: &[String]) -> Option<Vec<u64>> {
        let exclusions = dump.flags.exclusions();
        let locate = |frame| self.locate(frame, &dump.flags, &exclusions, fixtures);
        let frames: Vec<Located> = dump.frames.into_iter().map(locate).collect();
        let (mut shares, mut callers, mut untimed) = (BTreeMap::new(), BTreeMap::new(), 0);
        let mut speeds = Vec::new();
        for (t, ticks, yardstick, stack) in dump.samples {
            let mut stack: Vec<&Located> = stack.iter().map(|&frame| frames.get(frame)).collect::<Option<_>>()?;
            // Below JMH's loop there is only JMH.
            stack.truncate(1 + stack.iter().position(|frame| frame.site.is_stub()).unwrap_or(stack.len()));
            // One stall of that thread would outweigh a benchmark whose timed part is small.
            if stack.iter().any(|frame| frame.site.name.starts_with(CONTROL)) {
                continue;
            }
            if stack.iter().any(|frame| frame.is_fixture) {
                untimed += ticks;
                continue;
            }
            speeds.extend((yardstick > 0).then(|| 1.0 / f64::from(yardstick)));
            let (site, age) = running(&stack)?;
            let from = (age == Some(0)).then(|| (1e3 * (t - start) as f32 / (end - start).max(1) as f32).round() / 1e3);
            let site = self.number(site);
            shares.entry(site).or_insert(Share { site, samples: 0, from, is_recent: age == Some(1) }).samples += ticks;
            for frame in climbing_callers(&stack) {
                callers.entry((&frame.site.name, frame.site.compilation)).or_insert((frame, 0)).1 += ticks;
            }
        }
        // A mean of speeds hardly notices a yardstick that was interrupted.
        let yardstick = if speeds.is_empty() { 0 } else { (1.0 / mean(&speeds)).round() as u32 };
        let shares = shares.into_values().collect();
        let mut samples = Samples { period: dump.period, shares, callers: Vec::new(), untimed, yardstick };
        samples.shares.sort_by_key(|share| std::cmp::Reverse(share.samples));
        let (least, mut targets) = (RARE_CALLER * samples.count(), Vec::new());
        for (frame, count) in callers.into_values().filter(|&(_, count)| f64::from(count) >= least) {
            samples.callers.push(Caller { site: self.number(&frame.site), samples: count, progress: frame.progress });
            targets.push(frame.site.target);
        }
        let wanted = targets.iter().copied().filter(|&target| target != 0).collect();
        self.latest = Some((samples, targets));
        Some(wanted)
    }

    fn number(&mut self, site: &Site) -> usize {
        self.numbers.get(site).copied().unwrap_or_else(|| {
            self.fresh.push(site.clone());
            self.compilations.push(site.compilation);
            self.numbers.insert(site.clone(), self.numbers.len());
            self.numbers.len() - 1
        })
    }

    fn locate(&self, frame: Frame, flags: &Flags, exclusions: &RegexSet, fixtures: &[String]) -> Located {
        let plain = |site| Located { site, age: None, progress: None, interprets: None, is_fixture: false };
        let Method { name, size, id, tier, osr, age, counters } = match frame {
            Frame::Vm => return plain(Site::default()),
            Frame::Native { name } => return plain(Site { tier: Tier::Native, name, ..Site::default() }),
            Frame::Java(method) => method,
        };
        if let Some(guest) = self.guests.get(&id).filter(|_| id != 0) {
            let tier = if guest.tier == 1 { Tier::GuestFirst } else { Tier::GuestLast };
            let barrier = (guest.tier == 1 && guest.is_last_tier).then_some(Barrier::OnPurpose);
            let site =
                Site { tier, name: guest.name.clone(), compilation: id, target: guest.id, barrier, ..Site::default() };
            return Located { age, ..plain(site) };
        }
        let name = without_numbers(&name);
        let is_uncompilable = name.starts_with(UNCOMPILABLE);
        let interprets = (is_uncompilable || name.ends_with(INTERPRETING)).then(|| Site {
            tier: Tier::GuestInterpreter,
            barrier: is_uncompilable.then_some(Barrier::NoCompiler),
            ..Site::default()
        });
        let barrier = flags.barrier(tier, size, exclusions.is_match(&name));
        let (progress, is_fixture) = (counters.map(|counters| flags.progress(counters)), fixtures.contains(&name));
        let tier = match tier {
            0 => Tier::Interpreter,
            1 => Tier::C1,
            2 | 3 => Tier::Profiled,
            _ => Tier::Optimized,
        };
        let site = Site { tier, name, size, compilation: id, target: 0, osr, barrier };
        Located { site, age, progress, interprets, is_fixture }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

impl Located {
    /// Whether it is a call of guest code, compiled or not.
    fn is_guest(&self) -> bool {
        self.interprets.is_some() || self.site.tier.engine() == Engine::Truffle
    }
}

/// The calls of guest code on a stack, from the top.
fn guest_frames<'a>(stack: &[&'a Located]) -> impl Iterator<Item = &'a Located> {
    let is_entering = stack.first().is_some_and(|top| top.interprets.is_some());
    stack.iter().copied().skip(is_entering.into()).filter(|frame| frame.is_guest())
}

/// The site that a stack's time goes to, and its age.
fn running<'a>(stack: &[&'a Located]) -> Option<(&'a Site, Option<u32>)> {
    match guest_frames(stack).next().and_then(|frame| frame.interprets.as_ref()) {
        Some(interpreter) => Some((interpreter, None)),
        None => stack.first().map(|top| (&top.site, top.age)),
    }
}

/// The frames in a lower tier that could inline the top one. HotSpot does not inline across a call of guest code.
fn climbing_callers<'a>(stack: &[&'a Located]) -> impl Iterator<Item = &'a Located> {
    let java = stack.iter().take_while(|frame| !frame.is_guest()).skip(1).take(INLINING_DEPTH);
    let guests = guest_frames(stack).skip(1).take(INLINING_DEPTH);
    java.copied().chain(guests.filter(|frame| frame.interprets.is_none())).filter(|frame| {
        let is_low = matches!(frame.site.tier, Tier::Interpreter | Tier::Profiled | Tier::GuestFirst);
        is_low && frame.site.barrier.is_none() && !frame.site.name.is_empty()
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn java(name: &str, tier: u8) -> Value {
        json!({"kind": "java", "name": name, "id": if tier == 0 { 0 } else { name.len() }, "tier": tier, "age": 5, "counters": [[200, 0], [2300, 0]]})
    }

    fn read(frames: &[Value], samples: Value) -> Option<(Samples<usize>, Vec<Site>)> {
        let flags = json!({
            "UseCompiler": true, "TieredCompilation": true, "DontCompileHugeMethods": true, "TieredStopAtLevel": 4,
            "Tier4InvocationThreshold": 5000, "Tier4MinInvocationThreshold": 600, "Tier4CompileThreshold": 15000,
            "Tier3BackEdgeThreshold": 60000, "Tier4BackEdgeThreshold": 40000, "CompileCommand": "", "CompileCommandFile": "",
        });
        let dump = json!({"flags": flags, "period": 4, "compiler_threads": [], "frames": frames, "samples": samples});
        let mut reader = Reader::new(PathBuf::new());
        reader.add_guest(Guest { compilation: 5, id: 77, tier: 2, name: "fib".to_owned(), is_last_tier: true });
        reader.tally(serde_json::from_value(dump).unwrap(), [0, 100], &["a.B.reset".to_owned()])?;
        Some((reader.take(&[])?, std::mem::take(&mut reader.fresh)))
    }

    /// The site that a stack's time goes to, and its climbing callers.
    fn stack(frames: &[Value]) -> Vec<String> {
        let (samples, sites) = read(frames, json!([[1, 1, 500, (0..frames.len()).collect::<Vec<_>>()]])).unwrap();
        let numbers = samples.shares.iter().map(|it| it.site).chain(samples.callers.iter().map(|it| it.site));
        numbers.map(|number| sites[number].to_string()).collect()
    }

    #[test]
    fn callers_end_at_the_loop_of_jmh_and_fixtures_are_left_out() {
        let below = [java("a.B_jmhTest.b_avgt_jmhStub", 0), java("java.lang.Thread.run", 0)];
        let timed = [&[java("a.B.sum", 4), java("a.B$$Lambda$7+0x00c.call", 3)], &below[..]].concat();
        assert_eq!(
            stack(&timed),
            ["a.B.sum in C2/Graal", "a.B$$Lambda*.call in C1's profiling code", "b_avgt_jmhStub in the interpreter"]
        );
        assert_eq!(read(&timed, json!([[1, 1, 500, [0, 1]]])).unwrap().0.callers[0].progress, Some(0.5));
        assert!(stack(&[&[java("a.B.sum", 4), java("a.B.reset", 3)], &below[..]].concat()).is_empty());
    }

    #[test]
    fn jmhs_main_thread_is_left_out_unless_it_runs_the_benchmark() {
        let control = java("org.openjdk.jmh.runner.BenchmarkHandler.warmgate$iteration", 0);
        assert!(stack(&[java("java.util.concurrent.LinkedBlockingQueue.poll", 0), control.clone()]).is_empty());
        assert_eq!(stack(&[java("a.B_jmhTest.b_avgt_jmhStub", 4), control]), ["b_avgt_jmhStub in C2/Graal"]);
    }

    #[test]
    fn java_code_is_the_guests_interpreter_where_the_nearest_guest_call_is_interpreted() {
        let (node, boundary, compiled) =
            (java("js.AddNode.execute", 4), java("t.OptimizedCallTarget.callBoundary", 4), java("t.PER", 4));
        assert_eq!(stack(&[node.clone(), boundary.clone(), compiled.clone()]), ["the guest's interpreter"]);
        assert_eq!(
            stack(&[node, compiled.clone(), boundary.clone(), java("a.B.run", 0)]),
            ["js.AddNode.execute in C2/Graal"]
        );
        assert_eq!(stack(&[compiled.clone(), boundary.clone()]), ["fib in Truffle tier 2"]);
        assert_eq!(stack(&[boundary, compiled]), ["t.OptimizedCallTarget.callBoundary in C2/Graal"]);
    }

    #[test]
    fn the_yardstick_is_a_mean_of_speeds_that_an_interruption_hardly_moves() {
        let yardstick = |times: &[u32]| {
            let samples: Vec<_> = times.iter().map(|time| json!([1, 1, time, [0]])).collect();
            read(&[java("a.B.sum", 4)], json!(samples)).unwrap().0.yardstick
        };
        assert_eq!([yardstick(&[400, 600]), yardstick(&[0]), yardstick(&[])], [480, 0, 0]);
        assert_eq!(yardstick(&[[500; 99].as_slice(), &[4_000_000]].concat()), 505);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_sample_is_counted_once(samples in prop::collection::vec((0..100_i64, 1..4_u32, any::<u32>(), prop::collection::vec(0..5_usize, 1..6)), 0..30)) {
            let frames = [json!({"kind": "vm"}), java("a.B.reset", 0), java("a.B.c", 3), java("x_jmhStub", 4), java("OptimizedCallTarget.callBoundary", 4)];
            let (read, _) = read(&frames, json!(samples)).unwrap();
            prop_assert_eq!(read.count() as u32 + read.untimed, samples.iter().map(|sample| sample.1).sum::<u32>());
        }
    }
}
