"""Runs the job behind the bundled sample: a left join on a key that is mostly NULL.

usage: sample.py LOG
"""

from __future__ import annotations

import sys
from pathlib import Path

from pyspark.sql import SparkSession

from lab import Lab, open_lab

EVENTS = 7_000_000
USERS = 2_000_000


def write_tables(lab: Lab) -> None:
    with lab.application("prepare") as spark:
        # Some users are far busier than others, so that the ordinary tasks differ too.
        user = f"bigint(pow(pmod(xxhash64(id), 1000003) / 1000003, 2.2) * {USERS}) + 1000"
        spark.range(0, EVENTS, 1, 48).selectExpr(
            f"IF(pmod(hash(id), 100) < 68, NULL, {user}) AS user_id",
            "date_add(date'2024-11-01', int(id % 30)) AS day",
            "pmod(hash(id, 1), 20000) AS cents",
            "base64(unhex(sha2(string(id), 384))) AS receipt",
        ).write.parquet(lab.path("events"))
        spark.range(1000, USERS + 1000, 1, 16).selectExpr(
            "id AS user_id",
            "element_at(array('DE', 'ES', 'FR', 'IN', 'JP', 'BR', 'US'), int(id % 7) + 1) AS country",
            "sha2(string(id), 512) AS signing_key",
        ).write.parquet(lab.path("users"))


def daily_revenue(spark: SparkSession, lab: Lab) -> None:
    read = spark.read
    events = read.schema("user_id long, day date, cents int, receipt string").parquet(lab.path("events"))
    users = read.schema("user_id long, country string, signing_key string").parquet(lab.path("users"))
    signature = "crc32(sha2(repeat(concat_ws('', receipt, signing_key), 220), 512))"
    verified = events.join(users, "user_id", "left").selectExpr("*", f"IF({signature} % 50 = 0, 0, cents) AS paid")
    by_user = verified.groupBy("user_id", "country", "day").sum("paid").withColumnRenamed("sum(paid)", "spent")
    revenue = by_user.groupBy("country", "day").agg({"spent": "sum", "user_id": "count"})
    spark.sparkContext.setJobDescription("Revenue by country and day")
    spark.sparkContext.setLocalProperty("callSite.short", "parquet at sample.py")
    revenue.toDF("country", "day", "cents", "buyers").repartition(8, "day").write.parquet(lab.path("revenue_daily"))


def main(log: Path) -> None:
    settings = {
        "spark.master": "local-cluster[4,2,1024]",
        "spark.executor.memory": "1g",
        "spark.memory.fraction": 0.4,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 8,
        "spark.sql.files.maxPartitionBytes": "16m",
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
    }
    with open_lab() as lab:
        write_tables(lab)
        with lab.application("daily-revenue", settings, log) as spark:
            daily_revenue(spark, lab)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
