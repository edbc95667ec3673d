//! Finds benchmarks that ran without being seen, and names the likely cause.

use std::collections::BTreeSet;

use crate::formats::hotspot::crash_log;
use crate::timeline::Finish;
use crate::words::and_others;

/// Signs in the command's output.
#[derive(Debug, Default)]
pub struct Signs {
    agent_given: bool,
    jmh_ran: bool,
    nothing_matched: bool,
    archives: bool,
    is_forbidden: bool,
    locked: bool,
    lacks_module: bool,
    up_to_date: bool,
    /// The benchmarks that JMH's headers name, and those that the agent has.
    announced: BTreeSet<String>,
    pub reported: BTreeSet<String>,
    pub agent_connected: bool,
    /// That of the fork that is running, once it has crashed.
    pub crash_log: Option<String>,
    /// What the agent could not do before any benchmark began in a JVM.
    pub problem: Option<String>,
}

impl Signs {
    pub fn read(&mut self, line: &str) {
        if let Some((_, name)) = line.split_once("# Benchmark: ") {
            self.announced.insert(anstream::adapter::strip_str(name).to_string().trim().to_owned());
        }
        self.crash_log = crash_log(line).map(str::to_owned).or(self.crash_log.take());
        self.agent_given |= line.contains("Picked up JAVA_TOOL_OPTIONS");
        self.jmh_ran |= line.contains("# JMH version") || line.contains("# Run progress");
        self.nothing_matched |= line.contains("No matching benchmarks") || line.contains("NoBenchmarksException");
        self.archives |= line.contains("AllowArchivingWithJavaAgent");
        self.is_forbidden |= line.contains("warmgate: the agent did not start: a security manager");
        self.locked |= line.contains("Another JMH instance might be running");
        self.lacks_module |= line.contains("java.instrument not found") || line.contains("agent library instrument");
        self.up_to_date |= line.contains("UP-TO-DATE") || line.contains("up-to-date") || line.contains("FROM-CACHE");
    }

    /// Whether JMH is at work although the agent has reached no JVM.
    pub fn is_unwatched(&self) -> bool {
        self.jmh_ran && !self.agent_connected
    }

    /// Names the benchmarks that ran without the agent, as in a script that starts one JMH in a container.
    pub fn missed(&self) -> Option<String> {
        let mut missed = self.announced.difference(&self.reported);
        let (first, others) = (missed.next()?, and_others(missed.count()));
        Some(format!("JMH ran {first}{others} without the agent; let JAVA_TOOL_OPTIONS reach every JVM that runs it."))
    }

    pub fn unrecognized(&self) -> Option<String> {
        let forbidden = "the runner's security manager keeps the agent out; give it to the forks alone, with -jvmArgs";
        let unknown = self.problem.as_ref().map(|problem| format!("{problem}; warmgate knows JMH 1.26 to 1.37"));
        unknown.or_else(|| self.is_forbidden.then(|| forbidden.to_owned()))
    }

    /// Whether JMH itself said that there is nothing to run. A missing jar or task may be a build that broke.
    pub fn show_no_benchmarks(&self) -> bool {
        self.problem.is_none() && !self.jmh_ran && self.nothing_matched
    }

    pub fn explain(&self, command: &[String], finish: &Finish) -> String {
        let uses =
            |tool: &str| command.iter().flat_map(|word| word.split([' ', '/'])).any(|word| word.starts_with(tool));
        let cause = if let Some(problem) = self.unrecognized() {
            problem
        } else if self.lacks_module {
            "that JVM cannot load an agent; add the module java.instrument to its runtime image".to_owned()
        } else if self.archives {
            "a JVM that writes a class archive takes no agent; leave out -XX:ArchiveClassesAtExit and -XX:+AutoCreateSharedArchive".to_owned()
        } else if self.locked {
            "another JMH run holds the lock; wait for it to end".to_owned()
        } else if self.nothing_matched {
            "JMH found no benchmark that matches; check the pattern, or list them with -l".to_owned()
        } else if finish.exit_code != Some(0) {
            format!("the command {}; see its output", finish.ending())
        } else if self.agent_connected {
            "JMH started but ran nothing; leave out options such as -l or -h".to_owned()
        } else if uses("gradle") && self.up_to_date && !self.jmh_ran {
            "Gradle took the task to be up to date; add --rerun after the task's name".to_owned()
        } else if uses("gradle") {
            "the Gradle daemon did not pass on JAVA_TOOL_OPTIONS; add --no-daemon".to_owned()
        } else if uses("sbt")
            && (self.jmh_ran || !self.agent_given || uses("--client") || uses("--jvm-client") || uses("sbtn"))
        {
            "an sbt server that was already running keeps its old environment; run `sbt shutdown` first, or use `sbt --server`".to_owned()
        } else if self.jmh_ran {
            "JMH ran without the agent; let JAVA_TOOL_OPTIONS reach its JVM, which sudo, containers and running daemons prevent".to_owned()
        } else if self.agent_given {
            "the command started a JVM, but not JMH; check the task or the main class".to_owned()
        } else {
            "the command started no JVM that took JAVA_TOOL_OPTIONS; put the command that runs JMH after `--`"
                .to_owned()
        };
        format!("no benchmark was observed: {cause}")
    }
}
