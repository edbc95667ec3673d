//! Results as they travel in pull requests and logs, each also as Windows and editors save it.

use serde_json::{Value, json};

use crate::support::{Answer, Place, assert_verdict, list, row};
use crate::{result, text_of};

fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let crlf = text.replace("\r\n", "\n").replace('\n', "\r\n");
    vec![
        text.into(),
        format!("\u{feff}{crlf}").into(),
        [0xfeff].into_iter().chain(crlf.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
        crlf.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect(),
        format!("Last night, on my laptop:\n\n{}\n\nThat is all, thanks.\n", text.trim_end()).into(),
        text.trim_end().into(),
    ]
}

/// Runs a command whose words with a dot are pasted files.
fn each_way(command: &str, check: impl Fn(Answer)) {
    for way in 0..as_saved("").len() {
        let place = Place::new();
        for name in command.split(' ').filter(|word| word.contains('.')) {
            place.write(name, &as_saved(&text_of(&format!("files/pasted/{name}")))[way]);
        }
        println!("{command}, saved in way {way}");
        check(place.line(&format!("{command} --format json")));
    }
}

fn read(text: &str) -> Answer {
    let place = Place::new();
    place.write("input", text);
    place.line("check input --format json")
}

/// Each benchmark's class and method, parameters and score. The input must be whole.
fn rows(answer: Answer) -> Vec<String> {
    let report = answer.exits(1).json();
    assert_eq!(report["notes"], json!([]));
    let told = |row: &Value| {
        let name = row["name"].as_str().unwrap().trim_start_matches("demo.").trim_start_matches("d.");
        let score = row["jmh_score"].as_f64().map(|score| format!(" {score} {}", row["unit"].as_str().unwrap()));
        format!("{name}{}{}", row["params"].to_string().replace("{}", ""), score.unwrap_or_default())
    };
    list(&report["benchmarks"]).iter().map(told).collect()
}

const SUMS: [&str; 2] = ["Sums.loop 41 us/op", "Sums.stream 97 us/op"];

#[test]
fn each_file_gives_its_scores() {
    let twins = ["Alpha.Reading.parse", "Beta.Reading.parse 20 us/op", "Gamma.Reading.parse 300 us/op"];
    for (name, expected) in [
        ("failed-twin.txt", &twins[..]),
        ("markdown.md", &SUMS),
        ("no-header.txt", &SUMS),
        ("annotated.txt", &SUMS),
        ("prose.md", &SUMS),
        ("job-named-benchmark.txt", &SUMS),
        ("param-shift.txt", &[r#"Text.trim{"prefix":"","text":"a b"} 10 us/op"#]),
        ("jmh-2013.txt", &["Sums.loop 2410.5 ops/ms"]),
        ("fenced.md", &["Sums.loop 10 us/op"]),
    ] {
        each_way(&format!("check {name}"), |answer| assert_eq!(rows(answer), expected));
    }
}

#[test]
fn each_log_gives_its_iterations() {
    for (name, forks, iterations, score, verdict) in [
        ("job-named-benchmark.txt", 1, 5, 41.0, "unverified"),
        ("chatty-single-shot.txt", 1, 5, 800.0, "unverified"),
        ("chatty-fail-word.txt", 1, 5, 800.0, "unverified"),
        ("gradle-clean.txt", 1, 5, 55.2, "unwarmed"),
        ("gradle-remnants.txt", 1, 5, 55.2, "unwarmed"),
        ("jmh-2014-header-per-fork.txt", 2, 6, 41.2, "unverified"),
    ] {
        each_way(&format!("check {name}"), |answer| {
            let report = answer.json();
            let row = &report["benchmarks"][0];
            assert_verdict(row, verdict, "");
            assert_eq!(
                (list(&row["forks"]).len(), &row["measured_iterations"], &report["notes"]),
                (forks, &json!(iterations), &json!([]))
            );
            assert!((row["score"].as_f64().unwrap() - score).abs() < 1e-6);
        });
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    each_way("check grouped.csv", |answer| answer.refuses("'52,417' may set decimals or thousands apart"));
    each_way("check param-squeezed.txt", |answer| answer.refuses("parameters of Text.trim cannot be told apart"));
    read("Sums.loop   10  avgt    5    41.000 ±  0.300  us/op\n").refuses("header is missing");
}

#[test]
fn files_of_different_kinds_are_paired_and_advised_for_what_they_are() {
    let outcomes =
        |answer: Answer| list(&answer.json()["comparisons"]).iter().map(|it| it["outcome"].clone()).collect::<Vec<_>>();
    each_way("compare empty-param.csv empty-param.json", |answer| assert_eq!(outcomes(answer), ["inconclusive"]));
    each_way("compare prose.md prose.md", |answer| drop(answer.exits(0)));
    each_way("compare base.csv head.csv", |answer| assert!(answer.stdout.contains("compare JMH's JSON")));
    each_way("compare base.json head.json --fail-on regressed", |answer| {
        let pair = &answer.exits(1).json()["comparisons"][0];
        assert!(pair["outcome"] == "regressed" && (1.8..2.2).contains(&pair["slowdown"].as_f64().unwrap()));
    });
    each_way("recommend recommend.json --max-forks 10", |answer| {
        let advice = &answer.json()["benchmarks"][0]["recommendation"];
        assert!(advice["forks"].as_u64() > Some(5) && advice["meets_tolerance"] == true && advice["note"].is_null());
    });
}

#[test]
fn a_shortened_name_is_not_paired_with_its_twin() {
    let place = Place::new();
    let twin = |class: &str, score: f64| {
        let mut entry = result("parse", "avgt", &[vec![score; 3]]);
        entry["benchmark"] = json!(format!("demo.{class}.Reading.parse"));
        entry
    };
    place.write_results("base.json", &[twin("Alpha", 1.0), twin("Beta", 20.0)]);
    place.write("head.txt", "Beta.Reading.parse avgt 5 20.000 ± 0.200 us/op\n");
    let report = place.line("compare base.json head.txt --format json").exits(0).json();
    assert_eq!(row(&report, "Alpha.Reading.parse")["outcome"], "removed");
}

#[test]
fn a_table_reads_with_any_separator_prefix_or_emphasis() {
    let table = text_of("files/pasted/annotated.txt").replace("   // warm cache", "");
    let spaces = regex::Regex::new(" +").unwrap();
    let lines = |change: &dyn Fn(usize, &str) -> String| {
        table.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect::<String>()
    };
    for variant in [
        spaces.replace_all(&table, "\t").into_owned(),
        spaces.replace_all(&table.replace('±', ""), " | ").replace(".000", ",000").replace("0.", "0,"),
        spaces.replace_all(&table, " ").into_owned(),
        lines(&|at, line| format!("[{}.5s] INFO a.b.Runner - {line}", 9 + at)),
        lines(&|at, line| format!("{} {line}", if at == 0 { " " } else { "+" })),
        lines(&|_, line| format!("    > {line}")).trim_start().to_owned(),
        text_of("files/pasted/markdown.md").replace("Sums.loop", "`Sums.loop`").replace("97.000", "**97.000**"),
    ] {
        assert_eq!(rows(read(&variant)), SUMS, "{variant}");
    }
}

#[test]
fn a_benchmarks_own_output_is_not_taken_for_jmhs() {
    let log = text_of("files/pasted/gradle-clean.txt");
    let scores = |text: &str| read(text).json()["benchmarks"].clone();
    for output in [
        "Iteration 7: loss 0.5\n",
        "took 3.000 us/op\n",
        "3.000 us/op\n",
        "<failure>\n",
        "\n# Fork: 1 of 9\n# Threads: 8\n",
        "\nBenchmark  Mode  Cnt  Score  Error  Units\na.B.c  avgt  5  1.000 ± 0.100  us/op\n",
        "Benchmark,Mode,Score,Unit\n",
        "no line end ",
    ] {
        assert_eq!(
            scores(&log.replace("Iteration   3: ", &format!("Iteration   3: {output}"))),
            scores(&log),
            "{output}"
        );
    }
}

#[test]
fn a_crash_gives_its_log() {
    let crash = "#\n# An error report file with more information is saved as:\n# /a/hs_err_pid7.log\n<forked VM failed with exit code 134>";
    let log = text_of("files/pasted/gradle-clean.txt").replace("41.000 us/op", crash);
    assert!(read(&log).json()["benchmarks"][0]["cause"].as_str().unwrap().contains("whose log is /a/hs_err_pid7.log"));
}
