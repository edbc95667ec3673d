//! Comparisons of stored results.

use serde_json::{Value, json};

use crate::support::{Place, list, row};
use crate::{fixture, result};

fn forks(level: f64, count: usize) -> Vec<Vec<f64>> {
    (0..count).map(|fork| vec![level * (1.0 + 0.005 * fork as f64); 5]).collect()
}

fn compared(base: &[Value], head: &[Value], code: i32) -> Value {
    let place = Place::new();
    place.write_results("base.json", base);
    place.write_results("head.json", head);
    place.line("compare base.json head.json --format json").exits(code).json()
}

#[test]
fn direction_follows_the_mode_and_units_are_converted() {
    let mut nanos = result("same", "avgt", &forks(10_000.0, 5));
    nanos["primaryMetric"]["scoreUnit"] = json!("ns/op");
    let side = |level: f64| [result("time", "avgt", &forks(level, 5)), result("rate", "thrpt", &forks(level, 5))];
    let report = compared(
        &[&side(10.0)[..], &[result("same", "avgt", &forks(10.0, 5))]].concat(),
        &[&side(12.5)[..], &[nanos]].concat(),
        1,
    );
    for (name, outcome, slowdown) in
        [("time", "regressed", 0.25), ("rate", "improved", -0.2), ("same", "unchanged", 0.0)]
    {
        assert_eq!(row(&report, name)["outcome"], outcome);
        assert!((row(&report, name)["slowdown"].as_f64().unwrap() - slowdown).abs() < 1e-9);
    }
    assert!(report["geometric_mean_slowdown"].as_f64().unwrap().abs() < 1e-9);
    assert!((1e-9..0.1).contains(&report["expected_false_alarms"].as_f64().unwrap()));
}

#[test]
fn one_fork_a_side_settles_only_a_large_change() {
    let side = |small, large| [result("small", "avgt", &forks(small, 1)), result("large", "avgt", &forks(large, 1))];
    let report = compared(&side(10.0, 10.0), &side(11.0, 15.0), 1);
    assert_eq!([&row(&report, "small")["outcome"], &row(&report, "large")["outcome"]], ["inconclusive", "regressed"]);
    assert_eq!(row(&report, "small")["forks_needed"], 2);
}

#[test]
fn missing_benchmarks_are_listed_but_a_nan_or_an_empty_head_fails() {
    let one = |name: &str, mode: &str| result(name, mode, &forks(1.0, 3));
    let report =
        compared(&[one("old", "avgt"), one("turned", "avgt")], &[one("new", "avgt"), one("turned", "thrpt")], 0);
    assert_eq!(
        ["old", "new", "turned"].map(|name| &row(&report, name)["outcome"]),
        ["removed", "added", "incomparable"]
    );
    compared(&[one("old", "avgt")], &[], 1);
    let mut nan = one("old", "avgt");
    nan["primaryMetric"]["score"] = json!("NaN");
    assert_eq!(row(&compared(&[one("old", "avgt")], &[nan], 1), "old")["head"]["verdict"], "failed");
}

#[test]
fn sides_that_are_both_cold_are_inconclusive_and_the_head_is_not_blamed() {
    let place = Place::new();
    let report = place
        .warmgate([
            "compare",
            &fixture("hotspot-faults"),
            &fixture("hotspot-faults"),
            "--format",
            "json",
            "--fail-on",
            "unwarmed",
        ])
        .exits(0)
        .json();
    let cold = row(&report, "noWarmup");
    assert!(cold["outcome"] == "inconclusive" && cold["explanation"].as_str().unwrap().contains("not warm"));
}

#[test]
fn the_fingerprint_says_what_differs_and_when_the_meaning_has() {
    let place = Place::new();
    place.copy_run("truffle-warm", "base", |journal| journal);
    for (number, (from, to, outcome, difference)) in [
        (
            "\"operations_per_invocation\":1",
            "\"operations_per_invocation\":10",
            "incomparable",
            "operations per invocation (1 → 10)",
        ),
        (
            "\"benchmark\":[]",
            "\"benchmark\":[{\"match\":\"fib\",\"version\":\"2\"}]",
            "incomparable",
            "declared version (none → 2)",
        ),
        ("\"code\":\"", "\"code\":\"0", "inconclusive", "own code"),
        ("\"vm_version\":\"", "\"vm_version\":\"9", "inconclusive", "JVM ("),
    ]
    .into_iter()
    .enumerate()
    {
        place.copy_run("truffle-warm", &format!("head{number}"), |journal| journal.replacen(from, to, 1));
        let report = place.line(&format!("compare base head{number} --format json")).exits(0).json();
        assert_eq!(report["comparisons"][0]["outcome"], outcome);
        assert!(report["comparisons"][0]["differences"].to_string().contains(difference), "{report:#}");
    }
}

#[test]
fn allocation_is_compared_across_kinds_of_file() {
    let report = Place::new()
        .warmgate(["compare", &fixture("files/console.txt"), &fixture("files/result.json"), "--format", "json"])
        .json();
    assert!(row(&report, "time")["slowdown"].as_f64().unwrap().abs() < 1e-3);
    assert!(row(&report, "time")["head"]["allocated_bytes_per_operation"].as_f64().unwrap() < 1.0);
}

#[test]
fn every_format_gives_one_interval_and_labels_normalized_scores() {
    let directory = Place::new();
    // CPU speed alternates between iterations, and the scores follow it; the head is twice as slow throughout.
    for (side, cost) in [("base", 1.0), ("head", 2.0)] {
        directory.copy_run("hotspot-warm", side, |journal| {
            let mut slowdowns = [1.0, 1.5, 1.5].into_iter().cycle();
            let rewrite_line = |line: &str| {
                let mut event: Value = serde_json::from_str(line).unwrap();
                if let Some(iteration) = event.pointer_mut("/1/iteration") {
                    let slowdown = slowdowns.next().unwrap();
                    iteration["score"] = json!(10.0 * cost * slowdown);
                    iteration["cpu_samples"]["yardstick"] = json!((500.0 * slowdown) as u32);
                }
                format!("{event}\n")
            };
            journal.lines().map(rewrite_line).collect()
        });
    }
    let render = |format: &str| directory.line(&format!("compare base head --format {format}")).exits(1);
    let report = render("json").json();
    let pair = list(&report["comparisons"]).iter().find(|pair| pair["normalized"] == true).unwrap();
    assert_ne!(pair["base"]["fork_scores"], pair["base"]["measured_fork_scores"]);
    let [lower, upper] = [0, 1].map(|bound| 100.0 * pair["interval"][bound].as_f64().unwrap());
    for format in ["text", "markdown", "junit", "html"] {
        let output = render(format).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(output.contains(&format!("{lower:+.1}% to {upper:+.1}%")) && !output.contains('±'), "{output}");
        assert!(output.contains("normalized for CPU speed") && output.contains("measured: base"), "{output}");
    }
    assert!(render("html").stdout.contains(" measured, "));
}
