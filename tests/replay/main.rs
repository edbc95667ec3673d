//! Tests that replay what real JVMs recorded. They start no benchmark.

mod action;
mod advising;
mod comparing;
mod docs;
mod files;
mod gating;
mod history;
mod judging;
mod layout;
mod outputs;
mod pasted;
mod planning;
mod slurm;
#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};
use support::{Place, project};

fn fixture(name: &str) -> String {
    project(&format!("fixtures/{name}"))
}

fn text_of(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

fn checked(name: &str) -> Value {
    Place::new().warmgate(["check", &fixture(name), "--format", "json"]).json()
}

/// An entry of JMH's JSON with these forks, in microseconds.
fn result(name: &str, mode: &str, forks: &[Vec<f64>]) -> Value {
    let all = forks.concat();
    json!({
        "benchmark": format!("a.B.{name}"), "mode": mode, "threads": 1, "forks": forks.len(),
        "warmupIterations": 1, "warmupTime": "100 ms", "measurementIterations": forks[0].len(), "measurementTime": "100 ms",
        "primaryMetric": {"score": all.iter().sum::<f64>() / all.len() as f64, "scoreUnit": if mode == "thrpt" { "ops/us" } else { "us/op" }, "rawData": forks},
    })
}

impl Place {
    fn write_results(&self, name: &str, results: &[Value]) {
        self.write(name, serde_json::to_string(results).unwrap());
    }

    /// Copies a recorded run, with its journal changed.
    fn copy_run(&self, from: &str, to: &str, change: impl FnOnce(String) -> String) {
        std::fs::create_dir(self.path().join(to)).unwrap();
        self.write(&format!("{to}/events-1.jsonl"), change(text_of(&format!("{from}/events-1.jsonl"))));
    }

    fn line(&self, words: &str) -> support::Answer {
        self.warmgate(shell_words::split(words).unwrap())
    }
}
