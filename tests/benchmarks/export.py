#!/usr/bin/env python3
"""Times pictures, reports and a comparison of a log, each against the load of that log in the same round."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

# For each task: its arguments, with LOG for the log, the file that it writes, and how many logs it loads.
TASKS = {
    "window as PNG": ("shot LOG", "a.png", 1),
    "window as SVG": ("shot LOG", "a.svg", 1),
    "window as PDF": ("shot LOG", "a.pdf", 1),
    "HTML report": ("report LOG", "a.html", 1),
    "HTML report, redacted": ("report LOG --redact", "a.html", 1),
    "Markdown report": ("report LOG", "a.md", 1),
    "comparison as text": ("compare LOG LOG", "a.txt", 2),
    "comparison as JSON": ("compare LOG LOG", "a.json", 2),
    "comparison as HTML": ("compare LOG LOG", "a.html", 2),
}


def run(program: Path, arguments: str, log: Path, output: Path) -> float:
    words = [log if word == "LOG" else word for word in arguments.split()]
    start = time.perf_counter()
    subprocess.run([program.resolve(), *words, "-o", output], check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("log", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        load = Path(scratch, "load.txt")
        for task, (arguments, name, loads) in TASKS.items():
            output = Path(scratch, name)
            pairs = [
                (
                    run(options.program, arguments, options.log, output),
                    run(options.program, "report LOG", options.log, load),
                )
                for _ in range(options.rounds)
            ]
            seconds = statistics.median(own for own, _ in pairs)
            ratio = statistics.median(own / (loads * base) for own, base in pairs)
            print(
                f"| {task} | {seconds:.2f} s | {ratio:.2f}x its loads | {output.stat().st_size // 1024} KiB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
