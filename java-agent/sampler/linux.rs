//! All that the sampler needs from Linux, on x86-64 and AArch64, with glibc or musl.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::ptr::null_mut;

use crate::{PERIOD, Registers, Result, posix};

/// Real-time signals, of which the first that nobody handles is taken. Profilers use SIGPROF and SIGVTALRM,
/// C libraries the lowest of these, and the JDK the third from the top.
pub const SIGNALS: std::ops::Range<i32> = 44..60;
/// SA_SIGINFO and SA_RESTART.
pub const FLAGS: i32 = 4 | 0x1000_0000;
const SI_TIMER: i32 = -2;
const SIGEV_THREAD_ID: i32 = 4;
/// CLOCK_MONOTONIC.
pub const CLOCK: i32 = 1;
/// RTLD_DEFAULT.
pub const WHOLE_PROCESS: isize = 0;

#[derive(Default)]
#[repr(C)]
pub struct Action {
    pub handler: usize,
    mask: [u64; 16],
    pub flags: i32,
    restorer: usize,
}

/// `siginfo_t`, as a timer fills it in.
#[repr(C)]
pub struct Info {
    number: i32,
    error: i32,
    code: i32,
    padding: i32,
    timer: i32,
    overrun: i32,
    value: usize,
}

#[repr(C)]
struct Event {
    value: usize,
    signal: i32,
    notify: i32,
    thread: i32,
    padding: [i32; 11],
}

/// Seconds and nanoseconds.
type Time = [i64; 2];

unsafe extern "C" {
    fn timer_create(clock: i32, event: &Event, timer: &mut usize) -> i32;
    fn timer_settime(timer: usize, flags: i32, interval_and_first: &[Time; 2], old: *mut c_void) -> i32;
    fn timer_delete(timer: usize) -> i32;
}

/// This process's memory, read through the kernel so that a bad address is an error.
pub struct Memory(File);

impl Memory {
    pub fn open() -> Result<Self> {
        File::open("/proc/self/mem").map(Self).map_err(|error| format!("/proc/self/mem cannot be opened: {error}"))
    }

    pub fn read(&self, address: usize, bytes: &mut [u8]) -> Result<()> {
        self.0.read_exact_at(bytes, address as u64).map_err(|error| format!("the JVM's data cannot be read: {error}"))
    }
}

pub extern "C" fn handler(_: i32, info: &Info, context: *const usize) {
    // SAFETY: the kernel passes a ucontext_t, in which these words are the registers.
    let word = |place: usize| unsafe { *context.add(place) };
    #[cfg(target_arch = "x86_64")]
    let registers = Registers { pc: word(21), sp: word(20), fp: word(15), link: None };
    #[cfg(target_arch = "aarch64")]
    let registers = Registers { pc: word(55), sp: word(54), fp: word(52), link: Some(word(53)) };
    if info.code == SI_TIMER {
        crate::on_tick(registers, info.value, 1 + info.overrun.max(0) as usize);
    }
}

/// Interrupts one thread after each [`PERIOD`] of its own CPU time, and so never while it sleeps.
pub struct Timer(usize);

impl Timer {
    pub fn start(thread: i32, stack_base: usize) -> Result<Self> {
        let signal = posix::signal()?;
        let event = Event { value: stack_base, signal, notify: SIGEV_THREAD_ID, thread, padding: [0; 11] };
        // The clock that pthread_getcpuclockid would give.
        let clock = !thread << 3 | 6;
        // It is due at once, so that a thread which lives for less than a period has its chance at the next tick.
        let times = [[0, PERIOD.as_nanos() as i64], [0, 1]];
        let mut timer = 0;
        // SAFETY: the arguments have the C library's layouts.
        match unsafe {
            timer_create(clock, &event, &mut timer) == 0 && timer_settime(timer, 0, &times, null_mut()) == 0
        } {
            true => Ok(Self(timer)),
            false => Err(format!("a thread got no timer ({}); raise `ulimit -i`", io::Error::last_os_error())),
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer was created above, and is deleted once.
        unsafe { timer_delete(self.0) };
    }
}
