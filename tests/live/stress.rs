//! A hostile machine. Each test ends in a right result or a clear error, with no process left behind.

use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Answer, Place, assert_verdict, project, row};
use crate::{alone, events, line, running, wait_until};

/// Runs a script in a mount namespace of its own, with a small file system at `disk`.
/// `warmgate` and `jmh` are functions there.
fn with_disk(place: &Place, options: &str, script: &str) -> Answer {
    let script = format!(
        r#"binary=$0 suite=$1; warmgate() {{ "$binary" "$@"; }}; mkdir -p disk && mount -t tmpfs -o {options} none disk && {script}"#
    );
    let mut command = Command::new("unshare");
    command.args(["--user", "--map-root-user", "--mount", "sh", "-c", &script]);
    let answer =
        Answer::of(command.args([env!("CARGO_BIN_EXE_warmgate"), &project("examples/jmh")]).current_dir(place.path()));
    assert!(running("org.openjdk.jmh").is_empty());
    answer
}

const BOTH: &str = r#"-- "$suite" hotspot Adjustable -wi 8"#;

#[test]
#[ignore = "needs user namespaces"]
fn a_disk_that_fills_up_loses_no_result_and_the_run_resumes() {
    let (_machine, place) = alone();
    let script = format!("warmgate run --out disk/run --format json {BOTH}; code=$?; cp -r disk/run run; exit $code");
    let answer = with_disk(&place, "size=48k", &script);
    assert_eq!(["rate", "time"].map(|name| row(&answer.json(), name)["measured_iterations"].as_u64()), [Some(5); 2]);
    answer.refuses("free some space and use --resume");
    assert!(place.warmgate(["check", "run"]).exits(1).stdout.contains("stopped before its end"));
    let resumed = place.hotspot("run --resume run --format json", "Adjustable -wi 8").json();
    assert_eq!(["rate", "time"].map(|name| row(&resumed, name)["measured_iterations"].as_u64()), [Some(5); 2]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_temporary_directory_is_never_taken_for_a_quiet_jit() {
    let (_machine, place) = alone();
    let report =
        with_disk(&place, "size=12k", &format!("TMPDIR=$PWD/disk warmgate run --format json {BOTH}")).exits(1).json();
    assert_verdict(row(&report, "time"), "unverified", "no_jit_evidence");
    assert!(row(&report, "time")["advice"].as_str().unwrap().contains("free some space or set TMPDIR"));
}

#[test]
#[ignore = "needs user namespaces"]
fn a_read_only_directory_is_refused_before_the_work() {
    let (_machine, place) = alone();
    for (script, remedy) in [
        ("cd disk && warmgate run -- echo started", "choose a writable place with --out"),
        ("warmgate run --out disk -- echo started", "choose a writable place with --out"),
        ("warmgate tune --plan disk/plan.toml -- echo started", "choose another --plan"),
        ("TMPDIR=disk warmgate run -- echo started", "set TMPDIR"),
    ] {
        let answer = with_disk(&place, "ro", script);
        assert!(!answer.stdout.contains("started"));
        answer.refuses(remedy);
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_noexec_temporary_directory_does_no_harm_and_a_sampler_that_cannot_load_gives_unverified() {
    let (_machine, place) = alone();
    with_disk(&place, "noexec", &format!("TMPDIR=$PWD/disk warmgate run --retry 1 {BOTH} && test -z \"$(ls disk)\""))
        .exits(0);
    let script = format!("TMPDIR=$PWD/disk XDG_CACHE_HOME=/dev/null warmgate run --format json {BOTH}");
    let report = with_disk(&place, "noexec", &script).exits(1).json();
    assert_verdict(row(&report, "time"), "unverified", "no_jit_evidence");
    assert!(row(&report, "time")["advice"].as_str().unwrap().contains("XDG_CACHE_HOME"));
    assert_eq!(row(&report, "time")["measured_iterations"], 5);
}

/// Starts two benchmarks, and returns once the first is iterating.
fn started(place: &Place, warmgate: &str, jmh: &str) -> Child {
    let mut command = place.command(line(warmgate, "hotspot", &format!("Adjustable {jmh}")));
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| events(place, "run/events-1.jsonl", "iteration") > 0);
    child
}

#[test]
fn a_fork_that_hangs_fails_and_the_others_run() {
    let (_machine, place) = alone();
    let mut child = started(&place, "run --out run --fork-limit 1s", "-to 1s -i 10");
    kill(running("runner.ForkedMain")[0], Signal::SIGSTOP).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(running("org.openjdk.jmh").is_empty());
    let report = place.json("run/report.json");
    assert_verdict(row(&report, "rate"), "failed", "failure");
    assert!(row(&report, "rate")["advice"].as_str().unwrap().contains("a hang"));
    assert_eq!(row(&report, "time")["measured_iterations"], 10);
}

#[test]
#[ignore = "slow"]
fn a_second_run_is_refused_and_the_first_is_whole() {
    let (_machine, place) = alone();
    let mut child = started(&place, "run --out run --fail-on failed", "-i 25");
    place.hotspot("run --resume run", "Adjustable -i 25").refuses("another warmgate is recording");
    place.hotspot("run", "Adjustable").refuses("another JMH run holds the lock");
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(row(&place.json("run/report.json"), "time")["measured_iterations"], 25);
}

#[test]
#[ignore = "slow"]
fn a_busy_host_is_named_and_the_jit_is_not_blamed() {
    let (_machine, place) = alone();
    let cores = std::thread::available_parallelism().unwrap().get();
    let burn = |_| Command::new("timeout").args(["60", "sh", "-c", "while :; do :; done"]).spawn().unwrap();
    let burners: Vec<_> = (0..2 * cores).map(burn).collect();
    let answer = place.hotspot("run --format json", "Adjustable.time -wi 6 -w 300ms -r 300ms");
    for mut burner in burners {
        kill(Pid::from_raw(burner.id() as i32), Signal::SIGTERM).unwrap();
        burner.wait().unwrap();
    }
    assert_verdict(row(&answer.exits(1).json(), "time"), "unverified", "host_overloaded");
}

#[test]
fn a_closed_pipe_and_a_flood_of_output_lose_nothing() {
    let (_machine, place) = alone();
    let script = r#""$0" run --out run -- sh -c '"$0" hotspot Adjustable.time -p label=chatty -wi 1' "$1" | head -1"#;
    Answer::of(
        Command::new("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_warmgate"), &project("examples/jmh")])
            .current_dir(place.path()),
    )
    .exits(0);
    assert_eq!(place.json("run/report.json")["benchmarks"][0]["measured_iterations"], 5);
    assert_eq!(place.read("run/output-1.log").matches("| chatter ").count(), 300_000);
}

#[test]
fn a_slow_reader_gets_all_output_and_a_daemon_that_keeps_the_pipes_is_not_waited_for() {
    let (_machine, place) = alone();
    let script = r#""$0" run --out run -- sh -c 'sleep 987 & seq 25000' 2>/dev/null | { sleep 2; cat; }"#;
    let answer =
        Answer::of(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_warmgate")]).current_dir(place.path()));
    kill(running("^sleep 987")[0], Signal::SIGTERM).unwrap();
    assert_eq!([answer.stdout.lines().count(), place.read("run/output-1.log").lines().count()], [25_000; 2]);
}
