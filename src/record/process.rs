//! Starts the user's command, and passes its output on.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, RwLock};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::Sender;

use super::screen::{Echo, Screen};
use super::{Input, Invocation, os};

/// A longer line is split in the log.
const LONGEST_LINE: usize = 64 << 10;
/// A daemon that the command started may keep its pipes open; this long after the command's end, we leave.
const LINGER: Duration = Duration::from_millis(500);

/// A JVM that is to write a class archive when it exits does not start with an agent. The archive only shortens a later start.
const ARCHIVING: [&str; 2] = ["-XX:ArchiveClassesAtExit=", "-XX:+AutoCreateSharedArchive"];

/// The command stays in our process group, so that it can still use the terminal.
pub fn start(
    invocation: &Invocation,
    java_tool_options: OsString,
    inputs: Sender<Input>,
    screen: &Screen,
) -> Result<()> {
    let program = invocation.command.first().context("the command is empty")?;
    let arguments = without_archiving(invocation.command).into_iter().skip(1);
    let mut command = Command::new(program);
    command.args(arguments).env("JAVA_TOOL_OPTIONS", java_tool_options).stdout(Stdio::piped()).stderr(Stdio::piped());
    if let Some(directory) = invocation.directory {
        command.current_dir(directory);
    }
    os::adopt_orphans();
    let mut child =
        command.spawn().with_context(|| format!("cannot start '{}'; check its name and PATH", program.display()))?;
    let (stdout, stderr) = (child.stdout.take().context("a pipe")?, child.stderr.take().context("a pipe")?);
    let (out, shown) = (Relay { inputs, screen: screen.clone(), busy: Arc::default() }, invocation.echo);
    let (err, watch) = (out.clone(), out.clone());
    thread::spawn(move || out.pass_on(stdout, "out", shown));
    thread::spawn(move || err.pass_on(stderr, "err", if shown == Echo::Hidden { shown } else { Echo::Stderr }));
    thread::spawn(move || watch.wait_for(child));
    Ok(())
}

/// Leaves those flags out where they are options of a `java` in the command, and not of the program that it runs.
fn without_archiving(command: &[OsString]) -> Vec<&OsString> {
    let java = command.iter().position(|word| Path::new(word).ends_with("java")).unwrap_or(command.len());
    let is_own = |word: &&OsString| *word != "-jar" && !word.to_string_lossy().starts_with("-jvmArgs");
    let options = java..java + command[java..].iter().take_while(is_own).count();
    let archives = |word: &OsString| ARCHIVING.iter().any(|flag| word.to_string_lossy().starts_with(flag));
    (0..).zip(command).filter(|(at, word)| !options.contains(at) || !archives(word)).map(|(_, word)| word).collect()
}

#[derive(Clone)]
struct Relay {
    inputs: Sender<Input>,
    screen: Screen,
    /// Shared while output is being passed on, which a slow reader of ours can draw out.
    busy: Arc<RwLock<()>>,
}

impl Relay {
    /// Shows output as it comes, byte for byte, and reports each line with the time of its end.
    fn pass_on(&self, mut source: impl Read, stream: &'static str, shown: Echo) {
        let (mut chunk, mut line) = (vec![0; 64 << 10], Vec::new());
        let report = |line: &mut Vec<u8>, t| {
            let text = String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']).to_owned();
            _ = self.inputs.send(Input::Line { t, stream, text });
            line.clear();
        };
        while let Ok(length @ 1..) = source.read(&mut chunk) {
            let (t, _busy) = (os::now(), self.busy.read());
            self.screen.pass(shown, &chunk[..length]);
            for piece in chunk[..length].split_inclusive(|&byte| byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n") || line.len() >= LONGEST_LINE {
                    report(&mut line, t);
                }
            }
        }
        if !line.is_empty() {
            report(&mut line, os::now());
        }
        _ = self.inputs.send(Input::StreamClosed);
    }

    fn wait_for(&self, mut child: Child) {
        _ = self.inputs.send(Input::Exited(child.wait().ok().and_then(|status| status.code())));
        thread::sleep(LINGER);
        while self.busy.try_write().is_err() {
            thread::sleep(LINGER);
        }
        _ = self.inputs.send(Input::Lingered);
    }
}

/// Runs git in a directory, and gives its output.
pub fn git<S: AsRef<std::ffi::OsStr>>(directory: &Path, arguments: impl IntoIterator<Item = S>) -> Result<String> {
    let output = Command::new("git").current_dir(directory).args(arguments).output().context("cannot run git")?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}
