//! That a benchmark's verdict, remedy and recommendation agree.

use serde_json::Value;
use warmgate::config::Policy;
use warmgate::judge::judge;
use warmgate::record::{RunDir, load};
use warmgate::steer::{Round, tuning};
use warmgate::tune::recommend;

use crate::support::{Place, list, row};
use crate::{checked, fixture};

fn recorded() -> Vec<String> {
    let below =
        |name: &str| std::fs::read_dir(fixture(name)).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let runs = ["", "format-1"].map(below).concat().into_iter().filter(|path| path.join("events-1.jsonl").exists());
    let files = ["files", "files/level"].map(below).concat().into_iter().filter(|path| path.is_file());
    runs.chain(files).map(|path| path.display().to_string()).collect()
}

fn size(stage: &Value, mode: &Value) -> f64 {
    stage["iterations"].as_f64().unwrap() * if mode == "ss" { 1.0 } else { stage["seconds"].as_f64().unwrap() }
}

fn assert_agreement(row: &Value) {
    let (remedy, advice, own, mode) =
        (row["remedy"].as_str().unwrap(), &row["recommendation"], &row["declared"], &row["mode"]);
    let note = advice["note"].as_str().unwrap_or_default();
    let told = format!("{} is {}: {} {advice}", row["name"], row["verdict"], row["advice"]);
    assert!(list(&row["reasons"]).iter().all(|reason| reason["remedy"].as_str().unwrap().ends_with('.')), "{told}");
    assert!(row["advice"].as_str().unwrap().contains(remedy), "{told}");
    if row["verdict"] == "stable" {
        assert!(!note.contains("outlasted") && !remedy.contains("Warm up"), "{told}");
    } else {
        assert!(row["cause"].is_string() && !remedy.contains("Nothing to fix"), "{told}");
    }
    if remedy.contains("would do") {
        assert!(["warmup", "measurement"].iter().all(|it| size(&advice[it], mode) <= size(&own[it], mode)), "{told}");
    }
    if advice.is_null() {
        return;
    }
    let had = &row["forks"][0]["settings"]["warmup"];
    assert!(row["verdict"] != "unwarmed" || size(&advice["warmup"], mode) > size(had, mode), "{told}");
    assert!(mode != "ss" || advice["warmup"]["seconds"] == 0.0, "{told}");
    let wanted = regex::Regex::new(r"takes about (\d+) forks").unwrap();
    if let Some(found) = wanted.captures(row["advice"].as_str().unwrap()).filter(|_| row["tuning"].is_null()) {
        let (forks, is_capped) =
            (advice["forks"].as_u64().unwrap(), note.contains("--max-forks") || advice["forks"] == 5);
        assert!(forks >= found[1].parse().unwrap() || (is_capped && advice["meets_tolerance"] == false), "{told}");
    }
}

#[test]
fn no_recorded_benchmark_contradicts_itself_at_any_tolerance() {
    let (place, inputs) = (Place::new(), recorded());
    assert!(inputs.len() > 20);
    for (input, tolerance) in inputs.iter().flat_map(|input| ["2%", "5%", "20%"].map(|it| (input, it))) {
        let report = place.warmgate(["check", input, "--tolerance", tolerance, "--format", "json"]).json();
        list(&report["benchmarks"]).iter().for_each(assert_agreement);
    }
}

#[test]
fn a_plan_gets_the_forks_that_its_confirmation_asks_for() {
    let run = load(&RunDir::open(fixture("tuned").as_ref()).unwrap()).unwrap().finish();
    let benchmark = &run.benchmarks[0];
    let forks = [(0.1, 9), (0.04, 9), (0.04, 2)].map(|(tolerance, most)| {
        let policy = Policy { tolerance, max_forks: Some(most), ..Policy::default() };
        match tuning::next(benchmark, benchmark.declared.unwrap(), &policy, f64::INFINITY) {
            Round::Done(Some(tuning)) => tuning.settings.unwrap().forks,
            _ => panic!("not confirmed at {tolerance}"),
        }
    });
    assert!(forks[0] == 2 && forks[1] > 2 && forks[2] == 2, "{forks:?}");
}

#[test]
fn a_neighbour_during_calibration_is_no_reason_to_try_longer_settings() {
    let is_confirmed = |core_shows_it: bool| {
        let mut run = load(&RunDir::open(fixture("tuned").as_ref()).unwrap()).unwrap().finish();
        let benchmark = &mut run.benchmarks[0];
        let calibration = benchmark.earlier.iter_mut().flat_map(|attempt| &mut attempt.forks);
        let forks = calibration
            .map(|fork| (fork, [1.0, 1.5, 1.3]))
            .chain(benchmark.forks.iter_mut().map(|fork| (fork, [1.0, 1.02, 1.0])));
        for (fork, slowdowns) in forks {
            for ((score, window), by) in
                fork.scores.iter_mut().zip(&mut fork.windows).zip(slowdowns.into_iter().cycle())
            {
                *score *= by;
                window.cpu_samples.as_mut().unwrap().yardstick = if core_shows_it { (700.0 * by) as u32 } else { 700 };
            }
        }
        match tuning::next(benchmark, benchmark.declared.unwrap(), &Policy::default(), f64::INFINITY) {
            Round::Done(tuning) => tuning.unwrap().settings.is_some(),
            _ => false,
        }
    };
    assert_eq!([true, false].map(is_confirmed), [true, false]);
}

#[test]
fn warmup_outlasts_the_next_growth_of_a_heap_that_grew_late() {
    let mut run = load(&RunDir::open(fixture("tuned").as_ref()).unwrap()).unwrap().finish();
    let benchmark = &mut run.benchmarks[0];
    let windows = &mut benchmark.forks[0].windows;
    let age: f64 = windows.iter().map(|window| window.seconds()).sum();
    let last = windows.last_mut().unwrap();
    let (length, cpu) = (last.end - last.start, last.cpu.as_mut().unwrap());
    (cpu.kernel, cpu.grown) = (cpu.to - cpu.from - length + length * 7 / 100, 100_000_000);
    let policy = Policy::default();
    let warmup = recommend(benchmark, &benchmark.forks, &judge(benchmark, &policy), &policy).unwrap().settings.warmup;
    assert!(f64::from(warmup.iterations) * warmup.seconds >= 3.0 * age, "{warmup:?} after {age}");
}

#[test]
fn a_tighter_tolerance_never_asks_for_less() {
    let advised = |tolerance: u32| {
        let (input, tolerance) = (fixture("files/pasted/recommend.json"), format!("{tolerance}%"));
        let words = ["recommend", &input, "--tolerance", &tolerance, "--max-forks", "20", "--format", "json"];
        let report = Place::new().warmgate(words).json();
        let (advice, mode) = (&report["benchmarks"][0]["recommendation"], &report["benchmarks"][0]["mode"]);
        [advice["forks"].as_f64().unwrap(), size(&advice["warmup"], mode), size(&advice["measurement"], mode)]
    };
    let advised = [30, 15, 10, 7, 5, 3, 1].map(advised);
    assert!((0..3).all(|part| advised.is_sorted_by_key(|it| it[part])) && advised[0] != advised[6], "{advised:?}");
}

#[test]
fn totals_say_their_part_and_an_adaptive_run_is_told_of_no_other_settings() {
    let shown = |name: &str| Place::new().warmgate(["check", &fixture(name), "--format", "markdown"]).stdout;
    assert!(shown("hotspot-faults").contains("the 3 benchmarks that have any take"));
    assert!(!shown("adaptive").contains("recommended settings") && !shown("adaptive").contains("would do"));
}

#[test]
fn a_loop_names_the_users_own_code() {
    let cause = |name: &str| row(&checked(name), "deoptimizationLoop")["cause"].as_str().unwrap().to_owned();
    assert!(cause("hotspot-faults").starts_with("example.Faults.deoptimizationLoop, which JMH's loop has inlined"));
    assert!(cause("truffle-faults").starts_with("scaled") && cause("truffle-faults").contains("as a new function"));
}

#[test]
fn a_recommendation_allows_for_fresh_pages_that_come_more_slowly() {
    let run = load(&RunDir::open(fixture("hotspot-warm").as_ref()).unwrap()).unwrap().finish();
    let (benchmark, policy) =
        (run.benchmarks.iter().find(|it| it.id.name.ends_with("mix")).unwrap(), Policy::default());
    let warmup = |paged| {
        let mut judgement = judge(benchmark, &policy);
        judgement.forks.iter_mut().for_each(|fork| fork.paged = paged);
        let stage = recommend(benchmark, &benchmark.forks, &judgement, &policy).unwrap().settings.warmup;
        f64::from(stage.iterations) * stage.seconds
    };
    assert!(warmup(0.0) < 5.0 && warmup(2.0) >= 8.0);
}

#[test]
fn a_tier_up_that_the_declared_warmup_would_not_reach_is_told() {
    let place = Place::new();
    let is_told = |run: &str| {
        let report = place.warmgate(["check", run, "--format", "json"]).json();
        row(&report, "lateTierUp")["advice"].as_str().unwrap().contains("was brought forward")
    };
    assert!(is_told(&fixture("adaptive")));
    place.copy_run("adaptive", "patient", |journal| {
        journal.replace(r#""warmup":{"iterations":2,"seconds":1.0}"#, r#""warmup":{"iterations":90,"seconds":1.0}"#)
    });
    assert!(!is_told("patient"));
}
