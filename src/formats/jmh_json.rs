//! JMH's JSON result file, from the versions before 1.0 on.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::bytes::Regex;
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::{line_at, number, stage_seconds};
use crate::stats::mean;
use crate::timeline::{
    Benchmark, Fork, Identity, Mode, Run, Secondary, Settings, Setup, Stage, Summary, Unit, possible_score,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    benchmark: String,
    mode: String,
    #[serde(default)]
    params: BTreeMap<String, serde_json::Value>,
    primary_metric: Metric,
    #[serde(default)]
    secondary_metrics: BTreeMap<String, SecondaryMetric>,
    threads: Option<u32>,
    forks: Option<u32>,
    warmup_iterations: Option<u32>,
    warmup_time: Option<String>,
    warmup_batch_size: Option<u32>,
    measurement_iterations: Option<u32>,
    measurement_time: Option<String>,
    measurement_batch_size: Option<u32>,
    jmh_version: Option<String>,
    jvm: Option<String>,
    jvm_args: Option<Vec<String>>,
    jdk_version: Option<String>,
    vm_name: Option<String>,
    vm_version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    score: Number,
    score_error: Option<Number>,
    score_unit: String,
    #[serde(default)]
    raw_data: Vec<Vec<Number>>,
    /// In sample mode: forks, iterations, and pairs of a value and its count.
    #[serde(default)]
    raw_data_histogram: Vec<Vec<Histogram>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SecondaryMetric {
    score: Number,
    #[serde(default)]
    score_unit: String,
    #[serde(default)]
    raw_data: Vec<Vec<Number>>,
}

impl From<SecondaryMetric> for Secondary {
    fn from(metric: SecondaryMetric) -> Self {
        let of_fork = |fork: &Vec<Number>| mean(&fork.iter().map(|value| value.0).collect::<Vec<_>>());
        let forks: Vec<f64> = metric.raw_data.iter().filter(|fork| !fork.is_empty()).map(of_fork).collect();
        Self { unit: metric.score_unit, forks: if forks.is_empty() { vec![metric.score.0] } else { forks } }
    }
}

/// Kept as its mean.
#[derive(Deserialize)]
#[serde(from = "Vec<(Number, f64)>")]
struct Histogram(f64);

impl From<Vec<(Number, f64)>> for Histogram {
    fn from(bins: Vec<(Number, f64)>) -> Self {
        let sum: f64 = bins.iter().map(|(value, count)| value.0 * count).sum();
        Self(possible_score(sum / bins.iter().map(|(_, count)| count).sum::<f64>()))
    }
}

/// JMH writes what JSON cannot hold as the strings "NaN", "+INF" and "-INF".
struct Number(f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor).map(possible_score).map(Self)
    }
}

struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        number(text).filter(|_| !text.contains(',')).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

/// Converts each entry as it is read, so that a truncated file keeps those that are complete.
struct Entries<'a>(&'a mut Vec<Benchmark>);

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JMH's list of results")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(entry) = entries.next_element::<Entry>()? {
            self.0.push(entry.into_benchmark().map_err(de::Error::custom)?);
        }
        Ok(())
    }
}

/// The start of a list of results, which may stand in a page of other text.
pub static LIST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)\[\s*\{\s*"(?:jmhVersion|benchmark)""#).expect("a valid pattern"));

pub fn read(bytes: &[u8]) -> Result<Run> {
    let mut run = Run::default();
    let mut starts: Vec<usize> = LIST.find_iter(bytes).map(|found| found.start()).collect();
    if starts.first().is_none_or(|&first| bytes[..first].trim_ascii().is_empty()) {
        starts.splice(..starts.len().min(1), [0]);
    }
    for start in starts {
        match serde_json::Deserializer::from_slice(&bytes[start..]).deserialize_seq(Entries(&mut run.benchmarks)) {
            Ok(()) => {}
            Err(error) if error.is_eof() => run.mark_truncated(),
            Err(error) if start == 0 => bail!("this is not JMH's JSON: {error}; write it with `-rf json`"),
            Err(error) => {
                bail!("the list at line {} is not JMH's JSON: {error} of it; paste it whole", line_at(bytes, start))
            }
        }
    }
    Ok(run)
}

impl Entry {
    fn into_benchmark(self) -> Result<Benchmark> {
        let Metric { score, score_error, score_unit, raw_data, raw_data_histogram } = self.primary_metric;
        let mode =
            Mode::from_label(&self.mode).with_context(|| format!("'{}' is not one of JMH's modes", self.mode))?;
        let stage = |iterations: Option<u32>, time: Option<String>| {
            Some(Stage { iterations: iterations?, seconds: stage_seconds(&time?)? })
        };
        let stages = stage(self.warmup_iterations, self.warmup_time)
            .zip(stage(self.measurement_iterations, self.measurement_time));
        let declared =
            stages.map(|(warmup, measurement)| Settings { forks: self.forks.unwrap_or(1), warmup, measurement });
        let plain = raw_data.into_iter().map(|fork| fork.into_iter().map(|score| score.0).collect::<Vec<_>>());
        let sampled =
            raw_data_histogram.into_iter().map(|fork| fork.into_iter().map(|histogram| histogram.0).collect());
        let forks: Vec<_> = (plain.chain(sampled))
            .map(|mut scores| {
                scores.shrink_to_fit();
                Fork { settings: declared, ..Fork::of_scores(scores) }
            })
            .collect();
        let text = |value: serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let params = self.params.into_iter().map(|(key, value)| (key, text(value))).collect();
        let count = forks.iter().map(|fork| fork.scores.len() as u64).sum();
        // JMH keeps what a fork measured before it threw.
        let expected = u64::from(self.forks.unwrap_or(1).max(1)) * u64::from(self.measurement_iterations.unwrap_or(0));
        let is_short = forks.iter().any(|fork| Some(fork.scores.len() as u32) < self.measurement_iterations);
        let shortfall = (!forks.is_empty() && (is_short || count < expected)).then(|| {
            format!("The file has {count} of the {expected} iterations that it declares, so a fork ended early.")
        });
        Ok(Benchmark {
            id: Identity { name: self.benchmark, params, mode, threads: self.threads.unwrap_or(0) },
            unit: Unit::parse(&score_unit).with_context(|| format!("'{score_unit}' is not one of JMH's units"))?,
            setup: Setup {
                batch_size: self.measurement_batch_size,
                warmup_batch_size: self.warmup_batch_size,
                jmh_version: self.jmh_version.unwrap_or_default(),
                jvm: self.jvm.unwrap_or_default(),
                jdk_version: self.jdk_version.unwrap_or_default(),
                vm_name: self.vm_name.unwrap_or_default(),
                vm_version: self.vm_version.unwrap_or_default(),
                jvm_args: self.jvm_args.unwrap_or_default(),
                ..Setup::default()
            },
            declared,
            forks,
            summary: Some(Summary {
                score: score.0,
                error: score_error.map(|error| error.0).filter(|error| error.is_finite()),
                count,
            }),
            secondary: self.secondary_metrics.into_iter().map(|(label, metric)| (label, metric.into())).collect(),
            shortfall,
            done: true,
            ..Benchmark::default()
        })
    }
}
