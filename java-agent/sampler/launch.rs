//! Starts the Java agent in a fork that was given this library with `-agentpath`. `-javaagent` would add the module
//! `java.instrument`, so that the JVM builds its module graph in Java instead of taking it from its archive. That
//! runs `String` and the collections thousands of times, and a benchmark of those is then compiled differently.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use crate::jni::{Env, Event, Machine, Object, StaticMethod, Tools};

/// The session file, and the agent's jar.
static PATHS: OnceLock<(String, String)> = OnceLock::new();
static PATCH: OnceLock<StaticMethod> = OnceLock::new();

/// Whatever goes wrong, the JVM starts: warmgate then finds a fork that the agent did not reach.
#[unsafe(no_mangle)]
extern "system" fn Agent_OnLoad(machine: Machine, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: the JVM passes the text after the `=`, or null.
    let session = (!options.is_null()).then(|| unsafe { CStr::from_ptr(options) }.to_string_lossy().into_owned());
    let paths = session.and_then(|session| {
        let jar = std::fs::read_to_string(&session).ok()?.lines().last()?.to_owned();
        Some((session, jar))
    });
    if let Some((paths, tools)) = paths.zip(machine.tools().ok())
        && PATHS.set(paths).is_ok()
    {
        let callbacks = [(Event::VmInit, started as *const c_void), (Event::ClassFileLoad, loading as *const c_void)];
        _ = tools.set_callbacks(&callbacks).and_then(|()| tools.enable(Event::VmInit));
    }
    0
}

extern "system" fn started(tools: Tools, env: Env, _: Object) {
    let start = || {
        let (session, jar) = PATHS.get()?;
        // The boot loader runs no Java code either. A class that comes before its superclass fails, and is defined the second time.
        let jar = std::fs::read(jar).ok()?;
        let mut classes = entries(&jar).skip(1).collect::<Vec<_>>();
        (0..2).for_each(|_| classes.retain(|bytes| !env.define_class(bytes)));
        crate::register(env).then_some(())?;
        let agent = c"warmgate/Agent";
        env.call(
            env.static_method(agent, c"start", c"(Ljava/lang/String;)Ljava/lang/Object;")?,
            &[env.string(session)],
        )?;
        PATCH.set(env.static_method(agent, c"patch", c"(Ljava/lang/String;[B)[B")?).ok()?;
        // Only now, since the JVM also leaves its archive unused if classes are watched from the start.
        tools.enable(Event::ClassFileLoad).ok()
    };
    start();
    env.clear_exception();
}

/// The files of a jar that `build.rs` wrote, the manifest first. Each is stored as it is, after a header of 30 bytes and its name.
fn entries(mut jar: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let header = jar.get(..30).filter(|header| header.starts_with(b"PK\x03\x04"))?;
        let number = |range: std::ops::Range<usize>| {
            header[range].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
        };
        let (bytes, rest) = jar.get(30 + number(26..28) + number(28..30)..)?.split_at_checked(number(18..22))?;
        jar = rest;
        Some(bytes)
    })
}

extern "system" fn loading(
    tools: Tools,
    env: Env,
    redefined: Object,
    _loader: Object,
    name: *const c_char,
    _domain: Object,
    length: i32,
    bytes: *const u8,
    new_length: &mut i32,
    new_bytes: &mut *mut u8,
) {
    if name.is_null() || !redefined.is_null() {
        return;
    }
    // SAFETY: the JVM passes the class's name and its bytes.
    let (name, bytes) =
        unsafe { (CStr::from_ptr(name).to_string_lossy(), std::slice::from_raw_parts(bytes, length as usize)) };
    // The agent chooses among these; no Java code runs for any other.
    let may_be_watched =
        name.starts_with("org/openjdk/jmh/r") || name.ends_with("TruffleRuntime") || name.ends_with("/Truffle");
    let patched = PATCH
        .get()
        .filter(|_| may_be_watched)
        .and_then(|&patch| env.call(patch, &[env.string(&name), env.array(bytes)]));
    if let Some(patched) = patched.map(|array| env.bytes(array))
        && let Some(copy) = tools.copy(&patched)
    {
        (*new_length, *new_bytes) = (patched.len() as i32, copy);
    }
}
