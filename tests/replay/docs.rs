//! The docs say what the binary does.

use crate::support::{Place, project, tools};

fn pages() -> Vec<String> {
    let pages = std::fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|kind| kind == "md"));
    pages.chain([project("README.md").into()]).map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let of_page = |page: &String| {
        page.split(&format!("```{language}\n"))
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    pages().iter().flat_map(of_page).collect()
}

/// A command on the fixtures is run as it stands. One that would start the reader's own build is
/// run where no build exists, and must get as far as looking for it.
#[test]
fn every_command_shown_is_understood() {
    let commands: Vec<String> = blocks("sh")
        .iter()
        .flat_map(|block| {
            block
                .replace("\\\n", "")
                .lines()
                .filter(|line| line.starts_with("warmgate "))
                .map(str::to_owned)
                .collect::<Vec<_>>()
        })
        .collect();
    assert!(commands.len() >= 20);
    for command in commands {
        let place = Place::new();
        std::os::unix::fs::symlink(project("fixtures"), place.path().join("fixtures")).unwrap();
        let words = shell_words::split(command.split(" > ").next().unwrap()).unwrap();
        let answer = crate::support::Answer::of(
            place.command(&words[1..]).env("PATH", tools().join("nothing")).env("HOME", place.path()),
        );
        assert!(
            !answer.stderr.contains("--help") && matches!(answer.code, Some(0..=2)),
            "{command}: {}",
            answer.stderr
        );
        assert!(
            !command.contains("fixtures/") || (matches!(answer.code, Some(0 | 1)) && !answer.stdout.is_empty()),
            "{command}: {}",
            answer.stderr
        );
    }
}

#[test]
fn every_toml_example_is_valid() {
    let blocks = blocks("toml");
    assert!(blocks.len() >= 2);
    for block in blocks {
        if block.contains("format-version") {
            warmgate::tune::plan::Plan::parse(&block).unwrap();
        } else {
            toml::from_str::<warmgate::config::Config>(&block).unwrap();
        }
    }
}

#[test]
fn the_published_schemas_and_reason_codes_are_current() {
    let (place, pages) = (Place::new(), pages().concat());
    for report in ["run", "compare", "history"] {
        let schema = place.warmgate(["schema", report]).exits(0);
        let published = std::fs::read_to_string(project(&format!("docs/schema/{report}.json"))).unwrap();
        assert!(schema.stdout == published, "run `warmgate schema {report} > docs/schema/{report}.json`");
        for code in crate::support::list(&schema.json()["$defs"]["ReasonCode"]["enum"]) {
            assert!(pages.contains(&format!("`{}`", code.as_str().unwrap())), "{code} is not in the docs");
        }
    }
}

#[test]
fn every_command_has_help_with_an_example() {
    let place = Place::new();
    for command in "run tune check recommend compare history explain merge doctor schema completions man".split(' ') {
        assert!(
            place.warmgate([command, "--help"]).exits(0).stdout.contains(&format!("\n  warmgate {command}")),
            "{command}"
        );
    }
    assert!(place.line("completions zsh").exits(0).stdout.contains("--adaptive"));
    place.line("man pages").exits(0);
    assert!(place.read("pages/warmgate-run.1").contains("adaptive"));
}
