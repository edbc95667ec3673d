//! What a result depends on apart from the code under test.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Benchmark, Identity, Run};

/// A part is null where the input does not give it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Fingerprint {
    pub mode: Option<String>,
    pub threads: Option<String>,
    pub operations_per_invocation: Option<String>,
    pub batch_size: Option<String>,
    /// As the user declares it in `warmgate.toml`.
    pub version: Option<String>,
    /// Warmup and measurement as run.
    pub iterations: Option<String>,
    /// A checksum of the benchmark's class and its superclasses.
    pub code: Option<String>,
    pub jmh: Option<String>,
    pub jvm: Option<String>,
    pub jvm_args: Option<String>,
    pub host: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Mode,
    Threads,
    OperationsPerInvocation,
    BatchSize,
    Version,
    Iterations,
    Code,
    Jmh,
    Jvm,
    JvmArgs,
    Host,
}

impl Part {
    /// Whether the score means something else once it differs.
    pub fn changes_meaning(self) -> bool {
        matches!(self, Self::Mode | Self::Threads | Self::OperationsPerInvocation | Self::BatchSize | Self::Version)
    }
}

/// One part in which two fingerprints differ.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Difference {
    pub part: Part,
    pub text: String,
}

impl Fingerprint {
    pub fn new(run: &Run, benchmark: &Benchmark) -> Self {
        let (setup, session) = (&benchmark.setup, run.session_of(benchmark));
        let known = |text: String| Some(text).filter(|text| !text.is_empty());
        let iterations = benchmark.forks.last().and_then(|fork| {
            let (warmup, measurement) = fork.settings.map(|settings| (settings.warmup, settings.measurement))?;
            let fixed = format!(
                "{} × {} s + {} × {} s",
                warmup.iterations, warmup.seconds, measurement.iterations, measurement.seconds
            );
            Some(if fork.steered { format!("adaptive, of {} s", measurement.seconds) } else { fixed })
        });
        let Identity { mode, threads, .. } = benchmark.id;
        Self {
            mode: Some(mode.label().to_owned()),
            threads: (threads > 0).then(|| threads.to_string()),
            operations_per_invocation: setup.operations_per_invocation.map(|count| count.to_string()),
            batch_size: setup.batch_size.map(|size| size.to_string()),
            // A recorded run without a declared version differs from one with; a JMH file cannot say.
            version: session.map(|session| session.config.version(&benchmark.id).unwrap_or("none").to_owned()),
            iterations,
            code: setup.code.clone(),
            jmh: known(setup.jmh_version.clone()),
            jvm: known(setup.describe_jvm()),
            jvm_args: known(setup.jvm.clone()).map(|_| setup.jvm_args.join(" ")),
            host: session.map(|session| session.host.to_string()),
        }
    }

    pub fn differences(&self, other: &Self) -> Vec<Difference> {
        let differing = self.parts().into_iter().zip(other.parts()).filter_map(|((part, name, own), (.., theirs))| {
            let (own, theirs) = own.as_ref().zip(theirs.as_ref()).filter(|(own, theirs)| own != theirs)?;
            let is_brief = !matches!(part, Part::Code | Part::JvmArgs);
            Some(Difference {
                part,
                text: if is_brief { format!("{name} ({own} → {theirs})") } else { name.to_owned() },
            })
        });
        differing.collect()
    }

    fn parts(&self) -> [(Part, &'static str, &Option<String>); 11] {
        [
            (Part::Mode, "mode", &self.mode),
            (Part::Threads, "threads", &self.threads),
            (Part::OperationsPerInvocation, "operations per invocation", &self.operations_per_invocation),
            (Part::BatchSize, "batch size", &self.batch_size),
            (Part::Version, "declared version", &self.version),
            (Part::Iterations, "iterations", &self.iterations),
            (Part::Code, "the benchmark's own code", &self.code),
            (Part::Jmh, "JMH", &self.jmh),
            (Part::Jvm, "JVM", &self.jvm),
            (Part::JvmArgs, "JVM arguments", &self.jvm_args),
            (Part::Host, "host", &self.host),
        ]
    }
}
