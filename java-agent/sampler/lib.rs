//! The native sampler, which the agent loads into a benchmark's JVM. It records and decides nothing.
//!
//! A timer on each Java thread's CPU time raises a signal, whose handler notes the frames that the thread
//! is in. After each iteration the agent has them written to a file, with their names, for warmgate to read.
//! `build.rs` compiles it with `rustc` alone, so it has no dependencies.

mod buffer;
mod code;
mod dump;
mod jni;
mod launch;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod os;
mod posix;
mod threads;
mod vm;
mod walk;
mod yardstick;

use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use code::CodeCache;
use dump::Dumper;
use jni::{Env, Object};
use vm::Vm;

/// The CPU time that one sample stands for. It is the tick of most kernels, whose timers are no finer.
const PERIOD: Duration = Duration::from_millis(4);

/// Why something could not be done, as the end of a sentence.
type Result<T> = std::result::Result<T, String>;

/// Where a thread was when its timer fired.
#[derive(Clone, Copy)]
struct Registers {
    pc: usize,
    sp: usize,
    fp: usize,
    /// The return address, on processors that keep it in a register.
    link: Option<usize>,
}

struct Sampler {
    vm: Vm,
    code: CodeCache,
    dumper: Mutex<Dumper>,
}

static SAMPLER: OnceLock<Sampler> = OnceLock::new();

/// Runs in the signal handler: it takes no lock, allocates nothing, and reads only the thread's stack and the code cache.
fn on_tick(registers: Registers, stack_base: usize, ticks: usize) {
    if let Some(sampler) = SAMPLER.get() {
        buffer::record(ticks, |frames| walk::walk(&sampler.code, registers, stack_base, frames));
    }
}

fn start(env: Env, file: String) -> Result<()> {
    let vm = Vm::find()?;
    let code = CodeCache::new(&vm)?;
    let dumper = Mutex::new(Dumper::new(&vm, file)?);
    let sampler = SAMPLER.get_or_init(|| Sampler { vm, code, dumper });
    posix::install_handler()?;
    buffer::open();
    threads::watch_all(env, &sampler.vm)?;
    // A kernel may accept the timers and never fire them, which would look like a benchmark that sleeps.
    let patience = Instant::now() + Duration::from_secs(2);
    while buffer::is_empty() {
        if Instant::now() > patience {
            return Err("this system's CPU-time timers do not fire".to_owned());
        }
    }
    dump(0, 0)
}

fn dump(from: i64, to: i64) -> Result<()> {
    let sampler = SAMPLER.get().ok_or("it was not started")?;
    let samples = buffer::close()?;
    posix::check_handler()?;
    threads::check()?;
    let within = samples.filter(|sample| (from..=to).contains(&sample.t));
    sampler.dumper.lock().map_err(|error| error.to_string())?.write(&sampler.vm, &sampler.code, within)
}

extern "system" fn java_start(env: Env, _: Object, file: Object) -> Object {
    env.complaint(start(env, env.text(file)))
}

extern "system" fn java_resume(_: Env, _: Object) {
    buffer::open();
}

extern "system" fn java_dump(env: Env, _: Object, from: i64, to: i64) -> Object {
    env.complaint(dump(from, to))
}

extern "system" fn java_compilation_at(_: Env, _: Object, address: i64) -> i32 {
    SAMPLER.get().and_then(|sampler| sampler.code.blob_at(address as usize)).map_or(0, |blob| blob.frame.id as i32)
}

extern "system" fn java_set_options(env: Env, _: Object, options: Object) {
    const NAME: &str = "JAVA_TOOL_OPTIONS";
    // SAFETY: it is called between trials, while no benchmark runs that could read the environment.
    unsafe { if options.is_null() { std::env::remove_var(NAME) } else { std::env::set_var(NAME, env.text(options)) } }
}

extern "system" fn java_open(env: Env, _: Object, member: Object) {
    env.make_accessible(member);
}

/// The JVM's own way of calling a reflected method, which its library used up to JDK 17.
extern "system" fn java_invoke(env: Env, _: Object, method: Object, target: Object, arguments: Object) -> Object {
    static INVOKE: OnceLock<Option<usize>> = OnceLock::new();
    let Some(address) = *INVOKE.get_or_init(|| posix::symbol("JVM_InvokeMethod")) else { return std::ptr::null_mut() };
    // SAFETY: its type in jvm.h, which is the same from JDK 8 to 25.
    let invoke: extern "system" fn(Env, Object, Object, Object) -> Object = unsafe { std::mem::transmute(address) };
    invoke(env, method, target, arguments)
}

/// Binds the methods of `warmgate.Sampler`. Left to the JVM, that would print a warning from JDK 24 on.
fn register(env: Env) -> bool {
    let methods = [
        (c"start0", c"(Ljava/lang/String;)Ljava/lang/String;", java_start as *const c_void),
        (c"resume0", c"()V", java_resume as *const c_void),
        (c"dump0", c"(JJ)Ljava/lang/String;", java_dump as *const c_void),
        (c"compilationAt0", c"(J)I", java_compilation_at as *const c_void),
        (
            c"invoke",
            c"(Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;",
            java_invoke as *const c_void,
        ),
        (c"setOptions", c"(Ljava/lang/String;)V", java_set_options as *const c_void),
        (c"open", c"(Ljava/lang/Object;)V", java_open as *const c_void),
    ];
    // Another JVM, such as OpenJ9, refuses the library here, and the agent does without it.
    let is_hotspot = ["gHotSpotVMStructs", "JVM_InvokeMethod"].into_iter().all(|name| posix::symbol(name).is_some());
    is_hotspot && env.register(c"warmgate/Sampler", &methods)
}

#[unsafe(no_mangle)]
extern "system" fn JNI_OnLoad(machine: jni::Machine, _: *mut c_void) -> i32 {
    if machine.env().is_some_and(register) { jni::JNI_VERSION } else { -1 }
}
