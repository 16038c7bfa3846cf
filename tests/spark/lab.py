"""Runs jobs on real Spark, bound to loopback, and keeps their event logs free of the machine's names.

The Spark is the `pyspark` of the running Python, which for Spark 2.4 is Python 3.7.
"""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.sql import DataFrame, SparkSession

SPARK_HOME = Path(pyspark.__file__).parent
SPARK_MAJOR = int(pyspark.__version__.split(".")[0])
SPARK_RELEASE = ".".join(pyspark.__version__.split(".")[:2])
JOBS = Path(__file__).resolve().parent
NO_BROADCAST = {"spark.sql.autoBroadcastJoinThreshold": -1}
NO_AQE = {"spark.sql.adaptive.enabled": "false"}


def use_loopback() -> None:
    """Sets up the environment that every Spark process started from here inherits."""
    os.environ.update(
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        PYSPARK_PYTHON=sys.executable,
        PYTHONPATH=str(JOBS),
        PYTHONDONTWRITEBYTECODE="1",
        SPARK_HOME=str(SPARK_HOME),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="localhost",
        SPARK_SCALA_VERSION={2: "2.11", 3: "2.12", 4: "2.13"}[SPARK_MAJOR],
        SPARK_USER="analyst",
    )


def read_log(log: Path) -> bytes:
    return subprocess.run(["zstd", "-dc", str(log)], check=True, stdout=subprocess.PIPE).stdout


def read_events(log: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in read_log(log).splitlines()]


def write_log(text: str, log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["zstd", "-qf", "-12", "-o", str(log)], input=text.encode(), check=True)


def consume(rows: DataFrame) -> None:
    """Computes every column of every row, and keeps nothing."""
    if SPARK_MAJOR >= 3:
        rows.write.format("noop").mode("overwrite").save()
    else:
        rows.selectExpr("sum(hash(*))").collect()


def busywork(*columns: str, kib: float) -> str:
    """A SQL column that digests about `kib` KiB a row, so that little data makes long tasks."""
    return f"sha2(repeat(md5(concat_ws('', {', '.join(columns)})), {int(kib * 32)}), 512) AS digest"


def sleep(milliseconds: str) -> str:
    """A SQL column that waits."""
    return f"java_method('java.lang.Thread', 'sleep', bigint({milliseconds}))"


class Lab:
    """One JVM, in which applications run one after another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        use_loopback()
        os.chdir(folder)
        os.environ["PYSPARK_SUBMIT_ARGS"] = "--driver-memory 3g pyspark-shell"
        # Otherwise the first application's settings become system properties, which every later one inherits.
        SparkContext._ensure_initialized()

    def path(self, table: str) -> str:
        return str(self.folder / "warehouse" / table)

    @contextlib.contextmanager
    def application(
        self, name: str, settings: Mapping[str, object] | None = None, log: Path | None = None, start: str | None = None
    ) -> Iterator[SparkSession]:
        """A session whose event log is at `log` once it has ended. `start` is code that makes it, as `spark`."""
        events = Path(tempfile.mkdtemp(dir=self.folder))
        defaults = {
            "spark.master": "local[2]",
            "spark.app.name": name,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": self.path(""),
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": str(events),
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
        }
        pairs = [(key, str(value)) for key, value in {**defaults, **(settings or {})}.items()]
        spark = _started_by(start, pairs) if start else SparkSession(SparkContext(conf=SparkConf().setAll(pairs)))
        spark.sparkContext.setLogLevel("FATAL")
        try:
            yield spark
        finally:
            spark.stop()
        if log:
            write_log(self._neutral(next(events.glob("[!.]*")).read_text()), log)

    def _neutral(self, text: str) -> str:
        for local, neutral in ((SPARK_HOME, "/spark"), (sys.prefix, "/usr"), (self.folder, "/data"), (JOBS, "/jobs")):
            text = text.replace(str(local), neutral)
        return "".join(_without_machine_facts(line) + "\n" for line in text.splitlines())


def _started_by(code: str, settings: list[tuple[str, str]]) -> SparkSession:
    """Hands the settings over as spark-submit does, so that those in the code override them."""
    system = SparkContext._jvm.System
    for key, value in settings:
        system.setProperty(key, value)
    names: dict[str, Any] = {}
    try:
        exec(code, names)
    finally:
        for key, _ in settings:
            system.clearProperty(key)
    return names["spark"]


def _without_machine_facts(line: str) -> str:
    if not line.startswith('{"Event":"SparkListenerEnvironmentUpdate"'):
        return line
    event = json.loads(line)
    for section in {"System Properties", "Hadoop Properties", "Classpath Entries"} & event.keys():
        event[section] = {}
    return json.dumps(event, separators=(",", ":"))


@contextlib.contextmanager
def open_lab() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as folder:
        yield Lab(Path(folder).resolve())
