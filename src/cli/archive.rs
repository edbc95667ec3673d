//! Finds the runs of a history, reads them, and puts them in order.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use regex::Regex;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::inputs;
use super::options::Judging;
use crate::history::digest::{Digest, SUMMARY_VERSION};
use crate::history::track::{Stamp, Track, Tracks};
use crate::judge::judge;
use crate::record::{RunDir, git};
use crate::report::digest;
use crate::timeline::Role;

const EXTENSIONS: [&str; 5] = ["json", "csv", "scsv", "txt", "log"];
/// How many directories deep runs are looked for.
const DEEPEST: usize = 5;
/// The runs that are in memory at once.
const AT_ONCE: usize = 4;
/// Files that were all changed within this time were copied or checked out, so that their times say nothing.
const ONE_COPY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Archive {
    /// In order.
    pub paths: Vec<PathBuf>,
    pub runs: Vec<Stamp>,
    pub tracks: Vec<Track>,
    /// What is wrong with the latest run.
    pub trouble: Option<String>,
    pub notes: Vec<String>,
}

struct Found {
    path: PathBuf,
    stamp: Stamp,
    /// The number that it was added to the tracks with, and why it is not whole; or why it cannot be read.
    read: Result<(usize, Option<String>)>,
}

impl Archive {
    pub fn read(inputs: &[PathBuf], judging: &Judging) -> Result<Self> {
        let mut paths = Vec::new();
        for input in inputs {
            ensure!(input.exists(), "{} does not exist", input.display());
            find(input, 0, &mut paths)?;
        }
        let (mut archive, mut tracks, mut found, mut seen) =
            (Self::default(), Tracks::default(), Vec::new(), HashSet::new());
        for paths in paths.chunks(AT_ONCE) {
            let digests: Vec<_> = paths.par_iter().map(|path| load::<IgnoredAny>(path, judging)).collect();
            for (path, digest) in paths.iter().zip(digests) {
                let mut stamp = stamp(path);
                let read = match digest {
                    Ok(digest) if !seen.insert(checksum(&digest)) => continue,
                    Ok(digest) => {
                        (stamp.date, stamp.revision) =
                            (digest.started.or(stamp.date), digest.revision.or(stamp.revision));
                        stamp.has_profiles = digest.benchmarks.iter().any(|entry| entry.profile.is_some());
                        tracks.add(seen.len() - 1, digest.benchmarks);
                        Ok((seen.len() - 1, digest.trouble))
                    }
                    Err(error) => Err(error),
                };
                found.push(Found { path: path.clone(), stamp, read });
            }
        }
        archive.notes.extend(order_by_date(&mut found));
        order_by_commit(&mut found);

        let mut places = vec![0; seen.len()];
        for Found { path, stamp, read } in found {
            archive.trouble = match read {
                Ok((number, trouble)) => {
                    places[number] = archive.runs.len();
                    let trouble = trouble.map(|why| format!("the latest run, {}: {why}", stamp.name));
                    archive.paths.push(path);
                    archive.runs.push(stamp);
                    trouble
                }
                Err(error) => {
                    archive.notes.push(format!("Left out as unreadable: {error:#}."));
                    Some(format!("the latest run, {}, is unreadable; record it again, or remove it", stamp.name))
                }
            };
        }
        ensure!(!archive.runs.is_empty(), "none of the inputs is a run that can be read. {}", archive.notes.join(" "));
        Ok(Self { tracks: tracks.in_order(&places), ..archive })
    }
}

fn find(path: &Path, depth: usize, paths: &mut Vec<PathBuf>) -> Result<()> {
    let directory = RunDir { path: path.to_owned() };
    if !path.is_dir() || directory.sessions() > 0 || directory.summary().exists() {
        paths.push(directory.path);
    } else if directory.is_comparison() {
        paths.push(directory.side(Role::Head).path);
    } else {
        ensure!(
            depth < DEEPEST,
            "{} lies over {DEEPEST} directories deep; name the one that holds the runs",
            path.display()
        );
        let entries = fs::read_dir(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut entries = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        entries.retain(|it| !it.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
        entries.retain(|it| it.is_dir() || it.extension().is_some_and(|own| EXTENSIONS.iter().any(|it| own == *it)));
        entries.sort();
        // A night that left nothing must not pass for one that never was.
        paths.extend((entries.is_empty() && depth > 0).then_some(directory.path));
        entries.iter().try_for_each(|entry| find(entry, depth + 1, paths))?;
    }
    Ok(())
}

/// A run's summary as it was stored, or else made from its record.
pub fn load<P: DeserializeOwned>(path: &Path, judging: &Judging) -> Result<Digest<P>> {
    let directory = RunDir { path: path.to_owned() };
    let (file, sessions) = (if path.is_dir() { directory.summary() } else { path.to_owned() }, directory.sessions());
    if beginning(&file).contains("\"summary_version\"") {
        let parse = || -> Result<Digest<P>> {
            let digest: Digest<P> = serde_json::from_slice(&fs::read(&file)?)?;
            ensure!(digest.summary_version == SUMMARY_VERSION, "it is of a later version; upgrade warmgate");
            Ok(digest)
        };
        match parse().with_context(|| file.display().to_string()) {
            // A run that was resumed and then killed has outgrown its summary.
            Ok(digest) if digest.sessions >= sessions => return Ok(digest),
            Err(error) if sessions == 0 => return Err(error),
            _ => {}
        }
    }
    let (run, _) = inputs::read_all(&[directory.path])?;
    let layers = judging.layers_for(&run)?;
    let wanted = run.benchmarks.par_iter().filter(|benchmark| benchmark.is_wanted());
    let made = digest(&run, wanted.map(|it| (it, judge(it, &layers.policy(&it.id)))).collect());
    Ok(serde_json::from_slice(&serde_json::to_vec(&made)?)?)
}

fn beginning(file: &Path) -> String {
    let mut bytes = Vec::new();
    _ = fs::File::open(file).and_then(|file| file.take(200).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// No two runs have the same scores.
fn checksum<P>(digest: &Digest<P>) -> u64 {
    let mut hasher = DefaultHasher::new();
    digest.started.hash(&mut hasher);
    for entry in &digest.benchmarks {
        (&entry.id, entry.scores.iter().map(|score| score.to_bits()).collect::<Vec<_>>()).hash(&mut hasher);
    }
    hasher.finish()
}

/// What can be told of a run that is unreadable, or a JMH file.
fn stamp(path: &Path) -> Stamp {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"(?:[T_ -]?([01]\d|2[0-3])[:-]?([0-5]\d)(?:[:-]?([0-5]\d))?(?:[^0-9a-f]|$))?";
        Regex::new(&format!(r"(?:^|[^0-9])(20\d\d)[-_./]?(0\d|1[0-2])[-_./]?([0-2]\d|3[01]){time}"))
            .expect("a valid pattern")
    });
    static COMMIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9a-f]{7,40}").expect("a valid pattern"));
    let (name, directory) = (path.display().to_string(), RunDir { path: path.to_owned() });
    let own = [directory.events(0), directory.summary(), path.to_owned()].map(|file| beginning(&file)).concat();
    let date = DATE.captures_iter(own.split_once("\"started\"").map_or(&name, |(_, rest)| rest)).last().map(|found| {
        let [year, month, day, hour, minute, second] =
            [1, 2, 3, 4, 5, 6].map(|it| found.get(it).map_or("00", |it| it.as_str()));
        format!("{year}-{month}-{day}T{hour}:{minute}:{second}Z")
    });
    let last_two: PathBuf = path.iter().skip(path.iter().count().saturating_sub(2)).collect();
    let last_two = last_two.to_string_lossy();
    let commit = COMMIT.find_iter(&last_two).map(|it| it.as_str()).filter(|it| it.contains(char::is_alphabetic)).last();
    Stamp { date, revision: commit.map(str::to_owned), name, has_profiles: false }
}

/// Gives a note where that is a guess.
fn order_by_date(found: &mut [Found]) -> Option<String> {
    static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+").expect("a valid pattern"));
    let changed =
        |it: &Found| fs::metadata(&it.path).and_then(|facts| facts.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    let times: Vec<SystemTime> = found.iter().filter(|it| it.stamp.date.is_none()).map(changed).collect();
    let span = times.iter().max().zip(times.iter().min()).and_then(|(last, first)| last.duration_since(*first).ok());
    let by_name = times.len() == found.len() && span < Some(ONE_COPY);
    for it in found.iter_mut().filter(|it| it.stamp.date.is_none() && !by_name) {
        it.stamp.date = Some(humantime::format_rfc3339_seconds(changed(it).max(SystemTime::UNIX_EPOCH)).to_string());
    }
    let padded =
        |name: &str| DIGITS.replace_all(name, |found: &regex::Captures| format!("{:0>20}", &found[0])).into_owned();
    found.sort_by_cached_key(|it| (it.stamp.date.clone(), padded(&it.stamp.name)));
    let how = if by_name { "their names" } else { "when they were last changed" };
    (times.len() > 1).then(|| format!("Files without a date or a commit in their name are ordered by {how}."))
}

/// The runs whose commits the repository here knows change places among themselves.
fn order_by_commit(found: &mut [Found]) {
    let is_commit = |it: &&str| it.len() >= 7 && it.bytes().all(|byte| byte.is_ascii_hexdigit());
    let revisions: HashSet<&str> =
        found.iter().filter_map(|it| it.stamp.revision.as_deref()).filter(is_commit).collect();
    if revisions.len() < 2 {
        return;
    }
    let arguments =
        ["rev-list", "--date-order", "--reverse", "--ignore-missing"].into_iter().chain(revisions.iter().copied());
    let commits = git(Path::new("."), arguments.chain(["--"])).unwrap_or_default();
    let lengths: HashSet<usize> = revisions.iter().map(|it| it.len()).collect();
    let starts = commits
        .lines()
        .enumerate()
        .flat_map(|(rank, it)| lengths.iter().filter_map(move |&n| Some((it.get(..n)?, rank))));
    let ranks: HashMap<&str, usize> = starts.filter(|(start, _)| revisions.contains(start)).collect();
    let rank = |it: &Found| ranks.get(it.stamp.revision.as_deref()?).copied();
    let mut known: Vec<(usize, usize)> =
        (0..found.len()).filter_map(|place| Some((rank(&found[place])?, place))).collect();
    let slots: Vec<usize> = known.iter().map(|&(_, place)| place).collect();
    known.sort_unstable();
    let moved: HashMap<usize, usize> = known.into_iter().map(|(_, place)| place).zip(slots).collect();
    let targets: HashMap<PathBuf, usize> =
        (0..).zip(found.iter()).map(|(place, it)| (it.path.clone(), *moved.get(&place).unwrap_or(&place))).collect();
    found.sort_by_key(|it| targets[&it.path]);
}
