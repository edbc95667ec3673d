//! Many runs over time.

use std::process::Command;

use rand::SeedableRng;
use rand_distr::{Distribution, Normal};
use serde_json::{Value, json};

use crate::support::{Answer, Place, list, row};
use crate::{fixture, result};

/// One JMH file a night, of three forks that differ by 1%. `edit` may change a night's entry.
fn nights(levels: &[f64], edit: impl Fn(usize, &mut Value)) -> Place {
    let (place, mut random) = (Place::new(), rand::rngs::StdRng::seed_from_u64(1));
    std::fs::create_dir(place.path().join("runs")).unwrap();
    for (night, level) in levels.iter().enumerate() {
        let forks = [(); 3].map(|()| vec![level * Normal::new(1.0, 0.01).unwrap().sample(&mut random); 5]);
        let mut entry = result("x", "avgt", &forks);
        entry["vmName"] = json!("Old VM");
        edit(night, &mut entry);
        place.write_results(&format!("runs/night-{night}.json"), &[entry]);
    }
    place
}

fn step(before: usize, after: usize, factor: f64) -> Vec<f64> {
    [vec![10.0; before], vec![10.0 * factor; after]].concat()
}

fn trend(place: &Place, code: i32) -> Value {
    row(&place.line("history runs --format json").exits(code).json(), "x").clone()
}

#[test]
fn a_step_is_placed_and_sized_and_fails_only_while_it_is_new() {
    let new = nights(&step(12, 1, 1.1), |_, _| {});
    let found = trend(&new, 1);
    let [change] = list(&found["changes"]) else { panic!("{found:#}") };
    assert_eq!([&change["from"]["name"], &change["to"]["name"]], ["runs/night-11.json", "runs/night-12.json"]);
    assert!(change["interval"][0].as_f64() < Some(0.1) && change["interval"][1].as_f64() > Some(0.1), "{change}");
    let shown = new.line("history runs").stdout;
    new.write("warmgate.toml", &shown[shown.find("[[accepted]]").unwrap()..]);
    assert_eq!(trend(&new, 0)["changes"][0]["accepted"], true);

    let old = nights(&step(12, 4, 1.1), |_, _| {});
    assert_eq!(trend(&old, 0)["status"], "changed");
    old.line("history runs --latest 4").exits(1);
    assert!(trend(&nights(&step(12, 1, 0.8), |_, _| {}), 0)["changes"][0]["slowdown"].as_f64() < Some(-0.15));
    let rate =
        |_, entry: &mut Value| (entry["mode"], entry["primaryMetric"]["scoreUnit"]) = (json!("thrpt"), json!("ops/s"));
    assert!(trend(&nights(&step(12, 1, 0.8), rate), 1)["changes"][0]["slowdown"].as_f64() > Some(0.2));
}

#[test]
fn a_creep_fails_although_no_night_is_slower_than_the_last_by_much() {
    let levels: Vec<f64> = (0..30).map(|night: i32| 10.0 * 1.005_f64.powi((night - 8).max(0))).collect();
    let first = (2..=30).find(|&count| nights(&levels[..count], |_, _| {}).line("history runs").code == Some(1));
    assert!((17..=27).contains(&first.unwrap()), "{first:?}");
}

#[test]
fn a_stray_night_a_cold_one_and_another_jvm_are_not_the_codes_doing() {
    let mut levels = step(20, 2, 1.3);
    (levels[5], levels[10], levels[11]) = (13.0, 20.0, 20.0);
    let place = nights(&levels, |night, entry| match night {
        10 | 11 => entry["warmupIterations"] = json!(0),
        20.. => entry["vmName"] = json!("New VM"),
        _ => {}
    });
    let found = trend(&place, 0);
    let ([change], [lapse]) = (list(&found["changes"]), list(&found["lapses"])) else { panic!("{found:#}") };
    assert_eq!((&change["external"], &change["coincides"][0]["part"]), (&json!(true), &json!("jvm")));
    assert_eq!((&lapse["runs"], &lapse["coincides"][0]["part"]), (&json!(2), &json!("iterations")));
}

#[test]
fn a_faint_step_shows_where_the_jvm_changed() {
    let wobble = |(night, level): (usize, &f64)| level * [1.0, 1.025, 1.0, 0.975][night % 4];
    let levels: Vec<f64> = step(10, 8, 0.935).iter().enumerate().map(wobble).collect();
    let changes = ["Old VM", "New VM"].map(|name| {
        let place = nights(&levels, |night, entry| entry["vmName"] = json!(if night < 10 { "Old VM" } else { name }));
        list(&trend(&place, 0)["changes"]).iter().map(|it| it["external"].clone()).collect::<Vec<_>>()
    });
    assert_eq!(changes, [vec![], vec![json!(true)]]);
}

#[test]
fn a_change_of_setup_during_a_lapse_begins_another() {
    let place = nights(&step(10, 0, 1.0), |night, entry| {
        entry["warmupIterations"] = json!(u32::from(!(3..7).contains(&night)));
        entry["measurementTime"] = json!(if night < 5 { "1 s" } else { "2 s" });
    });
    let found = trend(&place, 0);
    assert_eq!(list(&found["lapses"]).iter().map(|it| &it["runs"]).collect::<Vec<_>>(), [2, 2], "{found:#}");
}

#[test]
fn a_latest_run_that_shows_nothing_does_not_pass() {
    trend(&nights(&step(5, 1, 1.0), |night, entry| entry["warmupIterations"] = json!(u32::from(night < 5))), 1);
    let place = nights(&step(6, 0, 1.0), |_, _| {});
    place.write("runs/night-2.json", "[{\"benchmark\": 3}]");
    assert!(place.line("history runs").exits(0).stdout.contains("unreadable: runs/night-2.json"));
    let whole = place.read("runs/night-5.json");
    for damaged in ["", "nonsense", &whole[..whole.len() - 1]] {
        place.write("runs/night-5.json", damaged);
        place.line("history runs").refuses("the latest run, runs/night-5.json");
    }
    place.line("run --out unbuilt -- false").exits(2);
    assert_eq!(
        row(&place.line("history runs/night-0.json unbuilt --format json").exits(2).json(), "x")["status"],
        "lapsed"
    );
    place.line("history runs/night-0.json runs/night-0.json").refuses("--allow-empty-base");
    assert_eq!(list(&place.line("history runs/night-1.json runs --format json").json()["runs"]).len(), 5);
}

#[test]
fn an_unstable_benchmark_is_ranked_and_gets_its_line() {
    let place = nights(&step(10, 0, 1.0), |night, entry| {
        if night % 3 == 0 {
            entry["primaryMetric"]["rawData"][0] = json!(vec![16.0; 5]);
        }
    });
    let report = place.line("history runs --format json").exits(0).json();
    assert_eq!(
        row(&report, "x")["flakiness"],
        json!({"unsteady_runs": 4, "share": 0.4, "usual_reason": "forks_disagree"})
    );
    place.write("warmgate.toml", report["known_unstable"].as_str().unwrap());
    place.line("check runs/night-0.json").exits(0);
}

#[test]
fn commits_give_the_order_where_git_knows_them_and_else_dates() {
    let place = nights(&step(2, 1, 2.0), |_, _| {});
    let git = |words: &str| {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        Answer::of(Command::new("git").args(identity).args(words.split(' ')).current_dir(place.path())).exits(0).stdout
    };
    git("init -q");
    for night in 0..3 {
        git("commit -q --allow-empty -m night");
        let name = format!("runs/2030-01-0{}_{}.json", 3 - night, &git("rev-parse HEAD")[..30]);
        std::fs::rename(place.path().join(format!("runs/night-{night}.json")), place.path().join(name)).unwrap();
    }
    assert!(trend(&place, 1)["changes"][0]["slowdown"].as_f64() > Some(0.9));
    std::fs::remove_dir_all(place.path().join(".git")).unwrap();
    assert!(trend(&place, 0)["changes"][0]["slowdown"].as_f64() < Some(-0.4));
}

#[test]
fn a_run_that_slows_down_on_a_growing_heap_is_not_warm() {
    let place = Place::new();
    let [score, paging] =
        [r#""score":([\d.]+)"#, r#""kernel":\d+,"grown":-?\d+"#].map(|it| regex::Regex::new(it).unwrap());
    place.copy_run("hotspot-warm", "run", |journal| {
        let mut factor = 1.0;
        let rising = |found: &regex::Captures| {
            factor *= 1.1;
            format!("\"score\":{}", factor * found[1].parse::<f64>().unwrap())
        };
        paging.replace_all(&score.replace_all(&journal, rising), r#""kernel":900000000,"grown":900000000"#).into_owned()
    });
    place.line("check run --out kept").exits(1);
    let summary: Value = serde_json::from_str(&place.read("kept/summary.json")).unwrap();
    let verdicts: Vec<_> = list(&summary["benchmarks"]).iter().map(|it| &it["verdict"]).collect();
    assert!(!verdicts.is_empty() && verdicts.iter().all(|it| *it == "unwarmed"), "{summary}");
}

#[test]
fn a_summary_is_enough_and_explains_a_change() {
    let place = Place::new();
    let score = regex::Regex::new(r#""score":([\d.]+)"#).unwrap();
    for (night, factor) in [1.0, 1.001, 1.6].into_iter().enumerate() {
        let scaled = |found: &regex::Captures| format!("\"score\":{}", factor * found[1].parse::<f64>().unwrap());
        place.copy_run("hotspot-warm", &format!("run{night}"), |journal| {
            score.replace_all(&journal, scaled).into_owned()
        });
        place.line(&format!("check run{night} --out kept/run{night}")).exits(0);
        assert!(place.read(&format!("kept/run{night}/summary.json")).len() < 5 * 3000);
    }
    let told = |inputs: &str| {
        let report = place.line(&format!("history {inputs} --format json")).exits(1).json();
        let change = &row(&report, "modPow")["changes"][0];
        (change["slowdown"].as_f64().unwrap(), change["causes"].clone())
    };
    assert_eq!(told("kept"), told("run0 run1 run2"));
    assert!((told("kept").0 - 0.6).abs() < 0.01 && told("kept").1[0]["kind"].is_string());
    assert!(place.line("history kept --format html").stdout.contains("The score over 3 runs, with 1 change"));
    place.warmgate(["history", &fixture("format-1/tuned"), &fixture("tuned"), "--threshold", "500%"]).exits(0);
}

#[test]
fn a_plan_that_leaves_a_benchmark_cold_is_stale() {
    let place = Place::new();
    let declared = regex::Regex::new(r#"("declared":.*?"measurement":\{"iterations":)"#).unwrap();
    for night in 1..=3 {
        place.copy_run("hotspot-faults", &format!("run{night}"), |journal| {
            let planned = journal.replacen("\"job\":\"run\"", "\"job\":\"run --plan\"", 1);
            declared.replace_all(&planned, "${1}9").replacen("\"started\":\"2", &format!("\"started\":\"{night}"), 1)
        });
    }
    let report = place.line("history . --format json").json();
    assert_eq!(row(&report, "noWarmup")["stale_plan"], "it was unwarmed in 3 of its last 3 runs");
    assert!(row(&report, "leak")["stale_plan"].is_null());
}
