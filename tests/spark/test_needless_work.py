"""Runs jobs that do needless work on real Spark, then again with the fix that Skewscope prints for them, unedited.

usage: test_needless_work.py BUILD_FOLDER [-k PATTERN] [other unittest options]
"""

from __future__ import annotations

import re
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession

from lab import JOBS as FOLDER
from lab import Lab, open_lab, read_events, read_log, write_log
from needless_work import JOBS, Run, run_job, tiny_files, write_tables
from report import findings
from test_fixes import compile_scala

SCAN_ROWS = 20_000


def printed_function(code: str) -> Callable[..., Any]:
    names: dict[str, Any] = {}
    exec(code, names)
    return names[re.findall(r"^def (\w+)", code, re.MULTILINE)[0]]


def run_sql(spark: SparkSession, code: str) -> DataFrame:
    return [spark.sql(statement) for statement in code.split(";")][-1]


class NeedlessWorkOnSpark(unittest.TestCase):
    build: Path
    lab: Lab
    log: Path
    scala_snippets: ClassVar[set[str]] = set()

    @classmethod
    def setUpClass(cls) -> None:
        cls.lab = cls.enterClassContext(open_lab())
        cls.log = cls.lab.folder / "run.zstd"
        write_tables(cls.lab, SCAN_ROWS)

    def findings_of(self, cause: str) -> list[dict[str, Any]]:
        return [finding for finding in findings(self.build, self.log) if finding["cause"] == cause]

    def fix_for(self, name: str, cause: str) -> dict[str, Any]:
        """From the job's recorded log, so that the speed of this machine does not decide whether there is a finding."""
        recorded = read_log(FOLDER.parent / "fixtures" / "needless" / f"{name}.zstd").decode()
        write_log(recorded.replace("file:/data/", f"file:{self.lab.folder}/"), self.log)
        fix = self.findings_of(cause)[0]["fixes"][0]
        self.scala_snippets.add(fix["scala"])
        return fix

    def check(self, name: str, cause: str, **reruns: Callable[[Run, str], object]) -> None:
        """Each rerun gets the code in the language that it is named after."""
        fix = self.fix_for(name, cause)
        expected = run_job(self.lab, name, self.log)
        self.assertTrue(expected)
        for language, rerun in reruns.items():

            def work(spark: SparkSession, code: str = fix[language], rerun: Any = rerun) -> object:
                return rerun(Run(spark, self.lab), code)

            with self.subTest(language, code=fix[language]):
                self.assertEqual(run_job(self.lab, name, self.log, work), expected)
                self.assertEqual(self.findings_of(cause), [])

    def check_in_place(self, name: str, cause: str, view: str | None = None) -> None:
        """For a job that calls the fix itself. The SQL is about a view of the rows that the job passes."""

        def in_pyspark(run: Run, code: str) -> object:
            return JOBS[name].run(Run(run.spark, run.lab, printed_function(code)))

        def in_sql(run: Run, code: str) -> object:
            def fix(rows: DataFrame) -> DataFrame:
                rows.createOrReplaceTempView(view)
                result = run_sql(run.spark, code)
                return result if result.columns else run.spark.table(view)

            return JOBS[name].run(Run(run.spark, run.lab, fix))

        self.check(name, cause, pyspark=in_pyspark, **({"sql": in_sql} if view else {}))

    def check_schema(self, name: str, view: str) -> None:
        def in_pyspark(run: Run, code: str) -> object:
            return JOBS[name].run(Run(run.spark, run.lab, printed_function(code)))

        def in_sql(run: Run, code: str) -> object:
            run_sql(run.spark, code)
            return JOBS[name].run(Run(run.spark, run.lab, lambda _: run.spark.table(view)))

        # These tables are too small for a finding, so count the rows that were read.
        for language, rerun in (("pyspark", in_pyspark), ("sql", in_sql)):
            self.check(name, "schema-inference", **{language: rerun})
            tasks = (event["Task Metrics"] for event in read_events(self.log) if "Task Metrics" in event)
            self.assertLess(sum(task["Input Metrics"]["Records Read"] for task in tasks), SCAN_ROWS * 1.5)

    def test_fix_cache(self) -> None:
        self.check_in_place("four-reports", "repeated-work", "parcels_result")

    def test_fix_cache_rdd(self) -> None:
        self.check_in_place("parsed-again", "repeated-work")

    def test_fix_cache_on_disk(self) -> None:
        self.check_in_place("overflowing", "cache-overflow", "rows")

    def test_fix_cache_on_disk_rdd(self) -> None:
        self.check_in_place("overflowing-rdd", "cache-overflow")

    def test_fix_rebalance(self) -> None:
        self.check_in_place("tiny-files-written", "small-files-written", "df")

    def check_fewer_files(self, rows: Callable[[SparkSession], Any], write: Callable[[Any, str], None]) -> None:
        """For a write without folders. `rows` is a DataFrame or an RDD of strings."""

        def lines_written(fix: Callable[[SparkSession, Any], Any]) -> list[str]:
            folder = Path(tempfile.mkdtemp(dir=self.lab.folder)) / "export"
            with self.lab.application("export", log=self.log) as spark:
                write(fix(spark, rows(spark)), str(folder))
            return sorted(line for file in folder.glob("part-*") for line in file.read_text().splitlines())

        def in_sql(spark: SparkSession, frame: DataFrame) -> DataFrame:
            frame.createOrReplaceTempView("df")
            return spark.sql(fix["sql"])

        expected = lines_written(lambda _, same: same)
        fix = self.findings_of("small-files-written")[0]["fixes"][0]
        self.scala_snippets.add(fix["scala"])
        for rerun in [lambda _, each: printed_function(fix["pyspark"])(each), *([in_sql] if fix["sql"] else [])]:
            self.assertEqual(lines_written(rerun), expected)
            self.assertEqual(self.findings_of("small-files-written"), [])

    def test_fix_fewer_files(self) -> None:
        self.check_fewer_files(
            lambda spark: spark.range(0, 6000, 1, 600).selectExpr("string(id)"),
            lambda rows, path: rows.write.text(path),
        )

    def test_fix_fewer_files_rdd(self) -> None:
        self.check_fewer_files(lambda spark: spark.sparkContext.range(0, 3000, 1, 300).map(str), RDD.saveAsTextFile)

    def test_fix_json_schema(self) -> None:
        self.check_schema("inferred-json", "scans")

    def test_fix_csv_schema(self) -> None:
        self.check_schema("inferred-csv", "deliveries")

    def test_fix_batch_queries(self) -> None:
        def in_pyspark(run: Run, code: str) -> object:
            return sorted(map(tuple, printed_function(code)(run.parcels()).collect()))

        def in_sql(run: Run, code: str) -> object:
            run.parcels().createOrReplaceTempView("parcels")
            return sorted(map(tuple, run.spark.sql(code).collect()))

        self.check("each-depot", "query-loop", pyspark=in_pyspark, sql=in_sql)

    def test_fix_compact_files(self) -> None:
        """The compaction reads the small files one last time, so it is a run of its own."""
        fix = self.fix_for("tiny-files", "small-files")
        expected = run_job(self.lab, "tiny-files", self.log)
        for language in ("pyspark", "sql"):
            with self.subTest(language, code=fix[language]):
                with self.lab.application("compact") as spark:
                    Run(spark, self.lab).readings().createOrReplaceTempView("readings")
                    if language == "sql":
                        spark.sql(fix["sql"])
                    else:
                        printed_function(fix["pyspark"])(spark.table("readings"))
                with self.lab.application("compacted", log=self.log) as spark:
                    compacted = spark.read.parquet(self.lab.path("readings_compact"))
                    self.assertLess(len(compacted.inputFiles()), 10)
                    self.assertEqual(tiny_files(Run(spark, self.lab, lambda _, rows=compacted: rows)), expected)
                self.assertEqual(self.findings_of("small-files"), [])

    def test_scala_compiles(self) -> None:
        """Runs after the fixes, whose snippets it takes."""
        self.assertTrue(self.scala_snippets)
        compile_scala(self.scala_snippets, self.lab.folder)


if __name__ == "__main__":
    NeedlessWorkOnSpark.build = Path(sys.argv.pop(1)).resolve()
    unittest.main(warnings="ignore")  # PySpark leaves sockets to the garbage collector
