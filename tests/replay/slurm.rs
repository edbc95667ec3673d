//! Slurm's answers that a cluster of one node cannot give, from stand-ins for its commands.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Answer, Place};

/// The job goes to another cluster, whose first listings are empty.
const SLURM: &str = r#"#!/bin/sh
echo "${0##*/} $*" >>asked
case ${0##*/} in
sbatch) echo '7;far' ;;
squeue) if [ "$(grep -c squeue asked)" -gt 2 ]; then printf 'CLUSTER: far\n1 FAILED\n'; fi ;;
esac
"#;

#[test]
fn an_empty_listing_is_not_the_end_and_another_cluster_is_asked_by_name() {
    let place = Place::new();
    for program in ["sbatch", "squeue", "scontrol", "scancel"] {
        place.write(program, SLURM);
        std::fs::set_permissions(place.path().join(program), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = place.command("run --slurm 1 --sbatch=--clusters=far -- true".split(' '));
    Answer::of(command.env("PATH", format!("{}:/usr/bin:/bin", place.path().display())))
        .refuses("task 1 ended as FAILED");
    assert_eq!(place.read("asked").matches("squeue --clusters=far").count(), 3);
}
