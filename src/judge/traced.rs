//! Which events count where there are no samples of the agent's: in a compiler's trace, or a run of format 1.

use crate::timeline::{Benchmark, Engine, Fork, JitEvent};

/// A trace can show that guest code, or code of the benchmark's own package, was compiled during
/// measurement. It cannot tell the JDK's hot code from JMH's use of it, so it never proves `stable`.
pub fn weigh(benchmark: &Benchmark, fork: &Fork) -> Vec<bool> {
    let package = Some(benchmark.id.package()).filter(|it| !it.is_empty()).unwrap_or(&benchmark.id.name);
    let is_material = |event: &JitEvent| {
        let is_own = event.code.name.starts_with(package) && !event.code.name.contains("_jmh");
        event.engine == Engine::Truffle || (is_own && event.is_top_tier())
    };
    fork.jit.iter().map(is_material).collect()
}
