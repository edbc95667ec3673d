//! Starts the user's command, talks to its JVMs, and writes the run directory.

mod agent;
mod conductor;
mod diagnose;
mod excerpt;
mod flags;
pub mod host;
mod interrupt;
mod jvm;
mod link;
mod message;
mod os;
mod patch;
mod process;
mod salvage;
mod samples;
mod screen;
mod scribe;
mod stop;
mod store;

use std::ffi::OsString;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

pub use excerpt::excerpts;
pub use interrupt::Interrupt;
pub use process::git;
pub use screen::{Echo, complain};
pub use store::{RunDir, directory_of, load, write_atomically};

use crate::secrets::Secrets;
use crate::steer::{Director, Orders};
use crate::timeline::event::FORMAT_VERSION;
use crate::timeline::{Builder, Identity, Session};

/// Formats the start of the status line from the running benchmark, if there is one, and the command's own progress.
pub type StatusFormatter<'a> = &'a dyn Fn(Option<&Identity>, &str) -> String;

/// A command to run, and where its output goes.
pub struct Invocation<'a> {
    pub command: &'a [OsString],
    pub directory: Option<&'a Path>,
    /// Where its standard output is shown. Its standard error goes to ours, unless this hides both.
    pub echo: Echo,
    pub interrupt: &'a Interrupt,
    /// Set where the command is one of several, whose overall progress the status line shows.
    pub format_status: Option<StatusFormatter<'a>>,
}

/// What reaches the conductor from the threads that read the command's pipes and the JVMs' sockets.
enum Input {
    Line {
        t: crate::timeline::Nanos,
        stream: &'static str,
        text: String,
    },
    StreamClosed,
    Exited(Option<i32>),
    /// The command has ended and its output is passed on, although something that it started holds its pipes.
    Lingered,
    Connected(crate::timeline::event::JvmId, link::Answers),
    Message(crate::timeline::event::JvmId, message::Message),
    Disconnected(crate::timeline::event::JvmId),
}

/// Runs a command once, as one more session of a run directory and of the timeline in `builder`.
/// `session` gives the job, the shard and the settings to store.
pub fn record(
    invocation: &Invocation,
    session: Session,
    orders: &mut Orders,
    directory: &RunDir,
    builder: &mut Builder,
) -> Result<()> {
    let mut secrets = Secrets::from_environment();
    let session = Session {
        format_version: FORMAT_VERSION,
        warmgate_version: env!("CARGO_PKG_VERSION").to_owned(),
        started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        command: secrets.command(invocation.command),
        host: host::describe(),
        revision: git(invocation.directory.unwrap_or(Path::new(".")), ["rev-parse", "HEAD"]).ok(),
        ..session
    };
    // Bounded, so that a command which floods its output waits for the disk and does not fill the memory.
    let (sender, inputs) = crossbeam_channel::bounded(1024);
    let listener = link::Listener::open(sender.clone())?;
    let agent = agent::Installation::new(&listener)?;
    let origin = os::now();
    let screen = screen::Screen::new();
    invocation.format_status.inspect(|format_status| screen.status(format_status(None, "")));
    process::start(invocation, agent.java_tool_options()?, sender, &screen)?;
    let journal = directory.append(&session).inspect_err(|_| agent.jvms([]).stop_with_descendants())?;
    builder.begin(session);
    let scribe = scribe::Scribe { journal, builder, secrets, origin };
    conductor::Conductor::new(Director::new(orders), scribe, &agent, screen, invocation).conduct(&inputs)
}
