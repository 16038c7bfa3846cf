"""Prints, as a Markdown table, the time to win that Skewscope estimates beside the gain that `pairs.py` measured.

usage: time_to_win.py BUILD_FOLDER PAIRS_FOLDER
"""

from __future__ import annotations

import sys
from pathlib import Path

from lab import read_events
from report import findings


def seconds_in_jobs(log: Path) -> float:
    """From the start of the first job to the end of the last."""
    events = read_events(log)
    start = min(event["Submission Time"] for event in events if event["Event"] == "SparkListenerJobStart")
    end = max(event["Completion Time"] for event in events if event["Event"] == "SparkListenerJobEnd")
    return (end - start) / 1000


def main(build: Path, folder: Path) -> None:
    print("| Cause found | Fix applied | Before | After | Gain | Estimate | Error |\n|---|---|--:|--:|--:|--:|--:|")
    for log in sorted(folder.glob("*.before.zstd")):
        fix = log.name.split(".")[0]
        before, after = seconds_in_jobs(log), seconds_in_jobs(folder / f"{fix}.after.zstd")
        finding = findings(build, log)[0]
        gain, estimate = before - after, finding["recoverableMs"] / 1000
        times = " | ".join(f"{seconds:.1f} s" for seconds in (before, after, gain, estimate))
        print(f"| `{finding['cause']}` | `{fix}` | {times} | {estimate / gain - 1:+.0%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
