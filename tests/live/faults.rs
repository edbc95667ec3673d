//! What goes wrong in benchmarks, in commands, and to warmgate itself.

use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Answer, Place, accepted, assert_verdict, project, row, tools};
use crate::{alone, events, line, running, wait_until};

#[test]
fn planted_faults_are_caught_although_jmh_exits_0() {
    let (_machine, place) = alone();
    let report = place.hotspot("run --format json", "example.Faults -e leak").exits(1).json();
    assert_verdict(row(&report, "noWarmup"), "unwarmed", "no_warmup");
    assert_verdict(row(&report, "coldSingleShot"), "unwarmed", "no_warmup");
    assert_verdict(row(&report, "lateDeoptimization"), "unwarmed", "deoptimization");
    assert!(!accepted(row(&report, "lateDeoptimization"))[3]);
    assert_verdict(row(&report, "deoptimizationLoop"), "unstable", "deoptimization_loop");
    assert_verdict(row(&report, "exception"), "failed", "failure");
    assert_verdict(row(&report, "crash"), "failed", "failure");
    assert_eq!(accepted(row(&report, "crash")).len(), 3);
}

#[test]
fn a_crash_gives_its_log_and_an_exception_its_frame() {
    let (_machine, place) = alone();
    let crash = "allocateTree -jvmArgs '-Xmx8m -XX:+CrashOnOutOfMemoryError -XX:MaxMetaspaceSize=1500k -XX:-CreateCoredumpOnCrash'";
    let cause =
        |jmh: &str| place.hotspot("run --format json", jmh).exits(1).json()["benchmarks"][0]["cause"].to_string();
    assert!(cause(crash).contains("hs_err_pid") && cause("Faults.exception").contains("at example.Faults.exception("));
}

#[test]
#[ignore = "needs tests/setup"]
fn no_benchmark_is_never_a_pass() {
    let (_machine, place) = alone();
    place.warmgate(["run", "--", "true"]).refuses("started no JVM");
    place.warmgate(["run", "--", "no-such-program"]).refuses("cannot start 'no-such-program'");
    place.hotspot("run --fail-on never", "NoSuchBenchmark").refuses("no benchmark that matches");
    place.hotspot("run --include Nothing", "Adjustable").refuses("--include matches none");
    let jlink = ["--add-modules", "java.base", "--output", "image"];
    Answer::of(Command::new(tools().join("jdk-17/bin/jlink")).args(jlink).current_dir(place.path())).exits(0);
    place.warmgate(["run", "--", "image/bin/java", "-version"]).refuses("add the module java.instrument");
    let jmh = project("examples/jmh");
    place
        .warmgate([
            "run",
            "--",
            "env",
            "-u",
            "JAVA_TOOL_OPTIONS",
            &jmh,
            "hotspot",
            "mix",
            "-wi",
            "0",
            "-i",
            "1",
            "-r",
            "1ms",
        ])
        .refuses("JMH ran without the agent");
    place
        .warmgate(["run", "--", "sh", "-c", "\"$0\" hotspot Adjustable.time; exit 3", &jmh])
        .refuses("exited with code 3");
}

#[test]
fn a_benchmark_that_escaped_the_agent_fails_the_gate() {
    let (_machine, place) = alone();
    let script =
        r#"env -u JAVA_TOOL_OPTIONS "$0" hotspot Adjustable.rate -wi 0 -i 1; "$0" hotspot Adjustable.time -wi 8"#;
    let answer =
        place.warmgate(["run", "--format", "json", "--", "sh", "-c", script, &project("examples/jmh")]).exits(1);
    assert!(answer.json()["notes"].to_string().contains("JMH ran example.Adjustable.rate without the agent"));
    assert!(answer.stderr.contains("warmgate: no benchmark was observed: JMH ran without the agent"));
}

#[test]
#[ignore = "needs tests/setup"]
fn a_jmh_that_is_not_recognized_is_unverified_and_cannot_be_steered() {
    let (_machine, place) = alone();
    let (java, jar) = (tools().join("jdk-11/bin/java"), project("examples/quickstart/target/jmh-1.12/benchmarks.jar"));
    let run = |flag: &str| place.warmgate(["run", flag, "--", java.to_str().unwrap(), "-jar", &jar, "patient"]);
    let report = run("--format=json").exits(1).json();
    assert_verdict(row(&report, "patient"), "unverified", "no_jit_evidence");
    assert!(row(&report, "patient")["advice"].as_str().unwrap().contains("warmgate knows JMH 1.26 to 1.37"));
    assert_eq!(
        (&row(&report, "patient")["measured_iterations"], &row(&report, "patient")["unit"]),
        (&5.into(), &"us/op".into())
    );
    run("--adaptive").refuses("warmgate knows JMH 1.26 to 1.37");
}

#[test]
fn output_passes_through_byte_for_byte_and_a_run_is_never_overwritten() {
    let (_machine, place) = alone();
    let output = place
        .command(["run", "--out", "run", "--", "sh", "-c", r"printf 'caf\351\n'; printf 'no end' >&2"])
        .output()
        .unwrap();
    assert!(output.stdout.starts_with(b"caf\xe9\n"));
    let log = place.read("run/output-1.log");
    assert!(log.contains(" out | caf\u{fffd}\n") && log.contains(" err | no end\n"), "{log}");
    place.warmgate(["run", "--out", "run", "--", "true"]).refuses("is not empty");
    assert_eq!(place.read("run/output-1.log"), log);
}

/// Starts two benchmarks, and returns in the measurement of the second.
fn half_way(place: &Place, warmgate: &str) -> Child {
    let jmh = "Adjustable -i 20 -rf json -rff jmh.json -jvmArgs -Dmarker=half-way";
    let child =
        place.command(line(warmgate, "hotspot", jmh)).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| events(place, "run/events-1.jsonl", "done") == 1);
    let before = events(place, "run/events-1.jsonl", "iteration");
    wait_until(|| events(place, "run/events-1.jsonl", "iteration") >= before + 5);
    child
}

#[test]
fn a_signal_stops_the_tree_leaves_a_report_and_the_run_resumes() {
    let (_machine, place) = alone();
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        _ = std::fs::remove_dir_all(place.path().join("run"));
        let mut child = half_way(&place, "run --out run");
        kill(Pid::from_raw(child.id() as i32), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
        assert!(running("marker=half-way").is_empty());
        let report = place.json("run/report.json");
        assert_eq!(row(&report, "rate")["measured_iterations"], 20);
        assert_verdict(row(&report, "time"), "unverified", "incomplete");
    }
    place.hotspot("run --resume run", "Adjustable").refuses("resume it with the same");
    let report = place
        .hotspot("run --resume run --format json", "Adjustable -i 20 -rf json -rff jmh.json -jvmArgs -Dmarker=half-way")
        .json();
    assert_eq!(["rate", "time"].map(|name| row(&report, name)["measured_iterations"].as_u64()), [Some(20); 2]);
    assert_eq!(events(&place, "run/events-2.jsonl", "trial"), 1);
}

#[test]
#[ignore = "slow"]
fn when_warmgate_is_killed_jmh_goes_on_and_the_record_reads() {
    let (_machine, place) = alone();
    for warmgate in ["run --out run", "run --adaptive --out run"] {
        _ = std::fs::remove_dir_all(place.path().join("run"));
        let mut child = half_way(&place, warmgate);
        child.kill().unwrap();
        child.wait().unwrap();
        wait_until(|| running("marker=half-way").is_empty());
        assert_eq!(place.json("jmh.json")[1]["primaryMetric"]["rawData"][0].as_array().unwrap().len(), 20);
        let report = place.warmgate(["check", "run", "--format", "json"]).exits(1).json();
        assert!(row(&report, "rate")["score"].is_number());
        assert_verdict(row(&report, "time"), "unverified", "incomplete");
    }
}
