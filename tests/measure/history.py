"""`history` against Apache Otava on series made from real forks, on a project's commits, and on years of runs.

CORPUS names the forks of Traini et al. as JSON lines in xz, each with `project` and `forks` (seconds per operation, for
every 100 ms). OTAVA names Otava's command.
"""

import csv
import json
import lzma
import os
import random
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import fmean

from common import FIXTURES, ROOT, STATE, STDOUT, WARMGATE, Json, once, table, timed, usage

NIGHTS, FORKS, COLD = 60, 3, 0.1
# A night's fork has five iterations of ten recorded ones each.
ITERATIONS, SLICES = 5, 10

# For each benchmark, the first night of each new level.
Changes = list[set[int]]


def day(night: int) -> str:
    return str(date(2020, 1, 1) + timedelta(night))


def entry(name: str, forks: list[list[float]]) -> Json:
    return {
        "benchmark": name, "mode": "avgt", "threads": 1, "forks": len(forks), "warmupIterations": 5, "warmupTime": "1 s",
        "measurementIterations": ITERATIONS, "measurementTime": "1 s",
        "primaryMetric": {"score": fmean(map(fmean, forks)), "scoreUnit": "us/op", "rawData": forks},
    }


def otava(out: Path, columns: Sequence[Sequence[float | None]]) -> list[str]:
    """Its command for some series. It takes no empty cell, so each has a file of its own."""
    tests = {}
    for number, column in enumerate(columns):
        with (out / f"{number}.csv").open("w") as file:
            csv.writer(file).writerows([["time", "score"], *([day(night), it] for night, it in enumerate(column) if it is not None)])
        tests[f"b{number}"] = {"type": "csv", "file": file.name, "metrics": ["score"]}
    (out / "otava.yaml").write_text(json.dumps({"tests": tests}))
    return ["env", "TZ=UTC", os.environ["OTAVA"], "analyze", "--config-file", str(out / "otava.yaml"), "--since", "2019-01-01", "--output", "json", *tests]


def found_by_otava(out: Path, columns: Sequence[Sequence[float | None]]) -> Changes:
    usage(otava(out, columns))
    found = {name: groups for line in STDOUT.read_text().splitlines() for name, groups in json.loads(line).items()}
    first = (date(2020, 1, 1) - date(1970, 1, 1)).days
    return [{round(group["time"] / 86400) - first for group in found[f"b{number}"]} for number in range(len(columns))]


def planted(out: Path) -> Json:
    """Half of the series get one or two steps. A cold night is measured from its forks' very start, and does not say so."""
    (out / "runs").mkdir(parents=True)
    chance = random.Random(1)
    nights: list[list[Json]] = [[] for _ in range(NIGHTS)]
    series = []
    for number, benchmark in enumerate(map(json.loads, lzma.decompress(Path(os.environ["CORPUS"]).read_bytes()).splitlines())):
        places = chance.sample(range(6, NIGHTS - 5, 8), chance.choice([0, 0, 1, 2]))
        steps = {place + chance.randrange(3): chance.uniform(1.05, 1.2) ** chance.choice([-1, 1]) for place in places}
        factor, scores, colds = 1e6, [], [chance.random() < COLD for _ in range(NIGHTS)]
        for night, is_cold in enumerate(colds):
            factor *= steps.get(night, 1)
            forks = []
            for fork in chance.sample(benchmark["forks"], FORKS):
                start = 1 if is_cold else chance.randrange(len(fork) // 2, len(fork) - ITERATIONS * SLICES)
                forks.append([factor * fmean(fork[start + at * SLICES :][:SLICES]) for at in range(ITERATIONS)])
            nights[night].append(entry(f"corpus.Recorded.b{number}", forks))
            scores.append(fmean(map(fmean, forks)))
        series.append({"project": benchmark["project"], "steps": list(steps), "scores": scores, "colds": colds})
    for night, entries in enumerate(nights):
        (out / "runs" / f"{day(night)}.json").write_text(json.dumps(entries))
    every = found_by_otava(out, [it["scores"] for it in series])
    warm = found_by_otava(out, [[None if is_cold else score for score, is_cold in zip(it["scores"], it["colds"])] for it in series])
    return [it | {"otava": list(one), "warm": list(other)} for it, one, other in zip(series, every, warm)]


def tally(pairs: Iterable[tuple[Sequence[int], Iterable[int]]]) -> tuple[int, int]:
    """The steps that were found to within one run, and the changes that are no step."""
    right = wrong = 0
    for steps, found in pairs:
        changes = list(found)
        hits = sum(any(abs(step - change) <= 1 for change in changes) for step in steps)
        right, wrong = right + hits, wrong + len(changes) - hits
    return right, wrong


def steps() -> None:
    series = once("steps", planted)
    usage([WARMGATE, "history", str(STATE / "steps" / "runs"), "--format", "json", "--fail-on", "never"])
    days = [day(night) for night in range(NIGHTS)]
    for row in json.loads(STDOUT.read_text())["benchmarks"]:
        series[int(row["name"].rsplit("b", 1)[1])]["warmgate"] = [days.index(change["to"]["date"][:10]) for change in row["changes"]]
    projects = sorted({it["project"] for it in series})
    rows = []
    for half, name in enumerate(["Every other project", "The rest"]):
        own = [it for it in series if it["project"] in projects[half::2]]
        found = [tally((it["steps"], it[tool]) for it in own) for tool in ("warmgate", "otava", "warm")]
        rows.append([name, len(own), sum(len(it["steps"]) for it in own), *(f"{right} found, {wrong} false" for right, wrong in found)])
    table(["projects", "series", "steps", "warmgate", "Otava", "Otava on warm nights"], rows[: int(os.environ.get("HALVES", "2"))])


def commit(number: int, project: Path, out: Path) -> Json:
    """The library gets slower in commit 7, warmup is cut in commits 11 and 12, and commit 16 brings another JDK."""
    hotspot = ROOT / "examples" / "hotspot"
    shutil.copy(hotspot / ("changed" if number >= 7 else "src/main/java/example") / "Library.java", project)
    java = f'"${{WARMGATE_TOOLS:-$HOME/.cache/warmgate-tools}}/jdk-{25 if number >= 16 else 17}/bin/java'
    flags = f"-f 3 -wi {0 if number in (11, 12) else 5} -w 200ms -i 5 -r 100ms -jvmArgs '-Xms256m -Xmx256m -XX:+AlwaysPreTouch'"
    run = f"{java}\" -cp 'classes:{hotspot}/target/benchmarks.jar' org.openjdk.jmh.Main 'extraWork|Slice' {flags}"
    (project / "bench").write_text(f'{java}c" -d classes Library.java && {run}\n')
    (project / "NEWS").write_text(f"Commit {number}\n")
    for words in ("init -q", "add Library.java bench NEWS", f"-c user.name=test -c user.email=test@example.com commit -qm {number}"):
        subprocess.run(["git", *words.split()], cwd=project, check=True)
    return timed(["env", "-C", str(project), WARMGATE, "run", "--no-probe", "--out", str(out), "--", "sh", "bench"])


def commits() -> None:
    project = STATE / "project"
    project.mkdir(parents=True, exist_ok=True)
    for number in range(1, 21):
        once(f"commits/{number}", partial(commit, number, project))
    runs = [str(STATE / "commits" / str(number)) for number in range(1, 21)]
    usage(["env", "-C", str(project), WARMGATE, "history", *runs, "--format", "json"])
    for row in json.loads(STDOUT.read_text())["benchmarks"]:
        for event in [*row["changes"], *row["warmup_changes"], *row["lapses"]]:
            print(row["name"], "commit", Path(event.get("to", event["from"])["name"]).name, event["explanation"])


def nightly(runs: int, out: Path) -> Json:
    """Copies of a recorded run's summary, with noise, and a step in every tenth benchmark."""
    subprocess.run([WARMGATE, "check", str(FIXTURES / "hotspot-warm"), "--out", str(out / "one")], capture_output=True, check=False)
    summary, chance = json.loads((out / "one" / "summary.json").read_text()), random.Random(1)
    columns: list[list[float]] = [[] for _ in range(500)]
    for kind in ("summaries", "files"):
        (out / kind).mkdir()
    for night in range(runs):
        summaries, entries = [], []
        for number, column in enumerate(columns):
            own, level = summary["benchmarks"][number % 5], 1.1 if number % 10 == 0 and night > number % runs else 1
            forks = [[level * own["scores"][0] * chance.gauss(1, 0.02)] * ITERATIONS for _ in range(FORKS)]
            summaries.append(own | {"id": own["id"] | {"name": f"a.B.b{number}"}, "scores": [fork[0] for fork in forks]})
            entries.append(entry(f"a.B.b{number}", forks))
            column.append(fmean(fork[0] for fork in forks))
        (out / "summaries" / f"{night}.json").write_text(json.dumps(summary | {"started": f"{day(night)}T00:00:00Z", "benchmarks": summaries}))
        (out / "files" / f"{day(night)}.json").write_text(json.dumps(entries))
    commands = [[WARMGATE, "history", str(out / kind), "--out", str(out / f"of-{kind}")] for kind in ("summaries", "files")]
    costs = [usage(command) for command in [*commands, otava(out, columns)]]
    for kind in ("summaries", "files"):
        shutil.rmtree(out / kind)
    return [*(f"{seconds:.1f} s, {peak:.0f} MB" for seconds, peak in costs), f"{(out / 'of-summaries' / 'report.html').stat().st_size / 1e6:.1f} MB"]


def years() -> None:
    rows = [[runs, *once(f"years/{runs}", partial(nightly, runs))] for runs in (91, 365)]
    table(["runs of 500 benchmarks", "summaries", "JMH's files", "Otava", "page"], rows)
