//! What Linux tells in `/proc` and `/sys`.

use std::fs;
use std::path::Path;

use nix::time::ClockId;
use nix::unistd::{SysconfVar, sysconf};

use super::readings::{Process, Thread, is_compiler};
use crate::timeline::Nanos;

pub const CLOCK: ClockId = ClockId::CLOCK_MONOTONIC;
/// `/proc` counts a process's time in hundredths of a second.
pub const TICK: Nanos = 10_000_000;

/// Makes orphans of the command our children, so that they can still be found and stopped.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

fn read(path: impl AsRef<Path>) -> Option<String> {
    fs::read_to_string(path).ok().map(|text| text.trim().to_owned())
}

pub fn governor() -> Option<String> {
    read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")
}

pub fn turbo() -> Option<bool> {
    let intel = read("/sys/devices/system/cpu/intel_pstate/no_turbo").map(|off| off == "0");
    intel.or_else(|| read("/sys/devices/system/cpu/cpufreq/boost").map(|on| on == "1"))
}

/// The tightest limit from this process's control group upwards, in cores.
pub fn cpu_quota() -> Option<f64> {
    quota_below(Path::new("/sys/fs/cgroup"), &read("/proc/self/cgroup")?)
}

/// `groups` has a line for each hierarchy: its number, its controllers (none in version 2) and the group.
fn quota_below(mounts: &Path, groups: &str) -> Option<f64> {
    let of_group = |directory: &Path| {
        let in_version_1 = |name: &str| read(directory.join(format!("cpu.cfs_{name}_us")));
        let limit = read(directory.join("cpu.max"))
            .or_else(|| Some(in_version_1("quota")? + " " + &in_version_1("period")?))?;
        let (quota, period) = limit.split_once(' ')?;
        Some(quota.parse::<f64>().ok()? / period.parse::<f64>().ok()?).filter(|&cores| cores > 0.0)
    };
    let groups = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
    let groups = groups.filter(|(controllers, _)| controllers.split(',').any(|it| matches!(it, "" | "cpu")));
    let directories = groups
        .flat_map(|(controllers, group)| Path::new(group).ancestors().map(move |it| mounts.join(controllers).join(it)));
    directories.filter_map(|directory| of_group(&directory)).min_by(f64::total_cmp)
}

pub fn is_jvm(pid: u32) -> bool {
    read(format!("/proc/{pid}/maps")).is_some_and(|maps| maps.contains("libjvm"))
}

/// `compilers` are threads that do not say so by their names.
pub fn process(pid: u32, compilers: &[u32]) -> Option<Process> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten().filter_map(|task| {
        let number: u32 = task.file_name().to_str()?.parse().ok()?;
        let is_compiler = is_compiler(&read(task.path().join("comm"))?) || compilers.contains(&number);
        let counters = read(task.path().join("schedstat"))?;
        let mut numbers = counters.split(' ').map(|number| number.parse().ok());
        Some((number.into(), Thread { is_compiler, ran: numbers.next()??, waited: numbers.next()?? }))
    });
    let (threads, stat) = (threads.collect(), read(format!("/proc/{pid}/stat"))?);
    // The name in field 2 may hold spaces.
    let field = |number: usize| stat.rsplit_once(") ")?.1.split(' ').nth(number - 3)?.parse::<i64>().ok();
    Some(Process {
        threads,
        ran: (14..=17).map(field).sum::<Option<i64>>()? * TICK,
        kernel: field(15)? * TICK,
        resident: field(24)? * sysconf(SysconfVar::PAGE_SIZE).ok()??,
        waited: 0,
        stolen: stolen().unwrap_or(0),
    })
}

/// The eighth figure of `/proc/stat` is the steal time of all cores.
fn stolen() -> Option<Nanos> {
    let stat = read("/proc/stat")?;
    let ticks: Nanos = stat.lines().next()?.split_whitespace().nth(8)?.parse().ok()?;
    Some(ticks * TICK / (stat.lines().filter(|line| line.starts_with("cpu")).count() as Nanos - 1).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_is_found_in_either_version_of_control_groups() {
        let mounts = tempfile::tempdir().unwrap();
        let files = [
            ("cpu,cpuacct/cpu.cfs_quota_us", "150000"),
            ("cpu,cpuacct/cpu.cfs_period_us", "100000"),
            ("cpu,cpuacct/job/cpu.cfs_quota_us", "-1"),
            ("cpu,cpuacct/job/cpu.cfs_period_us", "100000"),
            ("pod/cpu.max", "50000 100000"),
            ("pod/job/cpu.max", "max 100000"),
        ];
        for (name, text) in files {
            fs::create_dir_all(mounts.path().join(name).parent().unwrap()).unwrap();
            fs::write(mounts.path().join(name), text).unwrap();
        }
        let quota = |groups| quota_below(mounts.path(), groups);
        assert_eq!(
            [quota("3:cpuset:/\n2:cpu,cpuacct:/job"), quota("0::/pod/job"), quota("0::/")],
            [Some(1.5), Some(0.5), None]
        );
    }
}
