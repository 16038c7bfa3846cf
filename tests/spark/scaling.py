"""Runs jobs of sleeping tasks on several numbers of cores, and scores the prediction of each run from the others.

usage: scaling.py plant FOLDER [NAME...]    writes FOLDER/NAME-CORES.zstd
       scaling.py score FOLDER SKEWSCOPE    prints the errors as a Markdown table
"""

from __future__ import annotations

import itertools
import json
import random
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from lab import NO_AQE, NO_BROADCAST, consume, open_lab, sleep


@dataclass
class Driver:
    spark: SparkSession
    pace: int = 1  # 0 for a warm-up, in which nothing sleeps

    def sleep(self, milliseconds: str) -> str:
        return sleep(f"{self.pace} * ({milliseconds})")

    def sleepers(self, times_ms: Sequence[int], column: str = "slept") -> DataFrame:
        """One task for each time."""
        duration = f"element_at(array({', '.join(map(str, times_ms))}), int(id) + 1)"
        rows = self.spark.range(0, len(times_ms), 1, len(times_ms))
        return rows.selectExpr("id", f"{self.sleep(duration)} AS {column}")

    def run(self, times_ms: Sequence[int], pause_s: float = 0) -> None:
        consume(self.sleepers(times_ms))
        time.sleep(self.pace * pause_s)

    def lose_executor_after(self, seconds: float) -> None:
        if self.pace:
            threading.Timer(seconds, self.spark.sparkContext._jsc.sc().killAndReplaceExecutor, ["0"]).start()


def uneven_times(seed: int, count: int, median_ms: int, spread: float = 0.8) -> list[int]:
    generator = random.Random(seed)
    return [round(median_ms * generator.lognormvariate(0, spread)) for _ in range(count)]


def in_threads(threads: int, items: int, work: Callable[[int], None]) -> None:
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(items)))


def uneven(driver: Driver) -> None:
    """Two scans with long tails meet in a join, whose tasks are uneven too."""
    left, right = driver.sleepers(uneven_times(1, 40, 600)), driver.sleepers(uneven_times(2, 14, 1000), "other")
    joined = left.join(right, "id").repartition(7, "id")
    consume(joined.selectExpr("slept", "other", driver.sleep("200 + 80 * id")))


def thread_pool(driver: Driver) -> None:
    """Three threads work through seven queries, each with a pause on the driver, and a last query follows."""
    in_threads(3, 7, lambda item: driver.run(uneven_times(item, 3 + 2 * item, 600), pause_s=0.8))
    driver.run([1000] * 6)


def own_threads(driver: Driver) -> None:
    """Each of three threads has its own list of queries."""
    lists = [[(24, 700), (3, 1500)], [(2, 900), (6, 500), (2, 1200), (10, 600), (1, 800)], [(12, 1100), (16, 400)]]

    def work(thread: int) -> None:
        time.sleep(0.3 * thread * driver.pace)
        for count, median_ms in lists[thread]:
            driver.run(uneven_times(count, count, median_ms, 0.3), pause_s=0.5 * thread)

    in_threads(3, 3, work)


def fair_pools(driver: Driver) -> None:
    """A long query shares the cores with a thread of short ones."""

    def work(thread: int) -> None:
        driver.spark.sparkContext.setLocalProperty("spark.scheduler.pool", f"pool{thread}")
        for times_ms in [[800] * 4] * 6 if thread else [uneven_times(5, 64, 700, 0.3)]:
            driver.run(times_ms, pause_s=0.2)

    in_threads(2, 2, work)


def two_steps(driver: Driver) -> None:
    driver.run(uneven_times(3, 22, 700))
    driver.run([1400] * 5)


def default_partitions(driver: Driver) -> None:
    """Spark chooses the number of tasks: for a range, and for a shuffle that AQE merges."""
    consume(driver.spark.range(480).selectExpr(driver.sleep("50")))
    rows = driver.spark.range(0, 4000, 1, 2).selectExpr("id", "repeat(uuid(), 300) AS padding").repartition("id")
    consume(rows.selectExpr("padding", driver.sleep("8 + id % 2")))


def long_queue(driver: Driver) -> None:
    driver.run([1000] * 72)


def lost_executor(driver: Driver) -> None:
    driver.run([100] * 2)
    driver.lose_executor_after(2.5)
    driver.run([1000] * 56)


def many_tables(driver: Driver) -> None:
    """Four threads load ten tables, each with a shuffle."""

    def work(table: int) -> None:
        rows = driver.sleepers(uneven_times(20 + table, 2 + table * 7 % 11, 600, 0.5)).repartition(2, "id")
        consume(rows.selectExpr("slept", driver.sleep("150")))

    driver.run([900] * 3, pause_s=0.5)
    in_threads(4, 10, work)


def two_pipelines(driver: Driver) -> None:
    """One thread runs wide queries, and another narrow ones with long pauses."""

    def work(thread: int) -> None:
        time.sleep(0.4 * thread * driver.pace)
        for step in range(3 + thread):
            driver.run(uneven_times(40 + step, 3 if thread else 26, 650, 0.4), pause_s=1.0 if thread else 0.3)

    in_threads(2, 2, work)


def fair_reports(driver: Driver) -> None:
    """Three users, each in a pool, run two queries of different widths."""

    def work(user: int) -> None:
        driver.spark.sparkContext.setLocalProperty("spark.scheduler.pool", f"user{user}")
        for step in range(2):
            driver.run(uneven_times(50 + user + step, (5, 14, 30)[user], (1200, 700, 450)[user], 0.4), pause_s=0.4)

    in_threads(3, 3, work)


def star(driver: Driver) -> None:
    """Two small tables are broadcast to a scan, which is then aggregated."""
    rows = driver.sleepers(uneven_times(60, 50, 700, 0.5))
    for number in range(2):
        small = driver.sleepers(uneven_times(61 + number, 5 + 4 * number, 900, 0.3), f"small{number}")
        rows = rows.join(small.hint("broadcast"), "id", "left")
    consume(rows.repartition(10, "id").selectExpr("*", driver.sleep("200 + id % 3")))


def iterations(driver: Driver) -> None:
    for step in range(8):
        driver.run(uneven_times(70 + step, 11, 400, 0.3), pause_s=0.15)


def default_range(driver: Driver) -> None:
    """A range that Spark cuts by the cores feeds a shuffle of a fixed size."""
    rows = driver.spark.range(900).selectExpr("id", f"{driver.sleep('45')} AS slept").repartition(12, "id")
    consume(rows.selectExpr("slept", driver.sleep("25 + id % 2")))


def wide_then_narrow(driver: Driver) -> None:
    driver.run(uneven_times(80, 60, 900, 0.3), pause_s=1)
    driver.run([1500] * 6)


def lost_shuffle(driver: Driver) -> None:
    """An executor is lost with the shuffle files that it had written."""
    driver.run([100] * 2)
    driver.lose_executor_after(2)
    rows = driver.sleepers(uneven_times(90, 48, 800, 0.3)).repartition(12, "id")
    consume(rows.selectExpr("slept", driver.sleep("250 + id % 2")))


Settings = Callable[[int], Mapping[str, object]]
# Executors start on the machine's few cores, where they would otherwise slow down each other's first tasks.
QUICK_START = {"spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
FAIR = {"spark.scheduler.mode": "FAIR"}


def local(settings: Mapping[str, object] | None = None) -> Settings:
    return lambda cores: {"spark.master": f"local[{cores}]", **NO_BROADCAST, **(settings or {})}


def two_executors(cores: int) -> dict[str, object]:
    return {"spark.master": f"local-cluster[2,{cores // 2},1024]", **QUICK_START}


def dynamic(cores: int) -> dict[str, object]:
    return {
        "spark.master": "local-cluster[3,4,1024]",
        "spark.executor.cores": 4,
        "spark.dynamicAllocation.enabled": "true",
        "spark.dynamicAllocation.shuffleTracking.enabled": "true",
        "spark.dynamicAllocation.maxExecutors": cores // 4,
        **QUICK_START,
    }


@dataclass
class Shape:
    name: str
    job: Callable[[Driver], None]
    cores: Sequence[int]
    settings: Settings


SHAPES = [
    Shape("uneven", uneven, (3, 6, 16), local({**NO_AQE, "spark.sql.shuffle.partitions": 2})),
    Shape("thread-pool", thread_pool, (3, 6, 16), local()),
    Shape("own-threads", own_threads, (3, 6, 16), local()),
    Shape("fair-pools", fair_pools, (4, 8, 16), local(FAIR)),
    Shape("task-cpus", two_steps, (4, 7, 16), local({"spark.task.cpus": 2})),
    Shape("default-partitions", default_partitions, (4, 6, 16), local({"spark.shuffle.compress": "false"})),
    Shape("dynamic", long_queue, (4, 8, 12), dynamic),
    Shape("lost-executor", lost_executor, (4, 8, 16), two_executors),
    # The simulator was not tuned on the rest.
    Shape("many-tables", many_tables, (4, 8, 16), local()),
    Shape("two-pipelines", two_pipelines, (4, 8, 16), local()),
    Shape("fair-reports", fair_reports, (4, 8, 16), local(FAIR)),
    Shape("star", star, (4, 8, 24), local()),
    Shape("iterations", iterations, (6, 12, 36), local({"spark.task.cpus": 3})),
    Shape("default-range", default_range, (4, 8, 16), local()),
    Shape("dynamic-steps", wide_then_narrow, (4, 8), dynamic),
    Shape("lost-shuffle", lost_shuffle, (4, 8), two_executors),
]


def plant(folder: Path, names: Sequence[str]) -> None:
    shapes = [shape for shape in SHAPES if not names or shape.name in names]
    with open_lab() as lab:
        # Otherwise only the first run of a job would pay for loading Spark's classes and compiling its code.
        with lab.application("warm-up", local()(2)) as spark:
            for shape in shapes:
                shape.job(Driver(spark, pace=0))
        for shape in shapes:
            for cores in shape.cores:
                with lab.application(shape.name, shape.settings(cores), folder / f"{shape.name}-{cores}.zstd") as spark:
                    shape.job(Driver(spark))


def score(folder: Path, program: str) -> None:
    def duration_ms(shape: Shape, seen: int, cores: int) -> int:
        log = folder / f"{shape.name}-{seen}.zstd"
        command = [program, "report", str(log), "--format", "json", "--cores", str(cores)]
        report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        return next(point["durationMs"] for point in report["sizing"]["curve"] if point["cores"] == cores)

    print("| Job | Cores | Mean error | Largest |\n|---|---|--:|--:|")
    for shape in SHAPES:
        if not (folder / f"{shape.name}-{shape.cores[-1]}.zstd").exists():
            continue
        errors = [
            abs(duration_ms(shape, seen, other) / duration_ms(shape, other, other) - 1)
            for seen, other in itertools.permutations(shape.cores, 2)
        ]
        cores = ", ".join(map(str, shape.cores))
        print(f"| `{shape.name}` | {cores} | {statistics.mean(errors):.1%} | {max(errors):.1%} |")


if __name__ == "__main__":
    if sys.argv[1] == "plant":
        plant(Path(sys.argv[2]).resolve(), sys.argv[3:])
    else:
        score(Path(sys.argv[2]), sys.argv[3])
