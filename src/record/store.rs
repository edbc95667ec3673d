//! The run directory. Each start of the user's command adds a journal, `events-N.jsonl`, and a
//! stamped log, `output-N.log`. Both are only ever appended to; reports are derived from them.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};

use crate::formats::journal;
use crate::timeline::event::{Event, JvmId};
use crate::timeline::{Builder, Nanos, Role, Session, seconds};

#[derive(Clone, Debug)]
pub struct RunDir {
    pub path: PathBuf,
}

impl RunDir {
    /// Takes `out` if it is new or empty, or else a new directory under `warmgate-runs`.
    pub fn create(out: Option<&Path>) -> Result<Self> {
        let Some(path) = out else {
            let runs = Path::new("warmgate-runs");
            fs::create_dir_all(runs).with_context(|| cannot(runs))?;
            // As build tools do for their own output, so that runs stay out of the user's commits.
            _ = File::create_new(runs.join(".gitignore")).and_then(|mut file| file.write_all(b"*\n"));
            let stamp = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "");
            let mut builder = tempfile::Builder::new();
            let made = builder
                .prefix(&stamp)
                .rand_bytes(0)
                .tempdir_in(runs)
                .or_else(|_| builder.rand_bytes(4).tempdir_in(runs));
            let made = made.with_context(|| cannot(runs))?.keep();
            return Ok(Self { path: runs.join(made.file_name().unwrap_or_default()) });
        };
        let directory = Self::ensure(path)?;
        ensure!(
            fs::read_dir(path)?.next().is_none(),
            "{} is not empty; choose another --out, or continue that run with --resume",
            path.display()
        );
        Ok(directory)
    }

    /// Takes a directory whatever it holds, and creates it if need be.
    pub fn ensure(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).with_context(|| cannot(path))?;
        Ok(Self { path: path.to_owned() })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let directory = Self { path: path.to_owned() };
        ensure!(directory.sessions() > 0, "{} is not a run directory: it has no events-1.jsonl", path.display());
        Ok(directory)
    }

    /// Keeps other runs out for as long as the result lives, and finds out before the work whether it can be recorded.
    pub fn claim(&self) -> Result<File> {
        let (name, lock) = (self.path.display(), File::open(&self.path)?);
        // Some network file systems cannot lock a directory, which is no reason to refuse them.
        ensure!(
            !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)),
            "another warmgate is recording in {name}; wait for it, or choose another --out"
        );
        tempfile::tempfile_in(&self.path)
            .and_then(|mut file| file.write_all(b"\n"))
            .with_context(|| format!("cannot write to {name}; choose a writable place with --out"))?;
        Ok(lock)
    }

    /// Where a comparison records one of its sides.
    pub fn side(&self, role: Role) -> Self {
        Self { path: self.path.join(role.to_string()) }
    }

    pub fn is_comparison(&self) -> bool {
        self.side(Role::Head).path.is_dir()
    }

    pub fn sessions(&self) -> usize {
        (0..).take_while(|&session| self.events(session).is_file()).count()
    }

    pub fn events(&self, session: usize) -> PathBuf {
        self.path.join(format!("events-{}.jsonl", session + 1))
    }

    pub fn summary(&self) -> PathBuf {
        self.path.join("summary.json")
    }

    pub fn log(&self, session: usize) -> PathBuf {
        self.path.join(format!("output-{}.log", session + 1))
    }

    pub(super) fn append(&self, session: &Session) -> Result<Journal> {
        let number = self.sessions();
        let create = |path: PathBuf| {
            File::create_new(&path).map(BufWriter::new).with_context(|| format!("cannot create {}", path.display()))
        };
        let mut journal = Journal {
            events: create(self.events(number))?,
            log: create(self.log(number))?,
            failure: None,
            log_path: self.log(number),
        };
        journal.write(session);
        journal.flush();
        journal.check()?;
        Ok(journal)
    }

    /// Adds every session to a timeline, and shows each event to `observe` first.
    pub fn replay(&self, builder: &mut Builder, mut observe: impl FnMut(&Builder, JvmId, &Event)) -> Result<()> {
        (0..self.sessions()).map(|session| self.events(session)).try_for_each(|path| {
            let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
            journal::read(BufReader::new(file), builder, &mut observe).with_context(|| path.display().to_string())
        })
    }
}

fn cannot(path: &Path) -> String {
    format!("cannot create {}; choose a writable place with --out", path.display())
}

/// The timeline of a run directory, open for more sessions.
pub fn load(directory: &RunDir) -> Result<Builder> {
    let mut builder = Builder::default();
    directory.replay(&mut builder, |_, _, _| {})?;
    Ok(builder)
}

/// The files of one session. After a failed write it writes no more, and lets the benchmarks go on.
pub(super) struct Journal {
    events: BufWriter<File>,
    log: BufWriter<File>,
    failure: Option<io::Error>,
    log_path: PathBuf,
}

impl Journal {
    pub fn event(&mut self, jvm: JvmId, event: &Event) {
        self.write(&(jvm, event));
    }

    pub fn line(&mut self, t: Nanos, stream: &str, text: &str) {
        self.attempt(|journal| writeln!(journal.log, "{:12.6} {stream} | {text}", seconds(t)));
    }

    pub fn flush(&mut self) {
        self.attempt(|journal| journal.events.flush().and_then(|()| journal.log.flush()));
    }

    /// The session's stamped log, as far as it is written.
    pub fn output(&mut self) -> io::Result<File> {
        self.flush();
        File::open(&self.log_path)
    }

    pub fn check(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |error| {
            bail!(
                "cannot write to {}: {error}; the record stops there, so free some space and use --resume",
                directory_of(&self.log_path).display()
            )
        })
    }

    fn write(&mut self, value: &impl serde::Serialize) {
        self.attempt(|journal| {
            serde_json::to_writer(&mut journal.events, value)
                .map_err(io::Error::from)
                .and_then(|()| journal.events.write_all(b"\n"))
        });
    }

    fn attempt(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = write(self).err();
        }
    }
}

/// Replaces a file whole or not at all, keeping its permissions and any link to it.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let permissions = fs::metadata(&target).map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
        let mut file =
            BufWriter::new(tempfile::Builder::new().permissions(permissions).tempfile_in(directory_of(&target))?);
        fill(&mut file)?;
        file.into_inner().map_err(io::IntoInnerError::into_error)?.persist(&target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn directory_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
