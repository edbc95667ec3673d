"""The table of JMH versions, JVMs and flags in docs/builds.md."""

import os
import subprocess
from pathlib import Path

from common import ROOT, gated, short, table

TOOLS = Path(os.environ.get("WARMGATE_TOOLS", Path.home() / ".cache" / "warmgate-tools"))
JMH = [f"1.{minor}" for minor in range(26, 38)]
JDKS = [f"jdk-{version}" for version in (8, 11, 17, 21, 25)]
FLAGS = {
    "G1": ["-XX:+UseG1GC"],
    "Parallel": ["-XX:+UseParallelGC"],
    "ZGC": ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"],
    "`-XX:-TieredCompilation`": ["-XX:-TieredCompilation"],
    "`-Xint`": ["-Xint"],
}


def jar(version: str) -> str:
    output = f"target/jmh-{version}"
    built = ROOT / "examples" / "quickstart" / output / "benchmarks.jar"
    if not built.exists():
        # The code that JMH 1.27 and 1.28 generate has warnings.
        options = ["-Dmaven.compiler.failOnWarning=false", f"-Djmh.version={version}", "-Dmaven.compiler.release=8", f"-Doutput={output}"]
        subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", str(ROOT / "examples" / "quickstart"), "package", *options], check=True)
    return str(built)


def cell(jvm: str, version: str, flags: str = "", adaptive: bool = False) -> str:
    """`right` where the warm benchmark is stable and the cold one is not, unless it was warmed up adaptively."""
    java = [str(TOOLS / jvm / "bin" / "java"), *FLAGS.get(flags, [])]
    if b"version" not in subprocess.run([*java, "-version"], capture_output=True, check=False).stderr:
        return "not in this JVM"
    unit = f"versions/{jvm}-{version}-{flags.strip('`')}-{adaptive}"
    rows = gated(unit, ["run", *(["--adaptive", "--include", "hasty"] if adaptive else [])], [*java, "-jar", jar(version)])[1]
    verdicts = [row["verdict"] for row in sorted(rows, key=short)]
    return "right" if verdicts == (["stable"] if adaptive else ["unwarmed", "stable"]) else " and ".join(f"`{verdict}`" for verdict in dict.fromkeys(verdicts))


def versions() -> None:
    rows = [[version, *(cell(jdk, version) for jdk in JDKS), cell("jdk-17", version, adaptive=True)] for version in JMH]
    table(["JMH", *JDKS, "`--adaptive`"], rows)
    table(["JVM", *FLAGS], [[jvm, *(cell(jvm, JMH[-1], flags) for flags in FLAGS)] for jvm in [*JDKS, "graalvm-23.0"]])
