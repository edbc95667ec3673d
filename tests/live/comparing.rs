//! Live comparisons.

use std::process::Command;

use crate::support::{Answer, Place, list, project, row};
use crate::{alone, line};

fn git(place: &Place, arguments: &str) -> String {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    Answer::of(Command::new("git").args(identity).args(arguments.split(' ')).current_dir(place.path())).exits(0).stdout
}

/// A repository whose `bench` script is committed as `base`, and then changed to `head`.
fn repository(place: &Place, base: &str, head: &str) {
    let script = |arguments: &str| format!("exec '{}' hotspot {arguments}\n", project("examples/jmh"));
    place.write("bench", script(base));
    for arguments in ["init -q", "add bench", "commit -qm base"] {
        git(place, arguments);
    }
    place.write("bench", script(head));
}

#[test]
fn a_regression_against_a_git_ref_is_logged_once_and_replays() {
    let (_machine, place) = alone();
    repository(&place, "Adjustable.time", "Adjustable -jvmArgs -Dwork=180");
    let answer = place.warmgate("compare --base-ref HEAD --out run --format json -- sh bench".split(' ')).exits(1);
    let report = answer.json();
    let slower = row(&report, "time");
    assert_eq!(
        (slower["outcome"].as_str(), row(&report, "rate")["outcome"].as_str()),
        (Some("regressed"), Some("added"))
    );
    assert!((0.4..1.3).contains(&slower["slowdown"].as_f64().unwrap()), "{slower:#}");
    assert_eq!(list(&row(&report, "rate")["head"]["fork_scores"]).len(), 1);
    assert_eq!(
        answer.stderr.matches("Adjustable.time label=plain: regressed, slowdown +").count(),
        1,
        "{}",
        answer.stderr
    );
    assert!(answer.stderr.lines().all(|line| line.starts_with("warmgate: ")), "{}", answer.stderr);
    assert!(place.read("run/head/output-1.log").contains("# JMH version"));
    assert_eq!(place.warmgate("compare run/base run/head --format json".split(' ')).exits(1).json(), report);
    let told = place.warmgate(["explain", "run", "time"]).exits(0).stdout;
    let parts = ["what differs: example.Adjustable.time", "more in the head", "the head is ", "the base is "];
    assert!(told.contains(&format!("({:+.1}% to ", 100.0 * slower["interval"][0].as_f64().unwrap())), "{told}");
    assert!(parts.iter().all(|part| told.contains(part)) && !told.contains("Adjustable.rate"), "{told}");
}

#[test]
fn the_sides_alternate_up_to_max_forks_and_verbose_shows_their_output() {
    let (_machine, directory) = alone();
    let build_command =
        |role: &str| format!("echo {role} >>order; '{}' hotspot Adjustable.time -wi 8", project("examples/jmh"));
    let sides = ["--base-cmd", &build_command("base"), "--head-cmd", &build_command("head")];
    let output = directory.warmgate("compare --max-forks 2 --threshold 0.01% --verbose".split(' ').chain(sides));
    let order = directory.read("order").replace('\n', " ");
    // A side whose first fork was not usable is the only one to get the second.
    assert!(["head base base head ", "head base base ", "head base head "].contains(&order.as_str()), "{order}");
    assert!(output.stdout.contains("# JMH version"));
}

#[test]
fn a_regression_that_only_shows_when_warm_is_found_by_adaptive_warmup() {
    let (_machine, directory) = alone();
    let base = format!("JDK=25 '{}' hotspot ConstantDivisor", project("examples/jmh"));
    let sides = ["--base-cmd", &base, "--head-cmd", &format!("{base} -jvmArgs -Dhead=true")];
    let output = directory.warmgate("compare --format json".split(' ').chain(sides)).exits(1);
    let report = output.json();
    let pair = row(&report, "divideAll");
    assert!(pair["outcome"] == "regressed" && pair["slowdown"].as_f64().unwrap() > 1.0, "{pair:#}");
    assert!(pair["explanation"].as_str().unwrap().contains("warmed up adaptively"));
    assert!(output.stderr.contains("was not warm, so its next forks warm up adaptively"));
}

#[test]
#[ignore = "slow"]
fn sides_without_any_warmup_are_warmed_up_and_an_interrupt_keeps_their_finished_forks() {
    let (_machine, directory) = alone();
    // The fourth start of the head interrupts warmgate, which is the parent of this shell.
    let base = format!("'{}' hotspot Adjustable.time -wi 0", project("examples/jmh"));
    let head = format!("printf x >>starts; [ $(cat starts) != xxxx ] || kill -INT $PPID; {base} -jvmArgs -Dwork=112");
    let report =
        directory.warmgate(["compare", "--format", "json", "--base-cmd", &base, "--head-cmd", &head]).exits(2).json();
    let pair = row(&report, "time");
    assert!(pair["fails_gate"] == true && pair["interval"].is_array(), "{pair:#}");
    assert!(pair["head"]["replaced_forks"].as_u64() >= Some(1) && !list(&pair["head"]["fork_scores"]).is_empty());
}

#[test]
fn a_base_without_benchmarks_passes_and_a_head_without_fails() {
    let (_machine, place) = alone();
    repository(&place, "NotYet", "Adjustable.time -w 200ms");
    let report =
        place.warmgate("compare --adaptive --base-ref HEAD --format json -- sh bench".split(' ')).exits(0).json();
    assert_eq!(row(&report, "time")["outcome"], "added");
    let nothing = format!("'{}' hotspot NotYet", project("examples/jmh"));
    place.warmgate(["compare", "--base-cmd", "sh bench", "--head-cmd", &nothing]).exits(1);
    let unbuilt = ["compare", "--fail-on", "failed", "--base-cmd", "java -jar none.jar", "--head-cmd", "sh bench"];
    let failure = place.warmgate(unbuilt);
    assert!(failure.stderr.contains("Unable to access jarfile none.jar"), "{}", failure.stderr);
    failure.refuses("give --build");
    let excused = place.warmgate(unbuilt.into_iter().chain(["--allow-empty-base"])).exits(0);
    assert!(excused.stdout.contains("The gate passed: allow-empty-base is set, but nothing was compared"));
    place
        .warmgate(["compare", "--base-cmd", "exit 7", "--head-cmd", "sh bench"])
        .refuses("the base: no benchmark was observed");
    place.warmgate("compare --base-ref nowhere -- sh bench".split(' ')).refuses("no commit 'nowhere'");
}

#[test]
#[ignore = "slow"]
fn a_head_that_was_not_measured_never_passes() {
    let (_machine, place) = alone();
    let jmh = format!("'{}' hotspot", project("examples/jmh"));
    let compare = |flags: &str, base: &str, head: &str| {
        let sides = ["--base-cmd", base, "--head-cmd", head];
        place.warmgate(
            "compare --max-forks 1 --fail-on regressed".split(' ').chain(flags.split_whitespace()).chain(sides),
        )
    };
    let (usual, second) = (format!("{jmh} Adjustable.time"), format!("{jmh} secondFork"));
    assert_ne!(compare("--budget 1ms", &usual, &usual).code, Some(0));
    // The fork ends by itself within the wait.
    let killed = format!("timeout --foreground -s KILL 2 {usual} -i 30 | tee log; sleep 4");
    assert!(compare("", &usual, &killed).exits(1).stdout.contains("the head has no score"));
    compare("", &second, &format!("printf x >forks.txt; {second} -jvmArgs -Dhalt=0")).exits(1);
}

#[test]
fn the_base_is_a_clone_with_its_submodules_and_is_built_once() {
    let (_machine, place) = alone();
    let module = Place::new();
    repository(&module, "Adjustable.time", "Adjustable.time");
    git(&place, "init -q");
    let add = ["-c", "protocol.file.allow=always", "submodule", "add", module.path().to_str().unwrap(), "module"];
    Answer::of(Command::new("git").args(add).current_dir(place.path())).exits(0);
    git(&place, "commit -qm base");
    drop(module);
    let build = format!("test -d .git && cp module/bench built && echo x >>'{}/builds'", place.path().display());
    let compare = "compare --base-ref HEAD --max-forks 2 --fail-on failed".split(' ');
    place.warmgate(compare.clone().chain(["--", "sh", "built"])).exits(2);
    place.warmgate(compare.chain(["--build", &build, "--", "sh", "built"])).exits(0);
    assert_eq!(place.read("builds"), "x\nx\n");
}

#[test]
fn a_live_comparison_names_the_method_that_was_touched() {
    let (_machine, place) = alone();
    let command = |suite: &str| format!("'{}' {suite} Causes.extraWork Adjustable.time", project("examples/jmh"));
    let sides = ["--base-cmd", &command("hotspot"), "--head-cmd", &command("changed")];
    let compare = "compare --adaptive --max-forks 2 --fail-on failed --format json".split(' ');
    let report = place.warmgate(compare.chain(sides)).exits(0).json();
    let touched = |name| row(&report, name)["touched"].as_str();
    assert_eq!((touched("extraWork"), touched("time")), (Some("example.Library.mix"), None));
}

#[test]
#[ignore = "slow"]
fn a_regression_comes_with_what_differs_in_the_compiled_code() {
    let (_machine, place) = alone();
    for (out, suite) in [("base", "hotspot"), ("head", "changed")] {
        place.warmgate(line(
            &format!("run --no-probe --out {out}"),
            suite,
            "Causes.(extraWork|grown|megamorphic|escaping)",
        ));
    }
    let report = place.warmgate("compare base head --format json".split(' ')).exits(1).json();
    let planted =
        [("extraWork", "code"), ("grown", "inlining"), ("megamorphic", "megamorphic"), ("escaping", "allocation")];
    // With one fork a side, a noisy host can hide a slowdown; but it cannot change a cause.
    let explained = planted.iter().filter(|(name, _)| !list(&row(&report, name)["causes"]).is_empty());
    let right =
        explained.inspect(|(name, kind)| assert_eq!(row(&report, name)["causes"][0]["kind"], *kind, "{report:#}"));
    assert!(right.count() >= 3, "{report:#}");
}
