#!/usr/bin/env python3
"""Grows a real event log into a large one, with ids, times and batch numbers that go on as Spark's would."""

import argparse
import ctypes
import ctypes.util
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Event = dict[str, Any]

WORK = ("Task", "Stage", "Job", "SQL", "DriverAccum", "Unpersist", "QueryProgress")
# Spark ends a zstd frame after every other event.
UNFLUSHED = ("TaskStart", "TaskEnd", "StageSubmitted")

# What precedes each number, or list of numbers, that counts up through a run. Each kind has a range of its own.
COUNTERS = {
    "task": r'"Task ID":',
    "stage": r'"Stage ID":|"Stage IDs":\[|"Parent IDs":\[(?=[\d,]+\],"Details")',
    "rdd": r'"RDD ID":|"Parent IDs":\[',
    "scope": r'\{\\"id\\":\\"',
    "job": r'"Job ID":',
    "query": r'xecutionId":|execution\.(?:root\.)?id":"|execution-root-id-',
    "accumulator": r'\{"ID":|"accumulatorId":|(?:"accumUpdates":\[|\],)\[',
    "batch": r'batch = |"batchId":|batchId":"|epoch: |ver = ',
    "plan": r"plan_id=",
    "time": r'(?:Time|time)":(?=\d{13})|, (?=1\d{12}\b)',
}
NUMBERS = re.compile(
    "(?:" + "|".join(f"(?P<{name}>{before})" for name, before in COUNTERS.items()) + r")(?P<numbers>\d+(?:,\d+)*)"
    r'|(?<="timestamp":")(?P<date>[-\d]+T[:.\d]+)Z'
)


def kind(event: Event) -> str:
    return re.split(r"SparkListener|\$", event["Event"])[-1]


def line_of(event: Event) -> str:
    return json.dumps(event, separators=(",", ":")) + "\n"


def twin_of(event: Event, copy: int, copies: int) -> Event:
    task = event["Task Info"]
    ids = {key: task[key] * copies + copy for key in ("Task ID", "Index", "Partition ID") if key in task}
    return {**event, "Task Info": {**task, **ids, "Executor ID": f"{task['Executor ID']}.{copy}"}}


def widened(events: list[Event], copies: int) -> Iterator[Event]:
    """Each stage runs its tasks `copies` times, on twin executors.

    The twins of one task lie far apart, since side by side they would compress far better than real tasks.
    """
    task_events: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        for stage in [*event.get("Stage Infos", []), *filter(None, [event.get("Stage Info")])]:
            stage["Number of Tasks"] *= copies
        if kind(event) == "StageCompleted":
            tasks = task_events.pop(event["Stage Info"]["Stage ID"], [])
            yield from (twin_of(task, copy, copies) for copy in range(1, copies) for task in tasks)
        if kind(event) == "ExecutorAdded":
            yield from ({**event, "Executor ID": f"{event['Executor ID']}.{copy}"} for copy in range(copies))
        elif "Task Info" in event:
            task_events[event.get("Stage ID", -1)].append(event)
            yield twin_of(event, 0, copies)
        else:
            yield event


class Template:
    """An event's line, with a gap for each number that counts up."""

    def __init__(self, event: Event) -> None:
        self.kind = kind(event)
        self.numbers: list[tuple[str, int]] = []
        self.text = NUMBERS.sub(self.cut_out, line_of(event).replace("%", "%%"))

    def cut_out(self, match: re.Match[str]) -> str:
        if match["date"]:
            self.numbers.append(("date", round(datetime.fromisoformat(match[0]).timestamp() * 1000)))
            return "%sZ"
        counter = next(name for name in COUNTERS if match[name])
        # An update of the driver's is a pair, of which only the first is an id.
        *ids, rest = match["numbers"].split(",", 1 if counter == "accumulator" else -1)
        is_pair = counter == "accumulator" and bool(ids)
        ids += [] if is_pair else [rest]
        self.numbers += [(counter, int(number)) for number in ids]
        return match[counter] + ",".join(["%d"] * len(ids) + ([rest] if is_pair else []))

    def shifted(self, shifts: dict[str, int]) -> str:
        def date(time_ms: int) -> str:
            return datetime.fromtimestamp((time_ms + shifts["time"]) / 1000, UTC).isoformat("T", "milliseconds")[:-6]

        return self.text % tuple([date(old) if name == "date" else old + shifts[name] for name, old in self.numbers])


def repeated(events: list[Event], runs: int) -> Iterator[tuple[str, str]]:
    """All the work, `runs` times in a row: each event's kind and line."""
    endings = [event for event in events if kind(event) in ("ApplicationEnd", "QueryTerminatedEvent")]
    yield from ((kind(event), line_of(event)) for event in events if event not in endings)
    work = [Template(event) for event in events if runs > 1 and kind(event).startswith(WORK)]
    seen: dict[str, list[int]] = defaultdict(list)
    for template in work:
        for counter, number in template.numbers:
            seen[counter].append(number)
    strides = {counter: max(numbers) + 1 for counter, numbers in seen.items()}
    times = [event.get("time") or event.get("Completion Time") for event in events]
    strides["time"] = max(filter(None, times)) - min(filter(None, times)) + 1000
    for run in range(1, runs):
        shifts = {counter: run * stride for counter, stride in strides.items()}
        yield from ((template.kind, template.shifted(shifts)) for template in work)
    for event in endings:
        later = {"Timestamp": event["Timestamp"] + (runs - 1) * strides["time"]} if "Timestamp" in event else {}
        yield kind(event), line_of(event | later)


class ZstdBuffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("position", ctypes.c_size_t))


def zstd_frames(lines: Iterable[tuple[str, str]]) -> Iterator[bytes]:
    """Streamed at level 1, so that no frame tells its size."""
    zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))
    zstd.ZSTD_createCStream.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(zstd.ZSTD_createCStream())
    zstd.ZSTD_initCStream(stream, 1)
    unflushed: list[str] = []

    def frame() -> bytes:
        text = "".join(unflushed).encode()
        unflushed.clear()
        space = ctypes.create_string_buffer(len(text) + 1024)
        packed = ZstdBuffer(ctypes.cast(space, ctypes.c_char_p), len(space))
        zstd.ZSTD_compressStream(stream, ctypes.byref(packed), ctypes.byref(ZstdBuffer(text, len(text))))
        zstd.ZSTD_endStream(stream, ctypes.byref(packed))
        return space[: packed.position]

    for event_kind, line in lines:
        unflushed.append(line)
        if event_kind not in UNFLUSHED:
            yield frame()
    if unflushed:
        yield frame()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", help="plain or zstd")
    parser.add_argument("--copies", type=int, default=1, help="of each task and executor")
    parser.add_argument("--runs", type=int, default=1, help="of all the jobs, queries and batches")
    parser.add_argument("--zstd", type=Path, metavar="FILE", help="compress as Spark does, in place of printing")
    args = parser.parse_args()
    text = subprocess.run(["zstd", "-dcqf", args.log], capture_output=True, check=True).stdout
    lines = repeated(list(widened([json.loads(line) for line in text.splitlines()], args.copies)), args.runs)
    if args.zstd:
        with args.zstd.open("wb") as file:
            file.writelines(zstd_frames(lines))
    else:
        sys.stdout.writelines(line for _, line in lines)


if __name__ == "__main__":
    main()
