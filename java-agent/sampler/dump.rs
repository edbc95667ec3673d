//! Writes an iteration's samples as JSON, for `src/record/samples.rs` to read.

use std::collections::HashMap;
use std::fmt::Write;

use crate::buffer::Sample;
use crate::code::{CodeCache, Frame, Kind};
use crate::vm::Vm;
use crate::{PERIOD, Result, posix, threads};

const SWITCHES: [&str; 3] = ["UseCompiler", "TieredCompilation", "DontCompileHugeMethods"];
const NUMBERS: [&str; 6] = [
    "TieredStopAtLevel",
    "Tier3BackEdgeThreshold",
    "Tier4InvocationThreshold",
    "Tier4MinInvocationThreshold",
    "Tier4CompileThreshold",
    "Tier4BackEdgeThreshold",
];
const TEXTS: [&str; 2] = ["CompileCommand", "CompileCommandFile"];

pub struct Dumper {
    file: String,
    /// As they were at the start: the JVM turns `UseCompiler` off when its code cache is full.
    flags: String,
    dumps: u32,
    /// For each compile id, the dump that first found it installed.
    found: HashMap<u32, u32>,
}

impl Dumper {
    pub fn new(vm: &Vm, file: String) -> Result<Self> {
        let places = vm.flags()?;
        let mut flags = Vec::new();
        for (name, &place) in &places {
            flags.push(match name.as_str() {
                name if SWITCHES.contains(&name) => format!("{name:?}:{}", vm.read::<u8>(place)? != 0),
                name if NUMBERS.contains(&name) => format!("{name:?}:{}", vm.read::<u32>(place)?),
                name if TEXTS.contains(&name) => format!("{name:?}:{}", quoted(&vm.text(place))),
                _ => continue,
            });
        }
        Ok(Self { file, flags: flags.join(","), dumps: 0, found: HashMap::new() })
    }

    pub fn write(&mut self, vm: &Vm, code: &CodeCache, samples: impl Iterator<Item = Sample>) -> Result<()> {
        self.dumps += 1;
        for id in code.installed(vm) {
            self.found.entry(id).or_insert(self.dumps);
        }
        let (mut numbers, mut frames, mut lines) = (HashMap::new(), Vec::new(), Vec::new());
        for sample in samples {
            let mut number = |frame: Frame| {
                *numbers.entry(frame).or_insert_with(|| {
                    frames.push(self.describe(vm, frame));
                    frames.len() - 1
                })
            };
            let stack: Vec<usize> = sample.frames.into_iter().map(&mut number).collect();
            lines.push(format!("[{},{},{},{stack:?}]", sample.t, sample.ticks, sample.yardstick));
        }
        let text = format!(
            r#"{{"flags":{{{}}},"period":{},"compiler_threads":{:?},"frames":[{}],"samples":[{}]}}"#,
            self.flags,
            PERIOD.as_nanos(),
            threads::hidden(),
            frames.join(","),
            lines.join(",")
        );
        std::fs::write(&self.file, text)
            .map_err(|error| format!("the samples cannot be written ({error}); free some space or set TMPDIR"))
    }

    fn describe(&self, vm: &Vm, frame: Frame) -> String {
        let Frame { kind, address, id, tier, osr } = frame;
        match kind {
            Kind::Stub => r#"{"kind":"vm"}"#.to_owned(),
            Kind::Native => match posix::library_at(address).unwrap_or_default() {
                library if library == vm.library => r#"{"kind":"vm"}"#.to_owned(),
                library => {
                    format!(r#"{{"kind":"native","name":{}}}"#, quoted(library.rsplit('/').next().unwrap_or_default()))
                }
            },
            Kind::Interpreted | Kind::Compiled => {
                // The class may be gone by now, and a frame that was being built holds no method yet.
                let (name, size) = vm.method(address).unwrap_or_default();
                let age = self.found.get(&id).map_or(0, |found| self.dumps - found);
                let mut text = format!(r#"{{"kind":"java","name":{},"size":{size}"#, quoted(&name));
                if kind == Kind::Compiled {
                    _ = write!(text, r#","id":{id},"tier":{tier},"osr":{osr},"age":{age}"#);
                }
                if let Some(counters) = (tier < 4).then(|| vm.counters(address).ok()).flatten() {
                    _ = write!(text, r#","counters":{counters:?}"#);
                }
                text + "}"
            }
        }
    }
}

fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\0'..' ' => _ = write!(json, "\\u{:04x}", u32::from(c)),
            _ => json.push(c),
        }
    }
    json + "\""
}
