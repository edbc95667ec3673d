//! The accepted iterations in the shape of JMH's JSON, for the viewers and trackers that read it. With nothing
//! rejected, each number is the one that JMH writes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Assessed, Assessment};
use crate::stats::weighted::Weighted;
use crate::timeline::{Benchmark, Ending, Histogram, Joined, Metric, Phase, Stage, Window};

/// JMH's own, over iterations or samples.
const CONFIDENCE: f64 = 0.999;
const PERCENTILES: [&str; 10] = ["0.0", "50.0", "90.0", "95.0", "99.0", "99.9", "99.99", "99.999", "99.9999", "100.0"];
/// The secondary metrics that JMH derives from samples.
const DERIVED: [&str; 8] = ["p0.00", "p0.50", "p0.90", "p0.95", "p0.99", "p0.999", "p0.9999", "p1.00"];

/// A benchmark with no score to trust is left out, as JMH leaves out one that failed.
pub fn render(assessment: &Assessment) -> Value {
    assessment.rows.iter().filter_map(entry).collect()
}

/// An accepted iteration's score, and its window where it has one.
type Accepted<'a> = (f64, Option<&'a Window>);

fn entry(row: &Assessed) -> Option<Value> {
    let (benchmark, setup, score) = (row.benchmark, &row.benchmark.setup, row.judgement.score?);
    let judged = benchmark.forks.iter().zip(&row.judgement.forks);
    let forks: Vec<Vec<Accepted>> = judged
        .filter(|(fork, judged)| !fork.is_warmup && fork.ending == Ending::Complete && judged.score.is_some())
        .map(|(fork, judged)| {
            judged.accepted(fork).into_iter().map(|it| (fork.scores[it], fork.windows.get(it))).collect()
        })
        .collect();
    let settings = benchmark.forks.last().and_then(|fork| fork.settings).or(benchmark.declared).unwrap_or_default();
    let warmups = benchmark.forks.iter().map(|fork| fork.indices(Phase::Warmup).count() as u32).max();
    let mut entry = json!({
        "jmhVersion": setup.jmh_version,
        "benchmark": benchmark.id.name,
        "mode": benchmark.id.mode,
        "threads": benchmark.id.threads.max(1),
        "forks": if settings.forks == 0 { 0 } else { forks.len() },
        "jvm": setup.jvm,
        "jvmArgs": setup.jvm_args,
        "jdkVersion": setup.jdk_version,
        "vmName": setup.vm_name,
        "vmVersion": setup.vm_version,
        "warmupIterations": warmups.filter(|&seen| seen > 0).unwrap_or(settings.warmup.iterations),
        "warmupTime": time(settings.warmup),
        "warmupBatchSize": setup.warmup_batch_size.unwrap_or(1),
        "measurementIterations": forks.iter().map(Vec::len).min().unwrap_or(0),
        "measurementTime": time(settings.measurement),
        "measurementBatchSize": setup.batch_size.unwrap_or(1),
        "primaryMetric": primary(&forks, score, &benchmark.unit.to_string()),
        "secondaryMetrics": secondaries(&forks),
        "warmgate": { "verdict": row.judgement.verdict, "advice": row.advice() },
    });
    // The agent passes these on only beside other metrics, since working them out would disturb the fork.
    if entry["secondaryMetrics"] == json!({}) {
        entry["secondaryMetrics"] = json!(percentiles(&forks, benchmark));
    }
    if !benchmark.id.params.is_empty() {
        entry["params"] = json!(benchmark.id.params);
    }
    Some(entry)
}

fn each<'a, T>(forks: &[Vec<Accepted<'a>>], part: impl Fn(Accepted<'a>) -> Option<T>) -> Vec<Vec<T>> {
    forks.iter().map(|fork| fork.iter().copied().filter_map(&part).collect()).collect()
}

fn histograms<'a>(forks: &[Vec<Accepted<'a>>]) -> Vec<Vec<&'a Histogram>> {
    each(forks, |(_, window)| Some(&window?.histogram).filter(|it| !it.is_empty()))
}

fn primary(forks: &[Vec<Accepted>], score: f64, unit: &str) -> Value {
    let histograms = histograms(forks);
    let (raw, samples) = (each(forks, |(score, _)| Some(score)), joined(histograms.concat()));
    let values = samples.clone().unwrap_or_else(|| Weighted::of(raw.concat()));
    // Where JMH would weigh forks by their iterations, they are weighed equally all the same.
    let is_even = raw.iter().all(|fork| fork.len() == raw[0].len()) && !raw.is_empty();
    let mut metric = metric(if is_even { values.mean() } else { score }, &values, Joined::Avg, unit);
    match samples {
        Some(_) => metric["rawDataHistogram"] = json!(histograms),
        None => metric["rawData"] = json!(raw),
    }
    metric
}

fn secondaries<'a>(forks: &[Vec<Accepted<'a>>]) -> BTreeMap<&'a str, Value> {
    let (windows, primary) = (each(forks, |(_, window)| window).concat(), histograms(forks));
    let labels: BTreeMap<&str, &Metric> =
        windows.iter().flat_map(|it| &it.secondary).map(|(label, it)| (label.as_str(), it)).collect();
    let of_label = |(&label, own): (&&'a str, &&Metric)| {
        let raw = each(forks, |(_, window)| Some(window?.secondary.get(label)?.score.unwrap_or(f64::NAN)));
        let histograms = |of: &str| each(forks, |(_, window)| Some(&window?.secondary.get(of)?.histogram));
        let percentile = rank(label).and_then(|(of, rank)| {
            percentile(&histograms(of), rank, &own.unit).or_else(|| percentile(&primary, rank, &own.unit))
        });
        if let Some(metric) = percentile {
            return (label, metric);
        }
        // JMH counts an iteration without a counter as zero.
        let scores =
            windows.iter().map(|window| window.secondary.get(label).map_or(0.0, |it| it.score.unwrap_or(f64::NAN)));
        let values = joined(histograms(label).concat()).unwrap_or_else(|| Weighted::of(scores));
        let score = match own.joined {
            Joined::Avg => values.mean(),
            Joined::Sum => values.sum(),
            Joined::Max => values.percentile(100.0),
            Joined::Min => values.percentile(0.0),
        };
        let mut metric = metric(score, &values, own.joined, &own.unit);
        metric["rawData"] = raw.into_iter().map(|fork| fork.into_iter().map(number).collect::<Value>()).collect();
        (label, metric)
    };
    labels.iter().map(of_label).collect()
}

fn percentiles(forks: &[Vec<Accepted>], benchmark: &Benchmark) -> BTreeMap<String, Value> {
    let histograms = histograms(forks);
    let minor = benchmark.setup.jmh_version.split(['.', '-']).nth(1).and_then(|it| it.parse::<u32>().ok());
    let method = benchmark.id.name.rsplit('.').next().filter(|_| minor.is_some_and(|minor| minor < 37));
    let of_label = |label: &str| {
        let metric = percentile(&histograms, rank(label)?.1, &benchmark.unit.to_string())?;
        Some((method.map_or(label.to_owned(), |method| format!("{method}·{label}")), metric))
    };
    DERIVED.into_iter().filter_map(of_label).collect()
}

/// JMH takes it of all samples together, and gives each iteration's own as the raw data.
fn percentile(forks: &[Vec<&Histogram>], rank: f64, unit: &str) -> Option<Value> {
    let score = joined(forks.concat())?.percentile(rank);
    let of_iteration = |it: &&Histogram| Weighted::new(it.iter().copied()).percentile(rank);
    let mut metric = metric(score, &Weighted::of([score]), Joined::Avg, unit);
    metric["rawData"] = forks.iter().map(|fork| fork.iter().map(of_iteration).collect::<Value>()).collect();
    Some(metric)
}

/// `p0.99`, or `reader:p0.99` of a group's member, as that member and 99. Before 1.37 a dot stood for the colon.
fn rank(label: &str) -> Option<(&str, f64)> {
    let (member, last) = label.rsplit_once([':', '·']).unwrap_or(("", label));
    Some((member, 100.0 * last.strip_prefix('p')?.parse::<f64>().ok().filter(|_| last.contains('.'))?))
}

fn joined(histograms: Vec<&Histogram>) -> Option<Weighted> {
    histograms.iter().any(|it| !it.is_empty()).then(|| Weighted::new(histograms.into_iter().flatten().copied()))
}

fn number(value: f64) -> Value {
    if value.is_finite() { json!(value) } else { json!("NaN") }
}

fn metric(score: f64, values: &Weighted, joined: Joined, unit: &str) -> Value {
    let error = if joined == Joined::Avg && values.count() > 2 { values.half_width(CONFIDENCE) } else { f64::NAN };
    let margin = if joined == Joined::Avg { error } else { 0.0 };
    let percentiles: BTreeMap<_, _> =
        PERCENTILES.into_iter().map(|rank| (rank, number(values.percentile(rank.parse().unwrap_or(0.0))))).collect();
    json!({
        "score": number(score),
        "scoreError": number(error),
        "scoreConfidence": [number(score - margin), number(score + margin)],
        "scorePercentiles": percentiles,
        "scoreUnit": unit,
    })
}

fn time(stage: Stage) -> String {
    match (stage.seconds * 1e6).round() as u64 {
        0 => "single-shot".to_owned(),
        micros if micros % 1_000_000 == 0 => format!("{} s", micros / 1_000_000),
        micros if micros % 1000 == 0 => format!("{} ms", micros / 1000),
        micros => format!("{micros} us"),
    }
}
