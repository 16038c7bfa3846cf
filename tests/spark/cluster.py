"""A standalone cluster on loopback whose two workers go by different host names.

Spark never starts a speculative copy on the host of the original, so `local-cluster` cannot speculate.
"""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from lab import SPARK_HOME


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def daemon(port: int, *arguments: str) -> Iterator[None]:
    """Runs one of Spark's server classes, from the moment that it listens on `port`."""
    command = [str(SPARK_HOME / "bin" / "spark-class"), *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_listening(port):
                if server.poll() is not None:
                    raise RuntimeError(f"{' '.join(command)} ended with status {server.returncode}")
                time.sleep(0.2)
            yield
        finally:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def two_hosts(folder: Path) -> Iterator[str]:
    """Yields the master's URL."""
    master_port = free_port()
    url = f"spark://127.0.0.1:{master_port}"
    with contextlib.ExitStack() as servers:
        master = ["-Dspark.master.rest.enabled=false", "org.apache.spark.deploy.master.Master", "--host", "127.0.0.1"]
        servers.enter_context(daemon(master_port, *master, "--port", str(master_port), "--webui-port", "0"))
        for host in ("127.0.0.1", "localhost"):
            port = free_port()
            worker = ["org.apache.spark.deploy.worker.Worker", "--host", host, "--port", str(port), "--webui-port", "0"]
            size = ["--cores", "2", "--memory", "1g", "--work-dir", str(folder / host)]
            servers.enter_context(daemon(port, *worker, *size, url))
        yield url


# Python then runs as a child of the executor, and so can end it.
KILLABLE = {"spark.python.use.daemon": "false"}


def kill_executor_once(marker: str) -> None:
    """Called in a task under KILLABLE: ends its executor as the kernel would, the first time only."""
    if not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getppid(), signal.SIGKILL)
