//! Where the time goes, and the tier-ups that are tried.

use serde_json::Value;

use crate::support::{Answer, Place, assert_verdict, list, project, row, tools};
use crate::{alone, events, line};

impl Place {
    fn on_jdk(&self, jdk: &str, warmgate: &str, jmh: &str) -> Answer {
        Answer::of(self.command(line(&format!("run --format json {warmgate}"), "hotspot", jmh)).env("JDK", jdk))
    }
}

fn last_tiers(row: &Value) -> &Value {
    &list(&row["forks"][0]["iterations"]).last().unwrap()["tiers"]
}

#[test]
#[ignore = "needs tests/setup"]
fn a_pending_tier_up_is_tried_in_a_fork_that_jmh_never_sees() {
    let (_machine, place) = alone();
    let answer =
        place.on_jdk("17", "--retry 1", "Plateau|Adjustable.time -wi 4 -w 400ms -i 5 -r 200ms -rf json -rff jmh.json");
    let report = answer.json();
    assert_verdict(row(&report, "lateTierUp"), "unwarmed", "lower_tier");
    assert_verdict(row(&report, "fromField"), "stable", "tier_up_ahead");
    assert!(
        row(&report, "fromField")["probe_seconds"].as_f64() > Some(2.0) && row(&report, "time")["probe_seconds"] == 0.0
    );
    let attempts: usize = list(&report["benchmarks"]).iter().map(|row| 1 + list(&row["earlier_attempts"]).len()).sum();
    assert_eq!(answer.stderr.matches("# Warmup Iteration ").count(), 4 * attempts);
    for result in list(&place.json("jmh.json")) {
        assert_eq!(
            (&result["forks"], &result["warmupIterations"], &result["warmupTime"]),
            (&1.into(), &4.into(), &"400 ms".into())
        );
        assert!(
            !result["jvmArgs"].to_string().contains("Scaling") && list(&result["primaryMetric"]["rawData"]).len() == 1
        );
    }

    let forbidden =
        place.on_jdk("17", "--no-probe --out forbidden", "fromField -wi 4 -w 400ms -i 5 -r 200ms").exits(1).json();
    assert_verdict(row(&forbidden, "fromField"), "unverified", "tier_up_untried");
    assert_eq!(events(&place, "forbidden/events-1.jsonl", "launch"), 1);
    let journal = place.read("forbidden/events-1.jsonl");
    assert_eq!(journal.matches("\"yardstick\":").count(), 9);
}

#[test]
#[ignore = "needs tests/setup"]
fn plateaus_are_found_in_virtual_threads_behind_fixtures_and_beside_idle_threads() {
    let (_machine, place) = alone();
    let report =
        place.on_jdk("25", "", "Folding.(submitted|type|accented|afterFixture)$ -jvmArgs -Didle=40").exits(1).json();
    for name in ["submitted", "type", "accented", "afterFixture"] {
        assert_verdict(row(&report, name), "unwarmed", "lower_tier");
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn an_adaptive_run_brings_a_distant_tier_up_forward_only_where_it_matters() {
    let (_machine, place) = alone();
    let report = place.on_jdk("17", "--adaptive", "Folding.slow").json();
    let (folded, twin) = (row(&report, "slow"), row(&report, "slowTwin"));
    assert!(3.0 * folded["score"].as_f64().unwrap() < twin["score"].as_f64().unwrap(), "{}", folded["reasons"]);
    assert_verdict(twin, "stable", "");
}

#[test]
#[ignore = "needs tests/setup"]
fn flat_scores_outside_the_top_tier_are_told_apart() {
    let (_machine, place) = alone();
    let report = place.on_jdk("17", "", "Uncompiled").exits(1).json();
    assert_verdict(row(&report, "flat"), "unwarmed", "lower_tier");
    assert_verdict(row(&report, "huge"), "unstable", "compilation_given_up");
    assert_verdict(row(&report, "fullCodeCache"), "unstable", "compilation_given_up");
    assert!(last_tiers(row(&report, "huge"))["interpreter"].as_f64() > Some(0.9));
    for report in [
        report,
        place.on_jdk("17", "", "excluded -jvmArgs -Xint").json(),
        place.on_jdk("25", "", "Adjustable.time -jvmArgs -XX:TieredStopAtLevel=1").json(),
    ] {
        let kept = &list(&report["benchmarks"]).last().unwrap();
        assert!(
            kept["checks"][1]["state"] == "holds" && kept["reasons"].to_string().contains("kept_back"),
            "{}",
            kept["reasons"]
        );
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn short_lived_threads_are_sampled_and_are_no_other_program() {
    let (_machine, place) = alone();
    place.on_jdk("17", "--no-probe --out run", "Threaded -wi 4 -i 4");
    // Steal time really is other work, and a hypervisor can take 40% from cores that idle and wake this often.
    let steal_time = regex::Regex::new(r#""stolen":\d+"#).unwrap();
    place.write("run/events-1.jsonl", &*steal_time.replace_all(&place.read("run/events-1.jsonl"), r#""stolen":0"#));
    let report = place.warmgate(["check", "run", "--format", "json"]).json();
    let spawn = row(&report, "spawn");
    assert!(spawn["checks"][5]["state"] == "holds" && last_tiers(spawn)["optimized"].as_f64() > Some(0.2), "{spawn:#}");
}

#[test]
#[ignore = "needs tests/setup"]
fn a_fork_starts_without_the_java_agent_unless_it_is_on_another_jvm() {
    let (_machine, place) = alone();
    let other = tools().join("jdk-21/bin/java");
    for (jvm, has_module) in [(String::new(), false), (format!("-jvm '{}'", other.display()), true)] {
        let answer = place.on_jdk("25", "", &format!("Adjustable.time {jvm} -jvmArgsAppend -Xlog:class+load"));
        assert_eq!(answer.stderr.contains("sun.instrument.InstrumentationImpl"), has_module);
        assert!(
            last_tiers(row(&answer.json(), "time"))["optimized"].is_number()
                && !answer.stderr.contains("restricted method")
        );
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn the_sampler_works_beside_async_profiler() {
    let (_machine, place) = alone();
    let library = tools().join("async-profiler/libasyncProfiler.so");
    let profiler = format!("-agentpath:{}=start,event=itimer,collapsed,file=own.txt", library.display());
    let mut command = place.command(["run", "--retry", "1", "--format", "json", "--"]);
    let report = Answer::of(command.args([
        &project("examples/jmh"),
        "hotspot",
        "Adjustable.time",
        "-wi",
        "10",
        "-jvmArgs",
        &profiler,
    ]))
    .json();
    assert_verdict(row(&report, "time"), "stable", "");
    assert!(place.read("own.txt").contains("Adjustable"));
}
