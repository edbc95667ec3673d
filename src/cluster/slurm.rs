//! Runs shards as a Slurm job array. Slurm does the scheduling; this submits, watches and cancels.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::record::Interrupt;

/// The states in which a task has ended for good, from squeue's manual.
const ENDED: [&str; 9] =
    ["COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE", "PREEMPTED"];
/// Polls that may fail in a row, as while the controller restarts.
const PATIENCE: u32 = 20;

pub struct Array<'a> {
    pub tasks: u32,
    /// What each task runs.
    pub command: Vec<OsString>,
    /// The user's options for sbatch.
    pub options: &'a [String],
    pub directory: &'a Path,
}

struct Job {
    id: String,
    /// Where `--clusters` chose one.
    cluster: Option<String>,
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)
    }
}

impl Job {
    fn ask(&self, program: &str, options: &[&str]) -> Result<String> {
        let cluster = self.cluster.as_ref().map(|cluster| format!("--clusters={cluster}"));
        let arguments: Vec<&str> = cluster.as_deref().into_iter().chain(options.iter().copied()).collect();
        slurm(program, &[&arguments[..], &[&self.id]].concat(), None)
    }

    /// The state of each task; empty only where Slurm says that it knows the job no more.
    fn tasks(&self) -> Result<BTreeMap<u32, String>> {
        let is_forgotten =
            |answer: &Result<String>| answer.as_ref().is_err_and(|it| it.to_string().contains("Invalid job id"));
        let listed =
            self.ask("squeue", &["--noheader", "--all", "--array", "--states=all", "--format=%K %T", "--jobs"]);
        if is_forgotten(&listed) {
            return Ok(BTreeMap::new());
        }
        let task =
            |line: &str| line.split_once(' ').and_then(|(task, state)| Some((task.parse().ok()?, state.to_owned())));
        let tasks: BTreeMap<u32, String> = listed?.lines().filter_map(task).collect();
        ensure!(
            !tasks.is_empty() || is_forgotten(&self.ask("scontrol", &["show", "job"])),
            "squeue does not list job {self}"
        );
        Ok(tasks)
    }
}

impl Array<'_> {
    /// Returns when every task has completed; an error names those that did not.
    pub fn run(&self, interrupt: &Interrupt, report: impl Fn(&str)) -> Result<()> {
        let job = self.submit()?;
        report(&format!("submitted Slurm job {job} with {} tasks", self.tasks));
        let states = self.watch(&job, interrupt, &report).inspect_err(|_| _ = job.ask("scancel", &[]))?;
        let failed = states.iter().filter(|(_, state)| *state != "COMPLETED").map(|(task, state)| {
            format!("task {task} ended as {state} (see {})", self.log(&task.to_string()).display())
        });
        let failed: Vec<_> = failed.collect();
        ensure!(failed.is_empty(), "{}; continue with --resume {}", failed.join(", "), self.directory.display());
        Ok(())
    }

    fn log(&self, task: &str) -> PathBuf {
        self.directory.join(format!("slurm-{task}.log"))
    }

    fn submit(&self) -> Result<Job> {
        let output = format!("--output={}/slurm-%a.log", self.directory.display().to_string().replace('%', "%%"));
        let array = format!("--array=1-{}", self.tasks);
        let mut arguments =
            vec!["--parsable", "--job-name=warmgate", "--requeue", "--open-mode=append", &output, &array];
        if !self
            .options
            .iter()
            .any(|option| option == "-s" || option.starts_with("--oversubscribe") || option.starts_with("--exclusive"))
        {
            arguments.push("--exclusive");
        }
        arguments.extend(self.options.iter().map(|option| option.trim()));
        // The script may hold secrets, so it is given on standard input and not kept.
        let answer = slurm("sbatch", &arguments, Some(&script(&self.command)))?;
        let mut parts = answer.trim().split(';').map(str::to_owned);
        Ok(Job { id: parts.next().unwrap_or_default(), cluster: parts.next() })
    }

    fn watch(&self, job: &Job, interrupt: &Interrupt, report: &impl Fn(&str)) -> Result<BTreeMap<u32, String>> {
        let (mut states, mut shown, mut failures) = (BTreeMap::new(), String::new(), 0);
        for poll in 0.. {
            _ = interrupt.wakeups.recv_timeout(Duration::from_secs((1 + poll / 10).min(15)));
            if interrupt.is_raised() {
                bail!("interrupted, so job {job} is cancelled; continue with --resume {}", self.directory.display());
            }
            let listed = match job.tasks() {
                Ok(listed) => listed,
                Err(error) if failures >= PATIENCE => return Err(error),
                Err(_) => {
                    failures += 1;
                    continue;
                }
            };
            failures = 0;
            // Slurm forgets a task some minutes after its end. Whether one that we never saw end is whole, merging finds out.
            states.retain(|_, state: &mut String| ENDED.contains(&state.as_str()));
            states.extend(listed);
            let mut tally = BTreeMap::<&str, u32>::new();
            states.values().for_each(|state| *tally.entry(state).or_default() += 1);
            let line = tally
                .iter()
                .map(|(state, count)| format!("{count} {}", state.to_lowercase()))
                .collect::<Vec<_>>()
                .join(", ");
            if line != shown {
                report(&line);
                shown = line;
            }
            if states.values().all(|state| ENDED.contains(&state.as_str())) {
                break;
            }
        }
        Ok(states)
    }
}

fn slurm(program: &str, arguments: &[&str], input: Option<&[u8]>) -> Result<String> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.unwrap_or_default())?;
    stdin.rewind()?;
    let mut command = Command::new(program);
    // These would narrow what is listed, and what is cancelled.
    let is_filter =
        |name: &OsString| ["SQUEUE_", "SCANCEL_"].iter().any(|start| name.as_bytes().starts_with(start.as_bytes()));
    for name in std::env::vars_os().map(|(name, _)| name).filter(|name| program != "sbatch" && is_filter(name)) {
        command.env_remove(name);
    }
    // In a group of its own, so that Ctrl-C cannot lose us the id of a job that was submitted.
    let output = command
        .args(arguments)
        .stdin(stdin)
        .process_group(0)
        .output()
        .with_context(|| format!("cannot run {program}; --slurm needs Slurm's commands on PATH"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Quotes bytes, since arguments need not be text. sbatch refuses a script with a DOS line end even inside quotes.
fn script(command: &[OsString]) -> Vec<u8> {
    let mut script = b"#!/bin/sh\nexec".to_vec();
    for word in command {
        script.extend(b" '");
        for &byte in word.as_bytes() {
            match byte {
                b'\'' => script.extend(br"'\''"),
                b'\r' => script.extend(br#"'"$(printf '\r')"'"#),
                _ => script.push(byte),
            }
        }
        script.push(b'\'');
    }
    script.push(b'\n');
    script
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStringExt;

    use super::*;

    #[test]
    fn the_script_passes_every_word_exactly_and_has_no_carriage_return() {
        let words: [&[u8]; 6] = [b"two words", b"it's \"$HOME\" `id`", b"a\r\nb", b"", b"\xff*", b"#SBATCH\n"];
        let command: Vec<_> =
            [&b"printf"[..], b"%s|"].into_iter().chain(words).map(|word| OsString::from_vec(word.to_vec())).collect();
        let script = script(&command);
        let output = Command::new("sh").arg("-c").arg(OsString::from_vec(script.clone())).output().unwrap();
        assert_eq!(output.stdout, [words.join(&b'|'), b"|".to_vec()].concat());
        assert!(!script.contains(&b'\r'));
    }
}
