"""Sets the time left that Skewscope shows against what was really left, for the table in docs/live.md.

usage: time_left.py record SKEWSCOPE FOLDER SEED [GROUP...]   runs the jobs, and saves a snapshot every two seconds
       time_left.py score SKEWSCOPE FOLDER                    prints a row for each job

The seed chooses the sizes of the jobs, so a new seed gives jobs that the estimate was not tuned on.
"""

from __future__ import annotations

import json
import multiprocessing
import random
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, Row, SparkSession

from cluster import free_port
from lab import NO_BROADCAST, busywork, consume, open_lab, sleep


class Jobs:
    """The long stage of each takes 15 to 30 s."""

    def __init__(self, spark: SparkSession, seed: int) -> None:
        choose = random.Random(seed)
        self.spark = spark
        self.row_ms = choose.randint(8, 14)
        self.hot_percent = choose.randint(55, 75)
        self.rows = 2_400_000 // (self.row_ms * self.hot_percent)
        self.task_ms = choose.randint(1200, 2200)
        self.tasks = 96_000 // self.task_ms

    def visits(self, rows: int = 0) -> DataFrame:
        page = f"IF(id % 100 < {self.hot_percent}, 7, id % 997) AS page"
        return self.spark.range(0, rows or self.rows, 1, 4).selectExpr("id", page)

    def joined(self, rows: int = 0) -> DataFrame:
        return self.visits(rows).join(self.spark.range(0, 100, 1, 2).selectExpr("id * 10 + 7 AS page"), "page", "left")

    def wait_on_each(self, rows: DataFrame) -> DataFrame:
        return rows.selectExpr("*", f"{sleep(str(self.row_ms))} AS waited")

    def warm_up(self) -> None:
        self.joined().selectExpr("*", sleep("0"), busywork("id", kib=1)).rdd.count()

    def even_tasks(self) -> None:
        consume(self.spark.range(0, self.tasks, 1, self.tasks).selectExpr(sleep(str(self.task_ms))))

    def uneven_tasks(self) -> None:
        milliseconds = f"{self.task_ms // 4} + pmod(hash(id), {self.task_ms * 3 // 2})"
        consume(self.spark.range(0, self.tasks, 1, self.tasks).selectExpr(sleep(milliseconds)))

    def one_wave(self) -> None:
        consume(self.wait_on_each(self.visits(96_000 // self.row_ms).repartition(4)))

    def hot_key(self) -> None:
        consume(self.wait_on_each(self.visits().repartition("page")))

    def hot_join(self) -> None:
        consume(self.wait_on_each(self.joined()))

    def hot_join_then_shuffle(self) -> None:
        consume(self.wait_on_each(self.joined()).repartition(3, "id"))

    def hot_window(self) -> None:
        consume(self.wait_on_each(self.visits().selectExpr("*", "row_number() OVER (PARTITION BY page ORDER BY id)")))

    def hot_join_then_python(self) -> None:
        seconds = self.row_ms / 1000

        def wait(rows: Iterator[Row]) -> Iterator[int]:
            for _ in rows:
                time.sleep(seconds)
            yield 1

        self.joined().rdd.mapPartitions(wait).count()

    def even_computing(self) -> None:
        consume(self.spark.range(0, 180_000, 1, self.tasks).selectExpr(busywork("id", kib=64)))

    def hot_join_computing(self) -> None:
        consume(self.joined(120_000).selectExpr(busywork("id", kib=64)))


# In local mode, heartbeats carry no counters. The jobs that compute have a core for each slot, and run alone.
GROUPS: dict[str, tuple[str, list[Callable[[Jobs], None]]]] = {
    "cluster": ("local-cluster[1,4,1024]", [Jobs.one_wave, Jobs.hot_key, Jobs.hot_join, Jobs.hot_join_then_shuffle]),
    "local": ("local[4]", [Jobs.even_tasks, Jobs.uneven_tasks, Jobs.hot_window, Jobs.hot_join_then_python]),
    "computing": ("local[2]", [Jobs.even_computing, Jobs.hot_join_computing]),
}


def record_group(program: str, folder: Path, seed: int, group: str) -> None:
    master, group_jobs = GROUPS[group]
    port = free_port()
    settings = {
        **NO_BROADCAST,
        "spark.master": master,
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "true",
        "spark.ui.port": port,
        "spark.executor.heartbeatInterval": "2s",
        "spark.sql.shuffle.partitions": 12 + seed % 3 * 4,
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
    }

    def save(job_folder: Path) -> None:
        job_folder.mkdir(parents=True, exist_ok=True)
        snapshot = job_folder / f"{time.time_ns()}.skewscope"
        subprocess.run([program, "save", f"127.0.0.1:{port}", "-o", snapshot], check=True, capture_output=True)

    with open_lab() as lab, lab.application("time-left", settings) as spark:
        jobs = Jobs(spark, seed)
        jobs.warm_up()
        for job in group_jobs:
            running = threading.Thread(target=job, args=(jobs,))
            running.start()
            while running.is_alive():
                save(folder / job.__name__)
                running.join(2)
            time.sleep(0.5)  # the UI's listener lags
            save(folder / job.__name__)


def record(program: str, folder: Path, seed: int, groups: list[str]) -> None:
    for together in (["cluster", "local"], ["computing"]):
        processes = [
            multiprocessing.Process(target=record_group, args=(program, folder, seed, group))
            for group in together
            if group in groups
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join()


def table_row(name: str, reports: list[Any]) -> str:
    """Of the readings from half-way through the job's longest stage up to its last tenth."""
    seen = {stage["stageId"] for report in reports for stage in report["timeLeft"]["stages"]}
    ended = [stage for stage in reports[-1]["stages"] if stage["stageId"] in seen]
    stage = max(ended, key=lambda one: one["completionTimeEpoch"] - one["submissionTimeEpoch"])
    duration = stage["completionTimeEpoch"] - stage["submissionTimeEpoch"]
    readings = []
    for report in reports:
        left = stage["completionTimeEpoch"] - report["timeLeft"]["asOfEpoch"]
        for shown in report["timeLeft"]["stages"]:
            if shown["stageId"] == stage["stageId"] and duration / 10 <= left <= duration / 2:
                readings.append((shown["leastMs"] or 0, left, shown["mostMs"] or float("inf")))
    inside = sum(least <= left <= most < float("inf") for least, left, most in readings)
    widths = [most / max(least, 1) for least, _, most in readings]
    narrow = sum(width <= 2 for width in widths)
    first = "{:.0f} to {:.0f} s | {:.0f} s".format(*(readings[0][i] / 1000 for i in (0, 2, 1)))
    counts = f"{inside} of {len(readings)} | {narrow} of {len(readings)}"
    widest = f"{max(widths):.1f}" if max(widths) < 100 else "from 0"
    return f"| {name} | {duration / 1000:.0f} s | {first} | {counts} | {widest} |"


def score(program: str, folder: Path) -> None:
    for job in sorted(folder.iterdir()):
        commands = ([program, "report", snapshot, "--format", "json"] for snapshot in sorted(job.iterdir()))
        print(table_row(job.name.replace("_", " "), [json.loads(subprocess.check_output(one)) for one in commands]))


if __name__ == "__main__":
    skewscope, recordings = str(Path(sys.argv[2]).resolve()), Path(sys.argv[3]).resolve()
    if sys.argv[1] == "record":
        record(skewscope, recordings, int(sys.argv[4]), sys.argv[5:] or list(GROUPS))
    else:
        score(skewscope, recordings)
