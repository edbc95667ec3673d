//! Verdicts on recorded runs, whole and damaged.

use warmgate::config::Policy;
use warmgate::record::{RunDir, load};
use warmgate::timeline::Builder;
use warmgate::timeline::event::Event;

use crate::support::{Place, accepted, assert_verdict, list, row};
use crate::{checked, fixture, result, text_of};

#[test]
fn each_planted_fault_gets_its_verdict_and_cause() {
    let (java, guest) = (checked("hotspot-faults"), checked("truffle-faults"));
    for (report, name, verdict, reason) in [
        (&java, "noWarmup", "unwarmed", "no_warmup"),
        (&java, "coldSingleShot", "unwarmed", "too_many_rejected"),
        (&java, "lateDeoptimization", "unwarmed", "deoptimization"),
        (&java, "deoptimizationLoop", "unstable", "deoptimization_loop"),
        (&java, "leak", "unstable", "drift"),
        (&java, "exception", "failed", "failure"),
        (&java, "crash", "failed", "failure"),
        (&guest, "lateDeoptimization", "unwarmed", "deoptimization"),
        (&guest, "deoptimizationLoop", "unstable", "deoptimization_loop"),
        (&guest, "LateTier.orbit", "unwarmed", ""),
    ] {
        assert_verdict(row(report, name), verdict, reason);
        assert_eq!(
            row(report, name)["score"].is_null(),
            verdict != "unwarmed" || !accepted(row(report, name)).contains(&true),
            "{name}"
        );
    }
    assert_eq!(accepted(row(&java, "lateDeoptimization")), [true, true, true, false, true, true, true, true]);
    let causes = list(&row(&guest, "lateDeoptimization")["forks"][0]["causes"]);
    assert!(
        causes
            .iter()
            .any(|cause| cause["name"] == "scaled" && cause["event"] == "invalidation" && cause["source"].is_string())
    );
}

#[test]
fn warm_benchmarks_are_stable_although_compilations_go_on() {
    let place = Place::new();
    for run in ["hotspot-warm", "truffle-warm"] {
        let report = place.warmgate(["check", &fixture(run), "--format", "json"]).exits(0).json();
        for row in list(&report["benchmarks"]) {
            assert_eq!(row["accepted_iterations"], row["measured_iterations"]);
            assert!(
                row["interval"][0].as_f64() < row["score"].as_f64()
                    && row["score"].as_f64() < row["interval"][1].as_f64()
            );
            assert_eq!(row["recommendation"]["meets_tolerance"], false);
        }
    }
    assert!(row(&checked("hotspot-warm"), "allocateTree")["forks"][0]["gc_pauses"].as_u64() > Some(20));
    place.warmgate(["check", &fixture("hotspot-warm"), "--strict"]).exits(1);
}

#[test]
fn a_run_that_ends_on_a_plateau_is_judged_by_what_its_tier_up_did() {
    let report = checked("plateau");
    assert_verdict(row(&report, "lateTierUp"), "unwarmed", "lower_tier");
    assert_verdict(row(&report, "fromField"), "stable", "tier_up_ahead");
    assert_eq!(states(row(&report, "lateTierUp")), ["holds", "holds", "holds", "fails", "holds", "holds"]);
    assert!(row(&report, "fromField")["probe_seconds"].as_f64() > Some(2.0));
    let place = Place::new();
    assert!(place.warmgate(["check", &fixture("plateau")]).stdout.contains("2 benchmarks in extra forks took"));
    let story = place.warmgate(["explain", &fixture("plateau"), "lateTierUp"]).stdout;
    assert!(story.contains("  final        fails    The caller") && story.contains("The extra fork"), "{story}");
    place.copy_run("plateau", "untried", |journal| journal.replace("\"attempted\":", "\"other\":"));
    assert_verdict(
        row(&place.line("check untried --format json").json(), "fromField"),
        "unverified",
        "tier_up_untried",
    );
}

fn states(row: &serde_json::Value) -> Vec<&str> {
    list(&row["checks"]).iter().map(|check| check["state"].as_str().unwrap()).collect()
}

#[test]
fn without_its_samples_or_its_counters_a_warm_run_is_unverified() {
    let place = Place::new();
    for (field, reason) in [("cpu_samples", "no_jit_evidence"), ("cpu", "no_cpu_counters")] {
        place.copy_run("hotspot-warm", field, |journal| journal.replace(&format!("\"{field}\":{{"), "\"other\":{"));
        let report = place.line(&format!("check {field} --format json")).exits(1).json();
        assert_verdict(row(&report, "digest"), "unverified", reason);
    }
}

#[test]
fn a_run_of_format_version_1_opens_whole_and_serves_as_a_base() {
    let place = Place::new();
    for name in ["tuned", "plateau", "hotspot-faults", "truffle-warm"].map(|name| format!("format-1/{name}")) {
        let (journal, run) = (
            text_of(&format!("{name}/events-1.jsonl")),
            load(&RunDir::open(fixture(&name).as_ref()).unwrap()).unwrap().finish(),
        );
        let forks = || {
            run.benchmarks.iter().flat_map(|it| it.earlier.iter().flat_map(|attempt| &attempt.forks).chain(&it.forks))
        };
        // A steered fork's closing iteration is not kept, in either version.
        let iterations = forks().map(|fork| fork.windows.len() + usize::from(fork.steered)).sum::<usize>();
        assert_eq!(iterations, journal.matches("{\"iteration\":").count(), "{name}");
        assert_eq!(
            forks().map(|fork| fork.pauses.len()).sum::<usize>(),
            journal.matches("{\"pause\":").count(),
            "{name}"
        );
        assert!(forks().all(|fork| fork.jit.len() > 100));
        assert!(list(&checked(&name)["benchmarks"]).iter().all(|row| row["verdict"] != "stable"));
    }
    let (faults, warm) = (checked("format-1/hotspot-faults"), checked("format-1/truffle-warm"));
    assert_verdict(row(&faults, "crash"), "failed", "failure");
    assert_verdict(row(&faults, "leak"), "unstable", "drift");
    assert_verdict(row(&warm, "fibonacci"), "unverified", "no_jit_evidence");
    assert_eq!(states(row(&warm, "fibonacci")), ["holds", "unknown", "unknown", "unknown", "holds", "holds"]);
    let page = place.warmgate(["check", &fixture("format-1/hotspot-faults"), "--format", "html"]).stdout;
    assert!(page.contains("planted failure") && page.contains(" out | "));
    let compared =
        place.warmgate(["compare", &fixture("format-1/tuned"), &fixture("tuned"), "--format", "json"]).json();
    assert!(row(&compared, "time")["slowdown"].is_number(), "{compared:#}");
}

#[test]
fn series_of_known_shapes_get_their_verdicts() {
    for (name, verdict, reason) in [
        ("forks-opposite", "unverified", "no_jit_evidence"),
        ("slow-start", "unwarmed", "still_improving"),
        ("halving", "unstable", "drift"),
        ("no-warmup", "unwarmed", "no_warmup"),
    ] {
        assert_verdict(row(&checked(&format!("files/level/{name}.json")), "encode"), verdict, reason);
    }
}

#[test]
fn a_journal_cut_anywhere_reads_and_never_passes() {
    let place = Place::new();
    for tenth in 1..10 {
        place.copy_run("hotspot-warm", &format!("cut{tenth}"), |journal| {
            journal[..journal.len() * tenth / 10].to_owned()
        });
        let report = place.line(&format!("check cut{tenth} --format json")).exits(1).json();
        assert!(report["notes"].to_string().contains("stopped before its end"));
    }
    place.copy_run("hotspot-warm", "damaged", |journal| journal.replacen("\"launch\"", "\"lunch\"", 1));
    place.line("check damaged").refuses("events-1.jsonl: line ");
    place.copy_run("hotspot-warm", "newer", |journal| {
        journal.replacen("\"format_version\":2", "\"format_version\":3", 1)
    });
    place.line("check newer").refuses("upgrade warmgate");
}

#[test]
fn an_adaptive_run_replays_to_the_same_decisions() {
    let (mut rule, mut decisions) = (None, 0);
    let observe = |builder: &Builder, jvm, event: &Event| match event {
        Event::Trial(trial) => rule = trial.rule,
        Event::Decision(recorded) => {
            let (benchmark, fork) = builder.running(jvm).unwrap();
            assert_eq!(
                &rule.unwrap().decide(benchmark, fork, &Policy::default()).decision,
                recorded,
                "{} after {}",
                benchmark.id,
                fork.scores.len()
            );
            decisions += 1;
        }
        _ => {}
    };
    RunDir::open(fixture("adaptive").as_ref()).unwrap().replay(&mut Builder::default(), observe).unwrap();
    assert!(decisions > 50);
    let report = checked("adaptive");
    let plateau = row(&report, "lateTierUp");
    assert!(plateau["score"].as_f64().unwrap() < 0.8 * plateau["forks"][0]["iterations"][2]["score"].as_f64().unwrap());
}

#[test]
fn timings_alone_can_condemn_but_never_pass() {
    let place = Place::new();
    let ramp = |from: f64, step: f64| {
        (0..12).map(|at| from + step * f64::from(at) + f64::from(at % 2) / 100.0).collect::<Vec<_>>()
    };
    let stepped = [vec![10.0; 6], vec![11.0; 6]].concat();
    place.write_results(
        "r.json",
        &[
            result("flat", "avgt", &[ramp(10.0, 0.0), ramp(11.0, 0.0)]),
            result("neighbour", "avgt", &[stepped]),
            result("apart", "avgt", &[ramp(10.0, 0.0), ramp(13.0, 0.0)]),
            result("slowing", "thrpt", &[ramp(10.0, -0.2)]),
            result("improving", "thrpt", &[ramp(10.0, 0.2)]),
        ],
    );
    let report = place.line("check r.json --format json").exits(1).json();
    assert_verdict(row(&report, "flat"), "unverified", "no_jit_evidence");
    assert_verdict(row(&report, "neighbour"), "unverified", "");
    assert_verdict(row(&report, "apart"), "unstable", "forks_disagree");
    assert!(row(&report, "apart")["recommendation"]["note"].as_str().unwrap().contains("unstable with any settings"));
    assert_verdict(row(&report, "slowing"), "unstable", "drift");
    assert_verdict(row(&report, "improving"), "unwarmed", "still_improving");
    assert_verdict(row(&place.line("check r.json --format json --fork-spread 40%").json(), "apart"), "unverified", "");
}

#[test]
fn the_configuration_and_flags_choose_what_fails() {
    let place = Place::new();
    place.copy_run("truffle-faults", "run", |journal| journal);
    place.line("check run").exits(1);
    place.line("check run --fail-on failed").exits(0);
    place.write("warmgate.toml", "fail-on = [\"unstable\"]\nknown-unstable = [\"Loop$\"]\n");
    assert!(place.line("check run --format json").exits(0).stdout.contains("known to be unstable"));
    place.line("check run --fail-on unwarmed").exits(1);
    place.write("warmgate.toml", "\n[[benchmark]]\nmatch = \"x\"\ntolerence = \"5%\"\n");
    place.line("check run").refuses("line 4");
    place.write("warmgate.toml", "tolerance = \"0.05\"\n");
    place.line("check run").refuses("write it like 5%");
}

#[test]
fn time_in_the_kernel_is_warmup_only_while_memory_grows() {
    let place = Place::new();
    let recorded = regex::Regex::new(r#","(kernel|grown)":-?\d+"#).unwrap();
    for (grown, verdict, reason) in [(100_000_000, "unwarmed", "heap_growing"), (0, "stable", "")] {
        let paging = format!("\"kernel\":200000000,\"grown\":{grown},\"stolen\":");
        place.copy_run("hotspot-warm", verdict, |journal| {
            recorded.replace_all(&journal, "").replace("\"stolen\":", &paging)
        });
        let report = place.line(&format!("check {verdict} --format json")).json();
        assert_verdict(row(&report, "allocateTree"), verdict, reason);
    }
}
