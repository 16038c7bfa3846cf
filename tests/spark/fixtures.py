"""Makes the loader's fixtures, and records what Spark's History Server answers for them.

usage: fixtures.py FOLDER

Run it with Spark 2.4 first, then with Spark 4.
"""

from __future__ import annotations

import json
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from pyspark import SparkContext, TaskContext

from cluster import KILLABLE, daemon, free_port, kill_executor_once, two_hosts
from lab import NO_BROADCAST, SPARK_MAJOR, Lab, open_lab, read_events, read_log

CODECS = {"zstd": "ZStd", "lz4": "LZ4", "snappy": "Snappy", "lzf": "LZF"}
TOTALS = """stageId attemptId status numTasks numCompleteTasks numFailedTasks numKilledTasks executorRunTime inputBytes
    inputRecords outputBytes outputRecords shuffleReadBytes shuffleReadRecords shuffleWriteBytes shuffleWriteRecords
    memoryBytesSpilled diskBytesSpilled""".split()
PERCENTILES = """executorDeserializeTime executorRunTime executorCpuTime resultSize jvmGcTime resultSerializationTime
    peakExecutionMemory memoryBytesSpilled diskBytesSpilled""".split()
# Spark lets failed and killed tasks into these, so they are a reference only for a stage that has none.
WALL_PERCENTILES = ["duration", "schedulerDelay", "gettingResultTime"]
GROUPED_PERCENTILES = {
    "inputMetrics": ["bytesRead", "recordsRead"],
    "outputMetrics": ["bytesWritten", "recordsWritten"],
    "shuffleReadMetrics": ["readBytes", "readRecords", "fetchWaitTime", "remoteBytesRead"],
    "shuffleWriteMetrics": ["writeBytes", "writeRecords", "writeTime"],
}


def run_query(lab: Lab, name: str, log: Path) -> None:
    settings = {
        **NO_BROADCAST,
        "spark.sql.shuffle.partitions": 5,
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        "spark.shuffle.spill.numElementsForceSpillThreshold": 3000,
    }
    with lab.application(name, settings, log) as spark:
        orders = spark.range(0, 20_000, 1, 3).selectExpr("id % 500 AS shop_id", "hash(id) % 100 AS cents")
        orders.write.csv(lab.path("orders"))
        shops = spark.range(0, 500, 1, 2).selectExpr("id AS shop_id", "IF(id % 2 = 0, 'Málaga', '東京') AS city")
        joined = spark.read.csv(lab.path("orders"), "shop_id long, cents int").join(shops, "shop_id")
        joined.groupBy("city").sum("cents").collect()


def run_troubled(lab: Lab, log: Path) -> None:
    marker = str(lab.folder / "killed")

    def parse(rows: Iterator[int]) -> Iterator[tuple[int, int]]:
        task = TaskContext.get()
        if task.partitionId() == 2 and task.attemptNumber() == 0:
            raise ValueError("not a number: 'twelve'")
        time.sleep(60 if (task.partitionId(), task.attemptNumber()) == (9, 0) else 0.3)
        return ((n % 97, n) for n in rows)

    def pair_up(rows: Iterator[int]) -> Iterator[tuple[int, int]]:
        if TaskContext.get().partitionId() == 7:
            kill_executor_once(f"{marker}-in-map")
        return ((n % 13, n) for n in rows)

    def store(rows: Iterator[tuple[int, int]]) -> None:
        if TaskContext.get().partitionId() == 1:
            kill_executor_once(f"{marker}-in-reduce")

    with two_hosts(lab.folder) as master:
        settings = {**KILLABLE, "spark.master": master, "spark.speculation": "true", "spark.speculation.quantile": 0.9}
        with lab.application("troubled", settings, log) as spark:
            numbers = spark.sparkContext.range(0, 6000, 1, 12)
            largest = numbers.mapPartitions(parse).reduceByKey(max, 4)
            largest.count()
            largest.collect()  # skips the map stage
            numbers.mapPartitions(pair_up).reduceByKey(max, 6).foreachPartition(store)


def compress_with_sparks_codecs(log: Path) -> None:
    jvm = SparkContext._jvm
    text = read_log(log)
    for suffix, name in CODECS.items():
        codec = getattr(jvm.org.apache.spark.io, f"{name}CompressionCodec")(jvm.org.apache.spark.SparkConf())
        stream = codec.compressedOutputStream(jvm.java.io.FileOutputStream(str(log.with_suffix(f".{suffix}"))))
        stream.write(text)
        stream.close()


def get(url: str) -> Any:
    """None where the server has no such thing."""
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return json.load(reply)
    except HTTPError:
        return None


def stage_answer(stage: dict[str, Any], stages_url: str) -> dict[str, Any]:
    answer = {name: stage[name] for name in TOTALS}
    summary = get(f"{stages_url}/{stage['stageId']}/{stage['attemptId']}/taskSummary?quantiles=0,0.25,0.5,0.75,1")
    if summary:
        names = PERCENTILES + ([] if stage["numFailedTasks"] or stage["numKilledTasks"] else WALL_PERCENTILES)
        answer["taskSummary"] = {name: list(map(int, summary[name])) for name in names}
        for group, names in GROUPED_PERCENTILES.items():
            answer["taskSummary"][group] = {name: list(map(int, summary[group][name])) for name in names}
    return answer


def record_answers(lab: Lab, logs: list[Path], folder: Path) -> None:
    history = lab.folder / "history"
    history.mkdir()
    folder.mkdir(exist_ok=True)
    ids = {log: next(event["App ID"] for event in read_events(log) if "App ID" in event) for log in logs}
    for log, app in ids.items():
        (history / app).write_bytes(read_log(log))
    port = free_port()
    api = f"http://127.0.0.1:{port}/api/v1/applications"
    options = [f"-Dspark.history.fs.logDirectory={history}", f"-Dspark.history.ui.port={port}"]
    with daemon(port, *options, "org.apache.spark.deploy.history.HistoryServer"):
        while len(get(api) or []) < len(logs):
            time.sleep(0.5)
        for log, app in ids.items():
            url = f"{api}/{app}/stages"
            ran = [stage for stage in get(url) if stage["status"] not in ("SKIPPED", "PENDING")]
            ran.sort(key=lambda stage: (stage["stageId"], stage["attemptId"]))
            lines = ",\n".join(json.dumps(stage_answer(stage, url)) for stage in ran)
            (folder / f"{log.stem}.json").write_text(f'{{"stages": [\n{lines}\n]}}\n')


def main(folder: Path) -> None:
    tiny, troubled, spark2 = folder / "codecs" / "tiny.zstd", folder / "troubled.zstd", folder / "spark2.zstd"
    with open_lab() as lab:
        if SPARK_MAJOR == 2:
            run_query(lab, "spark2", spark2)
            return
        run_query(lab, "tiny", tiny)
        compress_with_sparks_codecs(tiny)
        run_troubled(lab, troubled)
        record_answers(lab, [tiny, troubled, spark2], folder / "answers")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
