//! The clock, and the scheduler's counters. What is particular to a system is in its own module. On a Unix that has
//! none, Linux's files are missing, and so is their evidence.

mod readings;
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(target_os = "macos"), path = "linux.rs")]
mod system;

use std::sync::LazyLock;
use std::thread::available_parallelism;
use std::time::Duration;

use nix::time::clock_gettime;

use self::readings::{Process, Thread};
pub use self::system::{adopt_orphans, cpu_quota, governor, is_jvm, turbo};
use crate::timeline::{Cpu, Nanos};

/// The clock behind `System.nanoTime()` and HotSpot's `timenanos`.
pub fn now() -> Nanos {
    Duration::from(clock_gettime(system::CLOCK).expect("the monotonic clock exists")).as_nanos() as Nanos
}

/// The cores that this process may use, after affinity and quota.
pub fn cores() -> u32 {
    static CORES: LazyLock<u32> = LazyLock::new(|| available_parallelism().map_or(1, |cores| cores.get() as u32));
    *CORES
}

/// The scheduler's counters for a process at one moment.
pub struct Counters {
    t: Nanos,
    process: Process,
}

impl Counters {
    /// `compilers` are threads that do not say so by their names.
    pub fn read(pid: u32, compilers: &[u32], origin: Nanos) -> Option<Self> {
        let process = system::process(pid, compilers).filter(|process| !process.threads.is_empty())?;
        Some(Self { t: now() - origin, process })
    }

    /// What was used since an earlier reading. The workers are the threads that wanted the CPU most.
    pub fn since(&self, earlier: &Self, workers: u32) -> Cpu {
        let (compilers, mut rest): (Vec<_>, Vec<_>) = (self.process.threads.iter())
            .map(|(id, &now)| {
                earlier.process.threads.get(id).map_or(now, |then| Thread {
                    ran: now.ran - then.ran,
                    waited: now.waited - then.waited,
                    ..now
                })
            })
            .partition(|thread| thread.is_compiler);
        rest.sort_by_key(|thread| -(thread.ran + thread.waited));
        let (workers, others) = rest.split_at(rest.len().min(workers as usize));
        let ran = |threads: &[Thread]| threads.iter().map(|thread| thread.ran).sum::<Nanos>();
        let (now, then) = (&self.process, &earlier.process);
        Cpu {
            from: earlier.t,
            to: self.t,
            compilers: ran(&compilers),
            others: ran(others).max(now.ran - then.ran - ran(&compilers) - ran(workers) - system::TICK),
            waited: workers.iter().map(|thread| thread.waited).sum::<Nanos>() + (now.waited - then.waited).max(0),
            stolen: now.stolen - then.stolen,
            kernel: now.kernel - then.kernel,
            grown: now.resident - then.resident,
            cores: cores(),
        }
    }
}
