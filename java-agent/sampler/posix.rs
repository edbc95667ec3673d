//! What Linux and macOS do alike: the clock, symbols, and taking a signal.

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use crate::Result;
use crate::os::{Action, CLOCK, FLAGS, SIGNALS, WHOLE_PROCESS, handler};

static SIGNAL: OnceLock<i32> = OnceLock::new();

unsafe extern "C" {
    fn sigaction(signal: i32, new: *const Action, old: *mut Action) -> i32;
    fn clock_gettime(clock: i32, seconds_and_nanoseconds: &mut [i64; 2]) -> i32;
    fn dlsym(handle: isize, name: *const c_char) -> usize;
    fn dladdr(address: usize, info: &mut [*const c_char; 4]) -> i32;
}

/// On the clock of `System.nanoTime()`.
pub fn now() -> i64 {
    let mut time = [0; 2];
    // SAFETY: it writes one timespec.
    unsafe { clock_gettime(CLOCK, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}

/// The address of a symbol that the JVM exports.
pub fn symbol(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: it reads a C string.
    Some(unsafe { dlsym(WHOLE_PROCESS, name.as_ptr()) }).filter(|&address| address != 0)
}

/// The path of the shared library that holds an address.
pub fn library_at(address: usize) -> Option<String> {
    let mut info = [null(); 4];
    // SAFETY: it fills in a Dl_info, whose first member is the path.
    unsafe {
        (dladdr(address, &mut info) != 0 && !info[0].is_null())
            .then(|| CStr::from_ptr(info[0]).to_string_lossy().into_owned())
    }
}

fn handler_of(signal: i32) -> Option<usize> {
    let mut action = Action::default();
    // SAFETY: it writes one sigaction.
    (unsafe { sigaction(signal, null(), &mut action) } == 0).then_some(action.handler)
}

pub fn install_handler() -> Result<()> {
    let free = SIGNALS.into_iter().find(|&signal| handler_of(signal) == Some(0)).ok_or("no signal is free")?;
    let mut action = Action::default();
    (action.handler, action.flags) = (handler as *const () as usize, FLAGS);
    // SAFETY: the handler is fit for a signal, and this library is never unloaded.
    unsafe { sigaction(*SIGNAL.get_or_init(|| free), &action, null_mut()) };
    check_handler()
}

pub fn check_handler() -> Result<()> {
    let is_ours = SIGNAL.get().and_then(|&signal| handler_of(signal)) == Some(handler as *const () as usize);
    if is_ours { Ok(()) } else { Err("another library took its signal".to_owned()) }
}

pub fn signal() -> Result<i32> {
    SIGNAL.get().copied().ok_or_else(|| "it has no signal".to_owned())
}
