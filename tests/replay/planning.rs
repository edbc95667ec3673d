//! Recommendations and plans.

use rand::SeedableRng;
use rand_distr::{Distribution, Normal};
use serde_json::Value;
use warmgate::record::{RunDir, load};
use warmgate::tune::plan::{Plan, updated};

use crate::support::{Place, assert_verdict, row};
use crate::{checked, fixture, result, text_of};

/// Five forks of a minute that are twice as slow for their first `cold` seconds.
fn forks(cold: usize, between: f64) -> Vec<Vec<f64>> {
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let noise = Normal::new(1.0, 0.01).unwrap();
    let fork = |offset: f64| {
        (0..600)
            .map(|at| (1.0 + offset * between) * if at < 10 * cold { 2.0 } else { 1.0 } * noise.sample(&mut random))
            .collect()
    };
    [-1.0, -0.5, 0.0, 0.5, 1.0].map(fork).to_vec()
}

fn seconds(stage: &Value) -> f64 {
    stage["iterations"].as_f64().unwrap() * stage["seconds"].as_f64().unwrap()
}

#[test]
fn warmup_follows_the_series_and_forks_follow_their_spread() {
    let place = Place::new();
    let slow_operations = vec![vec![2e6; 8]; 3];
    place.write_results(
        "r.json",
        &[
            result("quick", "avgt", &forks(0, 0.002)),
            result("slow", "avgt", &forks(8, 0.002)),
            result("scattered", "avgt", &forks(0, 0.11)),
            result("heavy", "avgt", &slow_operations),
        ],
    );
    let report = place.line("recommend r.json --format json").exits(0).json();
    let advice = |name| &row(&report, name)["recommendation"];
    assert!(
        seconds(&advice("quick")["warmup"]) <= 1.0
            && advice("quick")["forks"] == 2
            && advice("quick")["meets_tolerance"] == true
    );
    assert!((8.0..=20.0).contains(&seconds(&advice("slow")["warmup"])), "{}", advice("slow"));
    assert!(advice("scattered")["forks"] == 5 && advice("scattered")["meets_tolerance"] == false);
    assert!(advice("scattered")["note"].as_str().unwrap().contains("raise --max-forks"));
    assert!(advice("heavy")["measurement"]["seconds"].as_f64() >= Some(2.0));
    let text = place.line("recommend r.json").exits(0).stdout;
    assert!(
        ["@Warmup(iterations = ", "@Fork(2)", "-f 2 -wi ", "timings alone"].iter().all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn settings_are_lengthened_or_refused_where_the_jit_was_not_done() {
    let report = checked("hotspot-faults");
    let advice = |name| &row(&report, name)["recommendation"];
    assert!(seconds(&advice("noWarmup")["warmup"]) >= 0.6 && advice("noWarmup")["basis"] == "jit_events");
    // The deoptimization comes after 2.4 s, and iterations keep their length because a fixture runs for each.
    assert!(
        seconds(&advice("lateDeoptimization")["warmup"]) > 2.4
            && advice("lateDeoptimization")["warmup"]["seconds"] == 0.3
    );
    assert!(
        advice("coldSingleShot")["warmup"]["iterations"].as_u64() > Some(8)
            && advice("coldSingleShot")["warmup"]["seconds"] == 0.0
    );
    assert!(advice("deoptimizationLoop").is_null() && advice("exception").is_null());
}

#[test]
fn format_version_1_opens() {
    let report = checked("format-1/tuned");
    assert_verdict(row(&report, "time"), "unverified", "no_jit_evidence");
    let plan = Plan::parse(&text_of("format-1/plan.toml")).unwrap();
    let settings: Vec<_> = plan.entries().map(|(_, entry)| serde_json::to_value(entry.settings()).unwrap()).collect();
    assert_eq!(settings, [row(&report, "time")["tuning"]["settings"].clone()]);
}

#[test]
fn tuning_again_changes_values_and_keeps_comments() {
    let run = load(&RunDir::open(fixture("format-1/tuned").as_ref()).unwrap()).unwrap().finish();
    let fresh = updated(None, &run).unwrap();
    let edited = |forks: &str| {
        fresh
            .replace("forks = 2", &format!("# why\nforks = {forks} # because"))
            .replace("[[benchmark]]", "# above\n[[benchmark]]")
    };
    assert_eq!(updated(Some(&edited("9")), &run).unwrap(), edited("2"));
}

#[test]
fn a_faulty_plan_is_refused_with_its_line() {
    let (place, plan) = (Place::new(), text_of("format-1/plan.toml"));
    for (right, wrong, message) in [
        ("forks =", "froks =", "unknown field `froks`"),
        ("ms\" }", "mss\" }", "is not a duration"),
        ("format-version = 1", "format-version = 2", "upgrade warmgate"),
        ("forks = 2", "forks = 0", "nonzero"),
    ] {
        place.write("plan.toml", plan.replacen(right, wrong, 1));
        let line = plan.lines().position(|line| line.contains(right)).unwrap() + 1;
        let answer = place.line("run --plan plan.toml -- true").exits(2);
        assert!(
            answer.stderr.contains(message) && answer.stderr.contains(&format!("line {line}")),
            "{}",
            answer.stderr
        );
    }
    assert!(!place.path().join("warmgate-runs").exists());
}
