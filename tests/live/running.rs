//! `run` on the JVMs and in the modes that it supports.

use std::process::Command;

use crate::support::{Answer, accepted, assert_verdict, list, project, row, tools};
use crate::{alone, line};

#[test]
#[ignore = "needs tests/setup"]
fn warm_and_cold_are_told_apart_on_every_jdk_and_the_oldest_jmh() {
    let (_machine, place) = alone();
    for (jdk, jar, flags) in [
        (17, "", ""),
        (8, "jmh-1.26/", ""),
        (25, "", "-XX:+UseZGC"),
        (11, "jmh-1.26/", "-XX:+UseParallelGC"),
        (21, "", "-XX:-TieredCompilation"),
    ] {
        let java = tools().join(format!("jdk-{jdk}/bin/java"));
        let jar = project(&format!("examples/quickstart/target/{jar}benchmarks.jar"));
        let out = format!("jdk{jdk}");
        let mut command = place.command(["run", "--retry", "1", "--format", "json", "--out", &out, "--"]);
        let live = Answer::of(command.arg(java).args(flags.split_whitespace()).args(["-jar", &jar])).exits(1).json();
        assert_verdict(row(&live, "patient"), "stable", "one_fork");
        assert_verdict(row(&live, "hasty"), "unwarmed", "no_warmup");

        assert_eq!(place.warmgate(["check", &out, "--format", "json"]).exits(1).json(), live);
        assert_eq!(place.json(&format!("{out}/report.json")), live);
    }
}

#[test]
fn every_mode_thread_group_and_parameter_gives_the_score_of_jmh() {
    let (_machine, place) = alone();
    let jmh = "Adjustable.time|roles -bm all -p label=a,b -wi 1 -i 2 -w 50ms -r 50ms -rf json -rff jmh.json";
    let report = place.hotspot("run --format json", jmh).json();
    let theirs = place.json("jmh.json");
    assert_eq!((list(&report["benchmarks"]).len(), list(&theirs).len()), (12, 12));
    for result in list(&theirs) {
        let is_same = |row: &&serde_json::Value| {
            (&row["name"], &row["mode"], &row["params"]["label"])
                == (&result["benchmark"], &result["mode"], &result["params"]["label"])
        };
        let ours = list(&report["benchmarks"]).iter().find(is_same).unwrap();
        assert_eq!((&ours["threads"], &ours["unit"]), (&result["threads"], &result["primaryMetric"]["scoreUnit"]));
        let ratio = ours["jmh_score"].as_f64().unwrap() / result["primaryMetric"]["score"].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 1e-9, "{ours:#}");
        let iterations = list(&ours["forks"][0]["iterations"]);
        let bounds: Vec<i64> = iterations
            .iter()
            .flat_map(|iteration| ["start_ns", "end_ns"].map(|key| iteration[key].as_i64().unwrap()))
            .collect();
        assert!(iterations.len() == 3 && bounds.is_sorted() && bounds[0] > 0, "{bounds:?}");
        assert!(ours["mode"] == "ss" || bounds[5] - bounds[4] > 30_000_000);
    }
}

#[test]
#[ignore = "slow"]
fn warmup_forks_bulk_warmup_and_no_fork_are_followed() {
    let (_machine, place) = alone();
    for (flags, forks) in [("-wf 1 -f 2", 2), ("-wm BULK", 1), ("-f 0", 1)] {
        let report = place.hotspot("run --format json", &format!("Adjustable {flags}")).json();
        for name in ["time", "rate"] {
            let row = row(&report, name);
            assert_eq!(
                (list(&row["forks"]).len(), list(&row["forks"][0]["iterations"]).len(), accepted(row).len()),
                (forks, 9, 5),
                "{flags}"
            );
            assert!(row["forks"][0]["compilations"].as_u64() > Some(0));
        }
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn truffle_is_heard_through_both_listeners_with_its_log_discarded() {
    let (_machine, place) = alone();
    for (suite, warmups) in [("graalvm-23", 6), ("truffle-25", 14)] {
        let warm = place
            .warmgate(line(
                &format!("run --retry 1 --format json --out {suite}"),
                suite,
                &format!("Silent -wi {warmups} -i 5"),
            ))
            .exits(0)
            .json();
        assert_verdict(row(&warm, "fibonacci"), "stable", "");
        let journal = place.read(&format!("{suite}/events-1.jsonl"));
        let has = |parts: [&str; 3]| journal.lines().any(|line| parts.iter().all(|part| line.contains(part)));
        assert!(
            has(["\"finished\"", "\"name\":\"fibonacci", "programs.js:"])
                && has(["\"truffle\"", "\"finished\"", "\"tier\":2"])
        );

        let cold =
            place.warmgate(line("run --format json", suite, "Silent -wi 1 -w 50ms -i 4 -r 100ms")).exits(1).json();
        assert_verdict(row(&cold, "fibonacci"), "unwarmed", "too_many_rejected");
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn truffle_without_a_compiler_gets_no_score() {
    let (_machine, place) = alone();
    let mut command = place.command(["run", "--format", "json", "--"]);
    command.arg(tools().join("jdk-25/bin/java")).args([
        "-jar",
        &project("examples/truffle/target/truffle-25/benchmarks.jar"),
        "Silent",
        "-wi",
        "5",
        "-i",
        "4",
    ]);
    let report = Answer::of(&mut command).exits(1).json();
    // The interpreter itself may still be warming up, which comes first among the verdicts.
    assert!(row(&report, "fibonacci")["advice"].as_str().unwrap().contains("this Truffle runtime has no compiler"));
    assert!(row(&report, "fibonacci")["score"].is_null());
}

#[test]
fn the_users_options_agents_and_profilers_keep_working_and_secrets_stay_out() {
    let (_machine, place) = alone();
    std::fs::create_dir(place.path().join("a tmp")).unwrap();
    let mut command = place.command(line(
        "run --format json --out run",
        "hotspot",
        "Adjustable.time -prof gc -rf json -rff jmh.json",
    ));
    let options = "-Dwork=1 -Ddb.password=hunter2 -XX:StartFlightRecording=filename=own.jfr";
    command
        .env("JAVA_TOOL_OPTIONS", options)
        .env("TMPDIR", place.path().join("a tmp"))
        .env("XDG_CACHE_HOME", place.path().join("a cache"));
    let report = Answer::of(&mut command).json();
    let row = row(&report, "time");
    assert!(row["jmh_score"].as_f64() < Some(0.2) && row["forks"][0]["compilations"].as_u64() > Some(0), "{row:#}");
    assert!(place.json("jmh.json")[0]["secondaryMetrics"]["gc.alloc.rate.norm"]["score"].as_f64().unwrap() < 0.1);
    assert!(place.path().join("own.jfr").exists());
    assert_eq!(
        Command::new("grep").args(["-r", "hunter2", "run"]).current_dir(place.path()).status().unwrap().code(),
        Some(1)
    );
}

#[test]
#[ignore = "needs tests/setup"]
fn a_jfr_recording_shows_a_late_deoptimization_and_admits_what_it_hid() {
    let (_machine, place) = alone();
    for (suite, code) in [("hotspot", "Faults."), ("graalvm-23", "Truffle"), ("truffle-25", "Truffle")] {
        // JMH's profiler cannot write to a path with a space.
        let plain = tempfile::tempdir().unwrap();
        let profiler = format!("jfr:dir={}", plain.path().display());
        let jmh = [suite, "Faults.lateDeopt", "-prof", &profiler, "-rf", "json"];
        Answer::of(Command::new(project("examples/jmh")).args(jmh).current_dir(place.path())).exits(0);
        let recording = std::fs::read_dir(plain.path()).unwrap().next().unwrap().unwrap().path().join("profile.jfr");
        let report = place
            .warmgate(["check", "jmh-result.json", recording.to_str().unwrap(), "--format", "json"])
            .exits(1)
            .json();
        assert_eq!(list(&report["benchmarks"]).len(), 1);
        assert_verdict(row(&report, "lateDeoptimization"), "unwarmed", "compiled_in_recording");
        let reasons = report["benchmarks"][0]["reasons"].to_string();
        assert!(reasons.contains("threshold hid") && reasons.contains(code), "{reasons}");
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn doctor_tells_what_a_jvm_can_do() {
    let (_machine, place) = alone();
    for (jdk, can_log, has_jvmci) in [("jdk-8", false, false), ("jdk-25", true, false), ("graalvm-23.0", true, true)] {
        let java = tools().join(jdk).join("bin/java");
        let report = place.warmgate(["doctor", "--format", "json", "--java", java.to_str().unwrap()]).exits(0).json();
        assert_eq!(
            (&report["jvm"]["logs_compilations"], &report["jvm"]["has_jvmci"]),
            (&can_log.into(), &has_jvmci.into()),
            "{jdk}"
        );
    }
    assert!(place.warmgate(["doctor", "--java", "no-such-java"]).exits(0).stdout.contains("Install a JDK"));
}
