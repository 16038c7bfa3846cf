"""Runs slow jobs, and each again with its fix, on two task slots. `time_to_win.py` reads the logs.

usage: pairs.py FOLDER [NAME...]
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession

from lab import NO_AQE, NO_BROADCAST, Lab, busywork, consume, open_lab

ROWS = 1_200_000
SMALL_SPLITS = {
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1m",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "512k",
}


def orders(spark: SparkSession, hot: str, rows: int = ROWS) -> DataFrame:
    key = f"IF(id % 10 < 9, {hot}, id % 49999) AS customer_id"
    return spark.range(0, rows, 1, 16).selectExpr("id AS order_id", key, "xxhash64(id) AS token")


def customers(spark: SparkSession) -> DataFrame:
    return spark.range(0, 50_000, 1, 2).selectExpr("id AS customer_id", "md5(string(id)) AS name")


def digest(rows: DataFrame, *columns: str) -> None:
    consume(rows.selectExpr(busywork(*columns, kib=18)))


def enable_aqe(lab: Lab, spark: SparkSession, fixed: bool) -> None:
    for key, value in (SMALL_SPLITS if fixed else NO_AQE).items():
        spark.conf.set(key, value)
    digest(orders(spark, "7731").join(customers(spark), "customer_id"), "token", "name")


def broadcast(lab: Lab, spark: SparkSession, fixed: bool) -> None:
    small = customers(spark).hint("broadcast") if fixed else customers(spark)
    digest(orders(spark, "512").join(small, "customer_id"), "token", "name")


def split_nulls(lab: Lab, spark: SparkSession, fixed: bool) -> None:
    left = orders(spark, "NULL")
    joined = (left.where("customer_id IS NOT NULL") if fixed else left).join(customers(spark), "customer_id", "left")
    if fixed:
        joined = joined.unionByName(left.where("customer_id IS NULL"), allowMissingColumns=True)
    digest(joined, "token", "name")


def salt(lab: Lab, spark: SparkSession, fixed: bool) -> None:
    left, right, keys = orders(spark, "90"), customers(spark), ["customer_id"]
    if fixed:
        left = left.selectExpr("*", "IF(customer_id = 90, pmod(hash(order_id), 16), 0) AS salt")
        right = right.selectExpr("*", "explode(sequence(0, IF(customer_id = 90, 15, 0))) AS salt")
        keys.append("salt")
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    digest(left.join(right, keys), "token", "name")


def rebalance(lab: Lab, spark: SparkSession, fixed: bool) -> None:
    rows = orders(spark, "0")
    spark.conf.set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1m")
    hint = "REBALANCE" if fixed else "REPARTITION"
    digest(spark.sql(f"SELECT /*+ {hint}(customer_id) */ * FROM {{rows}}", rows=rows), "token")


def split_input(lab: Lab, spark: SparkSession, fixed: bool) -> None:
    spark.conf.set("spark.sql.files.maxPartitionBytes", "1m")
    digest(spark.read.text(lab.path("even_files" if fixed else "uneven_files")), "value")


def more_partitions(lab: Lab, spark: SparkSession, fixed: bool) -> None:
    rows = spark.read.text(lab.path("even_files"))
    digest(rows if fixed else rows.coalesce(1), "value")


def fix_failure(lab: Lab, spark: SparkSession, fixed: bool) -> None:
    def upload(rows: Iterator[int]) -> None:
        time.sleep(2)
        task = TaskContext.get()
        if not fixed and task.partitionId() % 2 == 0 and task.attemptNumber() < 2:
            raise ConnectionResetError("the store closed the connection")

    spark.sparkContext.range(0, 1000, 1, 10).foreachPartition(upload)


PAIRS: list[Callable[[Lab, SparkSession, bool], None]] = [
    enable_aqe,
    broadcast,
    split_nulls,
    salt,
    rebalance,
    split_input,
    more_partitions,
    fix_failure,
]


def prepare(lab: Lab) -> None:
    """Writes the input files, and warms the JVM so that the first pair is timed like the rest."""
    with lab.application("prepare", NO_BROADCAST) as spark:
        for table, start, end, files in (
            ("even_files", 0, ROWS, 16),
            ("uneven_files", 0, ROWS // 10, 15),
            ("uneven_files", ROWS // 10, ROWS, 1),
        ):
            lines = spark.range(start, end, 1, files).selectExpr("string(xxhash64(id))")
            lines.write.mode("append").text(lab.path(table), compression="gzip")
        digest(orders(spark, "1", ROWS // 4).join(customers(spark), "customer_id"), "token", "name")


def main(folder: Path, names: list[str]) -> None:
    with open_lab() as lab:
        prepare(lab)
        for pair in PAIRS:
            name = pair.__name__.replace("_", "-")
            if names and name not in names:
                continue
            for run, fixed in (("before", False), ("after", True)):
                settings = {**NO_BROADCAST, "spark.master": "local[2,4]"}
                with lab.application(name, settings, folder / f"{name}.{run}.zstd") as spark:
                    started = time.monotonic()
                    pair(lab, spark, fixed)
                    print(f"{name} {run}: {time.monotonic() - started:.1f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
