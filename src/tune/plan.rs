//! The plan: tuned settings for each benchmark, as TOML that people commit, review and edit.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Deserializer, de};
use toml::Spanned;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::Pace;
use crate::config::Percent;
use crate::timeline::{Benchmark, Identity, Mode, Run, Settings, Stage};
use crate::words::and_others;

const FORMAT_VERSION: u32 = 1;
const NEW_PLAN: &str = "\
# Benchmark settings found and confirmed by `warmgate tune`.
# Apply them with `warmgate run --plan <this file> -- <command>`.
# Comments, and the entries of benchmarks that are not tuned again, are kept.
format-version = 1
";

#[derive(Clone, Debug, Default)]
pub struct Plan {
    entries: BTreeMap<Identity, Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Header {
    format_version: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    #[serde(rename = "format-version")]
    _format_version: u32,
    #[serde(default)]
    benchmark: Vec<Spanned<Entry>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Entry {
    name: String,
    #[serde(default)]
    params: BTreeMap<String, String>,
    mode: Mode,
    threads: Threads,
    forks: NonZeroU32,
    warmup: Iterations<u32>,
    measurement: Iterations<NonZeroU32>,
    pub fork_variation: Option<Percent>,
    /// How long one invocation took, where that outlasts an iteration.
    #[serde(default, deserialize_with = "time")]
    invocation: f64,
    jvm: Option<String>,
    host: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Iterations<N> {
    iterations: N,
    #[serde(default, deserialize_with = "time")]
    time: f64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "threads must be a number above zero, or \"max\"")]
enum Threads {
    Count(NonZeroU32),
    ByCores(ByCores),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ByCores {
    Max,
}

impl Threads {
    /// As in a portable identity.
    fn count(self) -> u32 {
        match self {
            Self::Count(count) => count.get(),
            Self::ByCores(ByCores::Max) => 0,
        }
    }
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let text = String::deserialize(deserializer)?;
    let duration = humantime::parse_duration(&text);
    duration
        .map(|duration| duration.as_secs_f64())
        .map_err(|_| de::Error::custom(format!("'{text}' is not a duration; write it like \"500ms\" or \"2s\"")))
}

impl Entry {
    fn id(&self) -> Identity {
        Identity {
            name: self.name.clone(),
            params: self.params.clone(),
            mode: self.mode,
            threads: self.threads.count(),
        }
    }

    pub fn settings(&self) -> Settings {
        Settings {
            forks: self.forks.get(),
            warmup: Stage { iterations: self.warmup.iterations, seconds: self.warmup.time },
            measurement: Stage { iterations: self.measurement.iterations.get(), seconds: self.measurement.time },
        }
    }

    /// The seconds that the benchmark takes under this entry.
    pub fn seconds(&self) -> f64 {
        Pace::even(self.invocation.max(1e-6)).cost(self.settings())
    }

    fn fault(&self) -> Option<&'static str> {
        let Settings { forks, warmup, measurement } = self.settings();
        let untimed = |stage: Stage| stage.iterations > 0 && stage.seconds == 0.0;
        if self.mode != Mode::SingleShot && (untimed(warmup) || untimed(measurement)) {
            Some("its warmup and measurement each need a time above zero, such as time = \"500ms\"")
        } else if forks.max(warmup.iterations).max(measurement.iterations) > 1_000_000
            || warmup.seconds.max(measurement.seconds) > 86_400.0
        {
            Some("counts are limited to a million, and an iteration to a day")
        } else {
            None
        }
    }
}

impl Plan {
    pub fn parse(text: &str) -> Result<Self> {
        let line = |offset: usize| text[..offset].matches('\n').count() + 1;
        // The version comes first, as a newer format may have keys that this one calls misspelt.
        let version = toml::from_str::<Header>(text)?.format_version;
        if *version.get_ref() != FORMAT_VERSION {
            bail!(
                "line {}: format version {} is not the {FORMAT_VERSION} that this warmgate reads; upgrade warmgate",
                line(version.span().start),
                version.get_ref()
            );
        }
        let mut entries = BTreeMap::new();
        for entry in toml::from_str::<File>(text)?.benchmark {
            let (start, entry) = (entry.span().start, entry.into_inner());
            let id = entry.id();
            if let Some(fault) = entry.fault() {
                bail!("line {}: {id}: {fault}", line(start));
            }
            if entries.insert(id.clone(), entry).is_some() {
                bail!("line {}: {id} has a second entry; remove one", line(start));
            }
        }
        Ok(Self { entries })
    }

    pub fn entry(&self, benchmark: &Benchmark) -> Option<&Entry> {
        self.entries.get(&benchmark.portable_id()).or_else(|| self.entries.get(&benchmark.id))
    }

    /// Lets an entry that spells a secret parameter out stand for the benchmark as it is recorded.
    pub fn rename(&mut self, from: &Identity, to: &Identity) {
        if let Some(entry) = self.entries.remove(from) {
            self.entries.entry(to.clone()).or_insert(entry);
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Identity, &Entry)> {
        self.entries.iter()
    }

    /// Where the plan and a run under it do not fit each other.
    pub fn mismatches(&self, run: &Run) -> Vec<String> {
        let declared: BTreeSet<_> = run.benchmarks.iter().flat_map(|it| [it.id.clone(), it.portable_id()]).collect();
        let ran = || run.benchmarks.iter().filter(|benchmark| benchmark.skipped.is_none());
        let host = run.sessions.last().map(|session| session.host.to_string());
        let ran_with = |test: &dyn Fn(&Benchmark, Option<&Entry>) -> bool| -> Vec<&Identity> {
            ran().filter(|benchmark| test(benchmark, self.entry(benchmark))).map(|benchmark| &benchmark.id).collect()
        };
        let differs = |planned: Option<&Option<String>>, now: Option<String>| {
            planned.is_some_and(|planned| planned.is_some() && *planned != now)
        };
        let findings = [
            (
                "The plan has entries that match no benchmark of this run",
                self.entries.keys().filter(|id| !declared.contains(id)).collect(),
            ),
            ("These kept their own settings, as the plan has no entry for them", ran_with(&|_, entry| entry.is_none())),
            (
                "These kept their own settings, as they run without a fork",
                ran_with(&|ran, entry| entry.is_some() && ran.declared.is_some_and(|own| own.forks == 0)),
            ),
            (
                "The plan was tuned on another JVM, so tune these again",
                ran_with(&|ran, entry| differs(entry.map(|entry| &entry.jvm), Some(ran.setup.describe_jvm()))),
            ),
            (
                "The plan was tuned on another kind of host",
                ran_with(&|_, entry| differs(entry.map(|entry| &entry.host), host.clone())),
            ),
        ];
        let sentence = |(what, ids): (&str, Vec<&Identity>)| {
            let named: Vec<String> = ids.iter().take(5).map(|id| id.short()).collect();
            let rest = and_others(ids.len() - named.len());
            (!ids.is_empty()).then(|| format!("{what}: {}{rest}.", named.join(", ")))
        };
        findings.into_iter().filter_map(sentence).collect()
    }
}

/// A plan's text with a run's confirmed settings in it, in order, and all else as it was.
pub fn updated(text: Option<&str>, run: &Run) -> Result<String> {
    let text = text.unwrap_or(NEW_PLAN);
    Plan::parse(text)?;
    let ids = toml::from_str::<File>(text)?.benchmark.into_iter().map(|entry| entry.get_ref().id());
    let mut document: DocumentMut = text.parse()?;
    let existing = document.remove("benchmark").and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();
    let mut tables: BTreeMap<Identity, Table> = ids.zip(existing).collect();
    for benchmark in &run.benchmarks {
        let Some((tuning, settings)) = benchmark.tuning.as_ref().and_then(|tuning| Some((tuning, tuning.settings?)))
        else {
            continue;
        };
        let table = tables.entry(benchmark.portable_id()).or_insert_with_key(new_table);
        set(table, "forks", i64::from(settings.forks));
        set(table, "warmup", stage(settings.warmup));
        set(table, "measurement", stage(settings.measurement));
        match tuning.fork_variation {
            Some(variation) => set(table, "fork-variation", format!("{:.1}%", (100.0 * variation).max(0.1))),
            None => drop(table.remove("fork-variation")),
        }
        match tuning.calibrated_score.map(|score| benchmark.invocation_seconds(score)) {
            Some(seconds) if seconds > settings.measurement.seconds.max(0.001) => {
                set(table, "invocation", format!("{:.0}ms", seconds * 1e3))
            }
            _ => drop(table.remove("invocation")),
        }
        set(table, "jvm", benchmark.setup.describe_jvm());
        set(table, "host", run.session_of(benchmark).context("a tuned benchmark has a session")?.host.to_string());
    }
    let mut sorted = ArrayOfTables::new();
    for mut table in tables.into_values() {
        forget_positions(&mut table);
        sorted.push(table);
    }
    document.insert("benchmark", Item::ArrayOfTables(sorted));
    Ok(document.to_string())
}

/// Tables are written by their position in the file that they came from, unless they have none.
fn forget_positions(table: &mut Table) {
    table.set_position(None);
    table.iter_mut().filter_map(|(_, item)| item.as_table_mut()).for_each(forget_positions);
}

fn new_table(id: &Identity) -> Table {
    let mut table = Table::new();
    set(&mut table, "name", &id.name);
    if !id.params.is_empty() {
        set(&mut table, "params", id.params.iter().collect::<InlineTable>());
    }
    set(&mut table, "mode", id.mode.label());
    set(&mut table, "threads", if id.threads == 0 { Value::from("max") } else { i64::from(id.threads).into() });
    table
}

/// Replaces a value and keeps the comments around it.
fn set(table: &mut Table, key: &str, value: impl Into<Value>) {
    let mut value = value.into();
    if let Some(old) = table.get(key).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    table[key] = Item::Value(value);
}

fn stage(stage: Stage) -> InlineTable {
    let mut table = InlineTable::from_iter([("iterations", i64::from(stage.iterations))]);
    if stage.seconds > 0.0 {
        let time = Duration::from_micros((stage.seconds * 1e6).round() as u64);
        table.insert("time", humantime::format_duration(time).to_string().into());
    }
    table
}
