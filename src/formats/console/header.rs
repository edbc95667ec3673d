//! The `# Key: value` lines with which JMH introduces a benchmark.

use crate::formats::stage_seconds;
use crate::timeline::{Benchmark, Mode, Settings, Stage};

const MODES: [(&str, Mode); 4] = [
    ("Throughput", Mode::Throughput),
    ("Average", Mode::AverageTime),
    ("Sampling", Mode::SampleTime),
    ("Single shot", Mode::SingleShot),
];

/// What the keys that matter begin with.
const KEYS: [&str; 9] = ["JMH ", "VM ", "Warmup", "Measurement", "Threads", "Benchmark", "Parameters", "Fork", "Run "];

/// A header's key and value. A prefix may hold "# " too, and so may a parameter.
pub fn split(line: &str) -> Option<(&str, &str)> {
    let (_, text) = if line.contains("# Parameters: ") { line.split_once("# ") } else { line.rsplit_once("# ") }?;
    let (key, value) = text.split_once(": ").unwrap_or((text, ""));
    KEYS.iter().any(|known| key.starts_with(known)).then_some((key, value.trim()))
}

/// Notes what a header says of its benchmark.
pub fn describe(key: &str, value: &str, benchmark: &mut Benchmark, settings: &mut Settings) {
    let Benchmark { id, setup, .. } = benchmark;
    match key {
        "JMH version" => setup.jmh_version = value.to_owned(),
        "VM version" => {
            if let [jdk, name, version] = value.splitn(3, ", ").collect::<Vec<_>>()[..] {
                (setup.jdk_version, setup.vm_name, setup.vm_version) =
                    (jdk.trim_start_matches("JDK ").to_owned(), name.to_owned(), version.to_owned());
            }
        }
        "VM invoker" => setup.jvm = value.to_owned(),
        // JMH joins them with spaces, which a value may hold too.
        "VM options" => setup.jvm_args = format!(" {value}").split(" -").skip(1).map(|it| format!("-{it}")).collect(),
        "Warmup" => (settings.warmup, setup.warmup_batch_size) = stage(value),
        "Measurement" => (settings.measurement, setup.batch_size) = stage(value),
        "Threads" => id.threads = value.split(' ').next().and_then(|count| count.parse().ok()).unwrap_or(0),
        "Benchmark mode" => {
            id.mode = MODES.into_iter().find(|(name, _)| value.starts_with(name)).map_or(id.mode, |(_, mode)| mode)
        }
        "Benchmark" => (id.name, id.params) = (value.to_owned(), Default::default()),
        "Parameters" => id.params = parameters(value).collect(),
        _ => {}
    }
}

/// `5 iterations, 10 s each, 100 calls per op`, with the batch size.
fn stage(text: &str) -> (Stage, Option<u32>) {
    let mut parts = text.split(", ");
    let count = |part: Option<&str>| part?.split(' ').next()?.parse().ok();
    let iterations = count(parts.next()).unwrap_or(0);
    let seconds = parts.next().and_then(|time| stage_seconds(time.trim_end_matches(" each"))).unwrap_or(0.0);
    (Stage { iterations, seconds }, count(parts.next()).or(Some(1)))
}

/// `(size = 10, text = a, b)`: a comma belongs to the value unless another name follows it.
fn parameters(text: &str) -> impl Iterator<Item = (String, String)> {
    let mut found: Vec<(String, String)> = Vec::new();
    for part in text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(text).split(", ") {
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$');
        match (part.split_once(" = ").filter(|(name, _)| is_name(name)), found.last_mut()) {
            (Some((name, value)), _) => found.push((name.to_owned(), value.to_owned())),
            (None, Some((_, value))) => *value += &format!(", {part}"),
            (None, None) => {}
        }
    }
    found.into_iter()
}
