//! Gives a timer to every Java thread that may work for the benchmark. A virtual thread runs on its carrier's.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock};

use crate::jni::{Env, Event, Object, Tools};
use crate::vm::Vm;
use crate::{Result, os};

/// Parts of the names of threads that compile, or that belong to JFR or to JMH's stack profiler.
const OBSERVERS: [&str; 3] = ["CompilerThread", "JFR ", "Sampling Thread"];

/// The threads that have a timer, by the system's number.
static WATCHED: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());
static HIDDEN: OnceLock<Vec<i32>> = OnceLock::new();
static FAILURE: OnceLock<String> = OnceLock::new();
static LAYOUT: OnceLock<Layout> = OnceLock::new();

const SYSTEM_THREAD: &str = "JavaThread::_osthread|Thread::_osthread";
const NUMBER: &str = "OSThread::_thread_id";
const STACK_BASE: &str = "JavaThread::_stack_base|Thread::_stack_base";

/// The offsets of those fields.
struct Layout {
    system_thread: usize,
    number: usize,
    stack_base: usize,
}

struct Watch {
    thread: i32,
    _timer: os::Timer,
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = WATCHED.lock().map(|mut watched| watched.remove(&self.thread));
    }
}

thread_local! {
    /// Ends with the thread, and deletes its timer.
    static OWN: OnceCell<Watch> = const { OnceCell::new() };
}

/// Watches the threads that there are, and from now on each that starts.
pub fn watch_all(env: Env, vm: &Vm) -> Result<()> {
    let (tools, [system_thread, own_number, stack_base]) =
        (env.tools()?, [SYSTEM_THREAD, NUMBER, STACK_BASE].map(|it| vm.offset(it)));
    _ = LAYOUT.set(Layout { system_thread: system_thread?, number: own_number?, stack_base: stack_base? });
    tools.set_callbacks(&[(Event::ThreadStart, started as *const _)])?;
    tools.enable(Event::ThreadStart)?;
    let mut visible = Vec::new();
    for thread in tools.threads()? {
        visible.push(env.native_thread(thread));
        // One that has ended since it was listed needs no timer.
        std::mem::forget(watch(tools, env, thread, |native| Ok((number(vm, native)?, vm.field(native, STACK_BASE)?))));
    }
    // JDK 8 does not tell the system its threads' names. Its compilers are the Java threads that it hides.
    let next = |&thread: &usize| vm.field(thread, "JavaThread::_next").ok().filter(|&next| next != 0);
    let all = std::iter::successors(vm.global("Threads::_thread_list").ok(), next).take(10_000);
    let hidden = all.filter(|thread| !visible.contains(thread)).filter_map(|thread| number(vm, thread).ok());
    HIDDEN.get_or_init(|| hidden.collect());
    Ok(())
}

pub fn hidden() -> &'static [i32] {
    HIDDEN.get().map_or(&[], Vec::as_slice)
}

/// Fails if some thread ran without a timer.
pub fn check() -> Result<()> {
    FAILURE.get().cloned().map_or(Ok(()), Err)
}

/// A benchmark may start threads in its timed part, so this makes no system call but for the timer.
extern "system" fn started(tools: Tools, env: Env, thread: Object) {
    let Some(&Layout { system_thread, number, stack_base }) = LAYOUT.get() else { return };
    let own = |native: usize| {
        // SAFETY: this thread's own JavaThread and OSThread, which outlive the call.
        unsafe {
            let system_thread = *((native + system_thread) as *const usize);
            Ok((*((system_thread + number) as *const i32), *((native + stack_base) as *const usize)))
        }
    };
    match watch(tools, env, thread, own) {
        Ok(Some(watch)) => _ = OWN.try_with(|own| _ = own.set(watch)),
        Ok(None) => {}
        Err(failure) => _ = FAILURE.set(failure),
    }
}

/// `read` gives a JavaThread's number and the base of its stack.
fn watch(
    tools: Tools,
    env: Env,
    thread: Object,
    read: impl Fn(usize) -> Result<(i32, usize)>,
) -> Result<Option<Watch>> {
    let (name, native) = (tools.name_of(thread)?, env.native_thread(thread));
    if native == 0 || OBSERVERS.iter().any(|part| name.contains(part)) {
        return Ok(None);
    }
    let (thread, stack_base) = read(native)?;
    if !WATCHED.lock().is_ok_and(|mut watched| watched.insert(thread)) {
        return Ok(None);
    }
    Ok(Some(Watch { thread, _timer: os::Timer::start(thread, stack_base)? }))
}

fn number(vm: &Vm, native: usize) -> Result<i32> {
    vm.field(vm.field(native, SYSTEM_THREAD)?, NUMBER)
}
