//! `--adaptive`, `tune`, `--plan`, `--retry` and `--budget`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{assert_verdict, list, row};
use crate::{alone, line};

fn kept_scores(row: &Value) -> Value {
    let of_fork = |fork: &Value| {
        list(&fork["iterations"])
            .iter()
            .filter(|iteration| iteration["accepted"] == true)
            .map(|iteration| iteration["score"].clone())
            .collect::<Value>()
    };
    list(&row["forks"]).iter().map(of_fork).collect()
}

#[test]
fn adaptive_forks_give_jmh_only_what_was_accepted_and_set_up_once() {
    let (_machine, place) = alone();
    let answer = place
        .hotspot(
            "run --adaptive --max-forks 4 --fork-spread 100% --format json",
            "Adjustable.time -w 10s -r 10s -prof gc -rf json -rff jmh.json",
        )
        .exits(0);
    let (report, theirs) = (answer.json(), &place.json("jmh.json")[0]);
    let forks = list(&row(&report, "time")["forks"]).len();
    assert!((3..=4).contains(&forks));
    assert_eq!(theirs["primaryMetric"]["rawData"], kept_scores(row(&report, "time")));
    assert_eq!(
        (&theirs["forks"], &theirs["measurementTime"], &theirs["warmupTime"]),
        (&json!(forks), &json!("200 ms"), &json!("200 ms"))
    );
    assert!(theirs["secondaryMetrics"]["gc.alloc.rate.norm"]["score"].as_f64().unwrap() < 1.0);
    assert_eq!(
        ["trial setup", "trial teardown"].map(|said| answer.stderr.matches(said).count()),
        [forks + answer.stderr.matches("is run again").count(); 2]
    );
}

#[test]
fn adaptive_forks_do_not_share_one_layout_of_the_heap() {
    let (_machine, place) = alone();
    place.hotspot("run --adaptive --fail-on never --out run", "Numbers.mix -f 5 -jvmArgs -XX:G1HeapRegionSize=32m");
    let mut used = BTreeMap::new();
    for line in place.read("run/events-1.jsonl").lines().skip(1) {
        let event: Value = serde_json::from_str(line).unwrap();
        if let Some(heap) = event[1]["iteration"]["heap"].as_u64() {
            used.entry(event[0].as_u64()).or_insert(heap % 4096);
        }
    }
    let mut offsets: Vec<_> = used.into_values().collect();
    offsets.sort_unstable();
    offsets.dedup();
    assert!(offsets.len() >= 4, "{offsets:?}");
}

#[test]
fn adaptive_measurement_follows_bulk_warmup() {
    let (_machine, place) = alone();
    let report = place
        .hotspot("run --adaptive --format json", "Adjustable.time -wm BULK -rf json -rff jmh.json")
        .exits(0)
        .json();
    assert_eq!(place.json("jmh.json")[0]["primaryMetric"]["rawData"], kept_scores(row(&report, "time")));
}

#[test]
#[ignore = "slow"]
fn adaptive_waits_out_a_plateau_gives_up_on_a_loop_and_keeps_each_meaning() {
    let (_machine, place) = alone();
    let jmh = "lateTierUp|deoptimizationLoop|Faults.lateDeopt|coldSingleShot|roles -rf json -rff jmh.json";
    let report = place.hotspot("run --adaptive --format json", jmh).exits(1).json();
    assert_verdict(row(&report, "deoptimizationLoop"), "unstable", "deoptimization_loop");
    assert_verdict(row(&report, "coldSingleShot"), "unwarmed", "no_warmup");
    assert_verdict(row(&report, "roles"), "stable", "one_fork");
    assert_verdict(row(&report, "lateDeoptimization"), "stable", "");
    assert_eq!(row(&report, "lateDeoptimization")["forks"][0]["settings"]["measurement"]["seconds"], 0.3);
    let plateau = row(&report, "lateTierUp");
    assert_verdict(plateau, "stable", "");
    assert!(
        plateau["score"].as_f64().unwrap() < 0.55 * plateau["forks"][0]["iterations"][0]["score"].as_f64().unwrap()
    );
    assert!(!place.read("jmh.json").contains("deoptimizationLoop"));
}

#[test]
#[ignore = "needs tests/setup"]
fn adaptive_waits_for_truffles_second_tier() {
    let (_machine, place) = alone();
    place.warmgate(line("run --adaptive --out run", "graalvm-23", "LateTier")).exits(0);
    let journal = place.read("run/events-1.jsonl");
    let reached = journal
        .lines()
        .position(|line| ["\"queued\"", "\"tier\":2", "\"name\":\"orbit\""].iter().all(|part| line.contains(part)));
    assert!(
        reached.is_some() && reached < journal.lines().position(|line| line.contains("{\"decision\":\"measure\"}"))
    );
}

#[test]
fn a_profiler_that_counts_iterations_is_refused() {
    let (_machine, place) = alone();
    place.hotspot("run --adaptive", "Adjustable.time -prof jfr").refuses("starts and stops by the declared iterations");
}

#[test]
fn a_tuned_plan_keeps_what_the_user_wrote_and_is_applied() {
    let (_machine, place) = alone();
    let own = "# mine\nformat-version = 1\n\n# gone\n[[benchmark]]\nname = \"z.Old.one\"\nmode = \"ss\"\nthreads = 1\nforks = 1 # few\nwarmup = { iterations = 0 }\nmeasurement = { iterations = 2 }\n";
    place.write("warmgate-plan.toml", own);
    let tuned = place.hotspot("tune --include time --max-forks 2 --format json", "Adjustable").exits(0).json();
    let plan = place.read("warmgate-plan.toml");
    assert!(
        plan.starts_with("# mine\n")
            && plan.ends_with(own.split_once("\n\n").unwrap().1)
            && !plan.contains("Adjustable.rate"),
        "{plan}"
    );

    let report =
        place.hotspot("run --plan warmgate-plan.toml --format json", "Adjustable -rf json -rff jmh.json").json();
    let (advice, theirs) = (&row(&tuned, "time")["recommendation"], place.json("jmh.json"));
    let stated =
        |name: &str| list(&theirs).iter().find(|result| result["benchmark"].as_str().unwrap().ends_with(name)).unwrap();
    assert_eq!(
        (&stated("time")["forks"], &stated("time")["warmupIterations"]),
        (&json!(2), &advice["warmup"]["iterations"])
    );
    assert_eq!(row(&report, "time")["forks"][1]["settings"]["measurement"], advice["measurement"]);
    assert_eq!((&stated("rate")["forks"], &stated("rate")["measurementTime"]), (&json!(1), &json!("100 ms")));
    assert!(
        ["Old.one", "no entry for them: Adjustable.rate"].iter().all(|note| report["notes"].to_string().contains(note)),
        "{}",
        report["notes"]
    );
}

#[test]
fn a_retry_reports_both_attempts_and_a_budget_what_it_left_out() {
    let (_machine, place) = alone();
    let report = place.hotspot("run --retry 1 --format json", "Adjustable.time -wi 0").exits(1).json();
    assert_verdict(&row(&report, "time")["earlier_attempts"][0], "unwarmed", "no_warmup");
    assert_eq!(list(&row(&report, "time")["forks"]).len(), 1);

    let report = place.hotspot("run --budget 2s --format json", "Adjustable -i 20").exits(1).json();
    assert_eq!(row(&report, "rate")["measured_iterations"], 20);
    assert_verdict(row(&report, "time"), "unverified", "not_measured");
}

#[test]
#[ignore = "slow"]
fn iterations_keep_their_length_only_where_the_score_or_a_fixture_depends_on_it() {
    let (_machine, place) = alone();
    let length = |report: &Value, name| row(report, name)["forks"][0]["settings"]["measurement"]["seconds"].as_f64();
    let report = place.hotspot("run --adaptive --fail-on failed --format json", "Lengths").exits(0).json();
    assert_eq!((length(&report, "growing"), length(&report, "checked")), (Some(0.6), Some(0.2)));
    let jmh = "Lengths.checked -jvmArgs -Dleast=400 -foe true -rf json -rff jmh.json";
    let answer = place.hotspot("run --adaptive --fail-on failed --format json", jmh).exits(0);
    assert!(length(&answer.json(), "checked") == Some(0.6) && answer.stderr.contains("this fork is run again"));
    assert_eq!(place.json("jmh.json")[0]["measurementTime"], "600 ms");
}

#[test]
fn forced_collections_settle_and_summed_counters_are_marked() {
    let (_machine, place) = alone();
    let jmh = "allocateTree -gc true -prof gc -r 200ms";
    let report = place.hotspot("run --adaptive --fork-limit 60s --format json", jmh).json();
    assert!(row(&report, "allocateTree")["score"].is_number(), "{}", row(&report, "allocateTree")["reasons"]);
    assert!(report["notes"].to_string().contains("gc.count"), "{}", report["notes"]);
}

#[test]
fn a_fork_that_the_budget_cuts_is_unverified() {
    let (_machine, place) = alone();
    let report = place.hotspot("run --adaptive --budget 4s --format json", "Uncompiled.flat").exits(1).json();
    assert_verdict(row(&report, "flat"), "unverified", "incomplete");
    assert!(row(&report, "flat")["advice"].as_str().unwrap().contains("--budget"));
}

#[test]
fn a_plan_fits_a_benchmark_with_as_many_threads_as_cores_on_any_machine() {
    let (_machine, place) = alone();
    let stages = "warmup = { iterations = 0 }\nmeasurement = { iterations = 2, time = \"10ms\" }";
    let entry = "name = \"example.Adjustable.time\"\nparams = { label = \"plain\" }\nmode = \"avgt\"\nthreads = \"max\"\nforks = 1";
    place.write("plan.toml", format!("format-version = 1\n[[benchmark]]\n{entry}\n{stages}\n"));
    let report = place.hotspot("run --plan plan.toml --format json", "Adjustable.time -t max").json();
    assert_eq!((&row(&report, "time")["measured_iterations"], &report["notes"]), (&json!(2), &json!([])));
}

#[test]
fn a_terminal_gets_a_status_line_that_is_gone_at_the_end() {
    let (_machine, place) = alone();
    let size = nix::pty::Winsize { ws_row: 24, ws_col: 150, ws_xpixel: 0, ws_ypixel: 0 };
    let terminal = nix::pty::openpty(&size, None).unwrap();
    let mut command = place.command(line("run --adaptive", "hotspot", "Adjustable"));
    command.env("TERM", "xterm").stdout(terminal.slave.try_clone().unwrap()).stderr(terminal.slave);
    let (mut child, mut shown) = (command.spawn().unwrap(), Vec::new());
    drop(command);
    _ = std::io::Read::read_to_end(&mut std::fs::File::from(terminal.master), &mut shown);
    child.wait().unwrap();
    let shown = String::from_utf8_lossy(&shown);
    let status =
        regex::Regex::new(r"\[1 of 2, about \d+.* left\] Adjustable.rate label=plain, fork 1: (warming up|measuring)")
            .unwrap();
    assert!(status.is_match(&shown) && !shown.rsplit_once("\x1b[K").unwrap().1.contains("fork 1:"), "{shown}");
}

#[test]
fn a_steered_fork_first_calls_its_runner_before_the_benchmark_is_profiled_as_a_plain_one_does() {
    let (_machine, place) = alone();
    let jmh = "Numbers.mix -f 1 -jvmArgsAppend -XX:+PrintCompilation";
    let output = place.hotspot("run --adaptive --no-probe --fail-on failed", jmh).exits(0).stdout;
    let at = |text| output.find(text).unwrap();
    assert!(at("# Warmup Iteration   1") < at("example.Numbers::mix"), "{output}");
}
