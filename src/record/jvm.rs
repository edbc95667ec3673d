//! What warmgate holds for one connected JVM, and reads about it from outside.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::link::Answers;
use super::os::Counters;
use super::samples;
use crate::formats::hotspot::UnifiedLog;
use crate::timeline::Nanos;
use crate::timeline::event::Event;

pub struct Jvm {
    pub answers: Answers,
    /// Known once it runs a benchmark.
    pub pid: Option<u32>,
    /// Whether that number is the JVM's here too, which it is not in another PID namespace.
    pub is_visible: bool,
    /// From the start of the current iteration.
    pub counters: Option<Counters>,
    pub samples: samples::Reader,
    /// How long an iteration of the current trial may take, and when the JVM was last told to go on with it.
    pub patience: Duration,
    pub answered: Option<Instant>,
    /// JMH waits for a trial's setup however long it takes.
    pub is_setting_up: bool,
    pub log: Tail,
}

/// HotSpot's log file. It is read between iterations, while the fork waits.
pub struct Tail {
    path: PathBuf,
    reader: Option<BufReader<File>>,
    line: Vec<u8>,
    pub parser: UnifiedLog,
}

impl Jvm {
    pub fn new(answers: Answers, path: PathBuf) -> Self {
        let samples = samples::Reader::new(path.with_extension("samples"));
        let log = Tail { path, reader: None, line: Vec::new(), parser: UnifiedLog::default() };
        Self {
            answers,
            pid: None,
            is_visible: false,
            counters: None,
            samples,
            patience: Duration::MAX,
            answered: None,
            is_setting_up: false,
            log,
        }
    }

    pub fn read_counters(&self, origin: Nanos) -> Option<Counters> {
        Counters::read(self.pid.filter(|_| self.is_visible)?, &self.samples.compiler_threads, origin)
    }

    /// When the running iteration will be taken to hang.
    pub fn deadline(&self) -> Option<Instant> {
        self.answered.filter(|_| !self.is_setting_up)?.checked_add(self.patience)
    }

    /// Later setups may take as long as the first.
    pub fn end_setup(&mut self) {
        self.patience = self.patience.saturating_add(self.answered.map_or(Duration::ZERO, |it| it.elapsed()));
        (self.answered, self.is_setting_up) = (Some(Instant::now()), false);
    }
}

impl Tail {
    pub fn path(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    /// Passes on the events of the lines that have been completed since the last call.
    pub fn drain(&mut self, origin: Nanos, mut emit: impl FnMut(Event)) {
        if self.reader.is_none() {
            self.reader = File::open(&self.path).ok().map(BufReader::new);
        }
        let Some(reader) = &mut self.reader else { return };
        while reader.read_until(b'\n', &mut self.line).is_ok() && self.line.ends_with(b"\n") {
            self.parser.read(&String::from_utf8_lossy(&self.line), origin).into_iter().for_each(&mut emit);
            self.line.clear();
        }
        // HotSpot drops lines that it cannot write, and the silence would pass for a finished JIT.
        if nix::sys::statvfs::statvfs(&self.path).is_ok_and(|disk| disk.blocks() > 0 && disk.blocks_available() == 0) {
            emit(Event::Problem {
                message:
                    "the temporary directory is full, so compilations went unlogged; free some space or set TMPDIR"
                        .to_owned(),
            });
        }
    }
}

impl Drop for Tail {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
