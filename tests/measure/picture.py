"""The README's picture: one plot from the HTML report, as a file of its own."""

import re
import subprocess

from common import ROOT, WARMGATE


def picture() -> None:
    command = [WARMGATE, "explain", str(ROOT / "fixtures" / "truffle-faults"), "lateDeoptimization", "--format", "html"]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    style, (height, plot) = re.findall("<style>.*?</style>", page, re.DOTALL)[0], re.findall(r'<svg class="plot" height="(\d+)"[^>]*>(.*?</svg>.*?</svg>)', page, re.DOTALL)[0]
    own = 'xmlns="http://www.w3.org/2000/svg" style="background: var(--page); font-family: system-ui, sans-serif"'
    (ROOT / "docs" / "report.svg").write_text(f'<svg {own} viewBox="0 0 860 {height}">{style}<svg x="70" width="770" height="{height}" overflow="visible">{plot}</svg>\n')
