//! That the gate fails closed, and blames only the change.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::{Place, row};
use crate::{fixture, result, text_of};

fn forks(levels: &[f64]) -> Vec<Vec<f64>> {
    levels.iter().map(|&level| (0..6).map(|at| level * (1.0 + 0.002 * f64::from(at % 2))).collect()).collect()
}

fn one(name: &str, levels: &[f64]) -> Value {
    result(name, "avgt", &forks(levels))
}

fn compared(base: &[Value], head: &[Value], flags: &str) -> (i32, Value) {
    let place = Place::new();
    place.write_results("base.json", base);
    place.write_results("head.json", head);
    let answer = place.line(&format!("compare base.json head.json --format json {flags}"));
    (answer.code.unwrap(), answer.json())
}

#[test]
fn a_base_that_gives_nothing_to_compare_with_is_an_error_unless_the_user_allows_it() {
    let (old, new) = (one("old", &[1.0; 3]), one("new", &[1.0; 3]));
    let mut broken = new.clone();
    broken["primaryMetric"]["score"] = json!("NaN");
    for base in [vec![], vec![old], vec![broken]] {
        let (code, report) = compared(&base, std::slice::from_ref(&new), "");
        assert!(code == 2 && report["gate"]["error"].as_str().unwrap().contains("--allow-empty-base"));
        assert_eq!(compared(&base, std::slice::from_ref(&new), "--allow-empty-base").0, 0);
    }
}

#[test]
fn a_truncated_side_and_a_file_with_fewer_iterations_than_it_declares_do_not_pass() {
    let place = Place::new();
    let whole = [one("a", &[1.0; 3]), one("b", &[1.0; 3])];
    place.write_results("whole.json", &whole);
    let text = place.read("whole.json");
    place.write("cut.json", &text[..text.len() * 3 / 4]);
    place.line("compare cut.json whole.json").refuses("a part of the base is missing");
    place.line("compare whole.json cut.json --fail-on regressed").exits(1);
    let mut short = whole.clone();
    short[1]["forks"] = json!(5);
    let (code, report) = compared(&whole, &short, "--fail-on regressed");
    assert!(code == 1 && row(&report, "b")["explanation"].as_str().unwrap().contains("18 of the 30 iterations"));
    assert_eq!(compared(&short, &whole, "").0, 2);
}

#[test]
fn an_interrupted_comparison_is_not_headed_passed() {
    let place = Place::new();
    place.copy_run("hotspot-warm", "head", |journal| journal.replace("\"interrupted\":false", "\"interrupted\":true"));
    let answer = place.warmgate(["compare", &fixture("hotspot-warm"), "head", "--format", "markdown"]).exits(2);
    assert!(answer.stdout.starts_with("### warmgate: could not be done"));
}

#[test]
fn what_fails_belongs_to_the_command_that_is_running() {
    let place = Place::new();
    place.copy_run("hotspot-faults", "run", |journal| journal.replace("\"fail-on\":null", "\"fail-on\":[\"never\"]"));
    place.line("check run").exits(1);
    place.line("compare run run").exits(1);
    let passed = place.line("check run --fail-on never --format markdown").exits(0).stdout;
    assert!(passed.starts_with("### warmgate: passed: fail-on is never, but Faults."), "{passed}");
}

#[test]
fn what_neither_noise_nor_warmup_explains_has_regressed() {
    let falling = |level: f64| {
        let fork = |own: f64| (0..10).map(|at| own * level * (1.0 - 0.015 * f64::from(at))).collect();
        result("a", "avgt", &[1.0, 1.01, 0.99].map(fork))
    };
    let outcome = |base: Value, head: Value| {
        let (code, report) = compared(&[base], &[head], "");
        (code, row(&report, "a")["outcome"].as_str().unwrap().to_owned())
    };
    assert_eq!(outcome(one("a", &[100.0; 3]), falling(300.0)), (1, "regressed".into()));
    assert_eq!(outcome(one("a", &[100.0; 3]), falling(125.0)), (1, "inconclusive".into()));
    assert_eq!(outcome(falling(100.0), falling(100.0)), (1, "inconclusive".into()));
    assert_eq!(outcome(falling(100.0), falling(130.0)), (1, "inconclusive".into()));
}

#[test]
fn an_inconclusive_estimate_fails_beyond_twice_the_threshold_unless_it_is_known_unstable() {
    let base = [result("a", "avgt", &[vec![10.2, 9.8, 10.1, 9.9, 10.0]])];
    let noisy_head = [result("a", "avgt", &[vec![10.5, 52.0, 10.3, 10.6, 30.0]])];
    let directory = Place::new();
    directory.write("exempt.toml", "known-unstable = ['a']");
    directory.write_results("base.json", &base);
    for (head, flags, exit_code) in [
        (&noisy_head, "", 1),
        (&noisy_head, "--config exempt.toml", 0),
        (&[one("a", &[10.9])], "", 0),
        (&[one("a", &[11.1])], "", 1),
    ] {
        directory.write_results("head.json", head);
        let report =
            directory.line(&format!("compare base.json head.json --format json {flags}")).exits(exit_code).json();
        assert_eq!(row(&report, "a")["outcome"], "inconclusive");
    }
}

#[test]
fn a_live_comparison_also_fails_where_its_interval_does_not_rule_that_out() {
    let directory = Place::new();
    directory.copy_run("truffle-warm", "stored", |journal| journal);
    directory.copy_run("truffle-warm", "live", |journal| journal.replacen("\"job\":\"run\"", "\"job\":\"compare\"", 1));
    directory.line("compare stored stored").exits(0);
    let output = directory.line("compare live live").exits(1).stdout;
    assert!(output.contains("A slowdown of 10% is not ruled out.") && output.contains("--budget"), "{output}");
}

#[test]
fn sides_without_warmup_are_missing_evidence_and_stay_out_of_the_geometric_mean() {
    let build_side = |cold_score: f64| {
        let mut cold = one("cold", &[cold_score; 5]);
        cold["warmupIterations"] = json!(0);
        [cold, one("warm", &[10.0; 5])]
    };
    for head_score in [5.0, 10.0, 11.2] {
        let (exit_code, report) = compared(&build_side(10.0), &build_side(head_score), "");
        assert_eq!((exit_code, &row(&report, "cold")["outcome"]), (1, &json!("inconclusive")));
        assert!(row(&report, "cold")["interval"].is_null() && report["geometric_mean_slowdown"] == 0.0);
    }
}

#[test]
fn one_live_fork_confirms_a_large_slowdown_and_does_not_pass_a_small_one() {
    let place = Place::new();
    let as_live = |journal: String| journal.replacen("\"job\":\"run\"", "\"job\":\"compare\"", 1);
    let score = regex::Regex::new(r#""score":([\d.]+)"#).unwrap();
    place.copy_run("truffle-warm", "base", as_live);
    for (factor, outcome) in [(10.0, "regressed"), (1.5, "inconclusive")] {
        let slower = |found: &regex::Captures| format!("\"score\":{}", factor * found[1].parse::<f64>().unwrap());
        place.copy_run("truffle-warm", outcome, |journal| as_live(score.replace_all(&journal, slower).into_owned()));
        let report = place.line(&format!("compare base {outcome} --format json")).exits(1).json();
        assert_eq!(report["comparisons"][0]["outcome"], outcome);
    }
}

#[test]
fn instability_fails_only_where_it_is_new_and_two_levels_are_compared_one_by_one() {
    let (steady, split) = ([one("a", &[10.0; 5])], [one("a", &[10.0, 10.1, 14.0, 10.0, 14.1])]);
    let (code, report) = compared(&split, &[one("a", &[14.0, 10.0, 14.0, 14.0, 14.1])], "");
    assert_eq!((code, &row(&report, "a")["outcome"]), (1, &json!("inconclusive")));
    let (code, report) = compared(&split, &[one("a", &[14.0, 10.1, 10.0, 10.0, 10.1])], "");
    assert_eq!((code, &row(&report, "a")["outcome"]), (0, &json!("unchanged")));
    assert!(
        row(&report, "a")["explanation"]
            .as_str()
            .unwrap()
            .contains("2 of 5 base forks and 1 of 5 head forks were slow")
    );
    assert_eq!(row(&compared(&split, &[one("a", &[11.0, 11.1, 15.4, 11.0, 11.1])], "").1, "a")["outcome"], "regressed");
    assert_eq!((compared(&steady, &split, "").0, compared(&split, &steady, "").0), (1, 0));
}

#[test]
fn the_scores_shown_give_the_slowdown_shown() {
    let (_, report) = compared(&[one("a", &[10.0, 12.0, 11.0])], &[one("a", &[20.0, 31.0, 45.0])], "");
    let pair = row(&report, "a");
    let ratio = pair["head"]["score"].as_f64().unwrap() / pair["base"]["score"].as_f64().unwrap();
    assert!((ratio - 1.0 - pair["slowdown"].as_f64().unwrap()).abs() < 1e-9);
}

#[test]
fn several_runs_make_one_base() {
    let place = Place::new();
    for (name, level) in [("a", 10.0), ("b", 10.1), ("c", 9.9), ("head", 11.2)] {
        place.write_results(name, &[one("x", &[level])]);
    }
    assert_eq!(row(&place.line("compare a head --format json").exits(1).json(), "x")["outcome"], "inconclusive");
    let report = place.line("compare a b c head --format json").exits(1).json();
    assert_eq!(row(&report, "x")["outcome"], "regressed");
    assert_eq!(row(&report, "x")["base"]["fork_scores"].as_array().unwrap().len(), 3);
}

#[test]
fn other_metrics_are_reported_and_fail_where_the_user_asks() {
    let with = |bytes: f64, hits: f64| {
        let metric = |value, unit| json!({"score": value, "scoreUnit": unit, "rawData": forks(&[value; 3])});
        let mut entry = one("a", &[1.0; 3]);
        entry["secondaryMetrics"] = json!({"gc.alloc.rate.norm": metric(bytes, "B/op"), "hits": metric(hits, "ops/s")});
        [entry]
    };
    let (base, head) = (with(1e-4, 100.0), with(48.0, 200.0));
    let (code, report) = compared(&base, &head, "");
    assert!(code == 0 && row(&report, "a")["explanation"].as_str().unwrap().contains("Allocation went from"));
    let codes = ["allocation", "hits", "misses"].map(|name| compared(&base, &head, &format!("--gate-on {name}")).0);
    assert_eq!(codes, [1, 0, 2]);
    assert_eq!(compared(&base, &with(3e-4, 50.0), "--gate-on allocation").0, 0);
    assert_eq!(compared(&base, &with(3e-4, 50.0), "--gate-on hits").0, 1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// The head is three times slower in one benchmark of five. Its record, or the base's, then loses a stretch or its end.
    #[test]
    fn removing_evidence_never_turns_a_failure_into_a_pass(from in 0.0..1.0_f64, to_end: bool, of_head: bool, kind in "iteration|site|trial|trial_end|done|exit|jit") {
        let place = Place::new();
        let base = text_of("hotspot-warm/events-1.jsonl");
        let score = regex::Regex::new(r#""score":([\d.]+)"#).unwrap();
        let (before, last) = base.split_at(base.rfind("{\"trial\":").unwrap());
        let slower = |found: &regex::Captures| format!("\"score\":{}", 3.0 * found[1].parse::<f64>().unwrap());
        let head = format!("{before}{}", score.replace_all(last, slower));
        for (name, journal, is_damaged) in [("base", &base, !of_head), ("head", &head, of_head)] {
            let first = 1 + (from * journal.lines().count() as f64) as usize;
            let is_lost = |at: usize, line: &str| is_damaged && at >= first && (to_end || line.contains(&format!(",{{\"{kind}\":")));
            let kept = journal.split_inclusive('\n').enumerate().filter(|&(at, line)| !is_lost(at, line));
            place.copy_run("hotspot-warm", name, |_| kept.map(|(_, line)| line).collect());
        }
        prop_assert!(matches!(place.line("compare base head").code, Some(1 | 2)));
    }
}
