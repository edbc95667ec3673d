//! The build tools that start JMH for their users.

use std::process::Command;

use serde_json::Value;

use crate::alone;
use crate::support::{Answer, Place, assert_verdict, list, project, row, tools};

struct Build<'a> {
    place: &'a Place,
    example: &'a str,
}

impl Build<'_> {
    fn prepare<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let java = std::fs::canonicalize(tools().join("jdk-25/bin/java")).unwrap();
        let own = [java.parent().unwrap().to_owned(), tools().join("sbt/bin"), tools().join("gradle/bin")];
        let path =
            std::env::join_paths(own.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())))
                .unwrap();
        command
            .current_dir(project(&format!("examples/{}", self.example)))
            .env("PATH", path)
            .env("JAVA_HOME", java.ancestors().nth(2).unwrap())
    }

    fn plain(&self, line: &str) -> Answer {
        Answer::of(self.prepare(Command::new("sh").args(["-c", line]).stdin(std::process::Stdio::null())))
    }

    fn warmgate(&self, words: &str, command: &str) -> Answer {
        let out = tempfile::tempdir_in(self.place.path()).unwrap().keep();
        let mut warmgate = self.place.command(shell_words::split(words).unwrap());
        warmgate.args(["--format", "json", "--out"]).arg(out).arg("--").args(shell_words::split(command).unwrap());
        Answer::of(self.prepare(&mut warmgate))
    }

    fn verifies(&self, command: &str) -> Value {
        let report = self.warmgate("run --retry 1", command).exits(1).json();
        assert_verdict(row(&report, "patient"), "stable", "");
        assert_verdict(row(&report, "hasty"), "unwarmed", "no_warmup");
        report
    }

    /// The benchmark without warmup becomes stable under a tuned plan.
    fn plans(&self, command: &str) {
        let options =
            format!("--include hasty --max-forks 1 --plan '{}'", self.place.path().join("plan.toml").display());
        for verb in ["tune", "run --retry 1"] {
            let report = self.warmgate(&format!("{verb} {options}"), command).exits(0).json();
            assert_eq!(list(&report["benchmarks"]).len(), 1);
        }
    }

    /// It does under adaptive warmup too, on both sides.
    fn steers(&self, command: &str) {
        let report =
            self.warmgate("compare --adaptive --include hasty --max-forks 1 --threshold 200%", command).exits(0).json();
        assert_verdict(&row(&report, "hasty")["base"], "stable", "");
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn sbt_with_its_own_main_class() {
    let (_machine, place) = alone();
    let build = Build { place: &place, example: "sbt" };
    assert_verdict(row(&build.verifies("sbt bench"), "collatz"), "stable", "");
    build.plans("sbt 'benchOnly QuickStart'");
    build.steers("sbt 'benchOnly QuickStart'");
    let dry = build.warmgate("run", "sbt -Dbench.dryRun=true bench").exits(1).json();
    list(&dry["benchmarks"]).iter().for_each(|row| assert_verdict(row, "unverified", "not_measured"));
}

#[test]
#[ignore = "needs tests/setup"]
fn sbt_jmh() {
    let (_machine, place) = alone();
    let build = Build { place: &place, example: "sbt-jmh" };
    build.verifies("sbt Jmh/run");
    build.steers("sbt Jmh/run");
}

#[test]
#[ignore = "needs tests/setup"]
fn an_sbt_server_that_was_running_is_named_and_one_that_we_started_lives_on() {
    let (_machine, place) = alone();
    let build = Build { place: &place, example: "sbt-jmh" };
    let (bench, shutdown) = ("sbt --jvm-client 'Jmh/run hasty'", "sbt --jvm-client shutdown");
    build.plain("sbt --jvm-client about").exits(0);
    let refused = build.warmgate("run", bench);
    build.plain(shutdown).exits(0);
    refused.refuses("run `sbt shutdown` first");

    let (first, second, afterwards) = (build.warmgate("run", bench), build.warmgate("run", bench), build.plain(bench));
    build.plain(shutdown).exits(0);
    assert_verdict(row(&first.exits(1).json(), "hasty"), "unwarmed", "no_warmup");
    second.refuses("run `sbt shutdown` first");
    assert!(afterwards.exits(0).stdout.contains("Run complete"));
}

#[test]
#[ignore = "needs tests/setup"]
fn gradle_with_a_daemon_that_was_running_and_one_that_we_started() {
    let (_machine, place) = alone();
    let build = Build { place: &place, example: "gradle" };
    build.plain("gradle --stop").exits(0);
    build.plain("gradle help").exits(0);
    build.verifies("gradle jmh --rerun");
    build.warmgate("run", "gradle jmh").refuses("add --rerun");
    build.plain("gradle --stop").exits(0);
    build.steers("gradle jmh --rerun");
    let afterwards = build.plain("gradle jmh --rerun --args 'hasty -i 1'").exits(0);
    assert!(
        !afterwards.stdout.contains("Starting a Gradle Daemon") && !afterwards.stdout.contains("warmgate"),
        "{afterwards:?}"
    );
    build.plain("gradle --stop").exits(0);
}

#[test]
#[ignore = "needs tests/setup"]
fn maven_with_exec() {
    let (_machine, place) = alone();
    let build = Build { place: &place, example: "quickstart" };
    build.verifies("mvn --batch-mode exec:exec");
    build.steers("mvn --batch-mode exec:exec");
}

#[test]
#[ignore = "needs tests/setup"]
fn a_script_that_starts_jmh_several_times() {
    let (_machine, place) = alone();
    let build = Build { place: &place, example: "quickstart" };
    build.verifies("./one-by-one");
    build.plans("./one-by-one");
    build.steers("./one-by-one");
}
