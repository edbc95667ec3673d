"""Cuts long forks of other people's benchmarks at many places, and sets each cut's verdict beside the fork's final level.

SUITES names a file with a line for each benchmark: its project, a label, and a command to which JMH's flags can be
added, with tabs between them. TRUFFLE names the projects that get longer forks, with commas between them.
"""

import json
import math
import os
import shlex
import subprocess
import tempfile
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from common import STATE, WARMGATE, Json, gated, once, table, timed

TOLERANCE = 0.05
# Iterations of 500 ms in a Java fork and in a Truffle fork, and how many of them each cut measures.
JAVA, TRUFFLE, MEASURED = 64, 104, 5
# Recordings of another version of warmgate are kept apart under this name.
UNIT = os.environ.get("CUTS", "cuts")


@dataclass
class Outside:
    project: str
    label: str
    command: list[str]

    def with_warmup(self, warmups: int, measured: int) -> list[str]:
        return [*self.command, "-f", "1", "-wf", "0", "-wi", str(warmups), "-w", "500ms", "-i", str(measured), "-r", "500ms"]


def suites() -> Iterator[Outside]:
    for line in Path(os.environ["SUITES"]).read_text().splitlines():
        project, label, command = line.split("\t")
        yield Outside(project, label, shlex.split(command))


@dataclass
class Entry:
    """A line of a journal."""

    jvm: int
    kind: str
    body: Json
    line: str


def journal(unit: str) -> list[Entry]:
    header, *lines = (STATE / unit / "events-1.jsonl").read_text().splitlines(keepends=True)
    entries = [Entry(0, "header", None, header)]
    for line in lines:
        jvm, event = json.loads(line)
        kind, body = next(iter(event.items())) if isinstance(event, dict) else (event, None)
        entries.append(Entry(jvm, kind, body, line))
    return entries


def run(command: list[str], out: Path) -> float:
    return timed([WARMGATE, "run", "--out", str(out), "--", *command])


def record() -> None:
    for it in suites():
        count = TRUFFLE if it.project in os.environ.get("TRUFFLE", "").split(",") else JAVA
        command = it.with_warmup(count - 1, 1)
        once(f"{UNIT}/{it.label}", partial(run, command))


def split_probes(entries: list[Entry]) -> tuple[list[Entry], list[str]]:
    """A run without its probes, and their lines as those of JVMs that no other run has."""
    start = next((at for at, it in enumerate(entries) if it.kind == "launch" and it.body.get("probe")), None)
    if start is None:
        return entries, []
    stop = max(at for at, it in enumerate(entries) if it.kind == "exit") + 1
    host, forks = entries[start].jvm, {it.jvm for it in entries[start:stop] if it.kind == "trial"}
    own = [it for it in entries[start:stop] if it.jvm == host or it.jvm in forks]
    return entries[:start] + entries[stop:], [it.line if it.jvm == host else f"[{stop}{it.line[1:]}" for it in own]


def cut(entries: list[Entry], end: int) -> Iterator[str]:
    """The journal of a fork that ended after `end` iterations, and measured the last of them."""
    stop, seen = [it.body["end"] for it in entries if it.kind == "iteration"][end - 1], 0
    for it in entries:
        seen += it.kind == "iteration"
        if it.kind == "iteration" and end - MEASURED < seen <= end:
            yield it.line.replace('"phase":"warmup"', '"phase":"measurement"')
        elif not {"iteration": seen > end, "profile": seen >= end - MEASURED, "jit": it.kind == "jit" and it.body["t"] > stop}.get(it.kind):
            yield it.line


def judge(lines: Iterable[str]) -> Json:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "events-1.jsonl").write_text("".join(lines))
        answer = subprocess.run([WARMGATE, "check", directory, "--format", "json"], capture_output=True, check=False)
        return json.loads(answer.stdout)["benchmarks"][0]


def codes(row: Json) -> list[str]:
    return [reason["code"] for reason in row["reasons"]]


def judged_cuts(it: Outside) -> dict[int, Json]:
    """Each cut's report, by the iteration that it ends at. A cut cannot run a probe, so the first that needs one is run for real."""
    entries, probes = split_probes(journal(f"{UNIT}/{it.label}"))
    rows, runs = {}, 0
    for end in range(MEASURED + 1, sum(entry.kind == "iteration" for entry in entries) + 1):
        rows[end] = judge([*cut(entries, end), *probes])
        unit = f"{UNIT}/{it.label}-probe-{runs}"
        is_wanted = rows[end]["verdict"] == "unverified" and "tier_up_untried" in codes(rows[end])
        if is_wanted and runs < 2 and ("NO_PROBES" not in os.environ or (STATE / f"{unit}.json").exists()):
            runs += 1
            gated(unit, ["run"], it.with_warmup(math.ceil(1.2 * runs * (end - MEASURED)), MEASURED))
            probes += split_probes(journal(unit))[1]
            rows[end] = judge([*cut(entries, end), *probes])
    return rows


def off(score: float, level: float) -> float:
    return max(score / level, level / score) - 1


def hot_compilations(it: Outside) -> list[int]:
    """The iterations in which the top tier finished code that ever took a tenth of an iteration, or any guest code.

    Which code that is comes from today's recording, and when it was compiled from the log, so that both versions are treated alike.
    """
    sites, hot = [], set()
    for entry in split_probes(journal(f"cuts/{it.label}"))[0]:
        if entry.kind == "site":
            sites.append(entry.body.get("name"))
        elif entry.kind == "iteration":
            shares = entry.body["cpu_samples"]["shares"]
            hot |= {sites[share["site"]] for share in shares if 10 * share["n"] >= sum(other["n"] for other in shares)}
    entries = split_probes(journal(f"{UNIT}/{it.label}"))[0]
    events = [entry.body for entry in entries if entry.kind == "jit"]
    java = {event["id"] for event in events if event.get("tier") == 4 and event.get("name") in hot}
    times = [event["t"] for event in events if event["what"] == "finished" and ("engine" in event or event["id"] in java)]
    ends = [entry.body["end"] for entry in entries if entry.kind == "iteration"]
    return sorted({bisect(ends, t) for t in times if t < ends[-1]})


def tally(it: Outside) -> Counter[str]:
    rows, compiled = judged_cuts(it), hot_compilations(it)
    scores = [iteration["score"] for iteration in rows[max(rows)]["forks"][0]["iterations"]]
    # A compilation changed the level if the three iterations on either side of it lie apart by more than the tolerance.
    sides = {at: (scores[max(at - 3, 0) : at], scores[at + 1 : at + 4]) for at in compiled if 0 < at < len(scores) - 1}
    steps = {at: median(after) / median(before) for at, (before, after) in sides.items() if off(median(after), median(before)) > TOLERANCE}
    final = median(scores[max([len(scores) * 3 // 4, *(at + 1 for at in steps)]) :])
    # The level has last changed, for whatever cause, where three iterations in a row were beyond the tolerance on one side.
    signs = [0 if off(score, final) <= TOLERANCE else 1 if score > final else -1 for score in scores]
    level_from = max([0, *(at + 3 for at in range(len(signs) - 2) if abs(sum(signs[at : at + 3])) == 3), *(at + 1 for at in steps)])
    counts: Counter[str] = Counter()
    for end, row in rows.items():
        is_stable, is_late = row["verdict"] == "stable", end - MEASURED >= level_from
        error = off(row["score"], final) if is_stable else 0
        # What later compilations did, as far as it goes towards the final level.
        step = math.prod(ratio for at, ratio in steps.items() if at >= end)
        by_compilation = min(error, off(step, 1)) if is_stable and (step - 1) * (final - row["score"]) > 0 else 0
        counts.update({"cuts": 1, "stable": is_stable, "off": error > TOLERANCE, "late": is_late, "refused": is_late and not is_stable})
        counts.update({"beyond": by_compilation > TOLERANCE, "far": by_compilation > 0.25})
        counts.update({f"for {codes(row)[0]}": is_late and not is_stable})
    return counts


def cuts() -> None:
    record()
    projects: dict[str, Counter[str]] = defaultdict(Counter)
    for it in suites():
        counts = tally(it)
        print(it.label, dict(+counts), flush=True)
        projects[it.project].update(counts)
    projects["all"] = sum(projects.values(), Counter())

    def share(counts: Counter[str], part: str, whole: str) -> str:
        return f"{counts[part]} ({counts[part] / max(counts[whole], 1):.1%})"

    head = ["project", "cuts", "stable", "off for any cause", "off by compilation", "by over 25%", "after the last change", "refused"]
    table(head, [[name, it["cuts"], it["stable"], share(it, "off", "stable"), share(it, "beyond", "stable"), it["far"], it["late"], share(it, "refused", "late")] for name, it in projects.items()])
