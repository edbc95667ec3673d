//! The facts about this machine that a run records and `doctor` explains.

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::os;
use crate::timeline::Host;

pub fn describe() -> Host {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()).with_memory(MemoryRefreshKind::nothing().with_ram()),
    )
    .ok();
    Host {
        name: System::host_name().unwrap_or_default(),
        os: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        cpu: system
            .as_ref()
            .and_then(|system| system.cpus().first())
            .map_or("unknown CPU", |cpu| cpu.brand().trim())
            .to_owned(),
        cores: os::cores(),
        memory_gib: (system.as_ref().map_or(0, System::total_memory) as f64 / f64::from(1 << 30) * 10.0).round() / 10.0,
        load: System::load_average().map_or(0.0, |load| load.one),
        governor: os::governor(),
        turbo: os::turbo(),
        cpu_quota: os::cpu_quota(),
    }
}
