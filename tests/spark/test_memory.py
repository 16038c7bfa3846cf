"""Runs jobs on real Spark with the wrong heap, then again with the size that Skewscope recommends.

The test compares wall times, so run it on an idle machine.

usage: test_memory.py BUILD_FOLDER [unittest options]
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
import unittest
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pyspark.sql import SparkSession

from lab import NO_BROADCAST, Lab, consume, open_lab

ROWS = 6_000_000
WARM_UP_ROWS = 100_000
SETTINGS = {
    **NO_BROADCAST,
    "spark.master": "local-cluster[1,2,4096]",
    "spark.sql.shuffle.partitions": 8,
    "spark.executor.metrics.pollingInterval": "50ms",
    "spark.eventLog.logStageExecutorMetrics": "true",
}
Job = Callable[[SparkSession, int], None]


def sort(spark: SparkSession, rows: int) -> None:
    consume(spark.range(0, 2 * rows, 1, 16).selectExpr("md5(string(id)) AS digest").sortWithinPartitions("digest"))


def join(spark: SparkSession, rows: int) -> None:
    left = spark.range(0, rows, 1, 4).selectExpr("id", "md5(string(id)) AS digest")
    consume(left.join(spark.range(0, rows, 2, 4), "id"))


def cache(spark: SparkSession, rows: int) -> None:
    table = spark.range(0, rows // 2, 1, 4).selectExpr("id % 1000 AS key", "md5(string(id)) AS digest").cache()
    for column in ("key", "digest"):
        consume(table.groupBy(column).count())


def wide_sort(spark: SparkSession, rows: int) -> None:
    """Each task sorts 300 MB."""
    table = spark.range(0, rows // 2, 1, 10).selectExpr("hash(id) AS key", "repeat(md5(string(id)), 31) AS padding")
    consume(table.sortWithinPartitions("key"))


@dataclass
class Run:
    wall_s: float
    report: dict[str, Any]

    def total(self, field: str) -> int:
        return sum(stage[field] or 0 for stage in self.report["stages"])


class RecommendedMemory(unittest.TestCase):
    build: ClassVar[Path]
    lab: ClassVar[Lab]

    @classmethod
    def setUpClass(cls) -> None:
        # Otherwise the driver would be slower in the first run of each job, which would flatter the advice.
        with cls.lab.application("warm-up", NO_BROADCAST) as spark:
            for job in (sort, join, cache, wide_sort):
                job(spark, WARM_UP_ROWS)

    def run_job(self, job: Job, settings: Mapping[str, object]) -> Run:
        log = self.lab.folder / "run.zstd"
        with self.lab.application(job.__name__, {**SETTINGS, **settings}, log) as spark:
            job(spark, WARM_UP_ROWS)  # the executor's start would hide a slowdown
            start = time.monotonic()
            job(spark, ROWS)
            wall_s = time.monotonic() - start
        command = [str(self.build / "skewscope"), "report", str(log), "--format", "json"]
        return Run(wall_s, json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))

    def follow_advice(self, job: Job, heap: str, size: str) -> None:
        before = self.run_job(job, {"spark.executor.memory": heap})
        advice = before.report["memory"]
        self.assertEqual(advice["size"], size, advice["summary"])
        after = self.run_job(job, advice["settings"])
        print(job.__name__, advice["summary"], f"{before.wall_s:.1f} s -> {after.wall_s:.1f} s", flush=True)
        self.assertEqual(after.total("numFailedTasks"), 0)
        self.assertEqual(after.total("diskBytesSpilled"), 0)
        self.assertLessEqual(after.wall_s, 1.1 * before.wall_s)

    def test_sort_with_less(self) -> None:
        self.follow_advice(sort, "4g", "smaller")

    def test_join_with_less(self) -> None:
        self.follow_advice(join, "4g", "smaller")

    def test_cache_with_less(self) -> None:
        self.follow_advice(cache, "4g", "smaller")

    def test_spilling_sort_with_more(self) -> None:
        self.follow_advice(wide_sort, "1g", "larger")


if __name__ == "__main__":
    RecommendedMemory.build = Path(sys.argv.pop(1)).resolve()
    with open_lab() as RecommendedMemory.lab:
        unittest.main()
