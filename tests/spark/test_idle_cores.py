"""Runs jobs that leave cores idle on real Spark, then again with the fix that Skewscope prints for them, unedited.

usage: test_idle_cores.py BUILD_FOLDER [-k PATTERN] [other unittest options]

The findings depend on the tasks' CPU time, so the machine must be idle.
"""

from __future__ import annotations

import re
import sys
import time
import unittest
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from pyspark.sql import DataFrame, SparkSession

from cluster import two_hosts
from lab import NO_AQE, Lab, busywork, consume, open_lab, sleep
from report import findings
from test_fixes import compile_scala, fingerprint

Function = Callable[..., Any]
# A job gets the function that the fix defines, or None before the fix and where the fix is only settings.
Job = Callable[[SparkSession, Function | None], DataFrame]
ROWS = 120_000
SMALL_EXECUTORS = {"spark.executor.memory": "512m", "spark.executor.cores": 2}


def digests(rows: DataFrame) -> DataFrame:
    return rows.selectExpr(busywork(*rows.columns, kib=16))


def wait_for_executors(spark: SparkSession) -> None:
    while spark.sparkContext.defaultParallelism < 4:
        time.sleep(0.2)
    consume(spark.range(0, 8, 1, 8).selectExpr(sleep("200")))


def in_pyspark(spark: SparkSession, code: str) -> Function | None:
    names: dict[str, Any] = {"spark": spark}
    exec(code, names)
    defined = re.search(r"^def (\w+)", code, re.MULTILINE)
    return names[defined[1]] if defined else None


def in_sql(spark: SparkSession, code: str) -> Function | None:
    *settings, query = code.split(";")
    for setting in settings:
        spark.sql(setting)

    def select(rows: DataFrame) -> DataFrame:
        rows.createOrReplaceTempView(re.findall(r"FROM (\w+)", query)[0])
        return spark.sql(query)

    return select if query.strip() else None


class IdleCoresOnSpark(unittest.TestCase):
    build: Path
    lab: Lab
    log: Path
    scala_snippets: ClassVar[set[str]] = set()

    @classmethod
    def setUpClass(cls) -> None:
        cls.lab = cls.enterClassContext(open_lab())
        cls.log = cls.lab.folder / "run.zstd"
        with cls.lab.application("prepare") as spark:
            spark.range(0, ROWS, 1, 1).selectExpr("md5(string(id))").write.text(cls.lab.path("notes"))

    def findings_of(self, cause: str) -> list[dict[str, Any]]:
        return [finding for finding in findings(self.build, self.log) if finding["cause"] == cause]

    def check(self, cause: str, names: str, job: Job, settings: Mapping[str, object] | None = None) -> None:
        """Runs `job`, and then again with each fix in `names`."""
        settings = {"spark.master": "local[4]", **(settings or {})}
        with self.lab.application("slow", settings, self.log) as spark:
            expected = fingerprint(job(spark, None))
        found = self.findings_of(cause)
        self.assertTrue(found, [finding["summary"] for finding in findings(self.build, self.log)])
        for name in names.split():
            fix = next(fix for fix in found[0]["fixes"] if fix["fix"] == name)
            self.scala_snippets.add(fix["scala"])
            starts_spark = "SparkSession.builder" in fix["pyspark"]
            for language, apply in (("pyspark", in_pyspark), ("sql", in_sql))[: 1 if starts_spark else 2]:
                if not fix[language]:
                    continue
                with self.subTest(name, code=fix[language]):
                    start = fix[language] if starts_spark else None
                    with self.lab.application("fixed", settings, self.log, start) as spark:
                        function = None if starts_spark else apply(spark, fix[language])
                        self.assertEqual(fingerprint(job(spark, function)), expected)
                    self.assertEqual([each["summary"] for each in self.findings_of(cause)], [])

    def test_fix_partition_jdbc(self) -> None:
        url, properties = "jdbc:derby:memory:shop;create=true", {"fetchsize": "1000"}
        with self.lab.application("prepare") as spark:
            spark.range(0, ROWS, 1, 1).write.jdbc(url, "ledger")

        def job(spark: SparkSession, read: Function | None) -> DataFrame:
            return digests(read(spark, url, "ledger", '"id"', properties) if read else spark.read.jdbc(url, "ledger"))

        self.check("low-parallelism", "partition-jdbc", job)

    def test_fix_small_input(self) -> None:
        def job(spark: SparkSession, spread: Function | None) -> DataFrame:
            notes = spark.read.text(self.lab.path("notes"))
            return digests(spread(notes) if spread else notes)

        self.check("low-parallelism", "more-partitions split-input", job)

    def test_fix_coalesce(self) -> None:
        def job(spark: SparkSession, spread: Function | None) -> DataFrame:
            rows = digests(spark.range(0, ROWS, 1, 8))
            return spread(rows) if spread else rows.coalesce(1)

        self.check("low-parallelism", "more-partitions", job)

    def test_fix_merged_shuffle(self) -> None:
        def job(spark: SparkSession, _: Function | None) -> DataFrame:
            return digests(spark.range(0, ROWS, 1, 4).selectExpr(f"id % {ROWS} AS code").distinct())

        self.check("low-parallelism", "more-partitions", job, {"spark.sql.shuffle.partitions": 16})

    def test_fix_rdd_input(self) -> None:
        def job(spark: SparkSession, spread: Function | None) -> DataFrame:
            spark.sparkContext.range(0, 4, 1, 4).count()  # starts the Python workers
            lines = spark.sparkContext.textFile(self.lab.path("notes"), 1)
            lengths = (spread(lines) if spread else lines).map(lambda line: len(line) + sum(range(3000)))
            return spark.sql(f"SELECT {lengths.sum()}")

        self.check("low-parallelism", "more-partitions", job)

    def test_fix_tiny_tasks_of_a_shuffle(self) -> None:
        def job(spark: SparkSession, _: Function | None) -> DataFrame:
            return spark.range(0, 3000, 1, 2).selectExpr("id % 700 AS code").groupBy("code").count()

        settings = {**NO_AQE, "spark.sql.shuffle.partitions": 3000}
        self.check("tiny-tasks", "fewer-partitions enable-aqe", job, settings)

    def test_fix_tiny_tasks_of_an_input(self) -> None:
        def job(spark: SparkSession, merge: Function | None) -> DataFrame:
            rows = spark.range(0, 3000, 1, 3000)
            return merge(rows) if merge else rows

        self.check("tiny-tasks", "fewer-partitions", job)

    def test_fix_overlap_waits(self) -> None:
        def job(spark: SparkSession, _: Function | None) -> DataFrame:
            return spark.range(0, 16, 1, 16).selectExpr("id", sleep("800"))

        self.check("blocked-tasks", "overlap-waits", job)

    def test_fix_shorten_plan(self) -> None:
        def job(spark: SparkSession, cut: Function | None) -> DataFrame:
            rows = spark.range(0, 100, 1, 1)
            consume(rows)
            for step in range(110):
                # Spark neither merges nor drops a filter on rand().
                rows = rows.where(f"rand({step}) < 0.999999999")
                rows = cut(rows) if cut and step % 25 == 24 else rows
            time.sleep(6)  # stands in for the analysis of a plan that is far longer still
            return rows

        self.check("driver-time", "shorten-plan", job)

    def test_fix_semi_join(self) -> None:
        def job(spark: SparkSession, keep: Function | None) -> DataFrame:
            rows = spark.range(0, 5000, 1, 4)
            return keep(rows, spark.range(0, 900, 3)) if keep else rows.where(rows.id.isin(*range(0, 900, 3)))

        with self.lab.application("slow", log=self.log) as spark:
            expected = fingerprint(job(spark, None))
        fix = self.findings_of("long-in-list")[0]["fixes"][0]
        self.scala_snippets.add(fix["scala"])
        with self.lab.application("fixed", log=self.log) as spark:
            self.assertEqual(fingerprint(job(spark, in_pyspark(spark, fix["pyspark"]))), expected)
            spark.range(0, 5000, 1, 4).createOrReplaceTempView("left_df")
            spark.range(0, 900, 3).createOrReplaceTempView("wanted")
            self.assertEqual(fingerprint(spark.sql(fix["sql"])), expected)
        self.assertEqual(self.findings_of("long-in-list"), [])

    def check_on_two_hosts(self, cause: str, names: str, job: Job, settings: Mapping[str, object]) -> None:
        with two_hosts(self.lab.folder) as master:
            self.check(cause, names, job, {"spark.master": master, **SMALL_EXECUTORS, **settings})

    def test_fix_on_a_cluster_locality_wait(self) -> None:
        def job(spark: SparkSession, _: Function | None) -> DataFrame:
            wait_for_executors(spark)
            # One task writes the whole shuffle, so all its readers prefer that task's host.
            return spark.range(0, 24, 1, 1).repartition(24).selectExpr("id", sleep("600"))

        self.check_on_two_hosts("locality-wait", "lower-locality-wait", job, NO_AQE)

    def test_fix_on_a_cluster_keep_executors(self) -> None:
        dynamic = {"enabled": "true", "shuffleTracking.enabled": "true", "schedulerBacklogTimeout": "9s"}
        settings = {f"spark.dynamicAllocation.{key}": value for key, value in dynamic.items()}
        self.check_on_two_hosts(
            "waiting-for-executors", "keep-executors", lambda spark, _: spark.range(0, 100, 1, 2), settings
        )

    def test_fix_on_a_cluster_larger_blocks(self) -> None:
        def job(spark: SparkSession, _: Function | None) -> DataFrame:
            wait_for_executors(spark)
            return spark.range(0, 100_000, 1, 100).selectExpr("id % 50021 AS code").distinct()

        # One request at a time makes loopback as slow as a network.
        one_by_one = {"spark.reducer.maxReqsInFlight": 1, "spark.reducer.maxBlocksInFlightPerAddress": 1}
        self.check_on_two_hosts("slow-fetch", "larger-blocks", job, {**NO_AQE, **one_by_one})

    def test_scala_compiles(self) -> None:
        """Runs after the fixes, whose snippets it takes."""
        self.assertTrue(self.scala_snippets)
        compile_scala(self.scala_snippets, self.lab.folder)


if __name__ == "__main__":
    IdleCoresOnSpark.build = Path(sys.argv.pop(1)).resolve()
    unittest.main(warnings="ignore")  # PySpark leaves sockets to the garbage collector
