"""Runs jobs with a costly operator on real Spark, then again with the fix that Skewscope prints for them, unedited.

usage: test_costly_operators.py BUILD_FOLDER [-k PATTERN] [other unittest options]
"""

from __future__ import annotations

import inspect
import re
import sys
import unittest
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import udf

from costly_operators import SETTINGS, SLOW, VARIANTS, Job, days, pair_rdds, register, shorten, tidy, write_tables
from lab import Lab, open_lab
from report import findings
from test_fixes import compile_scala

# For each job: its cause, and the rest of its query around the rows that the fix gives.
CASES = {
    "formatted-day": ("unpruned-scan", "SELECT * FROM fixed"),
    "shuffled-join": ("missed-broadcast", "SELECT sku, weight, label, title FROM fixed"),
    "late-broadcast": ("missed-broadcast", "SELECT sku, weight, label, title FROM fixed"),
    "range-join": ("nested-loop-join", "SELECT sku, weight, price FROM fixed"),
    "or-join": ("nested-loop-join", "SELECT member FROM fixed"),
    "cartesian-product": ("nested-loop-join", "SELECT member FROM fixed"),
    "repeated-keys": ("row-explosion", "SELECT region, depot, max(weight) FROM fixed GROUP BY ALL"),
    "selective-join-last": (
        "row-explosion",
        "SELECT sku, dock, title FROM fixed JOIN depots USING (depot) JOIN articles USING (sku)",
    ),
    "paired-duplicates": (
        "row-explosion",
        "SELECT DISTINCT sku, a.ship_day AS early, b.ship_day AS late FROM fixed a JOIN fixed b USING (sku)",
    ),
    "prefix": ("unpruned-scan", "SELECT * FROM fixed"),
    "number-as-text": ("unpruned-scan", "SELECT * FROM fixed"),
    "not-in": ("nested-loop-join", "SELECT phone FROM fixed"),
    "shuffled-right": ("missed-broadcast", "SELECT weight, label, title FROM fixed"),
    **{f"shuffled-{kind}": ("missed-broadcast", "SELECT weight, label FROM fixed") for kind in ("semi", "anti")},
    **{f"or-{kind}": ("nested-loop-join", "SELECT email, phone FROM fixed") for kind in ("semi", "anti")},
    **{f"or-{kind}": ("nested-loop-join", "SELECT member FROM fixed") for kind in ("right", "full")},
    **{f"range-{kind}": ("nested-loop-join", "SELECT sku, weight FROM fixed") for kind in ("inner", "semi", "anti")},
}


def printed_function(code: str) -> Callable[..., Any]:
    names: dict[str, Any] = {}
    exec(code, names)
    return names[re.findall(r"^def (\w+)", code, re.MULTILINE)[0]]


def fixed_rows(spark: SparkSession, fix: dict[str, Any], language: str) -> DataFrame:
    if language == "sql":
        return spark.sql(fix["sql"])
    function = printed_function(fix["pyspark"])
    return function(*map(spark.table, inspect.signature(function).parameters))


class CostlyOperatorsOnSpark(unittest.TestCase):
    build: Path
    lab: Lab
    schemas: dict[str, str]
    scala_snippets: ClassVar[set[str]] = set()

    @classmethod
    def setUpClass(cls) -> None:
        cls.lab = cls.enterClassContext(open_lab())
        # A finding must win a second, also on a quick machine.
        cls.schemas = write_tables(cls.lab, copies={"parcels": 3, "tickets": 4, "buyers": 4})

    def fixes_for(self, cause: str) -> list[dict[str, Any]]:
        """Those of the last run; none if it has no finding of that cause."""
        found = [finding for finding in findings(self.build, self.lab.folder / "run.zstd") if finding["cause"] == cause]
        fixes = found[0]["fixes"] if found else []
        self.scala_snippets.update(fix["scala"] for fix in fixes if fix["scala"])
        return fixes

    def rows_of(self, job: Job, run: Callable[[SparkSession], DataFrame]) -> tuple[int, ...]:
        """Equal for equal multisets of rows."""
        with self.lab.application("job", {**SETTINGS, **job.settings}, self.lab.folder / "run.zstd") as spark:
            register(spark, self.lab, self.schemas, job)
            return tuple(run(spark).selectExpr("count(*)", "sum(hash(*))").first())

    def check(self, name: str) -> None:
        job, (cause, rest) = {**SLOW, **VARIANTS}[name], CASES[name]
        if name == "repeated-keys":  # among more tasks, one is often a straggler, whose finding then owns the stage
            job = replace(job, inputs=days(2))
        expected = self.rows_of(job, lambda spark: spark.sql(job.sql))
        self.assertGreater(expected[0], 0)
        fix = self.fixes_for(cause)[0]
        for language in ("pyspark", "sql"):

            def run(spark: SparkSession, language: str = language) -> DataFrame:
                return spark.sql(rest.replace("fixed", "{fixed}"), fixed=fixed_rows(spark, fix, language))

            with self.subTest(language, code=fix[language]):
                self.assertEqual(self.rows_of(job, run), expected)
                self.assertEqual(self.fixes_for(cause), [])

    def test_fix_arrow_udf(self) -> None:
        """The function still runs for each row, so the finding may stay. It must no longer offer this code."""
        job = SLOW["chained-udfs"]
        expected = self.rows_of(job, lambda spark: spark.sql(job.sql))
        with_arrow = printed_function(self.fixes_for("python-udf")[1]["pyspark"])

        def run(spark: SparkSession) -> DataFrame:
            return spark.table("parcels").select(with_arrow(udf(shorten))(with_arrow(udf(tidy))("label")))

        self.assertEqual(self.rows_of(job, run), expected)
        self.assertEqual([fix for fix in self.fixes_for("python-udf") if fix["pyspark"]], [])

    def test_fix_rdd_join(self) -> None:
        def pairs_of(join: Callable[[RDD, RDD], RDD]) -> int:
            with self.lab.application("job", log=self.lab.folder / "run.zstd") as spark:
                return join(*pair_rdds(spark)).map(lambda pair: zlib.crc32(repr(pair).encode())).sum()

        def small_first(join: Callable[[RDD, RDD], RDD]) -> Callable[[RDD, RDD], RDD]:
            return lambda large, small: join(small, large)

        for join in (RDD.join, RDD.leftOuterJoin, RDD.rightOuterJoin):
            order = small_first if join is RDD.rightOuterJoin else lambda same: same
            with self.subTest(join.__name__):
                expected = pairs_of(order(join))
                printed = printed_function(self.fixes_for("missed-broadcast")[0]["pyspark"])
                self.assertEqual(pairs_of(order(printed)), expected)
                self.assertEqual(self.fixes_for("missed-broadcast"), [])

    def test_scala_compiles(self) -> None:
        """Runs after the fixes, whose snippets it takes."""
        self.assertTrue(self.scala_snippets)
        compile_scala(self.scala_snippets, self.lab.folder)


if __name__ == "__main__":
    CostlyOperatorsOnSpark.build = Path(sys.argv.pop(1)).resolve()
    for each in CASES:
        setattr(CostlyOperatorsOnSpark, f"test_fix_{each.replace('-', '_')}", lambda self, name=each: self.check(name))
    unittest.main(warnings="ignore")  # PySpark leaves sockets to the garbage collector
