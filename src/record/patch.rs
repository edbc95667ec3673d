//! Patches the classes of JMH and Truffle that the agent watches.
//!
//! A hooked method is renamed, and a new one takes its place that calls the agent. The new code has
//! no branch, so no stack map changes. Benchmarks and JMH's generated code are never touched.

use anyhow::{Context, Result};
use ristretto_classfile::attributes::{Attribute, Instruction};
use ristretto_classfile::{BaseType, ClassFile, Constant, ConstantPool, FieldType, Method, MethodAccessFlags};

struct Hook {
    class: &'static str,
    method: &'static str,
    /// The parameter counts that the method has had, from JMH 1.26 on.
    arities: &'static [usize],
    /// The agent's name for the hook, and the new name of the method.
    name: &'static str,
    /// Whether the agent calls the method itself, or is only told before it runs.
    around: bool,
}

const fn around(class: &'static str, method: &'static str, arities: &'static [usize], name: &'static str) -> Hook {
    Hook { class, method, arities, name, around: true }
}

const fn before(class: &'static str, method: &'static str, name: &'static str) -> Hook {
    Hook { class, method, arities: &[0], name, around: false }
}

const HOOKS: [Hook; 12] = [
    around("org/openjdk/jmh/runner/Runner", "getActionPlans", &[1], "warmgate$suite"),
    around("org/openjdk/jmh/runner/Runner", "runSingle", &[0], "warmgate$single"),
    around("org/openjdk/jmh/runner/Runner", "runSeparate", &[1], "warmgate$rounds"),
    around("org/openjdk/jmh/runner/Runner", "doFork", &[6], "warmgate$fork"),
    around("org/openjdk/jmh/runner/BaseRunner", "runBenchmark", &[2], "warmgate$trial"),
    around("org/openjdk/jmh/runner/BaseRunner", "runBenchmark", &[3], "warmgate$loop"),
    around("org/openjdk/jmh/runner/BenchmarkHandler", "runIteration", &[3, 4], "warmgate$iteration"),
    before("org/openjdk/jmh/runner/InfraControlL2", "announceWarmupReady", "warmgate$ready"),
    before("org/openjdk/jmh/runner/InfraControlL2", "announceWarmdownReady", "warmgate$done"),
    before("org/openjdk/jmh/results/RawResults", "getTime", "warmgate$timed"),
    // Truffle up to 23.0, and from 23.1.
    before("org/graalvm/compiler/truffle/runtime/GraalTruffleRuntime", "installDefaultListeners", "warmgate$truffle"),
    before("com/oracle/truffle/runtime/OptimizedTruffleRuntime", "installDefaultListeners", "warmgate$truffle"),
];

pub fn watched_classes() -> Vec<&'static str> {
    let mut classes: Vec<_> = HOOKS.iter().map(|hook| hook.class).collect();
    classes.dedup();
    classes
}

/// `lock` replaces the name of JMH's lock file.
pub fn patch(name: &str, bytes: &[u8], lock: Option<&str>) -> Result<Vec<u8>> {
    let mut class = ClassFile::from_bytes(bytes)?;
    for hook in HOOKS.iter().filter(|hook| hook.class == name) {
        install(&mut class, hook)?;
    }
    let pool = &mut class.constant_pool;
    let is_lock = |index: &u16| pool.try_get_utf8(*index).is_ok_and(|text| text.as_str() == Some("/jmh.lock"));
    if let Some((lock, index)) = lock.zip((1..=pool.len() as u16).find(is_lock)) {
        pool.set(index, Constant::utf8(format!("/{lock}")))?;
    }
    let mut patched = Vec::new();
    class.to_bytes(&mut patched)?;
    Ok(patched)
}

fn install(class: &mut ClassFile, hook: &Hook) -> Result<()> {
    let pool = &mut class.constant_pool;
    let signature =
        |method: &Method| FieldType::parse_method_descriptor(pool.try_get_utf8(method.descriptor_index).ok()?).ok();
    let is_named =
        |method: &Method| pool.try_get_utf8(method.name_index).is_ok_and(|name| name.as_str() == Some(hook.method));
    let (stock, (parameters, result)) = (class.methods.iter_mut())
        .filter(|method| is_named(method) && !method.access_flags.contains(MethodAccessFlags::STATIC))
        .find_map(|method| {
            signature(method)
                .filter(|(parameters, _)| hook.arities.contains(&parameters.len()))
                .map(|found| (method, found))
        })
        .with_context(|| format!("it has no method {} of a known shape", hook.method))?;
    let descriptor = pool.try_get_utf8(stock.descriptor_index)?.to_rust_string();

    let mut code = call_agent(pool, hook.name, &parameters)?;
    if !hook.around {
        code.extend([
            Instruction::Pop,
            Instruction::Aload_0,
            Instruction::Invokespecial(pool.add_method_ref(class.this_class, hook.name, &descriptor)?),
        ]);
    }
    match result {
        None => code.push(Instruction::Return),
        Some(FieldType::Base(BaseType::Long)) if !hook.around => code.push(Instruction::Lreturn),
        Some(FieldType::Object(name)) => {
            code.extend([Instruction::Checkcast(pool.add_class(name.to_rust_string())?), Instruction::Areturn])
        }
        Some(other) => anyhow::bail!("{} returns {other}", hook.method),
    }
    let max_locals = parameters.len() as u16 + 1;
    let body = Attribute::Code {
        name_index: pool.add_utf8("Code")?,
        max_stack: 6,
        max_locals,
        code,
        exception_table: Vec::new(),
        attributes: Vec::new(),
    };
    let replacement = Method { attributes: vec![body], ..stock.clone() };
    (stock.name_index, stock.access_flags) =
        (pool.add_utf8(hook.name)?, MethodAccessFlags::PRIVATE | MethodAccessFlags::SYNTHETIC);
    class.methods.push(replacement);
    Ok(())
}

/// `((BiFunction) ClassLoader.getSystemClassLoader().loadClass("warmgate.Hooks").getField("INSTANCE").get(null))
///     .apply(hook, new Object[] {this, arguments...})`
fn call_agent(pool: &mut ConstantPool, hook: &str, parameters: &[FieldType]) -> Result<Vec<Instruction>> {
    use Instruction::*;
    let mut code = vec![
        Invokestatic(method(pool, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;")?),
        Ldc_w(pool.add_string("warmgate.Hooks")?),
        Invokevirtual(method(pool, "java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")?),
        Ldc_w(pool.add_string("INSTANCE")?),
        Invokevirtual(method(pool, "java/lang/Class", "getField", "(Ljava/lang/String;)Ljava/lang/reflect/Field;")?),
        Aconst_null,
        Invokevirtual(method(pool, "java/lang/reflect/Field", "get", "(Ljava/lang/Object;)Ljava/lang/Object;")?),
        Ldc_w(pool.add_string(hook)?),
        Bipush(parameters.len() as i8 + 1),
        Anewarray(pool.add_class("java/lang/Object")?),
        Dup,
        Iconst_0,
        Aload_0,
        Aastore,
    ];
    for (slot, parameter) in (1_u8..).zip(parameters) {
        code.extend([Dup, Bipush(slot as i8)]);
        match parameter {
            FieldType::Base(BaseType::Boolean) => code.extend([
                Iload(slot),
                Invokestatic(method(pool, "java/lang/Boolean", "valueOf", "(Z)Ljava/lang/Boolean;")?),
            ]),
            FieldType::Base(other) => anyhow::bail!("a parameter is of type {other}"),
            _ => code.push(Aload(slot)),
        }
        code.push(Aastore);
    }
    let function = pool.add_class("java/util/function/BiFunction")?;
    code.push(Invokeinterface(
        pool.add_interface_method_ref(function, "apply", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;")?,
        3,
    ));
    Ok(code)
}

fn method(pool: &mut ConstantPool, class: &str, name: &str, descriptor: &str) -> Result<u16> {
    let class = pool.add_class(class)?;
    Ok(pool.add_method_ref(class, name, descriptor)?)
}
