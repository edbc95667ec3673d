"""Planted faults, warm benchmarks, and what watching costs."""

import json
import os
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from common import WARMGATE, Json, check, gated, jmh, once, short, table, timed
from cuts import suites

SMALL = "Numbers|Structures|Text|Shared"
FOLDED = [f"Folding.{name}" for name in ("direct", "submitted", "afterFixture", "function", "type", "slow", "accented")]
FLAT = [*FOLDED, "Uncompiled.flat", "Uncompiled.huge", "Uncompiled.fullCodeCache"]
TWINS = [*(f"Folding.{name}Twin" for name in ("direct", "submitted", "afterFixture", "slow")), "Uncompiled.flat", "Uncompiled.excluded"]
# The raised threshold keeps the plateau past the end of the fork, also where an operation takes only 7 ms.
LONG = ["-wi", "5", "-w", "10s", "-jvmArgsAppend", "-XX:Tier4InvocationThreshold=8000"]
IDLE = ["-jvmArgs", "-Didle=40"]
# Each group of runs: the suite, its benchmarks, warmgate's flags, and JMH's. `hotspot` and `truffle` stand for either generation.
PLANTED: dict[str, tuple[str, list[str], list[str], list[str]]] = {
    "faults": ("hotspot", ["example.Faults.(noWarmup|lateDeopt|deoptimizationLoop|cold|exception).*"], [], []),
    "plateau": ("hotspot", ["Plateau.*"], [], ["-wi", "4", "-w", "400ms", "-i", "5", "-r", "200ms"]),
    "late tier": ("truffle", ["LateTier.*"], [], []),
    "flat": ("hotspot", FLAT, [], []),
    "twins": ("hotspot", TWINS, [], ["-jvmArgs", "-Drules=5"]),
    "virtual": ("hotspot-25", ["Folding.direct"], ["--adaptive"], ["-jvmArgs", "-Djmh.executor=VIRTUAL"]),
    "idle": ("hotspot", FLAT, [], IDLE),
    "long": ("hotspot", ["Folding.slow"], [], LONG),
    "long, idle": ("hotspot", ["Folding.slow"], [], [*LONG, *IDLE]),
}
GENERATIONS = [{"hotspot": "hotspot", "truffle": "graalvm-23"}, {"hotspot": "hotspot-25", "hotspot-25": "hotspot-25", "truffle": "truffle-25"}]


def faults() -> None:
    """RUNS (5) runs of each fault and each harmless twin, on JDK 17 or GraalVM 23.0 and then on JDK 25 or Truffle 25.0."""
    verdicts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for run in range(int(os.environ.get("RUNS", "5"))):
        for generation in GENERATIONS:
            for group, (suite, names, flags, arguments) in PLANTED.items():
                for number, name in enumerate(names if suite in generation else []):
                    unit = f"faults/{group.replace(', ', '-')}-{generation[suite]}-{run}-{number}"
                    for row in gated(unit, ["run", *flags], jmh(generation[suite], f"{name}$", *arguments))[1]:
                        verdicts[group, short(row)][row["verdict"] + (f" at {row['score']:.3g}" if flags else "")] += 1
    table(["group", "benchmark", "verdicts"], [[*key, dict(counts)] for key, counts in verdicts.items()])


def warm() -> None:
    runs = {
        "14 small workloads, JDK 17": jmh("hotspot", SMALL, "-i", "16"),
        "14 small workloads, JDK 25": jmh("hotspot-25", SMALL, "-i", "16"),
        "javac, JDK 17": jmh("hotspot", "Javac"),
        "3 small guest programs, GraalVM 23.0": jmh("graalvm-23", "Scripts|Silent", "-wi", "8"),
        "3 small guest programs, Truffle 25.0": jmh("truffle-25", "Scripts|Silent", "-wi", "14"),
        "Acorn, Truffle 25.0": jmh("truffle-25", "Parser"),
    }
    rows = []
    for number, (name, command) in enumerate(runs.items()):
        judged = gated(f"warm/{number}", ["run"], command)[1]
        rejected = [sum(row["measured_iterations"] - row["accepted_iterations"] for row in rows) for rows in (judged, check(f"warm/{number}", "--strict"))]
        others = ", ".join(f"{short(row)} {row['verdict']}" for row in judged if row["verdict"] != "stable")
        rows.append([name, sum(row["measured_iterations"] for row in judged), *rejected, others or "all stable"])
    total = ["all", *(sum(row[column] for row in rows) for column in (1, 2, 3)), ""]
    table(["benchmarks", "iterations", "rejected", "with --strict", "verdicts"], [*rows, total])


def large() -> None:
    """Two large programs, whose JIT never falls silent."""
    for name, command in {"javac": jmh("hotspot", "Javac", "-wi", "15"), "acorn": jmh("truffle-25", "Parser", "-wi", "12", "-w", "5s")}.items():
        (row,) = gated(f"large/{name}", ["run"], command)[1]
        print(name, row["verdict"], *(f"  {check['check']} {check['state']}: {check['message']}" for check in row["checks"]), sep="\n")


def one_fork(command: list[str], is_gated: bool, out: Path) -> Json:
    result = out.with_suffix(".jmh")
    command = [*command, "-rf", "json", "-rff", str(result)]
    seconds = timed([WARMGATE, "run", "--no-probe", "--out", str(out), "--", *command] if is_gated else command)
    return [json.loads(result.read_text())[0]["primaryMetric"]["score"], seconds]


def overhead() -> None:
    """TRIOS (3) of two plain forks and one under warmgate, in an order that rotates, for two examples and each benchmark in SUITES."""
    settings = ["-f", "1", "-wi", "6", "-w", "500ms", "-i", "3", "-r", "500ms"]
    commands = {name: jmh("hotspot-25", name, *settings) for name in ("Slice", "Threaded")} | {it.label: [*it.command, *settings] for it in suites()}
    rows = []
    moved: list[float] = []
    control: list[float] = []
    longer: list[float] = []
    for label, command in commands.items():
        trios = []
        for trio in range(int(os.environ.get("TRIOS", "3"))):
            order = [(place + trio) % 3 for place in range(3)]
            results = {role: once(f"overhead/{label}-{trio}-{role}", partial(one_fork, command, role == 1)) for role in order}
            trios.append([results[role] for role in range(3)])
        plain, watched = [trio[role][0] for trio in trios for role in (0, 2)], [trio[1][0] for trio in trios]
        moved += [gate[0] / one[0] - 1 for one, gate, _ in trios]
        control += [other[0] / one[0] - 1 for one, _, other in trios]
        longer += [gate[1] - one[1] for one, gate, _ in trios]
        rows.append([label, f"{median(watched) / median(plain) - 1:+.1%}", f"{max(plain) / min(plain) - 1:.1%}"])
    table(["benchmark", "warmgate against plain", "the plain forks differ by"], rows)
    print(f"Medians: {median(moved):+.2%} against plain, {median(control):+.2%} plain against plain, {1000 * median(longer):.0f} ms longer.")
