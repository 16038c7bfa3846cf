"""Runs skewed jobs on real Spark, then again with each fix that Skewscope prints for them, unedited.

usage: test_fixes.py BUILD_FOLDER [-k PATTERN] [other unittest options]
"""

from __future__ import annotations

import inspect
import itertools
import operator
import os
import re
import subprocess
import sys
import unittest
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql.functions import expr

from hashes import write_hashes
from lab import JOBS, NO_AQE, NO_BROADCAST, SPARK_HOME, Lab, consume, open_lab, read_events, sleep
from report import findings

HOT_ROWS = 120_000
OTHER_ROWS = 12_000
SETTINGS = {
    **NO_BROADCAST,
    # Scaled down with the data, or Spark would merge all partitions into one.
    "spark.sql.adaptive.coalescePartitions.minPartitionSize": "8k",
    "spark.default.parallelism": 16,
    "spark.sql.shuffle.partitions": 24,
    "spark.sql.files.openCostInBytes": "128m",
}
# Each side has keys that the other lacks, and NULLs; `hot` is 0, which both have, 1, which shops lacks, or NULL.
TABLES = {
    "orders": (OTHER_ROWS + HOT_ROWS, "IF(id % 11 > 0, {hot}, nullif(id div 11 % 9000, 5)) AS `shop id`", "amount"),
    "shops": (OTHER_ROWS, "nullif(IF(id = 0, 0, id + 3000), 4000) AS `shop id`", "rent"),
}

NOTE = "element_at(array('7', '07', 'Paris', 'Paris, TX', 'R AND D (old)', 'R', ''), int(id % 7) + 1)"


@dataclass
class Scenario:
    sql: str
    fixes: set[str]  # those that must be offered
    hot: str = "0"
    settings: Mapping[str, object] = field(default_factory=dict)
    names_key: bool = True  # the key is `shop id` itself


def join(kind: str, left: str, right: str, fixes: str, **options: Any) -> Scenario:
    columns = "`shop id`, amount" if kind in ("SEMI", "ANTI") else "`shop id`, amount, rent"
    sql = f"SELECT {columns} FROM {left} {kind} JOIN {right} USING (`shop id`)"
    return Scenario(sql, set(fixes.split()), **options)


def join_with_condition(kind: str, left: str, right: str) -> Scenario:
    condition = "orders.`shop id` = shops.`shop id` AND substr(hex(amount ^ rent), -1) <> 'A'"
    return Scenario(f"SELECT amount, rent FROM {left} {kind} JOIN {right} ON {condition}", {"salt"})


def join_on(condition: str, **options: Any) -> Scenario:
    return Scenario(f"SELECT amount, rent FROM orders LEFT JOIN shops ON {condition}", {"broadcast", "salt"}, **options)


def scenarios() -> dict[str, Scenario]:
    found = {}
    for kind, left, right in (
        ("INNER", "orders", "shops"),
        ("INNER", "shops", "orders"),
        ("LEFT", "orders", "shops"),
        ("RIGHT", "shops", "orders"),
        ("SEMI", "orders", "shops"),
        ("ANTI", "orders", "shops"),
    ):
        name = f"{kind.lower()}_hot_{'left' if left == 'orders' else 'right'}"
        hot = "1" if kind == "ANTI" else "0"
        found[f"{name}_aqe_off"] = join(kind, left, right, "enable-aqe broadcast salt", hot=hot, settings=NO_AQE)
        found[f"{name}_aqe_on"] = join(kind, left, right, "tune-aqe", hot=hot)
        if kind in ("LEFT", "RIGHT", "ANTI"):
            found[f"{name}_null"] = join(kind, left, right, "split-nulls", hot="NULL")
    found["full_null_left"] = join("FULL", "orders", "shops", "split-nulls salt", hot="NULL")
    found["full_null_right"] = join("FULL", "shops", "orders", "split-nulls salt", hot="NULL")
    found["full_hot_left"] = join("FULL", "orders", "shops", "salt")
    found["left_hot_right"] = join("LEFT", "shops", "orders", "salt")
    found["right_hot_left"] = join("RIGHT", "orders", "shops", "salt")
    found["condition_left_hot_left"] = join_with_condition("LEFT", "orders", "shops")
    found["condition_right_hot_left"] = join_with_condition("RIGHT", "orders", "shops")
    found["condition_full_hot_right"] = join_with_condition("FULL", "shops", "orders")
    found["condition_strings"] = join_on(
        "orders.`shop id` = shops.`shop id` AND (amount_note = 'R AND D (old)' OR amount_note = '7' "
        "OR amount_note IN ('Paris, TX', '') OR rent % 2 = 0 AND concat(amount_note, '-', rent_note) LIKE '0%')"
    )
    computed_key = "concat_ws('/', 'shop', trim(string({}.`shop id`)))"
    found["computed_key"] = join_on(
        f"{computed_key.format('orders')} = {computed_key.format('shops')}", names_key=False
    )
    found["narrowing_cast"] = join_on("bigint(orders.`shop id` / 2) = shops.`shop id`", names_key=False)
    found["null_safe"] = join_on("orders.`shop id` <=> shops.`shop id`", hot="NULL")
    found["repartition"] = Scenario("SELECT * FROM orders DISTRIBUTE BY `shop id`", {"rebalance", "salt"})
    found["sort"] = Scenario("SELECT * FROM orders ORDER BY `shop id` DESC", {"salt"})
    found["window"] = Scenario(
        "SELECT *, lag(amount) OVER (PARTITION BY `shop id` ORDER BY amount) FROM orders", {"salt"}
    )
    return found


def fingerprint(rows: DataFrame, slowly: bool = False) -> tuple[int, ...]:
    """Equal for equal multisets of rows. `slowly` spends time on each, the same on any machine."""
    numbered = rows.toDF(*(f"c{position}" for position in range(len(rows.columns))))
    digests = numbered.selectExpr("xxhash64(to_json(struct(*))) AS hash")
    if slowly:
        digests = digests.selectExpr("hash", f"IF(hash % 40 = 0, {sleep('1')}, '')")
    # Unlike an aggregate, an observation does not let Spark drop a sort or a repartition.
    observation = Observation()
    sums = (expr("count(*)"), expr("sum(cast(hash AS decimal(38)))"))
    consume(digests.observe(observation, *sums))
    return tuple(observation.get.values())


def apply_pyspark(code: str, spark: SparkSession, scenario: Scenario) -> DataFrame:
    """Runs the snippet. Its function, if it has one, gets the tables that its parameters are named after."""
    names: dict[str, Any] = {"spark": spark}
    exec(code, names)
    defined = re.search(r"^def (\w+)", code, re.MULTILINE)
    if not defined:
        return spark.sql(scenario.sql)
    function = names[defined[1]]
    return function(*map(spark.table, inspect.signature(function).parameters))


def apply_sql(code: str, spark: SparkSession, scenario: Scenario) -> DataFrame:
    *settings, query = code.split(";")
    for setting in settings:
        spark.sql(setting)
    return spark.sql(query.strip() or scenario.sql)


LANGUAGES: dict[str, Callable[[str, SparkSession, Scenario], DataFrame]] = {"pyspark": apply_pyspark, "sql": apply_sql}


def most_rows_in_a_task(log: Path) -> dict[str, int]:
    """By job group."""
    groups: dict[int, str] = {}
    most: dict[str, int] = defaultdict(int)
    for event in read_events(log):
        if event["Event"] == "SparkListenerStageSubmitted":
            groups[event["Stage Info"]["Stage ID"]] = event["Properties"].get("spark.jobGroup.id")
        elif event["Event"] == "SparkListenerTaskEnd" and "Task Metrics" in event:
            metrics, group = event["Task Metrics"], groups[event["Stage ID"]]
            rows = metrics["Shuffle Read Metrics"]["Total Records Read"] + metrics["Input Metrics"]["Records Read"]
            most[group] = max(most[group], rows)
    return most


def compile_scala(snippets: set[str], folder: Path) -> None:
    source = folder / "Snippets.scala"
    classes = (
        f"class Snippet{number}(spark: org.apache.spark.sql.SparkSession) {{ locally {{\n{code}\n}} }}\n"
        for number, code in enumerate(snippets)
    )
    source.write_text("".join(classes))
    subprocess.run(["java", "-cp", f"{SPARK_HOME}/jars/*", "scala.tools.nsc.Main", "-usejavacp", source], check=True)


class FixesOnSpark(unittest.TestCase):
    build: Path
    lab: Lab
    scala_snippets: ClassVar[set[str]] = set()

    @classmethod
    def setUpClass(cls) -> None:
        cls.lab = cls.enterClassContext(open_lab())
        with cls.lab.application("prepare") as spark:
            for hot in ("0", "1", "NULL"):
                for table, (rows, key, value) in TABLES.items():
                    columns = (f"{NOTE} AS {value}_note", key.format(hot=hot), f"xxhash64(id) AS {value}")
                    spark.range(0, rows, 1, 8).selectExpr(*columns).write.parquet(cls.lab.path(f"{hot}/{table}"))

    def new_session(self, spark: SparkSession, scenario: Scenario, job_group: str) -> SparkSession:
        """One without the settings and views of the fix before."""
        session = spark.newSession()
        session.sparkContext.setJobGroup(job_group, job_group)
        for table, (_, _, value) in TABLES.items():
            rows = session.read.schema(f"{value}_note string, `shop id` long, {value} long").parquet(
                self.lab.path(f"{scenario.hot}/{table}")
            )
            rows.createOrReplaceTempView(table)
        return session

    def check(self, scenario: Scenario) -> None:
        log, settings = self.lab.folder / "run.zstd", {**SETTINGS, **scenario.settings}
        with self.lab.application("skewed", settings, log) as spark:
            original = self.new_session(spark, scenario, "skewed").sql(scenario.sql)
            expected, columns = fingerprint(original, slowly=True), original.columns
        self.assertGreaterEqual(most_rows_in_a_task(log)["skewed"], HOT_ROWS)
        finding = findings(self.build, log)[0]
        self.assertIn(finding["cause"], ("hot-key", "null-key"))
        fixes = finding["fixes"]
        self.assertLessEqual(scenario.fixes, {fix["fix"] for fix in fixes})

        runs = []
        with self.lab.application("fixed", settings, log) as spark:
            top_key, top_count = self.new_session(spark, scenario, "confirm").sql(finding["confirmQuery"]).first()
            if scenario.names_key:
                self.assertEqual(top_key, None if scenario.hot == "NULL" else int(scenario.hot))
            self.assertGreaterEqual(top_count, HOT_ROWS)
            for fix, (language, apply) in itertools.product(fixes, LANGUAGES.items()):
                self.scala_snippets.add(fix["scala"])
                run = f"{fix['fix']} in {language}"
                with self.subTest(run, code=fix[language]):
                    rows = apply(fix[language], self.new_session(spark, scenario, run), scenario)
                    actual = fingerprint(rows if fix["changesResult"] else rows.select(*columns))
                    runs.append(run)
                    if not fix["changesResult"]:
                        self.assertEqual(actual, expected)
        most_rows = most_rows_in_a_task(log)
        for run in runs:
            with self.subTest(run):
                self.assertTrue(0 < most_rows[run] < HOT_ROWS / 2, f"a task read {most_rows[run]} rows")

    def printed_function(self, fixture: str, name: str) -> Callable[..., Any]:
        """One that the first fix for a planted log defines."""
        fix = findings(self.build, JOBS.parent / "fixtures" / "planted" / f"{fixture}.zstd")[0]["fixes"][0]
        self.scala_snippets.add(fix["scala"])
        names: dict[str, Any] = {}
        exec(fix["pyspark"], names)
        return names[name]

    def test_fix_rdds(self) -> None:
        with self.lab.application("rdds") as spark:
            pairs = spark.sparkContext.range(0, 4000, 1, 8).map(lambda n: (None if n % 10 else n % 70, 1))
            names = spark.sparkContext.parallelize([(None, "none"), (10, "ten"), (10, "again"), (11, "unused")], 2)
            joined = self.printed_function("rdd-join-none", "salted_join")(pairs, names)
            self.assertCountEqual(joined.collect(), pairs.join(names).collect())
            self.assertLess(max(joined.glom().map(len).collect()), 3600 / 2)
            salted_group = self.printed_function("group-visits", "salted_group")
            self.assertEqual(salted_group(pairs, len, operator.add).collectAsMap(), pairs.countByKey())
            self.assertLess(salted_group(pairs, len, max).collectAsMap()[None], 3600 / 2)

    def test_fix_aggregate(self) -> None:
        with self.lab.application("aggregate") as spark:
            calls = spark.range(3000).selectExpr(
                "nullif(string(id % 3), '0') AS carrier", "nullif(id % 50, 7) AS amount"
            )
            actual, expected = (
                {carrier: sorted(amounts) for carrier, amounts in rows.collect()}
                for rows in (
                    self.printed_function("aggregate-list", "salted_aggregate")(calls),
                    calls.groupBy("carrier").agg(expr("collect_list(amount)")),
                )
            )
            self.assertEqual(actual, expected)

    def test_hashes_equal_sparks(self) -> None:
        file = self.lab.folder / "hashes.jsonl"
        with self.lab.application("hashes") as spark:
            write_hashes(spark, 1000, file)
        environment = {**os.environ, "SKEWSCOPE_SPARK_HASHES": str(file)}
        subprocess.run(
            [self.build / "model_tests", "sparkhash", "equalsSparksOwn", "-silent"], env=environment, check=True
        )

    def test_scala_compiles(self) -> None:
        """Runs after the scenarios, whose snippets it takes."""
        self.assertTrue(self.scala_snippets)
        compile_scala(self.scala_snippets, self.lab.folder)


if __name__ == "__main__":
    FixesOnSpark.build = Path(sys.argv.pop(1)).resolve()
    for name, each in scenarios().items():
        setattr(FixesOnSpark, f"test_fix_{name}", lambda self, scenario=each: self.check(scenario))
    unittest.main(warnings="ignore")  # PySpark leaves sockets to the garbage collector
