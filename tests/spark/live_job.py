"""A job to attach to, for Spark 2.4 to 4.x. Its last join waits in one task until the file `release` exists in the
working folder; then it writes `idle`, and stops once `stop` exists."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from pyspark import TaskContext
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

FOLDER = os.getcwd()


def wait_for(name: str) -> None:
    deadline = time.monotonic() + 900
    while not os.path.exists(os.path.join(FOLDER, name)) and time.monotonic() < deadline:
        time.sleep(0.1)


def fail_once(index: int, rows: Iterator[int]) -> Iterator[int]:
    if index == 3 and TaskContext.get().attemptNumber() == 0:
        raise ValueError("the lookup service is busy")
    return rows


def hold_guests(user_id: int | None, event_id: int) -> int:
    if user_id is None and event_id == 1:
        wait_for("release")
    return event_id


spark = (
    SparkSession.builder.appName("live-revenue")
    .config("spark.sql.shuffle.partitions", 50)
    .config("spark.sql.adaptive.coalescePartitions.enabled", "false")
    .config("spark.sql.autoBroadcastJoinThreshold", -1)
    .config("spark.hadoop.fs.s3a.access.key", "example-access-key")
    .getOrCreate()
)
spark.sparkContext.parallelize(range(12), 12).mapPartitionsWithIndex(fail_once).count()

user_id = F.when(F.col("id") % 2 == 0, F.col("id") / 2 % 5000).cast("long")
spark.range(0, 60000, 1, 4).select(F.col("id").alias("event_id"), user_id.alias("user_id")).write.parquet("events")
events = spark.read.parquet("events")
users = spark.range(0, 5000, 1, 2).select(F.col("id").alias("user_id"), (F.col("id") % 7).alias("country"))

events.join(F.broadcast(users), "user_id").groupBy("country").agg(F.sum("event_id")).collect()

events.groupBy("user_id").count().createOrReplaceTempView("visits")
spark.sql(
    "SELECT * FROM visits a JOIN visits b USING (user_id) WHERE a.user_id < (SELECT max(id) FROM range(9))"
    " AND b.user_id < (SELECT max(id) FROM range(9))"
).collect()

held = F.udf(hold_guests, "long")(F.coalesce("user_id", "country"), "event_id")
events.join(users, "user_id", "left").select(held.alias("held")).agg(F.max("held")).collect()

open("idle", "w").close()
wait_for("stop")
spark.stop()
