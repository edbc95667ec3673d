"""Every command on a small input, a usual one, and one ten times larger."""

import json
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from common import FIXTURES, WARMGATE, Json, jmh, once, table, usage

SIZES = (5, 200, 2000)
STORED = [
    *(f"check RUN --format {kind}" for kind in ("text", "json", "html", "markdown", "junit", "jmh", "trace")),
    "recommend RUN",
    "explain RUN",
    "compare RUN RUN",
    "compare RUN RUN --format html",
    *(f"{verb} {kind}" for verb in ("check", "recommend") for kind in ("JSON", "CSV", "CONSOLE")),
    "compare JSON CONSOLE",
]


def write_inputs(out: Path, benchmarks: int) -> None:
    """Copies of recorded runs and files, told apart by a parameter or a name."""
    (out / "RUN").mkdir(parents=True)
    header, *events, finish = (FIXTURES / "hotspot-warm" / "events-1.jsonl").read_text().splitlines(keepends=True)
    with (out / "RUN" / "events-1.jsonl").open("w") as file:
        journal = "".join(events)
        file.write(header)
        file.writelines(journal.replace('"params":{', f'"params":{{"n":"{copy}",').replace(",}", "}") for copy in range(benchmarks // 5))
        file.write(finish)

    def copies(text: str) -> list[str]:
        return [text.replace("Adjustable", f"Copy{copy:06}") for copy in range(benchmarks // 4)]

    results, console, csv = ((FIXTURES / "files" / name).read_text() for name in ("result.json", "console.txt", "result.csv"))
    (out / "JSON").write_text(json.dumps([entry for copy in copies(results) for entry in json.loads(copy)], indent=4))
    names, rows = csv.split("\n", 1)
    (out / "CSV").write_text("".join([names, "\n", *copies(rows)]))
    iterations, ending, rows = re.split(r"(?s)(# Run complete.*\nBenchmark  [^\n]*\n)", console)
    (out / "CONSOLE").write_text("".join([*copies(iterations), ending, *copies(rows)]))


def cost(command: Sequence[str]) -> str:
    seconds, peak = min(usage(command) for _ in range(2))
    return f"{seconds:.2f} s, {peak:.0f} MB"


def stored(benchmarks: int, out: Path) -> Json:
    # A child's peak memory counts from its parent's, so this process must stay small.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_inputs, out, benchmarks).result()
    costs = [cost([WARMGATE, *(str(out / word) if word.isupper() else word for word in line.split())]) for line in STORED]
    shutil.rmtree(out)
    return costs


def live(benchmarks: int, out: Path) -> Json:
    """What `run` adds to benchmarks of three short iterations. Without forks, that is not lost in their start."""
    command = jmh("hotspot", "Adjustable.time", "-p", f"label={','.join(map(str, range(benchmarks)))}", "-f", "0", "-wi", "1", "-i", "2", "-w", "1ms", "-r", "1ms")
    plain, gated = usage(command)[0], usage([WARMGATE, "run", "--out", str(out), "--", *command])[0]
    return f"{gated - plain:.2f} s more than {plain:.1f} s"


def commands() -> None:
    columns = [[*once(f"commands/{size}", partial(stored, size)), once(f"commands/live-{size}", partial(live, size))] for size in SIZES]
    table(["command", *(f"{size} benchmarks" for size in SIZES)], [[f"`{line}`", *row] for line, *row in zip([*STORED, "run"], *columns)])
    table(["command", "cost"], [[line, cost([WARMGATE, *line.split()])] for line in ("doctor", "schema run", "completions bash", "man")])
