"""A job with a planted cause, and the label that says what a right diagnosis of it is."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pyspark.sql import SparkSession

from lab import Lab, busywork, consume

if TYPE_CHECKING:  # Python 3.7 cannot subscript it
    Job = Callable[[SparkSession, Lab], None]


@dataclass
class Table:
    """A Parquet table, made of SQL expressions over a row number called `id`."""

    rows: int
    columns: Sequence[str]
    files: int = 8


@dataclass
class Key:
    column: str
    type: str
    value: object
    sql: str  # what the shuffle hashes, all columns of it


@dataclass
class Case:
    name: str
    spark: str
    planted: str
    job: Job
    cause: str | None  # "none": no warning at all. None: not judged
    fixes: Sequence[str | None] = ()
    operator: str | None = None
    aqe: str | None = None
    key: Key | None = None
    also: Sequence[str] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    settings: Mapping[str, object] = field(default_factory=dict)
    needs_two_hosts: bool = False
    minor: bool = False  # it wins too little for a warning
    partition_optional: bool = False  # AQE merged the hot partition with too many others to tell where it lies


def query(sql: str, kib: float = 12, times: int = 1) -> Job:
    """Runs `sql`, then works on each row that it gives."""

    def run(spark: SparkSession, lab: Lab) -> None:
        for _ in range(times):
            rows = spark.sql(sql)
            consume(rows.selectExpr(busywork(*(f"string(`{name}`)" for name in rows.columns), kib=kib)))

    return run


def facts(key: str, hot: str, percent: int = 85, cold: str = "id % 39989 + 1", rows: int = 1_000_000) -> Table:
    return Table(
        rows,
        [f"IF(pmod(hash(id), 100) < {percent}, {hot}, {cold}) AS {key}", "bigint(hash(id)) * hash(id, 1) AS amount"],
    )


def dimension(key: str, value: str = "id", rows: int = 40_000) -> Table:
    return Table(rows, [f"{value} AS {key}", "md5(string(id)) AS label"], files=2)
