#!/usr/bin/env python3
"""Grows a real event log into a large plain one, on standard output."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

Event = dict[str, Any]

IDS = {"Task ID", "Stage ID", "Job ID", "executionId", "ID", "accumulatorId", "RDD ID"}
TIMES = {"Launch Time", "Finish Time", "Submission Time", "Completion Time", "time"}
WORK = ("Task", "Stage", "Job", "SQL", "DriverAccum")


def kind(event: Event) -> str:
    return event["Event"].rpartition("SparkListener")[2]


def widened(events: list[Event], copies: int) -> Iterator[Event]:
    """Each task gets `copies` twins beside it, on twin executors."""
    for event in events:
        for stage in [*event.get("Stage Infos", []), *filter(None, [event.get("Stage Info")])]:
            stage["Number of Tasks"] *= copies
        if kind(event) == "ExecutorAdded":
            yield from ({**event, "Executor ID": f"{event['Executor ID']}.{copy}"} for copy in range(copies))
        elif task := event.get("Task Info"):
            for copy in range(copies):
                twin = {key: task[key] * copies + copy for key in ("Task ID", "Index", "Partition ID") if key in task}
                yield {**event, "Task Info": {**task, **twin, "Executor ID": f"{task['Executor ID']}.{copy}"}}
        else:
            yield event


def shifted(value: Any, ids: int, delay_ms: int, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: shifted(field, ids, delay_ms, name) for name, field in value.items()}
    if isinstance(value, list):
        return [shifted(item, ids, delay_ms, "ID" if key.endswith(" IDs") else "") for item in value]
    if key in IDS:
        return value + ids
    if key == "spark.sql.execution.id":
        return str(int(value) + ids)
    return value + delay_ms if key in TIMES and value else value


def repeated(events: list[Event], runs: int) -> Iterator[Event]:
    """All the work, `runs` times in a row."""
    work = [event for event in events if kind(event).startswith(WORK)]
    times = [event.get("time") or event.get("Completion Time") or event.get("Submission Time") for event in work]
    span_ms = max(filter(None, times)) - min(filter(None, times))
    stride = 1 + max(10_000, *(event["Task Info"]["Task ID"] for event in work if "Task Info" in event))
    yield from (event for event in events if kind(event) != "ApplicationEnd")
    for run in range(1, runs):
        yield from (shifted(event, run * stride, run * span_ms) for event in work)
    for event in events:
        if kind(event) == "ApplicationEnd":
            yield {**event, "Timestamp": event["Timestamp"] + (runs - 1) * span_ms}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", help="plain or zstd")
    parser.add_argument("--copies", type=int, default=1, help="of each task and executor")
    parser.add_argument("--runs", type=int, default=1, help="of all the jobs")
    args = parser.parse_args()
    text = subprocess.run(["zstd", "-dcqf", args.log], capture_output=True, check=True).stdout
    events = list(widened([json.loads(line) for line in text.splitlines()], args.copies))
    for event in repeated(events, args.runs):
        sys.stdout.write(json.dumps(event, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
