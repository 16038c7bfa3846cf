"""Plays a driver that repeats one recorded batch once a second, as fast as the window takes them, and prints the
window's memory. Linux only.

usage: endless_stream.py SKEWSCOPE BATCHES
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

FIXTURE = Path(__file__).parent.parent / "fixtures/rest/3.5/batch.json.zst"
RECORDED = json.loads(subprocess.check_output(["zstd", "-dc", FIXTURE]))
START_MS = RECORDED["applications"][0]["attempts"][0]["startTimeEpoch"]
BATCHES_A_POLL = 500
RETAINED = 1000


def time_of(batch: int, offset_ms: int = 0) -> str:
    moment = datetime.fromtimestamp((START_MS + 1000 * batch + offset_ms) / 1000, timezone.utc)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "GMT"


def moved(recorded: dict[str, Any], batch: int, **fields: Any) -> dict[str, Any]:
    times = {"submissionTime": time_of(batch), "firstTaskLaunchedTime": time_of(batch)}
    description = recorded["description"].replace("batch = 1", f"batch = {batch}")
    return {**recorded, **times, "completionTime": time_of(batch, 500), "description": description, **fields}


def job(batch: int) -> dict[str, Any]:
    return moved(RECORDED["job"], batch, jobId=batch, stageIds=[batch])


def stage(batch: int) -> dict[str, Any]:
    return moved(RECORDED["stage"], batch, stageId=batch, rddIds=[batch])


def query(number: int, **fields: Any) -> dict[str, Any]:
    """Each batch has two, and the second runs its job."""
    batch, place = divmod(number, 2)
    return moved(RECORDED["queries"][place], batch, id=number, duration=500, successJobIds=[batch] * place, **fields)


class Driver(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    batches = 0
    plans_served = 0

    def reply_to(self, path: str, parameters: dict[str, list[str]]) -> Any:
        if path == "/api/v1/applications":
            if Driver.plans_served >= Driver.batches:
                Driver.batches += BATCHES_A_POLL
            RECORDED["applications"][0]["attempts"][0]["duration"] = 1000 * Driver.batches
            return RECORDED["applications"]
        retained = range(max(0, Driver.batches - RETAINED), Driver.batches)
        match path.split("/")[5:]:
            case ["jobs"]:
                return [job(batch) for batch in retained]
            case ["jobs", number] if int(number) in retained:
                return job(int(number))
            case ["stages"]:
                return [] if "status" in parameters else [stage(batch) for batch in retained]
            case ["stages", number]:
                return [stage(int(number))]
            case ["stages", number, _, "taskList"]:
                launch = {"launchTime": time_of(int(number)), "duration": 490}
                tasks = [{**task, **launch, "taskId": 2 * int(number) + task["index"]} for task in RECORDED["tasks"]]
                return tasks[int(parameters["offset"][0]) :]
            case ["sql"]:
                numbers = range(2 * retained.start, 2 * retained.stop)[int(parameters["offset"][0]) :]
                page = numbers[: int(parameters["length"][0])]
                return [query(number, nodes=[], edges=[], planDescription="") for number in page]
            case ["sql", number]:
                Driver.plans_served += 1
                return query(int(number))
            case ["allexecutors"]:
                return []
            case ["environment"]:
                return {"sparkProperties": []}
        return None

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        reply = self.reply_to(address.path, parse_qs(address.query))
        body = json.dumps(reply).encode()
        self.send_response(404 if reply is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def main(program: str, batches: int) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Driver)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "XDG_DATA_HOME": home, "XDG_CONFIG_HOME": home}
        with subprocess.Popen([program, f"127.0.0.1:{server.server_port}"], env=environment) as window:
            try:
                for goal in range(5000, batches + 1, 5000):
                    while Driver.plans_served < goal and window.poll() is None:
                        time.sleep(1)
                    status = Path(f"/proc/{window.pid}/status").read_text()
                    peak, now = (int(kib) // 1024 for kib in re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))
                    print(f"{goal} batches: {now} MiB, at most {peak} MiB", flush=True)
            finally:
                window.terminate()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
