//! What each system's module reads of a process.

use std::collections::HashMap;

use crate::timeline::Nanos;

#[derive(Clone, Copy)]
pub struct Thread {
    pub is_compiler: bool,
    pub ran: Nanos,
    /// Ready to run, but without a core.
    pub waited: Nanos,
}

pub struct Process {
    /// By the system's number.
    pub threads: HashMap<u64, Thread>,
    /// With the threads and the child processes that have ended.
    pub ran: Nanos,
    pub kernel: Nanos,
    pub resident: i64,
    /// The waiting of all threads together, on a system that does not give each one's.
    pub waited: Nanos,
    /// What the hypervisor has taken from the average core.
    pub stolen: Nanos,
}

/// Linux cuts names to 15 bytes: "C2 CompilerThre", "JVMCI-native Co", "TruffleCompiler".
pub fn is_compiler(name: &str) -> bool {
    ["C1 Compiler", "C2 Compiler", "JVMCI", "TruffleCompiler"].iter().any(|start| name.starts_with(start))
}
