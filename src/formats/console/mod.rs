//! JMH's console output, with whatever a build tool or a CI service put before each line and
//! whatever the compilers wrote in between. Lines are recognized by a marker anywhere in them.

mod header;
mod iteration;
mod lines;
mod table;

use std::io::Read;

use anyhow::{Result, bail, ensure};

use self::iteration::Iteration;
use self::lines::Glance;
use self::table::{Line, Table};
use super::rows::Rows;
use super::{hotspot, truffle};
use crate::timeline::{
    Benchmark, Ending, Evidence, Fork, JitLog, JitRecord, Nanos, Phase, Run, Settings, Step, Unfinished, Window,
};

#[derive(Default)]
struct Reader {
    run: Run,
    /// What the headers have said since the last fork began.
    announced: (Benchmark, Settings),
    /// The benchmark whose forks are being read.
    current: Option<(Benchmark, Settings)>,
    iteration: Option<Iteration>,
    /// Set once an iteration's line has JMH's own spacing. One that has not is then the benchmark's.
    is_padded: bool,
    table: Table,
    rows: Rows,
    log: JitLog,
    open: Unfinished,
    /// Whether a run has begun that has not said it is complete.
    is_running: bool,
    has_headless_iterations: bool,
    /// Twice the count of lines, so that an event on an iteration's own line falls inside it.
    position: Nanos,
}

pub fn read(source: impl Read) -> Result<Run> {
    let mut reader = Reader::default();
    lines::for_each(source, |line| reader.bytes(line))?;
    reader.end_benchmark();
    if reader.is_running {
        reader.run.mark_truncated();
    }
    if reader.run.benchmarks.is_empty() && !reader.run.has_gaps {
        ensure!(
            !reader.has_headless_iterations,
            "it has iterations but no '# Benchmark:' header to say whose; use the whole log, or record with `warmgate run`"
        );
        bail!("line 1: this is not JMH's JSON, CSV or console output, nor a JFR recording");
    }
    Ok(reader.run)
}

impl Reader {
    /// Passes on the few lines of a large log that can matter.
    fn bytes(&mut self, line: &[u8]) -> Result<()> {
        self.position += 2;
        let glance = lines::glance(line);
        let may_matter = || self.iteration.is_some() || lines::has_marker(line);
        if glance == Glance::LowerTier || (glance == Glance::Other && !may_matter()) {
            return Ok(());
        }
        let mut line = String::from_utf8_lossy(line.trim_ascii_end());
        if line.contains('\x1b') {
            line = anstream::adapter::strip_str(&line).to_string().into();
        }
        if glance == Glance::Other || !self.compilation(&line) { self.line(&line) } else { Ok(()) }
    }

    fn line(&mut self, mut line: &str) -> Result<()> {
        let announced = Iteration::announced(line, self.position);
        if let Some((iteration, rest)) = announced.filter(|(it, _)| it.is_padded || !self.is_padded) {
            self.end_iteration();
            self.has_headless_iterations |= self.current.is_none();
            (self.is_padded, line) = (iteration.is_padded, rest);
            self.iteration = self.current.is_some().then_some(iteration);
        }
        let is_running = self.iteration.as_ref().is_some_and(Iteration::is_running);
        let header =
            header::split(line).filter(|(key, _)| !is_running || key.starts_with("JMH ") || key.starts_with("Run "));
        if let Some(record) = line.split_once("] opt ").and_then(|(_, text)| truffle::trace(text)) {
            self.event(record);
        } else if self.compilation(line) {
        } else if let Some((key, value)) = header {
            self.header(key, value);
        } else if let Some((_, how)) = line.split_once("<forked VM failed with ") {
            self.end_iteration();
            self.fail(format!("the fork's {}", how.trim_end_matches('>')));
        } else if let Some(table) = Table::from_header(line).filter(|_| !is_running) {
            self.end_benchmark();
            self.table = table;
        } else if !is_running && (line.contains("Result \"") || line.contains("Result: ")) {
            self.end_iteration();
        } else if let Some(iteration) = &mut self.iteration {
            iteration.read(line, self.position);
        } else if self.current.is_none() && (self.table.has_header() || !self.rows.expects_any()) {
            return self.row(line);
        }
        Ok(())
    }

    /// `PrintCompilation` has no line for a compilation's end, and its lower tiers prove nothing.
    fn compilation(&mut self, text: &str) -> bool {
        let Some(record) = hotspot::task(text) else { return false };
        if record.tier == 4 && !hotspot::is_replacement(&record) {
            let what = if record.what == Step::Started { Step::Finished } else { record.what };
            self.event(JitRecord { what, ..record });
        }
        true
    }

    fn event(&mut self, record: JitRecord) {
        if let Some(fork) = self.current.as_mut().and_then(|(benchmark, _)| benchmark.forks.last_mut()) {
            fork.evidence = Evidence::LineOrder;
            self.log.add(JitRecord { t: self.position + 1, ..record }, &mut fork.jit, &mut self.open);
        }
    }

    fn fail(&mut self, failure: String) {
        let fork = self.current.as_mut().and_then(|(benchmark, _)| benchmark.forks.last_mut());
        if let Some(fork) = fork.filter(|fork| fork.ending == Ending::Complete) {
            fork.ending = Ending::Failed(failure);
        }
    }

    fn end_iteration(&mut self) {
        let (Some(iteration), Some((benchmark, _))) = (self.iteration.take(), &mut self.current) else { return };
        if let Some((score, fork)) = iteration.score.zip(benchmark.forks.last_mut()) {
            benchmark.unit = score.unit;
            if let Some(value) = score.value {
                benchmark.rounding = score.rounding;
                fork.scores.push(value);
                fork.phases.push(iteration.phase);
                fork.windows.push(Window { start: iteration.start, end: score.position + 1, ..Window::default() });
            }
        }
        iteration.failure.into_iter().for_each(|failure| self.fail(failure));
    }

    fn header(&mut self, key: &str, value: &str) {
        self.end_iteration();
        match key {
            "Fork" | "Warmup Fork" => self.begin_fork(key != "Fork", value),
            _ if key.starts_with("Run complete") => {
                self.end_benchmark();
                self.is_running = false;
            }
            _ => header::describe(key, value, &mut self.announced.0, &mut self.announced.1),
        }
        if key == "Benchmark" {
            self.is_running = true;
            if std::mem::take(&mut self.table).has_header() {
                self.rows = Rows::default();
            }
        }
    }

    /// `place` is like "2 of 5". Until 2014 every fork repeated the headers.
    fn begin_fork(&mut self, is_warmup: bool, place: &str) {
        let (announced, settings) = std::mem::take(&mut self.announced);
        let is_later = place.split(' ').next().and_then(|number| number.parse::<u32>().ok()) > Some(1);
        let goes_on = self.current.as_ref().is_some_and(|(current, _)| {
            current.id == announced.id && (is_later || current.measured_forks().next().is_none() && !is_warmup)
        });
        if !announced.id.name.is_empty() && !goes_on {
            self.end_benchmark();
            self.current = Some((announced, settings));
        }
        if let Some((benchmark, settings)) = &mut self.current {
            if !is_warmup {
                settings.forks = place.rsplit(' ').next().and_then(|count| count.parse().ok()).unwrap_or(0);
            }
            benchmark.forks.push(Fork { is_warmup, settings: Some(*settings), ..Fork::default() });
            self.open = Unfinished::default();
        }
    }

    fn row(&mut self, line: &str) -> Result<()> {
        match self.table.read(line) {
            Ok(Line::Row(row)) => self.rows.add(row, &mut self.run),
            Ok(Line::Damaged) if self.table.has_header() => {
                self.run.note("A row of JMH's table is cut off or damaged, and was left out.");
                self.run.has_gaps = true;
            }
            // After a benchmark's iterations, its row only repeats them.
            Err(ambiguity) if !self.rows.expects_any() => return Err(ambiguity),
            _ => {}
        }
        Ok(())
    }

    fn end_benchmark(&mut self) {
        self.end_iteration();
        let Some((mut benchmark, settings)) = self.current.take() else { return };
        let has_failed = benchmark.forks.iter().any(|fork| fork.ending != Ending::Complete);
        let last = benchmark.forks.last().map_or(0, |fork| fork.indices(Phase::Measurement).count() as u32);
        let has_all_forks = benchmark.measured_forks().count() as u32 >= settings.forks.max(1);
        // Where JMH printed no usable score, its table still names the benchmark.
        let is_whole = has_all_forks && last >= settings.measurement.iterations.max(1);
        if !has_failed && !is_whole {
            if last > 0 || !has_all_forks {
                self.run.mark_truncated();
            } else {
                self.run.note("The iterations of some benchmarks have no score that can be read; use JMH's JSON.");
            }
            return;
        }
        for fork in &mut benchmark.forks {
            fork.jit.shrink_to_fit();
            if fork.jit.is_empty() {
                fork.windows = Vec::new();
            }
        }
        self.rows.expect(&benchmark.id, self.run.benchmarks.len());
        self.run.benchmarks.push(Benchmark { declared: Some(settings), done: true, ..benchmark });
    }
}
