//! That a run under warmgate is the run that it would have been.

use std::process::Command;

use serde_json::Value;

use crate::support::{Answer, Place, assert_verdict, list, project, row, tools};
use crate::{alone, line};

impl Place {
    /// JMH's result file and exit code, plainly and under warmgate.
    fn both_ways(&self, suite: &str, jmh: &str) -> [(Value, Option<i32>); 2] {
        let jmh = format!("{jmh} -rf json -rff jmh.json");
        let words = line("run --fail-on never --out run", suite, &jmh);
        let plain = &words[words.iter().position(|word| word == "--").unwrap() + 1..];
        let mut commands = [Command::new(&plain[0]), self.command(&words)];
        commands[0].args(&plain[1..]).current_dir(self.path());
        commands.map(|mut command| {
            _ = std::fs::remove_file(self.path().join("forks.txt"));
            _ = std::fs::remove_dir_all(self.path().join("run"));
            let code = Answer::of(&mut command).code;
            (self.json("jmh.json"), code)
        })
    }
}

/// All of a result but its measured numbers, and the counters that only appear once something is counted.
fn shape(value: &Value) -> Value {
    let keep = |(key, value): (&String, &Value)| match key.as_str() {
        "score" | "scoreError" | "scoreConfidence" | "scorePercentiles" => None,
        "rawData" | "rawDataHistogram" => Some((key.clone(), list(value).iter().map(|it| list(it).len()).collect())),
        _ => Some((key.clone(), shape(value))),
    };
    match value {
        Value::Object(fields) => fields.iter().filter_map(keep).collect(),
        Value::Array(items) => items.iter().map(shape).collect(),
        other => other.clone(),
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn jmhs_own_samples_give_the_same_results() {
    let (_machine, place) = alone();
    // The sample on interrupts may block until the timeout, which is ten minutes by default.
    // Those from 34 on take long, and use little more of JMH.
    let [plain, watched] = place.both_ways(
        "samples",
        "-f 1 -wf 0 -wi 0 -i 1 -r 10ms -bs 1 -to 5s -p arg=31 -p certainty=1 -e JMHSample_3[4-9]",
    );
    assert_eq!((list(&plain.0).len(), plain.1), (list(&watched.0).len(), watched.1));
    assert!(list(&plain.0).len() > 60);
    list(&plain.0).iter().zip(list(&watched.0)).for_each(|(theirs, ours)| assert_eq!(shape(theirs), shape(ours)));
    assert!(list(&place.json("run/report.json")["benchmarks"]).iter().all(|row| row["verdict"] != "failed"));
}

#[test]
fn a_fork_that_throws_costs_only_itself_and_a_crash_costs_all() {
    let (_machine, place) = alone();
    for (arguments, results) in [("", 1), ("-jvmArgs -Dhalt=3", 0)] {
        let [plain, watched] = place.both_ways("hotspot", &format!("secondFork -f 3 {arguments}"));
        assert_eq!((shape(&watched.0), list(&watched.0).len()), (shape(&plain.0), results));
        assert_verdict(row(&place.json("run/report.json"), "secondFork"), "failed", "failure");
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn a_jvm_that_the_benchmark_starts_has_no_agent() {
    let (_machine, place) = alone();
    for way in [String::new(), "-f 0".to_owned(), format!("-jvm '{}'", tools().join("jdk-21/bin/java").display())] {
        place.hotspot("run --fail-on failed", &format!("Intruded.child {way}")).exits(0);
    }
}

#[test]
#[ignore = "needs tests/setup"]
fn a_security_manager_a_class_archive_and_a_long_setup_are_left_to_work() {
    let (_machine, place) = alone();
    let built = project("examples/hotspot/target");
    place.write("policy", format!("grant codeBase \"file:{built}/-\" {{ permission java.security.AllPermission; }};"));
    let (guarded, archiving) =
        ("-Djava.security.manager -Djava.security.policy=policy", "-XX:ArchiveClassesAtExit=a.jsa");
    for options in [guarded, archiving] {
        let report =
            place.hotspot("run --fail-on failed --format json", &format!("Adjustable.time -jvmArgs '{options}'"));
        assert_eq!(row(&report.exits(0).json(), "time")["checks"][1]["state"], "holds", "{options}");
    }
    for options in [guarded, archiving] {
        let mut command = place.command(["run", "--fail-on", "failed", "--"]);
        command.arg(tools().join("jdk-17/bin/java")).args(options.split(' '));
        Answer::of(command.args(["-jar", &format!("{built}/benchmarks.jar"), "Adjustable.time"])).exits(0);
    }
    place.hotspot("run --fail-on failed --fork-limit 1s", "slowSetup -to 1s").exits(0);
}

#[test]
fn the_agent_writes_no_final_field() {
    let sources = std::fs::read_dir(project("java-agent/warmgate")).unwrap();
    let writes = regex::Regex::new(r"[fF]ield\b[^;]*\.set(Int|Long|Boolean)?\(").unwrap();
    for path in sources.map(|entry| entry.unwrap().path()) {
        assert!(!writes.is_match(&std::fs::read_to_string(&path).unwrap()), "{}", path.display());
    }
}

#[test]
fn a_secret_from_the_jvms_environment_is_masked_where_jmh_does_not_list_it() {
    let (_machine, directory) = alone();
    let mut command = directory.command(line("run --out run", "hotspot", "Intruded.login -jvmArgs -Xss1m"));
    Answer::of(command.env("JAVA_TOOL_OPTIONS", "-Dheader=Zq1abc -Dapi.token=Zq1abc"));
    assert!(directory.read("run/output-1.log").contains("and ***"));
    for file in std::fs::read_dir(directory.path().join("run")).unwrap() {
        assert!(!std::fs::read_to_string(file.unwrap().path()).unwrap().contains("Zq1"));
    }
}

#[test]
fn a_planted_secret_is_in_nothing_that_warmgate_writes() {
    let (_machine, place) = alone();
    let jmh = "Intruded.login -p password=Zq1one,Zq2two -p 'url=db://me:Zq3/x@host' -p keySize=128,0 \
               -jvmArgsAppend '\"-Dheader=Bearer Zq4abc\" -Ddb.secret=Zq5abc' -rf json -rff jmh.json";
    let words = line("run --out run", "hotspot", jmh);
    let answer =
        Answer::of(place.command(words).env("GITHUB_STEP_SUMMARY", "summary.md").env("GITHUB_ACTIONS", "true"));
    let own_lines = answer.stderr.lines().filter(|line| line.starts_with("warmgate") || line.starts_with("::"));
    let mut written = vec![
        own_lines.collect(),
        answer.stdout.rsplit_once("The gate").unwrap().1.to_owned(),
        place.read("summary.md"),
    ];
    let files = std::fs::read_dir(place.path().join("run")).unwrap();
    written.extend(files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()));
    for (input, format) in
        ["run", "jmh.json"].into_iter().flat_map(|it| ["junit", "jmh", "trace", "html"].map(|format| (it, format)))
    {
        written.push(place.warmgate(["check", input, "--format", format]).stdout);
    }
    assert_eq!(written.iter().flat_map(|text| text.lines()).find(|line| line.contains("Zq")), None);

    let report = place.json("run/report.json");
    let mut seen: Vec<_> = list(&report["benchmarks"]).iter().map(|it| it["params"].to_string()).collect();
    seen.sort();
    seen.dedup();
    assert!(seen.len() == 4 && seen[0] == r#"{"keySize":"0","password":"***","url":"db://me:***@host"}"#, "{seen:?}");
    let entry = |password: &str, count| {
        format!(
            "[[benchmark]]\nname = \"example.Intruded.login\"\nparams = {{ keySize = \"128\", url = \"none\", password = \"{password}\" }}\n\
             mode = \"avgt\"\nthreads = 1\nforks = 1\nwarmup = {{ iterations = 0 }}\nmeasurement = {{ iterations = {count}, time = \"10ms\" }}\n"
        )
    };
    place.write("plan.toml", format!("format-version = 1\n{}{}", entry("***", 3), entry("Zq2two", 4)));
    let planned =
        place.hotspot("run --plan plan.toml --format json", "Intruded.login -p password=Zq1one,Zq2two").json();
    assert_eq!(
        list(&planned["benchmarks"]).iter().map(|it| it["measured_iterations"].clone()).collect::<Vec<_>>(),
        [3, 4]
    );
}

#[track_caller]
fn assert_same_numbers(theirs: &Value, ours: &Value, path: &str) {
    match theirs {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| assert_same_numbers(it, &ours[key], &format!("{path}/{key}")))
        }
        Value::Array(items) => {
            assert_eq!(items.len(), list(ours).len(), "{path}");
            items.iter().zip(list(ours)).for_each(|(theirs, ours)| assert_same_numbers(theirs, ours, path));
        }
        Value::Number(number) => {
            let (theirs, ours) = (number.as_f64().unwrap(), ours.as_f64().unwrap_or(f64::NAN));
            assert!((theirs - ours).abs() <= 1e-6 * theirs.abs().max(1e-6), "{path}: {theirs} and {ours}");
        }
        _ => assert_eq!(theirs, ours, "{path}"),
    }
}

#[test]
fn with_nothing_rejected_the_export_is_jmhs_own_file() {
    let (_machine, place) = alone();
    let mut compared = Vec::new();
    for jmh in [
        "Adjustable.time -bm sample,avgt -f 2 -prof mempool",
        "Adjustable.rate -bm sample",
        "roles -bm thrpt,sample -prof gc",
        "allocateTree -prof gc",
    ] {
        let settings = "-wi 6 -w 200ms -i 3 -r 100ms -rf json -rff jmh.json -jvmArgs '-Xint -Xmx64m -Xms64m'";
        let ours = place.hotspot("run --fail-on failed --format jmh", &format!("{jmh} {settings}")).exits(0).json();
        for theirs in list(&place.json("jmh.json")) {
            let is_twin = |it: &&Value| (&it["benchmark"], &it["mode"]) == (&theirs["benchmark"], &theirs["mode"]);
            // A noisy host can leave a benchmark without a score, and so without an entry.
            if let Some(ours) = list(&ours).iter().find(is_twin) {
                assert_same_numbers(theirs, ours, jmh);
                assert!(ours["warmgate"]["verdict"].is_string());
                compared.push(theirs["mode"].clone());
            }
        }
    }
    assert!(compared.len() >= 4 && compared.contains(&"sample".into()), "{compared:?}");
}
