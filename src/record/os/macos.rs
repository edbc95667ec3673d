//! What macOS tells through libproc.

use std::collections::HashMap;
use std::mem::zeroed;

use nix::libc;
use nix::time::ClockId;

use super::readings::{Process, Thread, is_compiler};
use crate::timeline::Nanos;

pub const CLOCK: ClockId = ClockId::from_raw(libc::CLOCK_UPTIME_RAW);
/// A running thread's time may lag by a quantum of the scheduler's.
pub const TICK: Nanos = 10_000_000;
const PROC_PIDLISTTHREADS: i32 = 6;
const MOST_THREADS: usize = 16_384;
/// HotSpot puts this before each thread's name.
const JAVA: &str = "Java: ";

unsafe extern "C" {
    /// The numerator and the denominator that turn Mach's units of time into nanoseconds.
    safe fn mach_timebase_info(fraction: &mut [u32; 2]) -> i32;
}

/// No process can adopt orphans here.
pub fn adopt_orphans() {}

pub fn governor() -> Option<String> {
    None
}

pub fn turbo() -> Option<bool> {
    None
}

pub fn cpu_quota() -> Option<f64> {
    None
}

/// Each thread's handle, name and CPU time.
fn threads(pid: u32) -> impl Iterator<Item = (u64, String, Nanos)> {
    let mut handles = vec![0_u64; MOST_THREADS];
    let room = size_of_val(&handles[..]) as i32;
    // SAFETY: it writes no more than that many bytes, and says how many.
    let bytes = unsafe { libc::proc_pidinfo(pid as i32, PROC_PIDLISTTHREADS, 0, handles.as_mut_ptr().cast(), room) };
    handles.truncate(bytes.max(0) as usize / size_of::<u64>());
    handles.into_iter().filter_map(move |handle| {
        let size = size_of::<libc::proc_threadinfo>() as i32;
        // SAFETY: the structure holds only numbers, and the call is told its size.
        let info = unsafe {
            let mut info: libc::proc_threadinfo = zeroed();
            (libc::proc_pidinfo(pid as i32, libc::PROC_PIDTHREADINFO, handle, (&raw mut info).cast(), size) == size)
                .then_some(info)?
        };
        let name: Vec<u8> = info.pth_name.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect();
        Some((
            handle,
            String::from_utf8_lossy(&name).into_owned(),
            (info.pth_user_time + info.pth_system_time) as Nanos,
        ))
    })
}

pub fn is_jvm(pid: u32) -> bool {
    threads(pid).any(|(_, name, _)| name.starts_with(JAVA))
}

/// Every JDK names its compilers' threads here.
pub fn process(pid: u32, _compilers: &[u32]) -> Option<Process> {
    let thread = |(handle, name, ran): (u64, String, Nanos)| {
        (handle, Thread { is_compiler: is_compiler(name.trim_start_matches(JAVA)), ran, waited: 0 })
    };
    let threads: HashMap<_, _> = threads(pid).map(thread).collect();
    // SAFETY: the structure holds only numbers, and is the one that this flavour fills in.
    let usage = unsafe {
        let mut usage: libc::rusage_info_v4 = zeroed();
        (libc::proc_pid_rusage(pid as i32, libc::RUSAGE_INFO_V4, (&raw mut usage).cast()) == 0).then_some(usage)?
    };
    let mut fraction = [1, 1];
    mach_timebase_info(&mut fraction);
    let nanos = |units: u64| (u128::from(units) * u128::from(fraction[0]) / u128::from(fraction[1])) as Nanos;
    let own = nanos(usage.ri_user_time + usage.ri_system_time);
    Some(Process {
        threads,
        ran: own + nanos(usage.ri_child_user_time + usage.ri_child_system_time),
        kernel: nanos(usage.ri_system_time),
        resident: usage.ri_resident_size as i64,
        // A thread counts as runnable while it runs, too.
        waited: nanos(usage.ri_runnable_time) - own,
        stolen: 0,
    })
}
