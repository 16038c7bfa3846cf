#!/usr/bin/env python3
"""Times `skewscope report` on a log in each stored form, beside the least that reading that form can cost."""

import argparse
import ctypes
import ctypes.util
import os
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path

# For each form: the command that makes it from `plain`, its floor, and what Skewscope is given.
FORMS = {
    "zstd, one frame": ("zstd -1q plain -o log.zstd", "zstd -tq log.zstd", "log.zstd"),
    "plain": ("true", "wc -l plain", "plain"),
    "plain, piped": ("true", "cat plain | wc -l", "- < <(cat plain)"),
    "lz4": ("lz4 -q -B4 plain floor.lz4", "lz4 -tq floor.lz4", "log.lz4"),
    "gzip": ("gzip -1 <plain >log.gz", "gzip -t log.gz", "log.gz"),
    "zip of zstd": ("python3 -m zipfile -c log.zip log.zstd", "unzip -p log.zip | zstd -tq", "log.zip"),
    "tar.gz": ("tar c plain | gzip -1 >log.tgz", "gzip -t log.tgz", "log.tgz"),
}


def write_spark_lz4(plain: Path, target: Path) -> None:
    lz4, xxhash = (ctypes.CDLL(ctypes.util.find_library(name)) for name in ("lz4", "xxhash"))
    space = ctypes.create_string_buffer(1 << 16)
    with plain.open("rb") as text, target.open("wb") as packed:
        while block := text.read(1 << 15):
            size = lz4.LZ4_compress_default(block, space, len(block), len(space))
            checksum = xxhash.XXH32(block, len(block), 0x9747B28C) & 0x0FFFFFFF
            packed.write(b"LZ4Block\x25" + struct.pack("<III", size, len(block), checksum) + space[:size])


def run(command: str) -> float:
    start = time.perf_counter()
    subprocess.run(["bash", "-c", command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def compare(form: str, ours: str, floor: str, rounds: int) -> None:
    pairs = [(run(ours), run(floor)) for _ in range(rounds)]
    seconds = statistics.median(time for time, _ in pairs)
    ratio = statistics.median(time / least for time, least in pairs)
    print(f"| {form} | {seconds:.2f} s | {ratio:.2f}x `{floor}` |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="plain or zstd")
    parser.add_argument("--program", type=Path, default=Path("build/skewscope"))
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    os.environ.update(LOG=str(args.log.resolve()), SKEWSCOPE=str(args.program.resolve()))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run('zstd -dcqf "$LOG" >plain')
        write_spark_lz4(Path("plain"), Path("log.lz4"))
        for form, (make, floor, source) in FORMS.items():
            run(make)
            compare(form, f'"$SKEWSCOPE" report {source}', floor, args.rounds)


if __name__ == "__main__":
    main()
