"""Live comparisons, simulated and real, and the causes that comparisons name."""

import json
import lzma
import os
import random
import shlex
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median

from common import ROOT, STATE, WARMGATE, Json, gated, jmh, once, table, timed

COLUMNS = ["comparison", "outcomes", "exit codes", "slowdown", "forks per side", "seconds", "total seconds"]


def simulate_sequential_test() -> None:
    """CORPUS is as for `history`. A fork's cost is the mean of 100 iterations, from any of 20 offsets after the 1,000th."""
    with lzma.open(os.environ["CORPUS"], "rt") as lines:
        benchmarks = [json.loads(line)["forks"] for line in lines]
    costs = [[fmean(fork[start : start + 100]) for fork in forks for start in range(1000, len(fork), 100)] for forks in benchmarks]
    command = ["cargo", "run", "--quiet", "--release", "--example", "simulate"]
    subprocess.run(command, input=json.dumps(costs), text=True, cwd=ROOT, check=True)


def run_comparison(binary: str, flags: Sequence[str], base_command: str, head_command: str, output_directory: Path) -> Json:
    """Returns its seconds, its exit code and the report's first row."""
    command = [binary, "compare", *flags, "--base-cmd", base_command, "--head-cmd", head_command, "--out", str(output_directory)]
    seconds = timed(command)
    report = json.loads((output_directory / "report.json").read_text())
    return [seconds, report["gate"]["exit_code"], report["comparisons"][0]]


def summarize_comparisons(label: str, results: Sequence[Json]) -> list[object]:
    seconds, exit_codes, rows = zip(*results)
    return [
        label,
        dict(Counter(row["outcome"] for row in rows)),
        dict(Counter(exit_codes)),
        f"{median(row['slowdown'] for row in rows if row['slowdown'] is not None):+.1%}",
        [len(row["head"]["fork_scores"]) for row in rows],
        [round(value) for value in seconds],
        round(sum(seconds)),
    ]


def read_changes() -> list[list[str]]:
    """CHANGES names a file with a line for each benchmark: a label, the base's command and the slower head's, tab-separated."""
    return [line.split("\t") for line in Path(os.environ["CHANGES"]).read_text().splitlines()]


def measure_regressions() -> None:
    """RUNS (5) comparisons of each change, in alternation with the version of warmgate that PEER names."""
    binaries = [("warmgate", WARMGATE), ("peer", os.environ["PEER"])]
    results: dict[str, list[Json]] = {}
    for run in range(int(os.environ.get("RUNS", "5"))):
        for label, base_command, head_command in read_changes():
            for name, binary in binaries[:: -1 if run % 2 else 1]:
                work = partial(run_comparison, binary, ["--adaptive"], base_command, head_command)
                results.setdefault(f"{label}, {name}", []).append(once(f"regressions/{label}-{name}-{run}", work))
    table(COLUMNS, [summarize_comparisons(*item) for item in results.items()])


def measure_same_code() -> None:
    """RUNS (5) comparisons of each change's base with itself."""
    rows = []
    for label, command, _ in read_changes():
        work = partial(run_comparison, WARMGATE, ["--adaptive"], command, command)
        results = [once(f"same-code/{label}-{run}", work) for run in range(int(os.environ.get("RUNS", "5")))]
        rows.append(summarize_comparisons(label, results))
    table(COLUMNS, rows)


def generate_load(seed: int, stop_event: threading.Event) -> None:
    """Alternates between idling and one or two busy processes, each for 0.5 to 6 s, until stop_event is set."""
    generator = random.Random(seed)
    while not stop_event.wait(generator.uniform(0.5, 6)):
        processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(generator.randint(1, 2))]
        stop_event.wait(generator.uniform(0.5, 6))
        for process in processes:
            process.kill()
            process.wait()


def run_comparison_under_load(seed: int, output_directory: Path) -> Json:
    commands = [shlex.join(jmh("hotspot", "Adjustable.time", "-jvmArgs", f"-Dwork={work}")) for work in (100, 112)]
    stop_event = threading.Event()
    load = threading.Thread(target=generate_load, args=(seed, stop_event))
    load.start()
    try:
        return run_comparison(WARMGATE, [], commands[0], commands[1], output_directory)
    finally:
        stop_event.set()
        load.join()


def measure_under_load() -> None:
    """RUNS (10) comparisons of a benchmark with one that does 12% more work, beside a load that starts and stops at random."""
    results = [once(f"load/{seed}", partial(run_comparison_under_load, seed)) for seed in range(int(os.environ.get("RUNS", "10")))]
    table(COLUMNS, [summarize_comparisons("12% more work", results)])


# Each planted cause: the kind that its first explanation must have, and a part of the name that it must give.
CAUSES = {
    "extraWork": ("code", "Library.mix"),
    "secondLoop": ("code", "Library.scan"),
    "grown": ("inlining", "Library.scale"),
    "megamorphic": ("megamorphic", "applyAsInt"),
    "escaping": ("allocation", ""),
    "nativeCode": ("outside", ""),
    "race": ("inlining", "Causes.cases"),
    "sieve": ("tier", "sieve"),
}
GUEST = ["Scripts.sieve", "-wi", "8", "-i", "3"]
TOO_BIG = ["-jvmArgsAppend", "-Dpolyglot.engine.AllowExperimentalOptions=true -Dpolyglot.engine.MaximumGraalGraphSize=500"]


def causes() -> None:
    """RUNS (5) times, one fork a side."""
    right: Counter[str] = Counter()
    runs = int(os.environ.get("RUNS", "5"))
    for run in range(runs):
        rows = gated(f"causes/race-{run}", ["run", "--no-probe"], jmh("hotspot", "Causes.race"))[1]
        java = [jmh(suite, "Causes", "-e", "race") for suite in ("hotspot", "changed")]
        for name, commands in {"java": java, "guest": [jmh("graalvm-23", *GUEST), jmh("graalvm-23", *GUEST, *TOO_BIG)]}.items():
            units = [f"causes/{name}-{run}-{side}" for side in ("base", "head")]
            for unit, command in zip(units, commands):
                gated(unit, ["run", "--no-probe"], command)
            compared = subprocess.run([WARMGATE, "compare", *(str(STATE / it) for it in units), "--format", "json"], capture_output=True, check=False)
            rows += json.loads(compared.stdout)["comparisons"]
        for row in rows:
            name = row["name"].rsplit(".", 1)[1]
            right[name] += any(cause["kind"] == CAUSES[name][0] and CAUSES[name][1] in cause["name"] for cause in row["causes"][:1])
    table(["planted cause", "named first"], [[name, f"{right[name]} of {runs}"] for name in CAUSES])
