//! JMH's own files, as it writes them and as users save them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::{Answer, Place, accepted, assert_verdict, list, row};
use crate::{checked, fixture, result, text_of};

fn scores(report: &Value) -> Vec<String> {
    let scored = list(&report["benchmarks"]).iter().filter_map(|row| Some((row, row["jmh_score"].as_f64()?)));
    let mut rows: Vec<_> = scored
        .map(|(row, score)| {
            format!(
                "{} {} {} {score:.3} {}",
                row["name"].as_str().unwrap().replace("example.", ""),
                row["params"],
                row["mode"],
                row["unit"]
            )
        })
        .collect();
    rows.sort();
    rows
}

fn read(bytes: impl AsRef<[u8]>) -> Answer {
    let place = Place::new();
    place.write("input", bytes);
    Answer::of(
        place
            .command(["check", "-", "--format", "json"])
            .stdin(std::fs::File::open(place.path().join("input")).unwrap()),
    )
}

#[test]
fn json_console_and_table_of_one_run_agree() {
    let (console, expected) = (text_of("files/console.txt"), scores(&checked("files/result.json")));
    assert_eq!(expected.len(), 4);
    assert_eq!(scores(&read(&console).json()), expected);
    assert_eq!(scores(&read(&console[console.rfind("\nBenchmark  ").unwrap()..]).json()), expected);
    let report = checked("files/console.txt");
    assert_verdict(row(&report, "exception"), "failed", "failure");
    assert!(row(&report, "exception")["advice"].as_str().unwrap().contains("planted failure"));
    assert_eq!(
        (list(&row(&report, "time")["forks"]).len(), list(&row(&report, "time")["forks"][1]["iterations"]).len()),
        (2, 5)
    );
}

#[test]
fn console_output_reads_however_it_was_saved() {
    let console = text_of("files/console.txt");
    let prefixed =
        |prefix: &str| console.lines().map(|line| format!("{prefix}{line}\r\n")).collect::<String>().into_bytes();
    let commas = regex::Regex::new(r"(\d)\.(\d{3}|9%)").unwrap().replace_all(&console, "$1,$2").into_owned();
    let utf16 = [0xfeff].into_iter().chain(console.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let code_page = console.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect();
    for variant in [
        prefixed("\x1b[0m[\x1b[0minfo\x1b[0m] "),
        prefixed("2026-01-02T03:04:05.6789012Z "),
        commas.into_bytes(),
        utf16,
        code_page,
    ] {
        let report = read(variant).json();
        assert_eq!(scores(&report), scores(&checked("files/result.json")));
        assert_eq!(row(&report, "time")["measured_iterations"], 6);
    }
}

#[test]
fn in_a_log_of_two_runs_each_table_belongs_to_its_own() {
    let console = text_of("files/console.txt");
    let first: String = console.split_inclusive('\n').filter(|line| !line.starts_with("Adjustable.time")).collect();
    let second =
        regex::Regex::new(r"(?m)^(Adjustable\.time .* avgt +6 +)[\d.]+").unwrap().replace_all(&console, "${1}77.000");
    let report = read(first + &second).json();
    // Rows are in order of name, parameters and occurrence.
    let times = list(&report["benchmarks"]).iter().filter(|row| row["name"] == "example.Adjustable.time");
    assert_eq!(times.map(|row| row["jmh_score"] == 77.0).collect::<Vec<_>>(), [false, true, false, true]);
}

#[test]
fn csv_gives_the_scores_in_its_cells() {
    for (name, separator) in [("files/result.csv", ','), ("files/german.scsv", ';')] {
        let text = text_of(name);
        let cell = text.lines().nth(1).unwrap().split(separator).nth(4).unwrap().trim_matches('"').replace(',', ".");
        let report = checked(name);
        assert_eq!(row(&report, "rate")["score"].as_f64(), cell.parse().ok());
        assert_eq!(scores(&report).len(), 4);
        assert_eq!(read(format!("```csv\n{text}```\n")).json(), report);
        assert_eq!(
            scores(&read(format!("\u{feff}Nightly results\n\n{}\n", text.replace("\r\n", "\n\n"))).json()),
            scores(&report)
        );
    }
}

#[test]
fn a_histogram_gives_each_iterations_mean() {
    let report = checked("files/sample.json");
    let row = row(&report, "squareMatrix");
    assert_eq!(row["measured_iterations"], 3);
    assert!((row["score"].as_f64().unwrap() / row["jmh_score"].as_f64().unwrap() - 1.0).abs() < 0.02);
}

#[test]
fn compiler_lines_in_an_old_log_show_a_late_deoptimization() {
    for name in ["print-compilation", "trace-graalvm-23", "trace-truffle-25"] {
        let report = checked(&format!("files/{name}.txt"));
        let row = row(&report, "lateDeoptimization");
        assert_verdict(row, "unwarmed", "deoptimization");
        assert!(
            !accepted(row)[3] && accepted(row).len() >= 8 && row["reasons"].to_string().contains("by line order"),
            "{name}"
        );
    }
}

#[test]
fn a_truncated_file_gives_its_complete_benchmarks_and_says_so() {
    for (name, tenths) in [("files/result.json", 6), ("files/console.txt", 4), ("files/result.csv", 7)] {
        let (text, whole) = (text_of(name), scores(&checked(name)));
        let report = read(&text.as_bytes()[..text.len() * tenths / 10]).exits(1).json();
        let found = list(&report["benchmarks"]).len();
        assert!(found > 0 && found < whole.len() && report["notes"].to_string().contains("truncated"), "{name}");
    }
}

#[test]
fn a_file_of_another_kind_is_refused_by_name_and_line() {
    let place = Place::new();
    place.warmgate(["check", &crate::support::project("Cargo.toml")]).refuses("Cargo.toml: line 1");
    read("[\n{\"benchmark\": 3}]").refuses("line 2");
    read(format!("[{{\"params\":{{\"a\":{}", "[".repeat(100_000))).refuses("recursion limit");
    read(vec![b'x'; 17 << 20]).refuses("longer than 16 MiB");
    read("").refuses("holds no complete benchmark");
    read(text_of("files/result.csv").replacen("thrpt", "fast", 1)).refuses("line 2: 'fast'");
    place.warmgate(["check", &fixture("files")]).refuses("is not a run directory");
}

#[test]
fn no_score_is_too_extreme_for_any_report() {
    let values = [0.0, 5e-324, 1e-30, 1.0, 1e30, 1e307, -1.0];
    let pairs = values.into_iter().flat_map(|a| values.map(|b| (a, b)));
    let cases = pairs.flat_map(|(a, b)| ["avgt", "thrpt", "ss"].map(|mode| (a, b, mode)));
    let results = cases
        .enumerate()
        .map(|(at, (a, b, mode))| result(&format!("c{at}"), mode, &[vec![a, a, b, b], vec![b, a, a, a]]));
    let place = Place::new();
    place.write_results("r.json", &results.collect::<Vec<_>>());
    for command in ["check r.json", "compare r.json r.json"] {
        assert!(place.line(&format!("{command} --format html")).exits(1).stdout.contains("a.B.c146"));
    }
    for row in list(&place.line("check r.json --format json").json()["benchmarks"]) {
        assert!(row["recommendation"].is_null() || row["recommendation"]["forks"].as_u64() > Some(0), "{row}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_damage_makes_a_reader_or_the_judge_panic(
        name in prop::sample::select(&["result.json", "sample.json", "result.csv", "console.txt", "trace-graalvm-23.txt"][..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12_usize, prop::sample::select(&["", "0", "-1", "NaN", "1e999", "é", "\n", "\"", ",", " ", "Iteration 1: ", "# Fork: 1 of 9\n"][..])), 1..8),
    ) {
        let mut bytes = text_of(&format!("files/{name}")).into_bytes();
        for (at, length, with) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), with.bytes());
        }
        if let Ok(run) = warmgate::formats::read(bytes.as_slice()) {
            let assessment = warmgate::report::Assessment::new(&run, &Default::default());
            prop_assert!(assessment.gate.exit_code != 0);
        }
    }
}
