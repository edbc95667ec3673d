//! All that the sampler needs from macOS. It has no timers on a thread's CPU time, so one thread of ours reads
//! the others' clocks, and signals those that are running and have used up a period.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use crate::{PERIOD, Registers, Result, posix};

/// SIGEMT and SIGINFO, of which the first that nobody handles is taken. There are no real-time signals.
pub const SIGNALS: [i32; 2] = [7, 29];
/// SA_SIGINFO and SA_RESTART.
pub const FLAGS: i32 = 0x40 | 2;
/// CLOCK_UPTIME_RAW, which is `mach_absolute_time`.
pub const CLOCK: i32 = 8;
/// RTLD_DEFAULT.
pub const WHOLE_PROCESS: isize = -2;
const THREAD_BASIC_INFO: i32 = 3;
const TH_STATE_RUNNING: i32 = 1;

/// A thread's Mach port, which HotSpot keeps as its number.
type Port = u32;

/// For each watched thread, the CPU time that its samples stand for so far.
static SAMPLED: Mutex<BTreeMap<Port, Duration>> = Mutex::new(BTreeMap::new());
/// The periods that a thread's next sample stands for. Threads that share a slot may get each other's.
static OWED: [AtomicUsize; 4096] = [const { AtomicUsize::new(0) }; 4096];

#[derive(Default)]
#[repr(C)]
pub struct Action {
    pub handler: usize,
    mask: u32,
    pub flags: i32,
}

/// `thread_basic_info`. Times are seconds and microseconds.
#[derive(Default)]
#[repr(C)]
struct Basics {
    times: [[u32; 2]; 2],
    usage: i32,
    policy: i32,
    state: i32,
    rest: [i32; 3],
}

unsafe extern "C" {
    safe static mach_task_self_: Port;
    safe fn pthread_self() -> usize;
    safe fn pthread_from_mach_thread_np(thread: Port) -> usize;
    safe fn thread_info(thread: Port, flavor: i32, info: &mut Basics, words: &mut u32) -> i32;
    fn pthread_mach_thread_np(thread: usize) -> Port;
    fn pthread_get_stackaddr_np(thread: usize) -> usize;
    fn pthread_kill(thread: usize, signal: i32) -> i32;
    fn mach_vm_read_overwrite(task: Port, address: usize, size: usize, to: *mut u8, copied: &mut usize) -> i32;
}

/// This process's memory, read through the kernel so that a bad address is an error.
pub struct Memory(Port);

impl Memory {
    pub fn open() -> Result<Self> {
        Ok(Self(mach_task_self_))
    }

    pub fn read(&self, address: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: it writes no more than the slice holds.
        match unsafe { mach_vm_read_overwrite(self.0, address, bytes.len(), bytes.as_mut_ptr(), &mut 0) } {
            0 => Ok(()),
            code => Err(format!("the JVM's data cannot be read: Mach error {code}")),
        }
    }
}

/// A port's lowest byte counts its reuses.
fn owed(thread: Port) -> &'static AtomicUsize {
    &OWED[(thread >> 8) as usize % OWED.len()]
}

pub extern "C" fn handler(_: i32, _: usize, context: *const *const usize) {
    // SAFETY: the kernel passes a ucontext_t, whose seventh word points to 16 bytes of exception state and then the registers.
    let word = |place: usize| unsafe { *(*context.add(6)).add(2 + place) };
    #[cfg(target_arch = "x86_64")]
    let registers = Registers { pc: word(16), sp: word(7), fp: word(6), link: None };
    #[cfg(target_arch = "aarch64")]
    let registers = Registers { pc: word(32), sp: word(31), fp: word(29), link: Some(word(30)) };
    // SAFETY: for the calling thread, both only read its own structure.
    let (port, stack_base) =
        unsafe { (pthread_mach_thread_np(pthread_self()), pthread_get_stackaddr_np(pthread_self())) };
    if let ticks @ 1.. = owed(port).swap(0, SeqCst) {
        crate::on_tick(registers, stack_base, ticks);
    }
}

/// A thread's CPU time, and whether it is running; none once it has ended.
fn clock(thread: Port) -> Option<(Duration, bool)> {
    let (mut info, mut words) = (Basics::default(), (size_of::<Basics>() / 4) as u32);
    (thread_info(thread, THREAD_BASIC_INFO, &mut info, &mut words) == 0).then(|| {
        let times = info.times.map(|[seconds, micros]| Duration::new(seconds.into(), 1000 * micros));
        (times[0] + times[1], info.state == TH_STATE_RUNNING)
    })
}

fn tick(signal: i32) {
    let Ok(mut threads) = SAMPLED.lock() else { return };
    for (&thread, sampled) in threads.iter_mut() {
        let Some((used, true)) = clock(thread) else { continue };
        let (ticks, own) = (
            (used.saturating_sub(*sampled).as_nanos() / PERIOD.as_nanos()) as u32,
            pthread_from_mach_thread_np(thread),
        );
        if ticks > 0 && own != 0 {
            *sampled += ticks * PERIOD;
            owed(thread).fetch_add(ticks as usize, SeqCst);
            // SAFETY: macOS checks that the thread still exists.
            unsafe { pthread_kill(own, signal) };
        }
    }
}

/// Interrupts one thread after about each [`PERIOD`] of its own CPU time, and only while it runs.
pub struct Timer(Port);

impl Timer {
    pub fn start(thread: i32, _stack_base: usize) -> Result<Self> {
        static TICKER: OnceLock<Result<()>> = OnceLock::new();
        let (signal, thread) = (posix::signal()?, thread as Port);
        let run = move || loop {
            thread::sleep(PERIOD);
            tick(signal);
        };
        let started =
            || thread::Builder::new().spawn(run).map(drop).map_err(|error| format!("it got no thread ({error})"));
        TICKER.get_or_init(started).clone()?;
        let (used, _) = clock(thread).ok_or("a thread's CPU time cannot be read")?;
        SAMPLED.lock().map_err(|error| error.to_string())?.insert(thread, used);
        Ok(Self(thread))
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        _ = SAMPLED.lock().map(|mut threads| threads.remove(&self.0));
    }
}
