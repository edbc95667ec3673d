//! Tests that start real JVMs, one at a time. They assert what must hold on a noisy host.
//! `tests/run` runs those that one JDK serves, and `tests/rest` the ignored ones. Without their tools they fail.

mod builds;
mod cluster;
mod comparing;
mod faults;
mod harmless;
mod running;
mod sampling;
mod steering;
mod stress;
#[path = "../support/mod.rs"]
mod support;

use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::unistd::Pid;
use serde_json::Value;
use support::{Answer, Place, project};

/// JMH refuses to overlap with itself, and a second JVM would disturb the first.
fn alone() -> (MutexGuard<'static, ()>, Place) {
    static MACHINE: Mutex<()> = Mutex::new(());
    (MACHINE.lock().unwrap_or_else(PoisonError::into_inner), Place::new())
}

/// warmgate's words, then `--` and an example suite with JMH's words.
fn line(warmgate: &str, suite: &str, jmh: &str) -> Vec<String> {
    let words = |text: &str| shell_words::split(text).unwrap();
    [words(warmgate), vec!["--".to_owned(), project("examples/jmh"), suite.to_owned()], words(jmh)].concat()
}

impl Place {
    fn hotspot(&self, warmgate: &str, jmh: &str) -> Answer {
        self.warmgate(line(warmgate, "hotspot", jmh))
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}

/// Waits for something that a running command brings about.
#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let waited = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        is_so()
    });
    assert!(waited, "it did not happen within a minute");
}

/// How often a journal holds an event of some kind.
fn events(place: &Place, journal: &str, kind: &str) -> usize {
    std::fs::read_to_string(place.path().join(journal)).unwrap_or_default().matches(&format!(",{{\"{kind}\":")).count()
}

/// The processes whose command line holds a pattern.
fn running(pattern: &str) -> Vec<Pid> {
    let found = Answer::of(std::process::Command::new("pgrep").args(["-f", pattern]));
    found.stdout.lines().map(|pid| Pid::from_raw(pid.parse().unwrap())).collect()
}
