//! The GitHub Action's scripts, against a stand-in for `gh`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::fixture;
use crate::support::{Answer, Place, project};

/// Keeps one comment in a file, and logs what it is asked.
const GH: &str = r#"#!/bin/sh
echo "$*" >>gh.log
[ -e read-only ] && exit 1
for last; do :; done
case "$*" in
*--paginate*'.user.login == env.AUTHOR'*) if [ "$(head -1 comment)" = "$MARKER" ] && [ "$AUTHOR" = me ]; then echo 41; fi ;;
'api user'*) echo me ;;
*--method*) cp "${last#body=@}" comment ;;
release*) mkdir archive && touch archive/warmgate && tar -czf "$last" archive ;;
esac
"#;

fn step(place: &Place, script: &str, variables: &[(&str, &str)], has_warmgate: bool) -> Answer {
    place.write("gh", GH);
    std::fs::set_permissions(place.path().join("gh"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_warmgate")).parent().filter(|_| has_warmgate);
    let path =
        std::env::join_paths([place.path(), "/usr/bin".as_ref(), "/bin".as_ref()].into_iter().chain(binaries)).unwrap();
    let mut command = Command::new(project(&format!(".github/actions/gate/{script}")));
    command.current_dir(place.path()).env_clear().env("PATH", path).env("RUNNER_TEMP", place.path());
    command.envs([
        ("GITHUB_OUTPUT", "outputs"),
        ("GITHUB_PATH", "path"),
        ("GITHUB_REPOSITORY", "o/r"),
        ("PULL_REQUEST", "7"),
        ("NAME", "gate"),
    ]);
    Answer::of(command.envs(variables.iter().copied())).exits(0)
}

#[test]
fn the_gate_keeps_its_exit_code_and_one_comment() {
    let place = Place::new();
    let arguments = format!("compare '{0}' '{0}' --fail-on failed", fixture("hotspot-faults"));
    step(&place, "gate.sh", &[("ARGUMENTS", &arguments)], true);
    let outputs = place.read("outputs");
    let directory = outputs.lines().next().unwrap().strip_prefix("directory=").unwrap();
    assert!(outputs.ends_with("exit-code=1\n") && Path::new(directory).join("report.html").exists());

    for _ in 0..2 {
        step(&place, "comment.sh", &[("DIRECTORY", directory)], true);
    }
    let log = place.read("gh.log");
    assert_eq!(
        [
            log.matches("POST repos/o/r/issues/7/comments").count(),
            log.matches("PATCH repos/o/r/issues/comments/41").count()
        ],
        [1, 1]
    );
    assert!(place.read("comment").starts_with("<!-- warmgate: gate -->\n### warmgate: failed"));

    place.write("read-only", "");
    assert!(step(&place, "comment.sh", &[("DIRECTORY", directory)], true).stdout.starts_with("::warning"));
}

#[test]
fn the_action_runs_the_commands_that_start_no_benchmark() {
    for (verb, code) in [("check", 1), ("recommend", 0), ("history --allow-empty-base", 1)] {
        let place = Place::new();
        step(&place, "gate.sh", &[("ARGUMENTS", &format!("{verb} '{}'", fixture("hotspot-faults")))], true);
        let outputs = place.read("outputs");
        let directory = outputs.lines().next().unwrap().strip_prefix("directory=").unwrap();
        assert!(outputs.ends_with(&format!("exit-code={code}\n")) && Path::new(directory).join("report.md").exists());
    }
}

#[test]
fn a_cancelled_job_leaves_its_directory_and_a_report() {
    let place = Place::new();
    let cancel = "run -- sh -c 'kill $(ps -o ppid= $PPID); sleep 30'";
    step(&place, "gate.sh", &[("ARGUMENTS", cancel)], true);
    let outputs = place.read("outputs");
    let directory = outputs.lines().next().unwrap().strip_prefix("directory=").unwrap();
    assert!(std::fs::read_to_string(Path::new(directory).join("report.md")).unwrap().contains("interrupted"));
}

#[test]
fn the_release_of_the_actions_tag_is_installed() {
    let place = Place::new();
    step(&place, "install.sh", &[("ACTION_REF", "v1"), ("ACTION_REPOSITORY", "o/warmgate")], false);
    assert!(place.read("gh.log").starts_with("release download v1 --repo o/warmgate --pattern warmgate-"));
    assert!(Path::new(place.read("path").trim_end()).join("warmgate").exists());
}
