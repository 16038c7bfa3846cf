"""Runs live_job.py on the Spark that is on PATH, bound to loopback."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

STRAGGLING_SECONDS = 12


@dataclass
class Driver:
    url: str
    folder: Path
    process: subprocess.Popen[bytes]

    def get(self, path: str) -> Any:
        """The JSON below /api/v1, or None."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"{self.url}/api/v1{path}", timeout=60) as reply:
                return json.load(reply)
        except (OSError, ValueError):
            return None

    def application_path(self) -> str:
        self.wait_until(lambda: self.get("/applications"))
        return f"/applications/{self.get('/applications')[0]['id']}"

    def wait_until(self, condition: Callable[[], Any]) -> None:
        while not condition():
            if self.process.poll() is not None:
                raise RuntimeError((self.folder / "output").read_text()[-3000:])
            time.sleep(0.5)

    def await_straggler(self) -> None:
        active = f"{self.application_path()}/stages?status=active"

        def one_task_left() -> bool:
            return any(stage["numTasks"] == 50 and stage["numCompleteTasks"] == 49 for stage in self.get(active) or [])

        while True:
            self.wait_until(one_task_left)
            time.sleep(STRAGGLING_SECONDS)
            if one_task_left():
                return

    def release(self) -> None:
        (self.folder / "release").touch()
        self.wait_until((self.folder / "idle").exists)
        time.sleep(2)  # the UI's listener lags

    def stop(self) -> Path:
        """Gives the event log."""
        (self.folder / "stop").touch()
        self.process.wait(120)
        return next((self.folder / "logs").glob("[!.]*"))


def cluster_environment() -> dict[str, str]:
    """In local mode, heartbeats carry no counters; separate executors need to be told where Spark is."""
    finder = Path(str(shutil.which("spark-submit"))).with_name("find_spark_home.py")
    home = os.environ.get("SPARK_HOME") or subprocess.check_output(["python", finder], text=True).strip()
    scala = next(Path(home).glob("jars/spark-core_*")).name.removeprefix("spark-core_")[:4]
    return {
        **os.environ,
        "SPARK_HOME": home,
        "SPARK_SCALA_VERSION": scala,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "SPARK_USER": "analyst",
    }


@contextlib.contextmanager
def run_driver() -> Iterator[Driver]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "logs").mkdir()
        shutil.copy(Path(__file__).with_name("live_job.py"), folder)
        settings = {
            "spark.ui.port": port,
            "spark.executor.heartbeatInterval": "2s",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": folder / "logs",
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            "spark.driver.host": "127.0.0.1",
        }
        command = ["spark-submit", "--master", "local-cluster[2,1,1024]"]
        for key, value in settings.items():
            command += ["--conf", f"{key}={value}"]
        with (folder / "output").open("wb") as output:
            process = subprocess.Popen(
                [*command, "live_job.py"], cwd=folder, env=cluster_environment(), stdout=output, stderr=output
            )
        try:
            yield Driver(f"http://127.0.0.1:{port}", folder, process)
        finally:
            process.terminate()
            process.wait()
