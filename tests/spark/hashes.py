"""Asks Spark for its hash() of generated values of every type that Skewscope hashes.

usage: hashes.py FILE      (writes the small set that the quick suite reads)
"""

from __future__ import annotations

import datetime
import json
import random
import sys
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import SparkSession

from lab import open_lab

Generator = Callable[[random.Random], str]


def integer(bits: int) -> Generator:
    def generate(rng: random.Random) -> str:
        limit = 1 << rng.choice([rng.randrange(bits), bits - 1])
        return str(rng.choice([-limit, limit - 1, rng.randrange(-limit, limit)]))

    return generate


def real(largest_exponent: int) -> Generator:
    def generate(rng: random.Random) -> str:
        ordinary = f"{rng.uniform(-9, 9):.{rng.randrange(17)}f}e{rng.randint(-largest_exponent, largest_exponent)}"
        return ordinary if rng.random() < 0.7 else rng.choice(["0", "-0.0", "NaN", "Infinity", "-Infinity"])

    return generate


def decimal(precision: int, scale: int) -> Generator:
    def generate(rng: random.Random) -> str:
        # Near powers of two, the bytes of a large decimal change in number.
        near_power = 2 ** rng.randrange(127) + rng.choice([-1, 0, 1])
        unscaled = rng.choice([near_power, rng.randrange(10 ** rng.randint(1, precision))]) % 10**precision
        whole, fraction = divmod(unscaled, 10**scale)
        return f"{rng.choice(['', '-'])}{whole}" + (f".{fraction:0{scale}}" if scale else "")

    return generate


def date(rng: random.Random) -> str:
    return datetime.date.fromordinal(rng.randint(1, datetime.date.max.toordinal())).isoformat()


def timestamp(rng: random.Random) -> str:
    time = f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
    return f"{date(rng)} {time}" + rng.choice(["", f".{rng.randrange(10**6):06}", ".5"])


def text(rng: random.Random) -> str:
    return "".join(rng.choices("abzAZ09 _'\"\\\néñß日本😀", k=rng.randrange(14)))


GENERATORS: dict[str, Generator] = {
    "boolean": lambda rng: rng.choice(["true", "false"]),
    "tinyint": integer(8),
    "smallint": integer(16),
    "int": integer(32),
    "bigint": integer(64),
    "float": real(30),
    "double": real(300),
    "decimal(10,2)": decimal(10, 2),
    "decimal(18,0)": decimal(18, 0),
    "decimal(19,0)": decimal(19, 0),
    "decimal(38,6)": decimal(38, 6),
    "date": date,
    "timestamp": timestamp,
    "timestamp_ntz": timestamp,
    "string": text,
    "binary": text,
}
KEYS = [*([name] for name in GENERATORS), ["int", "string"], ["string", "date", "decimal(38,6)", "bigint"]]


def literal(value: str | None) -> str:
    return "NULL" if value is None else "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def write_hashes(spark: SparkSession, values_per_key: int, file: Path) -> None:
    """Each line is [types, literals, hash]."""
    rng = random.Random(1)
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    with file.open("w", encoding="utf-8") as out:
        for types in KEYS:
            rows = [[GENERATORS[t](rng) if rng.random() < 0.9 else None for t in types] for _ in range(values_per_key)]
            values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
            key = ", ".join(f"cast(col{number} AS {name})" for number, name in enumerate(types, 1))
            for row, (hashed,) in zip(rows, spark.sql(f"SELECT hash({key}) FROM VALUES {values}").collect()):
                print(json.dumps([types, list(map(literal, row)), hashed], ensure_ascii=False), file=out)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with open_lab() as lab, lab.application("hashes") as session:
        write_hashes(session, 12, target)
