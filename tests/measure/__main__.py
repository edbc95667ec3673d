"""Measures the figures in docs/figures.md.

    tests/setup && cargo build --release && python3 tests/measure PART...

Each finished unit of work is kept under target/measure, so a part that is stopped resumes, and one
that is complete only prints its figures again. Delete its directory to measure afresh.
"""

import argparse

import commands
import cuts
import gating
import history
import picture
import samples
import scale
import shortening
import verifying
import versions

PARTS = {
    "faults": verifying.faults,
    "warm": verifying.warm,
    "large": verifying.large,
    "overhead": verifying.overhead,
    "cuts": cuts.cuts,
    "adaptive": shortening.adaptive,
    "peer": shortening.peer,
    "follow": shortening.follow,
    "tune": shortening.tune,
    "declared": shortening.declared,
    "causes": gating.causes,
    "sequential": gating.simulate_sequential_test,
    "regressions": gating.measure_regressions,
    "same-code": gating.measure_same_code,
    "load": gating.measure_under_load,
    "samples": samples.samples,
    "steps": history.steps,
    "commits": history.commits,
    "years": history.years,
    "scale": scale.scale,
    "commands": commands.commands,
    "versions": versions.versions,
    "picture": picture.picture,
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("parts", nargs="+", choices=PARTS)
for part in parser.parse_args().parts:
    print(f"\n## {part}\n", flush=True)
    PARTS[part]()
