"""`--adaptive`, recommendations and plans on the benchmarks in SUITES, against plain forks with iterations of a second."""

import json
import math
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median, stdev

from common import STATE, Json, gated, once, table, timed
from cuts import Outside, suites

PLAIN_FORKS = 4
# Student's t at 97.5% for their mean.
T = 3.182
# Nothing caps an adaptive fork that is declared to measure for 15 s or more.
DECLARED = ["-wf", "0", "-wi", "5", "-w", "1s", "-i", "15", "-r", "1s"]


def plain_fork(benchmark: Outside, out: Path) -> Json:
    """LATE names the projects and benchmarks that take over 5 s to warm up or to reach their last tier-up, with commas between them."""
    is_late = {benchmark.project, benchmark.label} & set(os.environ.get("LATE", "").split(","))
    result, warmups = out.with_suffix(".jmh"), 30 if is_late else 5
    timed([*benchmark.command, "-f", "1", "-wf", "0", "-wi", str(warmups), "-w", "1s", "-i", "5", "-r", "1s", "-rf", "json", "-rff", str(result)])
    return json.loads(result.read_text())[0]["primaryMetric"]["score"]


def plain(benchmark: Outside, forks: Sequence[int] = range(PLAIN_FORKS)) -> list[float]:
    return [once(f"plain/{benchmark.label}-{fork}", partial(plain_fork, benchmark)) for fork in forks]


def adaptive_run(benchmark: Outside) -> tuple[float, Json]:
    """It runs between the second plain fork and the third."""
    plain(benchmark, range(PLAIN_FORKS // 2))
    seconds, (row,) = gated(f"adaptive/{benchmark.label}", ["run", "--adaptive"], [*benchmark.command, *DECLARED])
    plain(benchmark)
    return seconds, row


def error(row: Json, scores: list[float]) -> float:
    """Of the time per operation, so that positive is slower in every mode."""
    ratio = float(row["score"]) / fmean(scores)
    return (1 / ratio if row["mode"] == "thrpt" else ratio) - 1


def margin(row: Json) -> float:
    return float(row["interval"][1] / row["score"]) - 1


def adaptive() -> None:
    rows, times, errors, covered = [], [], [], 0
    for benchmark in suites():
        (seconds, row), scores = adaptive_run(benchmark), plain(benchmark)
        own = T * stdev(scores) / math.sqrt(len(scores)) / fmean(scores)
        cells = ["", "", ""]
        if row["score"] is not None:
            errors.append(error(row, scores))
            covers = abs(math.log1p(errors[-1])) <= math.hypot(math.log1p(margin(row)), own)
            covered += covers
            cells = [f"±{margin(row):.1%}", f"{errors[-1]:+.1%}", "" if covers else "missed"]
        times.append(seconds)
        rows.append([benchmark.label, row["verdict"], f"{seconds:.1f} s", len(row["forks"]), *cells, f"±{own:.1%}"])
    table(["benchmark", "verdict", "time", "forks", "interval", "against plain", "", "plain's own interval"], rows)
    print(f"{sum(times):.0f} s in all, {fmean(times):.1f} s each, {max(times):.0f} s at worst; {dict(Counter(row[1] for row in rows))}")
    print(f"{covered} of {len(rows)} covered; median error {median(errors):+.2%}, {sum(it > 0 for it in errors)} of {len(errors)} slower")


def peer() -> None:
    """Another version of warmgate, which PEER names. Precision is taken of each one's forks by today's estimate."""
    rows = []
    for benchmark in suites():
        seconds, row = adaptive_run(benchmark)
        other, (judged,) = gated(f"peer/{benchmark.label}", ["run", "--adaptive"], [*benchmark.command, *DECLARED], os.environ["PEER"])
        if judged["verdict"] == "failed":
            raise SystemExit(f"{benchmark.label} failed under the peer, so its time says nothing")
        rows.append([benchmark.label, seconds, other, *(margin(it) if it["interval"] else math.inf for it in (row, judged))])
    table(["benchmark", "time", "the peer's", "interval", "the peer's"], [[name, *(f"{it:.3g}" for it in rest)] for name, *rest in rows])
    _, own, peers, margins, theirs = zip(*rows)
    print(f"{sum(own):.0f} s against {sum(peers):.0f} s, with median intervals of ±{median(margins):.1%} and ±{median(theirs):.1%}")


def follow() -> None:
    """Each benchmark with the flags that its adaptive run recommends."""
    verdicts: Counter[str] = Counter()
    for benchmark in suites():
        if advice := gated(f"adaptive/{benchmark.label}", ["run", "--adaptive"], [*benchmark.command, *DECLARED])[1][0]["recommendation"]:
            _, (row,) = gated(f"follow/{benchmark.label}", ["run"], [*benchmark.command, "-wf", "0", *advice["flags"].split()])
            verdicts[row["verdict"]] += 1
            print(benchmark.label, advice["flags"], row["verdict"], *(reason["code"] for reason in row["reasons"]))
    print(dict(verdicts))


def tune() -> None:
    """Three planned runs, each between two plain forks."""
    rows = []
    for benchmark in suites():
        command, plan = [*benchmark.command, *DECLARED], str(STATE / "tune" / "plan.toml")
        cost, (tuned,) = gated(f"tune/{benchmark.label}", ["tune", "--plan", plan], command)
        forks, runs = range(PLAIN_FORKS, 2 * PLAIN_FORKS), []
        for fork in forks[:-1]:
            plain(benchmark, [fork])
            runs.append(gated(f"tune/{benchmark.label}-run-{fork}", ["run", "--plan", plan], command))
        for seconds, (row,) in runs:
            off = f"{error(row, plain(benchmark, forks)):+.1%}" if row["score"] else ""
            rows.append([benchmark.label, f"{cost:.0f} s", (tuned["recommendation"] or {}).get("flags"), f"{seconds:.1f} s", row["verdict"], off])
    table(["benchmark", "tuning", "settings", "a run", "verdict", "against plain"], rows)


def declared() -> None:
    """Each command as it stands against the same under `--adaptive`, in RUNS (3) pairs. A plain `run` says whether its settings are enough."""
    rows = []
    for benchmark in suites():
        unit, command = f"declared/{benchmark.label}", benchmark.command
        _, (own,) = gated(unit, ["run"], command)
        for run in range(int(os.environ.get("RUNS", "3"))):
            seconds = once(f"{unit}-plain-{run}", partial(lambda words, _: timed(words), command))
            steered, (row,) = gated(f"{unit}-adaptive-{run}", ["run", "--adaptive"], command)
            rows.append([benchmark.label, own["verdict"], f"{seconds:.1f} s", row["verdict"], f"{steered:.1f} s"])
    table(["benchmark", "as declared", "time", "adaptive", "time"], rows)
