"""Records what the Spark on PATH answers while live_job.py straggles and once it is idle, and the same run's log.

usage: live_record.py tests/fixtures/rest/VERSION
"""

import getpass
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from live_driver import Driver, run_driver


def record(driver: Driver) -> dict[str, Any]:
    application = driver.application_path()
    replies = {name: driver.get(f"{application}/{name}") for name in ("jobs", "stages", "allexecutors", "environment")}
    replies["applications"] = driver.get("/applications")
    replies["environment"] = {
        key: value for key, value in replies["environment"].items() if key in ("sparkProperties", "resourceProfiles")
    }
    replies["sql"] = driver.get(f"{application}/sql?length=1000")
    keys = (f"{stage['stageId']}/{stage['attemptId']}" for stage in replies["stages"])
    replies["taskLists"] = {key: driver.get(f"{application}/stages/{key}/taskList?length=1000") for key in keys}
    return replies


def without_machine_sections(line: str) -> str:
    event = json.loads(line)
    if event["Event"] != "SparkListenerEnvironmentUpdate":
        return line
    kept = {key: value if key in ("Event", "Spark Properties") else {} for key, value in event.items()}
    return json.dumps(kept, separators=(",", ":"))


def write(path: Path, text: str, driver: Driver) -> None:
    spark_prefix = Path(str(shutil.which("spark-submit"))).parent.parent
    text = text.replace(str(driver.folder), "/jobs").replace(str(spark_prefix), "/spark")
    text = re.sub(rf'"{getpass.getuser()}"', '"analyst"', text)
    subprocess.run(["zstd", "-19", "-qf", "-o", path], input=text.encode(), check=True)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with run_driver() as driver:
        driver.await_straggler()
        write(folder / "straggling.json.zst", json.dumps(record(driver)), driver)
        driver.release()
        write(folder / "idle.json.zst", json.dumps(record(driver)), driver)
        lines = driver.stop().read_text().splitlines()
        write(folder / "log.zstd", "".join(without_machine_sections(line) + "\n" for line in lines), driver)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
