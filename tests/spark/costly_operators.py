"""Jobs with one needlessly costly operator, and sound jobs that resemble them.

usage: costly_operators.py FOLDER [NAME...]

Writes FOLDER/NAME.zstd. test_costly_operators.py runs the slow jobs with their fixes.
"""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from pyspark import RDD
from pyspark.sql import SparkSession
from pyspark.sql.functions import pandas_udf, udf

from lab import NO_AQE, NO_BROADCAST, Lab, consume, open_lab

DAY_ROWS = 400_000
SETTINGS = {"spark.sql.shuffle.partitions": 16, "spark.sql.files.openCostInBytes": "128m"}
# Each table is its row count, its file count and its columns, as SQL over a row number called `id`.
TABLES = {
    "parcels": (
        16 * DAY_ROWS,
        16,
        [
            "pmod(xxhash64(id), 110000) AS sku",
            "nullif(int(id % 151), 150) AS depot",
            f"timestamp_seconds(1767225600 + id * 86400 div {DAY_ROWS}) AS shipped_at",
            "nullif(pmod(hash(id), 210000), 7) / 100 AS weight",
            "concat(' Box-', hex(hash(id, 1)), ' ') AS label",
            f"int(id div {DAY_ROWS}) AS ship_day",
        ],
    ),
    "tickets": (16_000_000, 16, ["id AS serial", "concat(1000 + id div 100000, '-', id % 1000) AS code"]),
    "articles": (100_000, 1, ["id AS sku", "md5(string(id)) AS title"]),
    "tariffs": (2000, 1, ["double(id) AS low", "IF(id = 1999, 1e12, double(id + 1 + id % 2)) AS high", "id AS price"]),
    "depots": (9000, 1, ["int(id % 150) AS depot", "int(id % 150 % 7) AS region", "id AS dock"]),
    "buyers": (60_000, 4, ["nullif(id, 5) AS email", "nullif(id * 3, 6) AS phone"]),
    "members": (12_000, 1, ["nullif(id * 2, 8) AS email", "id * IF(id % 3 = 0, 6, 9) AS phone", "id AS member"]),
}


@dataclass
class Job:
    sql: str
    settings: Mapping[str, object] = field(default_factory=dict)
    # What the job does to a table before the operator. A fix gets the table in that state.
    inputs: Mapping[str, str] = field(default_factory=dict)


def days(count: int) -> dict[str, str]:
    return {"parcels": f"ship_day < {count}"}


IN_RANGE = "weight >= low AND weight < high"
EITHER_KEY = "b.email = m.email OR b.phone = m.phone"
WITH_TITLES = "SELECT sku, weight, label, title FROM parcels JOIN articles USING (sku)"
SLOW = {
    "formatted-day": Job("SELECT * FROM parcels WHERE date_format(shipped_at, 'yyyy-MM-dd') = '2026-01-08'"),
    "chained-udfs": Job("SELECT shorten(tidy(label)) AS code FROM parcels", inputs=days(4)),
    "pandas-by-row": Job("SELECT tidy_each(label) AS code FROM parcels", inputs=days(6)),
    "shuffled-join": Job(WITH_TITLES, NO_BROADCAST),
    "late-broadcast": Job(WITH_TITLES, {**NO_BROADCAST, "spark.sql.adaptive.autoBroadcastJoinThreshold": "20m"}),
    "star-join": Job(
        "SELECT label, title, price FROM parcels LEFT JOIN articles USING (sku) JOIN tariffs ON depot = price",
        {**NO_BROADCAST, **NO_AQE},
        days(8),
    ),
    "range-join": Job(f"SELECT sku, weight, price FROM parcels LEFT JOIN tariffs ON {IN_RANGE}", inputs=days(2)),
    "or-join": Job(f"SELECT member FROM buyers b LEFT JOIN members m ON {EITHER_KEY}"),
    "cartesian-product": Job(
        f"SELECT member FROM buyers b JOIN members m ON {EITHER_KEY}", NO_BROADCAST, {"buyers": "email % 4 = 0"}
    ),
    "repeated-keys": Job(
        "SELECT region, depot, max(weight) FROM parcels JOIN depots USING (depot) GROUP BY ALL", inputs=days(8)
    ),
    "paired-duplicates": Job(
        "SELECT DISTINCT sku, a.ship_day AS early, b.ship_day AS late FROM parcels a JOIN parcels b USING (sku)",
        NO_BROADCAST,
        days(5),
    ),
    "udf-on-folders": Job("SELECT sku FROM parcels WHERE is_day_off(ship_day)", inputs=days(12)),
    "selective-join-last": Job(
        "SELECT sku, dock, title FROM parcels JOIN depots USING (depot) JOIN articles USING (sku)",
        inputs={**days(10), "articles": "title < '008'"},
    ),
}
# The same faults in other forms. They are there for their fixes, and their logs are no fixtures.
SOME_BUYERS = {"buyers": "pmod(hash(email, phone), 2) = 0 OR email IS NULL OR phone IS NULL"}
NO_NULLS = {"buyers": "email IS NOT NULL", "members": "email IS NOT NULL"}
FEWER_ARTICLES = {**days(10), "articles": "sku % 2 = 0"}
VARIANTS = {
    "prefix": Job("SELECT * FROM tickets WHERE substring(code, 1, 4) = '1077'"),
    "number-as-text": Job("SELECT * FROM tickets WHERE string(serial) = '7700001'"),
    "not-in": Job(
        "SELECT phone FROM buyers WHERE email NOT IN (SELECT email FROM members)",
        {"spark.sql.optimizeNullAwareAntiJoin": "false"},
        NO_NULLS,
    ),
    "shuffled-right": Job(
        "SELECT weight, label, title FROM articles RIGHT JOIN parcels USING (sku)", NO_BROADCAST, FEWER_ARTICLES
    ),
}
for kind in ("SEMI", "ANTI"):
    VARIANTS[f"shuffled-{kind.lower()}"] = Job(
        f"SELECT weight, label FROM parcels {kind} JOIN articles USING (sku)", NO_BROADCAST, FEWER_ARTICLES
    )
    VARIANTS[f"or-{kind.lower()}"] = Job(f"SELECT email, phone FROM buyers b {kind} JOIN members m ON {EITHER_KEY}")
for kind in ("RIGHT", "FULL"):
    VARIANTS[f"or-{kind.lower()}"] = Job(
        f"SELECT member FROM buyers b {kind} JOIN members m ON {EITHER_KEY}", inputs=SOME_BUYERS
    )
for kind in ("INNER", "SEMI", "ANTI"):
    VARIANTS[f"range-{kind.lower()}"] = Job(
        f"SELECT sku, weight FROM parcels {kind} JOIN tariffs ON {IN_RANGE}",
        inputs={**days(2), "tariffs": "price % 9 > 0"},
    )
SOUND = {
    "pushed-filter": Job("SELECT md5(label) FROM parcels WHERE depot = 7 AND year(shipped_at) >= 2026"),
    "hash-sample": Job("SELECT * FROM parcels WHERE md5(label) < '04'"),
    "udf-on-few-rows": Job("SELECT tidy(max(md5(label))) FROM parcels GROUP BY depot", inputs=days(6)),
    "window-on-join-key": Job(
        "SELECT title, rank() OVER (PARTITION BY sku ORDER BY weight) FROM parcels JOIN articles USING (sku)",
        NO_BROADCAST,
        days(8),
    ),
    "all-pairs": Job("SELECT max(hash(email, low)) FROM buyers CROSS JOIN tariffs"),
    "pairs-by-design": Job(
        "SELECT a.depot, b.depot, count(*) FROM parcels a JOIN parcels b USING (sku) GROUP BY ALL", inputs=days(4)
    ),
}


def tidy(label: str) -> str:
    return "-".join(part.strip().lower() for part in label.split("-"))


def shorten(label: str) -> str:
    return label[:8]


def tidy_each(labels: pd.Series) -> pd.Series:
    return labels.map(tidy)


def write_tables(lab: Lab, names: Iterable[str] = TABLES, copies: Mapping[str, int] | None = None) -> dict[str, str]:
    """Returns each table's schema, so that a job need not run another to find it."""
    schemas = {}
    with lab.application("prepare") as spark:
        for name in names:
            rows, files, columns = TABLES[name]
            count = (copies or {}).get(name, 1)
            table = spark.range(0, rows * count, 1, files).selectExpr(f"id div {count} AS id").selectExpr(*columns)
            table.write.parquet(lab.path(name), partitionBy="ship_day" if name == "parcels" else None)
            schemas[name] = ", ".join(f"{column} {kind}" for column, kind in table.dtypes)
    return schemas


def register(spark: SparkSession, lab: Lab, schemas: Mapping[str, str], job: Job) -> None:
    for name, schema in schemas.items():
        if name in job.sql:
            table = spark.read.schema(schema).parquet(lab.path(name))
            table.where(job.inputs.get(name, "true")).createOrReplaceTempView(name)
    spark.udf.register("tidy", udf(tidy))
    spark.udf.register("shorten", udf(shorten))
    spark.udf.register("is_day_off", udf(lambda day: day == 7, "boolean"))
    spark.udf.register("tidy_each", pandas_udf(tidy_each, "string"))


def pair_rdds(spark: SparkSession) -> tuple[RDD, RDD]:
    """A large one, and a small one that lacks some keys and repeats others."""
    sales = spark.sparkContext.range(0, 1_500_000, 1, 8).map(lambda n: (n * 7919 % 5000, f"sale {n}"))
    return sales, spark.sparkContext.range(0, 5000, 1, 2).map(lambda n: (n % 4900, f"shop {n}"))


def main(folder: Path, names: list[str]) -> None:
    with open_lab() as lab:
        schemas = write_tables(lab, TABLES.keys() - {"tickets"})
        for name, job in {**SLOW, **SOUND}.items():
            if not names or name in names:
                with lab.application(name, {**SETTINGS, **job.settings}, folder / f"{name}.zstd") as spark:
                    register(spark, lab, schemas, job)
                    consume(spark.sql(job.sql))
        if not names or "rdd-join" in names:
            with lab.application("rdd-join", log=folder / "rdd-join.zstd") as spark:
                sales, shops = pair_rdds(spark)
                sales.leftOuterJoin(shops).count()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
