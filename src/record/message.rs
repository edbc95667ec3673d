//! What the agent sends. Times are on the JVM's clock.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::Deserialize;

use super::samples::{Climber, Guest};
use crate::timeline::event::{Declared, Exit, Iteration, Launch, Trial, TrialEnd};
use crate::timeline::{Identity, JitRecord, Nanos};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Class(ClassFile),
    Declared(Box<Declared>),
    NextRound {
        id: Identity,
    },
    Launch(Launch),
    Exit(Exit),
    /// The JVM is about to run its first benchmark, and asks where its log and its samples are to be.
    Tracing {
        pid: u32,
    },
    Trial(Trial),
    NextIteration {},
    /// A steered iteration ended in an exception.
    Threw {},
    IterationBegin {},
    /// The samples of an iteration are written, and the JVM asks which guest functions' counters are wanted.
    Sampled {
        start: Nanos,
        end: Nanos,
    },
    Iteration(Box<Ended>),
    TrialEnd(TrialEnd),
    // The agent does not wait for an answer to these.
    /// The JVM logs the start of each compilation, and not its end.
    EndsUnlogged {},
    /// The trial's setup is over.
    SetUp {},
    Jit(JitRecord),
    Guest(Guest),
    Problem {
        message: String,
    },
}

#[derive(Debug, Deserialize)]
pub struct Ended {
    #[serde(flatten)]
    pub iteration: Iteration,
    pub climbers: Vec<Climber>,
}

/// Its `length` bytes follow the message's line.
#[derive(Debug, Deserialize)]
pub struct ClassFile {
    pub name: String,
    pub length: u64,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl Message {
    pub fn identity(&mut self) -> Option<&mut Identity> {
        match self {
            Self::Declared(declared) => Some(&mut declared.id),
            Self::NextRound { id } | Self::Launch(Launch { id, .. }) | Self::Exit(Exit { id, .. }) => Some(id),
            Self::Trial(trial) => Some(&mut trial.id),
            _ => None,
        }
    }

    /// Reads a line of JSON in which each floating-point number stands as `#` and its bits.
    pub fn parse(line: &[u8]) -> serde_json::Result<Self> {
        static BITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("#([0-9a-f]{16})").expect("a valid pattern"));
        let decimal = |found: &Captures| {
            let bits = u64::from_str_radix(&String::from_utf8_lossy(&found[1]), 16).unwrap_or(u64::MAX);
            serde_json::Value::from(f64::from_bits(bits)).to_string()
        };
        serde_json::from_slice(&BITS.replace_all(line, decimal))
    }
}
