"""Attaches Skewscope to live_job.py on the Spark that is on PATH, and compares what it says with the run's log.

usage: live_test.py PATH/TO/skewscope
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from live_driver import run_driver


def report(program: str, source: str | Path) -> dict[str, Any]:
    return json.loads(subprocess.check_output([program, "report", source, "--format", "json"]))


def main(program: str) -> None:
    with run_driver() as driver:
        driver.await_straggler()
        straggling = report(program, f"{driver.url}/jobs/")
        driver.release()
        served = report(program, driver.url)
        snapshot = driver.folder / "idle.skewscope"
        subprocess.check_call([program, "save", driver.url, "-o", snapshot])
        logged = report(program, driver.stop())
        assert report(program, snapshot)["stages"] == served["stages"], "the snapshot differs from the server"

    for from_server, from_log in zip(served["stages"], logged["stages"], strict=True):
        del from_server["title"], from_server["queryId"]  # the API has no RDD names, and Spark 2 no queries
        differences = {key: (value, from_log[key]) for key, value in from_server.items() if value != from_log[key]}
        assert not differences, f"stage {from_log['stageId']}: {differences}"

    expected = logged["findings"][0]
    for moment, found in (("running", straggling["findings"][0]), ("ended", served["findings"][0])):
        assert found["stageId"] == expected["stageId"] and found["severity"] != "info", found
        assert found["cause"] in (expected["cause"], "hot-key"), found
        print(f"{moment}: {found['cause']}, {found['summary']}")
    print(f"Spark {logged['application']['sparkVersion']}: {len(logged['stages'])} stages agree with the log")


if __name__ == "__main__":
    main(sys.argv[1])
