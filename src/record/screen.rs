//! What the user sees while the command runs: its output, byte for byte, and warmgate's status below it.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::words::{guard, one_line};

/// How often a log gets the status.
const LOG_PERIOD: Duration = Duration::from_secs(60);
const ERASE_LINE: &[u8] = b"\r\x1b[K";
const LINE_UP: &[u8] = b"\x1b[A";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Echo {
    Stdout,
    Stderr,
    /// Both of the command's streams go to the run directory only.
    Hidden,
}

#[derive(Clone)]
pub struct Screen(Arc<Mutex<State>>);

struct State {
    /// Whether standard error is a terminal that can erase a line.
    is_live: bool,
    status: String,
    is_drawn: bool,
    /// The start of a line that the command has not ended, as JMH leaves one while an iteration runs.
    partial: Vec<u8>,
    /// Messages that wait for the end of that line.
    waiting: Vec<String>,
    logged: Instant,
}

impl Screen {
    pub fn new() -> Self {
        let is_live = io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let (status, partial, waiting) = Default::default();
        Self(Arc::new(Mutex::new(State { is_live, status, is_drawn: false, partial, waiting, logged: Instant::now() })))
    }

    /// A reader that has gone away, such as `head`, must not end the run.
    pub fn pass(&self, to: Echo, bytes: &[u8]) {
        if to == Echo::Hidden {
            return;
        }
        // A stream that goes elsewhere may have a slow reader, whom the status need not wait for.
        if to == Echo::Stdout && !io::stdout().is_terminal() && io::stderr().is_terminal() {
            _ = io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
            return;
        }
        self.change(|state| {
            _ = match to {
                Echo::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
                _ => io::stderr().write_all(bytes),
            };
            let line = memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
            state.partial.truncate(if line > 0 { 0 } else { usize::from(u16::MAX) });
            state.partial.extend(&bytes[line..]);
        });
    }

    pub fn say(&self, message: &str) {
        self.change(|state| state.waiting.push(message.to_owned()));
    }

    pub fn status(&self, status: String) {
        // It is only ever late by an iteration, and a benchmark must not wait for a slow reader.
        let Ok(mut state) = self.0.try_lock() else { return };
        if state.is_live {
            state.update(|state| state.status = status);
        } else if state.logged.elapsed() >= LOG_PERIOD {
            state.logged = Instant::now();
            state.update(|state| state.waiting.push(status));
        }
    }

    pub fn close(&self) {
        self.change(|state| {
            state.status.clear();
            state.partial.clear();
        });
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).update(change);
    }
}

impl State {
    fn update(&mut self, change: impl FnOnce(&mut Self)) {
        if std::mem::take(&mut self.is_drawn) {
            let up = if self.partial.is_empty() { &[] } else { LINE_UP };
            _ = io::stderr().write_all(&[ERASE_LINE, up, &self.partial].concat());
        }
        change(self);
        if self.partial.is_empty() {
            self.waiting.drain(..).for_each(|message| complain(&message));
        }
        // A line that wraps could not be erased.
        let width = self.is_live.then(|| terminal_size::terminal_size_of(io::stderr())).flatten();
        let width = width.map_or(0, |(width, _)| usize::from(width.0).saturating_sub(1));
        if !self.status.is_empty() && self.partial.len() < width {
            let status = one_line(&self.status);
            let options = textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
            let down = if self.partial.is_empty() { "" } else { "\n" };
            self.is_drawn = write!(io::stderr(), "{down}{}", textwrap::wrap(&status, options)[0]).is_ok();
        }
    }
}

/// Writes a message of warmgate's own to standard error.
pub fn complain(message: &str) {
    // A message may quote a benchmark's name or a line of the user's file.
    let lines: Vec<_> = message.trim_end().split('\n').map(|line| guard(&one_line(line))).collect();
    _ = writeln!(io::stderr(), "warmgate: {}", lines.join("\n"));
}
