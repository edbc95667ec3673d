//! Puts the embedded agent where JVMs can load it.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::link::Listener;
use super::stop::Jvms;
use super::{patch, write_atomically};
use crate::timeline::event::JvmId;

const JAR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent.jar"));
const SAMPLER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sampler.so"));

pub struct Installation {
    jar: PathBuf,
    /// Holds the session file, with its token, and the forks' compilation logs and samples.
    private: TempDir,
    session: PathBuf,
}

impl Installation {
    pub fn new(listener: &Listener) -> Result<Self> {
        let private = tempfile::Builder::new()
            .prefix("warmgate-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir()
            .context("cannot create a temporary directory; set TMPDIR to one that is writable")?;
        let session = private.path().join("session");
        // A build's daemon may outlive the run with our option in its environment, and a JVM does not
        // start if its agent's jar is gone. So the jar stays in the cache, inert without a session file.
        // The sampler goes there too, since a temporary directory may forbid running code.
        let both = |at: &Path| anyhow::Ok((install(at, JAR, "jar")?, install(at, SAMPLER, "so")?));
        let cached = dirs::cache_dir().and_then(|cache| both(&cache.join("warmgate")).ok());
        let (jar, sampler) = cached
            .map_or_else(|| both(private.path()), Ok)
            .context("cannot install the agent; free some space or set TMPDIR")?;
        let (watched, Listener { port, token, .. }) = (patch::watched_classes().join(" "), listener);
        fs::write(&session, format!("{port}\n{token}\n {watched} \n{}\n{}\n", sampler.display(), jar.display()))
            .context("cannot write to the temporary directory; free some space or set TMPDIR")?;
        Ok(Self { jar, private, session })
    }

    /// The user's own `JAVA_TOOL_OPTIONS`, with the agent added.
    pub fn java_tool_options(&self) -> Result<OsString> {
        let option = format!("-javaagent:{}={}", self.jar.display(), self.session.display());
        ensure!(
            !option.contains(['"', '%', '\u{FFFD}']),
            "a JVM cannot be given the option {option}; set TMPDIR and XDG_CACHE_HOME to plainer paths"
        );
        let mut options = env::var_os("JAVA_TOOL_OPTIONS").unwrap_or_default();
        if !options.is_empty() {
            options.push(" ");
        }
        options.push(if option.contains([' ', '\t', '\'']) { format!("\"{option}\"") } else { option });
        Ok(options)
    }

    pub fn jvms(&self, pids: impl IntoIterator<Item = u32>) -> Jvms<'_> {
        Jvms { pids: pids.into_iter().collect(), session: &self.session }
    }

    pub fn log_file(&self, jvm: JvmId) -> PathBuf {
        self.private.path().join(format!("jit-{jvm}.log"))
    }
}

fn install(directory: &Path, bytes: &[u8], extension: &str) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    let path = directory.join(format!("warmgate-agent-{:016x}.{extension}", hasher.finish()));
    ensure!(
        !path.to_string_lossy().contains('='),
        "a JVM cannot load an agent from {}, as the path holds '='; set TMPDIR",
        path.display()
    );
    if !fs::read(&path).is_ok_and(|found| found == bytes) {
        fs::create_dir_all(directory)?;
        write_atomically(&path, |file| Ok(file.write_all(bytes)?))?;
    }
    Ok(path)
}
