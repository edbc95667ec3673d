"""Time and memory on large inputs, which are made by repeating the recorded fixtures."""

import json
import os
import random
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from common import FIXTURES, STDOUT, WARMGATE, Json, once, table, usage


def against(ours: Sequence[str], baseline: Sequence[str], path: Path) -> Json:
    pairs = [(usage(ours), usage(baseline)) for _ in range(3)]
    size = path.stat().st_size / 2**20
    path.unlink()
    seconds, theirs = (median(pair[side][0] for pair in pairs) for side in (0, 1))
    return f"{size:.0f} MB in {seconds:.2f} s and {pairs[0][0][1]:.0f} MB; the baseline takes {theirs:.2f} s, a ratio of {seconds / theirs:.2f}"


def long_series(path: Path) -> Json:
    generator, entry = random.Random(1), json.loads((FIXTURES / "files" / "result.json").read_text())[0]
    entry |= {"warmupIterations": 0, "secondaryMetrics": {}}
    with path.open("w") as file:
        for number in range(600):
            entry["benchmark"] = f"example.Long.b{number}"
            entry["primaryMetric"]["rawData"] = [[round(generator.gauss(100, 3) + 500 / (at + 1), 2) for at in range(3000)] for _ in range(5)]
            file.write(("," if number else "[") + json.dumps(entry))
        file.write("]")
    return against([WARMGATE, "recommend", str(path), "--format", "json"], [sys.executable, "-c", f"import json; json.load(open({str(path)!r}))"], path)


def long_log(path: Path) -> Json:
    text = (FIXTURES / "files" / "print-compilation.txt").read_text().split("# Run complete")[0]
    with path.open("w") as file:
        for number in range(2**30 // len(text)):
            file.write(text.replace("# Benchmark: example.", f"# Benchmark: example.p{number}."))
    return against([WARMGATE, "check", str(path)], ["grep", "-c", "Iteration", str(path)], path)


def write_run(out: Path, benchmarks: int, forks: int, shard: int = 0, shards: int = 1) -> int:
    """Each fork is a copy of one with rejected iterations, padded to 400 compilations. Gives the number of JIT events."""
    header, *lines = (FIXTURES / "hotspot-faults" / "events-1.jsonl").read_text().splitlines(keepends=True)
    declared, launch, done = (next(at for at, line in enumerate(lines) if f'{{"{kind}"' in line[:20] and "noWarmup" in line) for kind in ("declared", "launch", "done"))
    fork = lines[launch:done]
    ids = [json.loads(line)[1]["jit"]["id"] for line in fork if '"what":"started"' in line]
    doubled = set(ids[: max(0, 400 - len(ids))])
    fork = [copy for line in fork for copy in ([line, line.replace('"id":', '"id":9999')] if '{"jit"' in line[:20] and json.loads(line)[1]["jit"]["id"] in doubled else [line])]
    ran, skipped = "".join([lines[declared], *fork * forks, lines[done]]), lines[declared].replace('"skip":null', '"skip":"other_shard"')
    out.mkdir(parents=True)
    (out / "output-1.log").touch()
    with (out / "events-1.jsonl").open("w") as file:
        file.write(header.replace('"shard":null', f'"shard":{{"index":{shard + 1},"count":{shards}}}'))
        for number in range(benchmarks):
            file.write((ran if number % shards == shard else skipped).replace('"params":{}', f'"params":{{"n":"{number}"}}'))
        file.write(lines[-1])
    return benchmarks * forks * sum('"what":"started"' in line or '"what":"deoptimized"' in line for line in fork)


def many_forks(benchmarks: int, out: Path) -> Json:
    events = write_run(out, benchmarks, 5)
    figures = {kind: usage([WARMGATE, "check", str(out), "--format", kind]) for kind in ("text", "json", "html")}
    page = STDOUT.rename(f"{out}.html")
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    browser = ["chromium", "--headless", *quiet, *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={out}/profile", f"--screenshot={out}.png", str(page)]
    shown = median(usage(browser)[0] for _ in range(3))
    times = ", ".join(f"{kind} {seconds:.2f} s and {peak:.0f} MB" for kind, (seconds, peak) in figures.items())
    return f"{events} events: {times}; the page has {page.stat().st_size / 1e6:.1f} MB, and Chromium starts and shows it in {shown:.1f} s"


def many_shards(benchmarks: int, out: Path) -> Json:
    for shard in range(50):
        write_run(out / str(shard), benchmarks, 1, shard, 50)
    seconds, peak = usage([WARMGATE, "merge", *(str(out / str(shard)) for shard in range(50)), "--out", str(out / "whole")])
    return f"{seconds:.1f} s and {peak:.0f} MB"


def scale() -> None:
    work: dict[str, Callable[[Path], Json]] = {
        "recommend on 9 million iterations, against json.load": long_series,
        "check on a console log of compiler lines, against grep -c": long_log,
        "check on 50 benchmarks of 5 forks": partial(many_forks, 50),
        "check on 500 benchmarks of 5 forks": partial(many_forks, 500),
        "merge of 200 benchmarks on 50 shards": partial(many_shards, 200),
        "merge of 2,000 benchmarks on 50 shards": partial(many_shards, 2000),
    }
    table(["job", "result"], [[name, once(f"scale/{number}", job)] for number, (name, job) in enumerate(work.items())])
