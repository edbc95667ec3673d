"""Runs JMH, with or without warmgate, and keeps each result."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
STATE = ROOT / "target" / "measure"
STDOUT = STATE / "stdout"
FIXTURES = ROOT / "fixtures"
WARMGATE = os.environ.get("WARMGATE", str(ROOT / "target" / "release" / "warmgate"))

Json = Any


def jmh(suite: str, *arguments: str) -> list[str]:
    """The command for an example suite; `hotspot-25` is the HotSpot suite on JDK 25."""
    name, jdk = ("hotspot", "25") if suite == "hotspot-25" else (suite, "17")
    return ["env", f"JDK={jdk}", str(ROOT / "examples" / "jmh"), name, *arguments]


def timed(command: Sequence[str]) -> float:
    """Runs a command to its end. Exit code 1 is a gate's answer, and no error."""
    started = time.monotonic()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode > 1 or done.returncode < 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return time.monotonic() - started


def usage(command: Sequence[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes. Output goes to a file, since grep stops early when it goes nowhere."""
    started = time.monotonic()
    with STDOUT.open("w") as out, subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} failed")
    return time.monotonic() - started, used.ru_maxrss / 1024


def once(unit: str, work: Callable[[Path], Json]) -> Json:
    """What `work` gave for this unit, which it is asked only the first time. It gets a fresh path to write to."""
    result, scratch = STATE / f"{unit}.json", STATE / unit
    if not result.exists():
        result.parent.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(scratch, ignore_errors=True)
        result.write_text(json.dumps(work(scratch)))
    return json.loads(result.read_text())


def check(unit: str, *flags: str) -> list[Json]:
    """A recorded unit's benchmarks, as today's warmgate judges them."""
    command = [WARMGATE, "check", str(STATE / unit), "--format", "json", *flags]
    return list(json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["benchmarks"])


def gated(unit: str, verb: Sequence[str], command: Sequence[str], binary: str = WARMGATE) -> tuple[float, list[Json]]:
    """The seconds that a command took under warmgate, and its benchmarks."""
    seconds = once(unit, lambda out: timed([binary, *verb, "--out", str(out), "--", *command]))
    return seconds, check(unit)


def short(benchmark: Json) -> str:
    return str(benchmark["name"]).removeprefix("example.")


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [head, ["---"] * len(head), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
