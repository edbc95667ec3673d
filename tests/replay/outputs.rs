//! Every format, with names that would like to be markup.

use std::process::Command;

use serde_json::json;

use crate::support::{Answer, Place, list, row};
use crate::{checked, fixture, result};

const HOSTILE: &str = "a|b <script>alert(1)</script> `c` ::d\n::error::e ##[error]f %0A @g [h](i)";

/// The run with the planted faults, with a hostile parameter and exception message.
fn hostile_run(place: &Place) {
    let params = format!("\"params\":{}", json!({"text": HOSTILE}));
    place.copy_run("hotspot-faults", "run", |journal| {
        journal.replace("\"params\":{}", &params).replace("planted failure", "\\n::error::<script>")
    });
}

#[test]
fn names_stay_text_in_every_output() {
    let place = Place::new();
    hostile_run(&place);
    for verb in ["check run", "compare run run", "history run --allow-empty-base", "recommend run", "explain run"] {
        let show = |format: &str| {
            let mut command = place.command(format!("{verb} --fail-on failed --format {format}").split(' '));
            Answer::of(
                command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary.md").env("COLUMNS", "40"),
            )
        };
        assert_eq!(row(&show("json").json(), "crash")["params"]["text"], HOSTILE);
        let text = show("text");
        assert!(
            !text.stdout.lines().any(|line| line.trim_start().starts_with("::")) && !text.stdout.contains("##["),
            "{}",
            text.stdout
        );
        for line in text.stderr.lines() {
            let (properties, message) = line.strip_prefix("::").unwrap().split_once("::").unwrap();
            assert!(
                properties.contains("%3A%3Ad") && properties.contains("%250A") && !message.contains("##["),
                "{line}"
            );
        }
        let markdown = show("markdown").stdout;
        assert!(!["<script", "`", "::", "@g", "[h]"].iter().any(|markup| markdown.contains(markup)), "{markdown}");
        let widths: Vec<_> =
            markdown.lines().filter(|line| line.starts_with('|')).map(|line| line.matches('|').count()).collect();
        assert!(widths.len() >= 9 && widths.iter().all(|width| *width == widths[0]));
        assert!(!show("junit").stdout.contains("<script") && !show("html").stdout.contains("<script>alert"));
    }
    assert!(place.read("summary.md").matches("### warmgate: failed").count() == 15);
}

#[test]
fn markdown_fits_a_comment_and_junit_counts_the_failures() {
    let place = Place::new();
    let many: Vec<_> = (0..2000).map(|number| result(&format!("b{number}"), "avgt", &[vec![1.0; 3]])).collect();
    place.write_results("r.json", &many);
    let markdown = place.line("check r.json --format markdown").stdout;
    assert!(markdown.len() < 65_536 && markdown.contains("more rows did not fit"));
    assert!(place.line("compare r.json r.json --threshold 50% --format markdown").stdout.contains("<details>"));
    let junit =
        place.warmgate(["check", &fixture("hotspot-faults"), "--format", "junit", "--fail-on", "failed"]).stdout;
    assert!(junit.contains("tests=\"7\"") && junit.contains("failures=\"2\""), "{junit}");
    assert!(junit.contains("run it again.</failure>"), "{junit}");
}

#[test]
fn the_jmh_format_holds_accepted_iterations_and_reads_back() {
    let place = Place::new();
    let answer = place.warmgate(["check", &fixture("hotspot-faults"), "--format", "jmh"]);
    assert!(!answer.stdout.contains("deoptimizationLoop"));
    place.write("clean.json", &answer.stdout);
    let (again, original) = (place.line("check clean.json --format json").json(), checked("hotspot-faults"));
    let late = |report| row(report, "lateDeoptimization");
    assert_eq!(
        (&late(&again)["measured_iterations"], &late(&again)["jmh_score"]),
        (&json!(7), &late(&original)["score"])
    );
}

#[test]
fn explain_and_the_trace_tell_the_same_story() {
    let place = Place::new();
    let story = place.warmgate(["explain", &fixture("hotspot-faults"), "lateDeopt"]).exits(0).stdout;
    let rejected: Vec<_> = story.lines().filter(|line| line.contains("  rejected: deoptimization")).collect();
    assert!(
        rejected.len() == 1 && rejected[0].contains("measurement 4") && story.matches("  accepted").count() == 7,
        "{story}"
    );
    let trace =
        place.warmgate(["explain", &fixture("hotspot-faults"), "lateDeopt", "--format", "trace"]).exits(0).json();
    let begun = |track: &str| {
        list(&trace["traceEvents"]).iter().filter(|event| event["name"] == track && event["ph"] == "b").count()
    };
    assert_eq!([begun("warmup"), begun("accepted"), begun("rejected")], [5, 7, 1]);
    assert!(begun("C2/Graal") > 0 && begun("deopts") > 0);
    place.warmgate(["explain", &fixture("hotspot-faults"), "nothing"]).refuses("no benchmark matches");
}

/// Added to the page: uses it as a person would, and leaves what it saw in the title.
const VISIT: &str = r##"<script>
const shown = () => [...document.querySelectorAll("#overview tbody:not([hidden]) a")];
const filtered = words => {
  filter.value = words;
  filter.dispatchEvent(new Event("input"));
  return shown().map(link => link.textContent.split(" ")[0].replace("Faults.", ""));
};
document.querySelectorAll("#overview th button")[1].click();
const seen = { first: filtered("")[0], stable: filtered("stable"), said: matches.textContent, results: filtered("failed unstable") };
seen.filtered = filtered("deopt UNWARMED faults");
const [link] = shown();
link.click();
const details = document.getElementById(link.hash.slice(1));
details.querySelector(".copy").click();
document.title = JSON.stringify({
  ...seen, tab: document.title.split(" ")[0], link: link.hash.slice(0, 34), copied: getSelection().toString().slice(0, 7),
  open: details.open && details.querySelector("svg").getBoundingClientRect().height > 100,
  cross: details.querySelector("figure p").textContent.slice(0, 19), asText: link.textContent.includes("<scr" + "ipt>alert(1)"),
  scripts: document.scripts.length, requests: performance.getEntriesByType("resource").length,
});
</script>"##;

#[test]
#[ignore = "needs Chromium"]
fn the_page_sorts_filters_and_opens_offline() {
    let place = Place::new();
    hostile_run(&place);
    place.write("page.html", place.line("check run --format html").stdout + VISIT);
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    chromium.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox")).args([
        "--user-data-dir=profile",
        "--enable-logging=stderr",
        "--dump-dom",
        "page.html",
    ]);
    let answer = Answer::of(chromium.current_dir(place.path())).exits(0);
    assert!(!answer.stderr.contains("CONSOLE"), "{}", answer.stderr);
    let title = answer.stdout.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0;
    let seen: serde_json::Value = serde_json::from_str(title).unwrap();
    let expected = json!({
        "first": "coldSingleShot", "stable": [], "said": "Nothing matches.", "results": ["crash", "deoptimizationLoop", "exception", "leak"],
        "filtered": ["lateDeoptimization"], "tab": "run", "link": "#example.Faults.lateDeoptimization", "copied": "@Warmup",
        "open": true, "cross": "✕ 4: deoptimization", "asText": true, "scripts": 2, "requests": 0,
    });
    assert_eq!(seen, expected);
}

#[test]
fn colour_is_for_terminals_and_text_fits_their_width() {
    let place = Place::new();
    let on_terminal = |columns: u16, no_color: &str| {
        let size = nix::pty::Winsize { ws_row: 24, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        let terminal = nix::pty::openpty(&size, None).unwrap();
        let mut command = place.command(["check", &fixture("hotspot-faults")]);
        command.env("TERM", "xterm").env("NO_COLOR", no_color).stdout(terminal.slave);
        let (mut child, mut shown) = (command.spawn().unwrap(), Vec::new());
        drop(command);
        // A terminal whose other end has closed gives an error, and no end of file.
        _ = std::io::Read::read_to_end(&mut std::fs::File::from(terminal.master), &mut shown);
        child.wait().unwrap();
        String::from_utf8(shown).unwrap()
    };
    assert!(on_terminal(120, "").contains('\x1b'));
    assert!(!place.warmgate(["check", &fixture("hotspot-faults")]).stdout.contains('\x1b'));
    for columns in [32, 60, 80] {
        let shown = on_terminal(columns, "1");
        assert!(shown.contains("unwarmed") && !shown.contains('\x1b'));
        assert!(shown.lines().all(|line| line.chars().count() <= usize::from(columns)), "{shown}");
    }
}
