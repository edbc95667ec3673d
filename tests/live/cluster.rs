//! Shards, by hand and through Slurm.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::support::{Answer, Place, list, project};
use crate::{alone, events, line, wait_until};

const SUITE: &str = "Adjustable -p label=a,b";

/// Each of the suite's four benchmarks is there once, with one whole fork.
#[track_caller]
fn assert_whole(report: &Value) {
    let mut found: Vec<_> = list(&report["benchmarks"])
        .iter()
        .map(|row| {
            format!("{} {} {}", row["mode"], row["params"]["label"], row["measured_iterations"]).replace('"', "")
        })
        .collect();
    found.sort();
    assert_eq!(found, ["avgt a 5", "avgt b 5", "thrpt a 5", "thrpt b 5"]);
}

#[test]
fn shards_merge_into_the_whole_and_never_into_less() {
    let (_machine, place) = alone();
    for index in 1..=3 {
        place.hotspot(&format!("run --shard {index}/3 --out s{index} --fail-on never"), SUITE).exits(0);
    }
    place.hotspot("run --shard 3/3 --out foreign --fail-on never", "Adjustable.time").exits(0);
    place.hotspot("run --shard 1/4000000000", SUITE).refuses("at most 100000");
    let merge = |shards: &str| place.warmgate(format!("merge {shards} --out whole --format json").split(' '));
    merge("s1 s3").refuses("shard 2/3 is missing");
    merge("s1 s2 s2 s3").refuses("shard 2/3 is given twice");
    merge("s1 s2 foreign").refuses("in foreign is from another run");
    let report = merge("s3 s1 s2").json();
    assert_whole(&report);
    assert!(report["benchmarks"][0]["host"]["cores"].is_number());
}

#[test]
#[ignore = "slow"]
fn shards_of_a_tuning_merge_into_one_plan() {
    let (_machine, place) = alone();
    for index in 1..=2 {
        place.hotspot(&format!("tune --max-forks 1 --shard {index}/2 --out s{index}"), "Adjustable").exits(0);
    }
    assert!(!place.path().join("warmgate-plan.toml").exists());
    place.warmgate("merge s1 s2 --out whole".split(' ')).exits(0);
    assert_eq!(place.read("warmgate-plan.toml").matches("[[benchmark]]").count(), 2);
}

#[test]
fn a_shards_lock_is_that_of_its_own_machine() {
    let (_machine, place) = alone();
    let mut shard = place.command(line("run --shard 1/1 --fail-on failed --out run", "hotspot", "Adjustable.time"));
    let others = std::fs::File::create(place.path().join("jmh.lock")).unwrap();
    let whole = nix::libc::flock { l_type: nix::libc::F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    nix::fcntl::fcntl(&others, nix::fcntl::F_SETLK(&whole)).unwrap();
    let options = format!("'-Djava.io.tmpdir={}'", place.path().display());
    Answer::of(shard.env("JAVA_TOOL_OPTIONS", &options)).exits(0);
    Answer::of(place.command(line("run", "hotspot", "Adjustable.time")).env("JAVA_TOOL_OPTIONS", options))
        .refuses("holds the lock");
}

struct Slurm<'a> {
    place: &'a Place,
    files: tempfile::TempDir,
    daemons: Child,
}

impl<'a> Slurm<'a> {
    fn start(place: &'a Place) -> Self {
        let files = tempfile::tempdir().unwrap();
        let mut daemons = Command::new(project("tests/slurm"))
            .arg(files.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut said = String::new();
        BufReader::new(daemons.stdout.as_mut().unwrap()).read_line(&mut said).unwrap();
        assert_eq!(said, "ready\n");
        Self { place, files, daemons }
    }

    fn client(&self, mut command: Command) -> Command {
        command.env("SLURM_CONF", self.files.path().join("slurm.conf"));
        command
    }

    fn warmgate(&self, words: &str, jmh: &str) -> Child {
        self.client(self.place.command(line(words, "hotspot", jmh)))
            .envs([("SQUEUE_PARTITION", "other"), ("SQUEUE_USERS", "nobody"), ("SCANCEL_PARTITION", "other")])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    fn shell(&self, script: &str) -> String {
        Answer::of(self.client(Command::new("sh")).args(["-c", script])).exits(0).stdout
    }
}

impl Drop for Slurm<'_> {
    fn drop(&mut self) {
        drop(self.daemons.stdin.take());
        _ = self.daemons.wait();
    }
}

fn finished(child: Child) -> Answer {
    child.wait_with_output().unwrap().into()
}

#[test]
#[ignore = "needs Slurm, and root to start it"]
fn slurm_runs_suites_and_comparisons_through_requeues_kills_and_ctrl_c() {
    let (_machine, place) = alone();
    let slurm = Slurm::start(&place);
    let half_way = |run: &str| wait_until(|| events(&place, &format!("{run}/shard-1/events-1.jsonl"), "trial") == 2);
    place.write("warmgate.toml", "sbatch = [\r\n  \"--partition=bench\",\r\n]\r\n");

    let requeued =
        slurm.warmgate("run --slurm 2 --sbatch=--time=5 --out requeued --format json --fail-on never", SUITE);
    half_way("requeued");
    slurm.shell("scontrol requeue $(squeue --noheader --states=running --format=%i)");
    assert_whole(&finished(requeued).exits(0).json());
    assert_eq!(events(&place, "requeued/shard-1/events-2.jsonl", "trial"), 1);

    let killed = slurm.warmgate("run --slurm 2 --out killed --fail-on never", SUITE);
    half_way("killed");
    slurm.shell("pkill -KILL -f -- 'slurm-tas[k]|benchmarks[.]jar'");
    finished(killed).refuses("task 1 ended as FAILED (see");
    assert_whole(
        &finished(slurm.warmgate("run --slurm 2 --resume killed --format json --fail-on never", SUITE)).exits(0).json(),
    );

    let cancelled = slurm.warmgate("run --slurm 2 --out cancelled", SUITE);
    half_way("cancelled");
    kill(Pid::from_raw(cancelled.id() as i32), Signal::SIGINT).unwrap();
    finished(cancelled).refuses("is cancelled");
    wait_until(|| slurm.shell("squeue --noheader").is_empty());

    let base = format!("'{}' hotspot Adjustable -jvmArgs -Dwork=50", project("examples/jmh"));
    let report =
        finished(slurm.warmgate(&format!("compare --slurm 2 --format json --base-cmd \"{base}\""), "Adjustable"))
            .exits(1)
            .json();
    assert_eq!(list(&report["comparisons"]).iter().map(|row| &row["outcome"]).collect::<Vec<_>>(), ["regressed"; 2]);
}

#[test]
#[ignore = "needs Slurm, and root to start it"]
fn slurm_tunes_and_names_a_task_that_timed_out() {
    let (_machine, place) = alone();
    let slurm = Slurm::start(&place);
    finished(slurm.warmgate("tune --slurm 2 --max-forks 1", "Adjustable")).exits(0);
    assert_eq!(place.read("warmgate-plan.toml").matches("[[benchmark]]").count(), 2);

    let slow = slurm.warmgate("run --slurm 1 --sbatch=--time=5 --out slow", "Adjustable.time -i 2000");
    wait_until(|| events(&place, "slow/shard-1/events-1.jsonl", "trial") == 1);
    slurm.shell("scontrol update jobid=$(squeue --noheader --format=%A) endtime=now+2");
    finished(slow).refuses("task 1 ended as TIMEOUT");
}
