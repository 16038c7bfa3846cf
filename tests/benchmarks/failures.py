#!/usr/bin/env python3
"""Prints a log whose one stage has many failed attempts, each with a message of its own. Pipe it through zstd."""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path

FIXTURE = Path(__file__).parents[1] / "fixtures/planted/divide-by-zero.zstd"
MESSAGES = (
    "[CAST_INVALID_INPUT] The value '{:x}' of the type \\\"STRING\\\" cannot be cast because it is malformed.",
    "Slow Down (Service: Amazon S3; Status Code: 503; Error Code: SlowDown; Request ID: {:X})",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    count = parser.parse_args().count
    lines = subprocess.run(["zstd", "-dc", FIXTURE], check=True, capture_output=True, text=True).stdout.splitlines()
    position = next(i for i, line in enumerate(lines) if "ExceptionFailure" in line)
    event = json.loads(lines[position])
    reason = event["Task End Reason"]
    reason["Full Stack Trace"] = reason["Full Stack Trace"].replace(reason["Description"], "@message@")
    reason["Description"] = "@message@"
    event["Task Info"]["Task ID"] = "@id@"
    start, middle, end = json.dumps(event, separators=(",", ":")).split("@message@")
    end, rest = end.split('"@id@"')

    print(*lines[:position], sep="\n")
    values = random.Random(1)
    for task in range(count):
        message = MESSAGES[task % 2].format(values.getrandbits(64))
        sys.stdout.write(f"{start}{message}{middle}{message}{end}{1000 + task}{rest}\n")
    print(*lines[position:], sep="\n")


if __name__ == "__main__":
    main()
