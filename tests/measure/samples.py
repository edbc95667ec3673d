"""JMH's own samples under `--adaptive` and under a plan, beside a plain run."""

import json
import subprocess
from collections import Counter
from functools import partial
from pathlib import Path

from common import STATE, WARMGATE, Json, gated, jmh, once, table, timed

TINY = ["-f", "1", "-wf", "0", "-wi", "0", "-i", "1", "-r", "10ms", "-bs", "1"]
# They are numbered up to this.
LAST = 39
# This one blocks on purpose until JMH interrupts it, which by default takes ten minutes an iteration.
BLOCKING = {"JMHSample_30_": ["-to", "1s"]}


def plainly(pattern: str, out: Path) -> Json:
    timed(jmh("samples", pattern, *TINY, *BLOCKING.get(pattern, []), "-rf", "json", "-rff", str(out)))
    return json.loads(out.read_text() or "[]") if out.exists() else []


def planned(result: Json) -> str:
    params = ", ".join(f"{key} = {json.dumps(value)}" for key, value in result.get("params", {}).items())
    time = "" if result["mode"] == "ss" else ', time = "20ms"'
    keys = f'name = "{result["benchmark"]}"\nparams = {{ {params} }}\nmode = "{result["mode"]}"\nthreads = {result["threads"]}\nforks = 1'
    return f"[[benchmark]]\n{keys}\nwarmup = {{ iterations = 1{time} }}\nmeasurement = {{ iterations = 2{time} }}\n"


def key(result: Json) -> str:
    return json.dumps([result.get("benchmark") or result["name"], result["mode"], result.get("params", {})], sort_keys=True)


def differences(plain: Json, rows: Json, run: Path) -> Counter[str]:
    exported = subprocess.run([WARMGATE, "check", str(run), "--format", "jmh"], capture_output=True, check=False).stdout
    metrics = {key(result): set(result["secondaryMetrics"]) for result in plain}
    other = [key(it) for it in json.loads(exported) if set(it["secondaryMetrics"]) != metrics.get(key(it))]
    return Counter({"missing or extra": len(set(metrics) ^ set(map(key, rows))), "other secondary metrics": len(other)})


def samples() -> None:
    verdicts: dict[str, Counter[str]] = {"--adaptive": Counter(), "--plan": Counter()}
    for number in range(1, LAST + 1):
        pattern, plan = f"JMHSample_{number:02}_", STATE / "samples" / "plan.toml"
        if plain := once(f"samples/{number}", partial(plainly, pattern)):
            plan.write_text("".join(["format-version = 1\n", *map(planned, plain)]))
            for way, flags in {"--adaptive": ["--max-forks", "1", "--fork-limit", "5s"], "--plan": [str(plan)]}.items():
                command = jmh("samples", pattern, "-wf", "0", *BLOCKING.get(pattern, []))
                rows = gated(f"samples/{number}{way}", ["run", way, *flags, "--no-probe"], command)[1]
                verdicts[way].update(row["verdict"] for row in rows)
                verdicts[way].update(differences(plain, rows, STATE / f"samples/{number}{way}"))
                verdicts[way]["plain results"] += len(plain)
                for row in rows:
                    if row["verdict"] == "failed":
                        print(way, row["name"], row["advice"])
    table(["way", "verdicts"], [[way, dict(counts)] for way, counts in verdicts.items()])
