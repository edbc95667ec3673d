//! JFR recordings, read by the JDK's own `jdk.jfr.consumer`. A JVM is loaded for this alone.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jni::errors::Result as Jni;
use jni::objects::{JObject, JString, JValue};
use jni::{Env, InitArgsBuilder, JavaVM, jni_sig, jni_str};

use crate::timeline::{
    Benchmark, Engine, Identity, JitLog, JitRecord, Mode, Nanos, Recording, Run, Step, Unfinished, Unit,
};

pub const MAGIC: &[u8] = b"FLR\0";
/// The frames of a sample that are read: hot code is at the top.
const FRAMES: i32 = 16;

/// Calls a method that takes nothing and gives an object.
macro_rules! get {
    ($env:expr, $object:expr, $name:literal, $signature:literal) => {
        $env.call_method($object, jni_str!($name), jni_sig!($signature), &[])?.l()?
    };
}

#[derive(Default)]
struct Reader {
    records: Vec<JitRecord>,
    recording: Recording,
    /// When the benchmark's workers were first and last sampled.
    span: Option<(Nanos, Nanos)>,
    name: Option<String>,
    mode: Option<Mode>,
    compilation_type: Option<String>,
    /// The settings of `jdk.Compilation`.
    settings: HashMap<String, String>,
    is_truncated: bool,
}

pub fn read(path: &Path) -> Result<Run> {
    // -Xrs leaves Ctrl-C to us.
    let start = || -> Result<JavaVM> { Ok(JavaVM::new(InitArgsBuilder::new().option("-Xrs").build()?)?) };
    let jvm = JavaVM::singleton()
        .or_else(|_| start())
        .context("reading a JFR recording takes a JDK from 11 on; set JAVA_HOME")?;
    let mut reader = Reader::default();
    jvm.attach_current_thread(|env| reader.file(env, path)).map_err(|error| {
        anyhow!(
            "the JDK cannot read this recording ({}); it may be truncated, or need a newer JDK in JAVA_HOME",
            error.to_string().lines().next().unwrap_or_default()
        )
    })?;
    let name = reader.name.context("the recording has no sample of a JMH worker thread; record it with `-prof jfr`")?;
    let (from, to) = reader.span.unwrap_or_default();
    let (mut recording, mut log) = (reader.recording, JitLog::default());
    for record in reader.records.into_iter().filter(|record| (from..=to).contains(&record.t)) {
        log.add(record, &mut recording.jit, &mut Unfinished::default());
    }
    let setting = |name: &str| reader.settings.get(name).map(String::as_str);
    let hidden = match (setting("enabled"), setting("threshold")) {
        (Some("true"), Some(threshold)) if threshold.split(' ').next() == Some("0") => None,
        (Some("true"), Some(threshold)) => Some(format!("its threshold hid compilations shorter than {threshold}")),
        _ => Some("it does not say that compilations were recorded".to_owned()),
    };
    let mode = reader.mode.unwrap_or_default();
    let benchmark = Benchmark {
        id: Identity { name, mode, ..Identity::default() },
        unit: Unit::new("s", mode == Mode::Throughput).unwrap_or_default(),
        recordings: vec![Recording { hidden, ..recording }],
        done: true,
        ..Benchmark::default()
    };
    let mut run = Run { benchmarks: vec![benchmark], ..Run::default() };
    if reader.is_truncated {
        run.mark_truncated();
    }
    Ok(run)
}

impl Reader {
    fn file(&mut self, env: &mut Env, path: &Path) -> Jni<()> {
        let name = env.new_string(path.to_string_lossy())?;
        let file =
            env.new_object(jni_str!("java/io/File"), jni_sig!("(Ljava/lang/String;)V"), &[JValue::from(&name)])?;
        let path = get!(env, &file, "toPath", "()Ljava/nio/file/Path;");
        let recording = env.new_object(
            jni_str!("jdk/jfr/consumer/RecordingFile"),
            jni_sig!("(Ljava/nio/file/Path;)V"),
            &[JValue::from(&path)],
        )?;
        let types = get!(env, &recording, "readEventTypes", "()Ljava/util/List;");
        each(env, &types, i32::MAX, |env, kind| {
            let name = get!(env, kind, "getName", "()Ljava/lang/String;");
            if text(env, name)?.as_deref() == Some("jdk.Compilation") {
                self.compilation_type =
                    Some(env.call_method(kind, jni_str!("getId"), jni_sig!("()J"), &[])?.j()?.to_string());
            }
            Ok(())
        })?;
        while env.call_method(&recording, jni_str!("hasMoreEvents"), jni_sig!("()Z"), &[])?.z()? {
            let read = env.with_local_frame(64, |env| -> Jni<()> {
                let event = get!(env, &recording, "readEvent", "()Ljdk/jfr/consumer/RecordedEvent;");
                self.event(env, &event)
            });
            if read.is_err() && self.name.is_some() {
                env.exception_clear();
                self.is_truncated = true;
                break;
            }
            read?;
        }
        Ok(())
    }

    fn event(&mut self, env: &mut Env, event: &JObject) -> Jni<()> {
        let kind = get!(env, event, "getEventType", "()Ljdk/jfr/EventType;");
        let kind = get!(env, &kind, "getName", "()Ljava/lang/String;");
        let kind = text(env, kind)?.unwrap_or_default();
        // The prefix is org.graalvm up to 23.1, and jdk.graal from 24.0.
        let (engine, what) = match kind.split_once(".compiler.truffle.").map_or(kind.as_str(), |(_, name)| name) {
            "jdk.ExecutionSample" => return self.sample(env, event),
            "jdk.ActiveSetting" if field(env, event, "id")? == self.compilation_type => {
                let setting = field(env, event, "name")?.zip(field(env, event, "value")?);
                self.settings.extend(setting);
                return Ok(());
            }
            "jdk.Compilation" => (Engine::HotSpot, Step::Finished),
            "jdk.Deoptimization" => (Engine::HotSpot, Step::Deoptimized),
            "Compilation" => (Engine::Truffle, Step::Finished),
            "CompilationFailure" => (Engine::Truffle, Step::Failed),
            "Deoptimization" => (Engine::Truffle, Step::Deoptimized),
            "AssumptionInvalidation" => (Engine::Truffle, Step::Invalidated),
            _ => return Ok(()),
        };
        let (name, tier) = match engine {
            Engine::HotSpot => (method(env, event)?, field(env, event, "compileLevel")?),
            Engine::Truffle => (
                field(env, event, "rootFunction")?.unwrap_or_else(|| "guest code".to_owned()),
                field(env, event, "truffleTier")?,
            ),
        };
        let (tier, osr) = (
            tier.and_then(|tier| tier.parse().ok()).unwrap_or(0),
            field(env, event, "isOsr")?.as_deref() == Some("true"),
        );
        let (source, reason) = (field(env, event, "source")?, field(env, event, "reason")?);
        self.records.push(JitRecord {
            t: end(env, event)?,
            engine,
            what,
            tier,
            osr,
            name,
            source,
            reason,
            ..JitRecord::default()
        });
        Ok(())
    }

    fn sample(&mut self, env: &mut Env, event: &JObject) -> Jni<()> {
        let thread = field(env, event, "sampledThread.javaName")?.unwrap_or_default();
        let stack = get!(env, event, "getStackTrace", "()Ljdk/jfr/consumer/RecordedStackTrace;");
        let Some((benchmark, _)) = thread.split_once("-jmh-worker-").filter(|_| !stack.is_null()) else {
            return Ok(());
        };
        let (frames, mut methods) = (get!(env, &stack, "getFrames", "()Ljava/util/List;"), Vec::new());
        each(env, &frames, if self.mode.is_some() { FRAMES } else { i32::MAX }, |env, frame| {
            method(env, frame).map(|method| methods.push(method))
        })?;
        if let Some(stub) = methods.iter().position(|method| method.ends_with("_jmhStub")) {
            self.mode = self.mode.or(methods[stub].rsplit('_').nth(1).and_then(Mode::from_label));
            methods.truncate(stub + 1);
        }
        self.recording.samples += 1;
        methods.truncate(FRAMES as usize);
        for (depth, method) in methods.iter().enumerate().filter(|&(depth, method)| !methods[..depth].contains(method))
        {
            let heat = self.recording.methods.entry(method.clone()).or_default();
            (heat.own, heat.near) = (heat.own + u32::from(depth == 0), heat.near + 1);
        }
        let t = end(env, event)?;
        self.span = Some(self.span.map_or((t, t), |(from, to)| (from.min(t), to.max(t))));
        self.name.get_or_insert_with(|| benchmark.to_owned());
        Ok(())
    }
}

fn each(env: &mut Env, list: &JObject, most: i32, mut visit: impl FnMut(&mut Env, &JObject) -> Jni<()>) -> Jni<()> {
    let size = env.call_method(list, jni_str!("size"), jni_sig!("()I"), &[])?.i()?;
    (0..size.min(most)).try_for_each(|index| {
        env.with_local_frame(32, |env| {
            let item = env
                .call_method(list, jni_str!("get"), jni_sig!("(I)Ljava/lang/Object;"), &[JValue::from(index)])?
                .l()?;
            visit(env, &item)
        })
    })
}

fn text(env: &mut Env, object: JObject) -> Jni<Option<String>> {
    if object.is_null() {
        return Ok(None);
    }
    let string = get!(env, &object, "toString", "()Ljava/lang/String;");
    Ok(Some(env.cast_local::<JString>(string)?.to_string()))
}

/// A field as text, by a path such as `method.name`; none if it is absent or null.
fn field(env: &mut Env, object: &JObject, path: &str) -> Jni<Option<String>> {
    let path = env.new_string(path)?;
    if !env.call_method(object, jni_str!("hasField"), jni_sig!("(Ljava/lang/String;)Z"), &[JValue::from(&path)])?.z()? {
        return Ok(None);
    }
    let value = env
        .call_method(
            object,
            jni_str!("getValue"),
            jni_sig!("(Ljava/lang/String;)Ljava/lang/Object;"),
            &[JValue::from(&path)],
        )?
        .l()?;
    text(env, value)
}

fn method(env: &mut Env, holder: &JObject) -> Jni<String> {
    let path = env.new_string("method")?;
    let method = env
        .call_method(
            holder,
            jni_str!("getValue"),
            jni_sig!("(Ljava/lang/String;)Ljava/lang/Object;"),
            &[JValue::from(&path)],
        )?
        .l()?;
    if method.is_null() {
        return Ok("unknown code".to_owned());
    }
    let (class, name) = (field(env, &method, "type.name")?, field(env, &method, "name")?);
    Ok(format!("{}.{}", class.unwrap_or_default().replace('/', "."), name.unwrap_or_default()))
}

fn end(env: &mut Env, event: &JObject) -> Jni<Nanos> {
    let instant = get!(env, event, "getEndTime", "()Ljava/time/Instant;");
    Ok(env.call_method(&instant, jni_str!("toEpochMilli"), jni_sig!("()J"), &[])?.j()?.saturating_mul(1_000_000))
}
