//! What on a host or in a JVM will disturb or prevent measuring, each with its remedy.

use serde::Serialize;

use super::text::paragraph;
use crate::timeline::Host;

/// What a JVM says of itself.
#[derive(Debug, Default, Serialize)]
pub struct Jvm {
    pub version: String,
    pub logs_compilations: bool,
    pub modules: Vec<String>,
    pub is_interpreted: bool,
    pub has_jvmci: bool,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub topic: &'static str,
    pub found: String,
    /// None where all is well.
    pub remedy: Option<&'static str>,
}

fn finding(topic: &'static str, found: impl ToString, is_wrong: bool, remedy: &'static str) -> Finding {
    Finding { topic, found: found.to_string(), remedy: is_wrong.then_some(remedy) }
}

pub fn examine(host: &Host, jvm: &Result<Jvm, String>) -> Vec<Finding> {
    const HIDDEN: &str = "not shown by this system, as in most virtual machines";
    let mut findings = vec![
        finding(
            "cores",
            host.cores,
            host.cores < 3,
            "The compilers share cores with the benchmark, so warmup takes longer. Use a host with a core for each benchmark thread and two more.",
        ),
        finding(
            "load",
            format!("{:.2} over the last minute", host.load),
            host.load > 0.25 * f64::from(host.cores),
            "Other work is running. Stop it, or measure on a machine of its own.",
        ),
        finding(
            "frequency scaling",
            host.governor.as_deref().unwrap_or(HIDDEN),
            host.governor.as_deref().is_some_and(|governor| governor != "performance"),
            "The clock follows the load. Run `sudo cpupower frequency-set --governor performance`.",
        ),
        finding(
            "turbo",
            host.turbo.map_or(HIDDEN, |on| if on { "on" } else { "off" }),
            host.turbo == Some(true),
            "The clock follows the temperature. Write 1 to /sys/devices/system/cpu/intel_pstate/no_turbo, or 0 to /sys/devices/system/cpu/cpufreq/boost.",
        ),
        finding(
            "CPU quota",
            host.cpu_quota.map_or("none".to_owned(), |cores| format!("{cores} cores")),
            host.cpu_quota.is_some(),
            "The fork is paused whenever it has used its quota. Give the container whole cores, as with `--cpuset-cpus`, and no quota.",
        ),
    ];
    let jvm = match jvm {
        Ok(jvm) => jvm,
        Err(why) => {
            return findings
                .into_iter()
                .chain([finding("JVM", why, true, "Install a JDK, or name one with --java.")])
                .collect();
        }
    };
    let has = |module: &str| jvm.modules.iter().any(|own| own == module);
    let can = |is_able: bool| if is_able { "yes" } else { "no" };
    let can_log = jvm.logs_compilations && has("jdk.management");
    let can_attach = jvm.modules.is_empty() || has("java.instrument");
    findings.extend([
        finding("JVM", &jvm.version, jvm.is_interpreted, "It only interprets. Remove -Xint."),
        finding("loads agents", can(can_attach), !can_attach, "Add java.instrument to the runtime image, or use a whole JDK."),
        finding("logs compilations", can(can_log), !can_log, "Reports will name no compilation or deoptimization. Use HotSpot from JDK 11 on, with jdk.management."),
        finding("records JFR", can(has("jdk.jfr")), false, ""),
        finding(
            "compiles Truffle code",
            if jvm.has_jvmci { "JVMCI is on" } else { "not as it stands" },
            !jvm.has_jvmci,
            "This matters for guest languages only: use GraalVM, or add -XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI and the Graal compiler on --upgrade-module-path.",
        ),
    ]);
    findings
}

pub fn render(findings: &[Finding], width: usize) -> String {
    let line = |Finding { topic, found, remedy }: &Finding| {
        format!(
            "{:5} {topic}: {found}\n{}",
            if remedy.is_some() { "note" } else { "ok" },
            paragraph(remedy.unwrap_or_default(), "        ", width)
        )
    };
    findings.iter().map(line).collect()
}
