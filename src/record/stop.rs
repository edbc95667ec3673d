//! Ends the processes of a run, and no others.

use std::ffi::OsString;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};

/// How long processes get to end by themselves before they are killed.
const GRACE: Duration = Duration::from_secs(3);

/// JVMs by the numbers that they gave. In a container a number is another process's here, so
/// it counts only for one that was started with our session file.
pub struct Jvms<'a> {
    pub pids: Vec<u32>,
    pub session: &'a Path,
}

impl Jvms<'_> {
    fn contain(&self, process: &Process) -> bool {
        let names_session = |word: &OsString| word.to_string_lossy().contains(&*self.session.to_string_lossy());
        self.pids.contains(&process.pid().as_u32()) && process.cmd().iter().chain(process.environ()).any(names_session)
    }

    /// Kills them at once; false if there was none.
    pub fn kill(&self) -> bool {
        processes()
            .is_some_and(|system| system.processes().values().filter(|it| self.contain(it) && it.kill()).count() > 0)
    }

    /// Stops them, as a daemon of the build may have started them for us, and all our descendants.
    pub fn stop_with_descendants(&self) {
        let (started, own) = (Instant::now(), Pid::from_u32(std::process::id()));
        let mut asked = Vec::new();
        while let Some(system) = processes().filter(|_| started.elapsed() < 2 * GRACE) {
            let parent = |pid: &Pid| system.process(*pid)?.parent();
            let descends = |pid: Pid| std::iter::successors(parent(&pid), parent).take(1000).any(|above| above == own);
            let alive: Vec<_> = (system.processes().values())
                .filter(|it| it.status() != ProcessStatus::Zombie && (self.contain(it) || descends(it.pid())))
                .collect();
            if alive.is_empty() {
                return;
            }
            for process in alive {
                if started.elapsed() > GRACE {
                    process.kill();
                } else if !asked.contains(&process.pid()) {
                    asked.push(process.pid());
                    process.kill_with(Signal::Term);
                }
            }
            thread::sleep(Duration::from_millis(20));
        }
    }
}

fn processes() -> Option<System> {
    let facts =
        ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
    Some(system)
}
