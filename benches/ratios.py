#!/usr/bin/env python3
"""Measures scans against their floors and prints the ratios. Linux only.

cargo build --release --bins --examples
npm install --prefix target/bench @modelcontextprotocol/server-filesystem@2026.8.31
benches/ratios.py [NAME ...]
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

TARGET = Path(__file__).resolve().parent.parent / "target"
SETTLE_SECONDS = 2.0
TIMEOUT_WAIT_SECONDS = 18.0
REPEATS = 5

Server = dict[str, object]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def peak_mib(pid: int) -> float:
    """The process's own high-water mark, without its children's."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), default=0.0)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def median(measure: Callable[[], Cost], repeats: int = REPEATS) -> Cost:
    costs = [measure() for _ in range(repeats)]
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
        max(cost.peak_mib for cost in costs),
    )


def show(what: str, value: float, limit: float, detail: str) -> None:
    print(f"{what:58} {value:6.2f}  limit {limit:<5g} {'ok  ' if value <= limit else 'OVER'} {detail}", flush=True)


def show_ratio(what: str, cost: float, base: float, limit: float) -> None:
    show(what, cost / base, limit, f"{cost:.2f} s / {base:.2f} s")


@dataclass
class Bench:
    binary: Path
    test_server: Path
    filesystem: Path

    def scan(self, servers: Sequence[Server], layers_off: str = "") -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            config = {"servers": {f"s{index}": server for index, server in enumerate(servers)}}
            Path(folder, "sealmark.yaml").write_text(json.dumps(config))
            environment = {**os.environ, "CI": "true", "SEALMARK_DISABLE_LAYERS": layers_off}
            cpu, began, peak = children_cpu(), time.monotonic(), 0.0
            quiet = subprocess.DEVNULL
            scanner = subprocess.Popen([self.binary, "run"], cwd=folder, env=environment, stdout=quiet, stderr=quiet)
            while scanner.poll() is None:
                peak = max(peak, peak_mib(scanner.pid))
                time.sleep(0.005)
            if scanner.returncode not in (0, 1):
                raise SystemExit(f"the scan ended with exit code {scanner.returncode}")
            return Cost(time.monotonic() - began, children_cpu() - cpu, peak)

    def bare_start(self) -> Cost:
        """Starts server-filesystem with no harness, lists its tools and lets it exit."""
        client = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}
        messages: list[dict[str, object]] = [
            {"id": 1, "method": "initialize", "params": client},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ]
        lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        with tempfile.TemporaryDirectory() as root:
            cpu, began = children_cpu(), time.monotonic()
            done = subprocess.run([self.filesystem, root], input=lines, capture_output=True, text=True, check=True)
            cost = Cost(time.monotonic() - began, children_cpu() - cpu, 0)
        if "read_text_file" not in done.stdout:
            raise SystemExit("server-filesystem listed no tools")
        return cost

    def files(self) -> Server:
        return {"command": str(self.filesystem), "args": ["{sandbox}"]}

    def sample(self, args: str) -> Server:
        return {"command": str(self.test_server), "args": args.split()}

    def floor(self) -> None:
        floor = median(self.bare_start).seconds + SETTLE_SECONDS
        show_ratio("full scan / (bare start + settle)", median(lambda: self.scan([self.files()])).seconds, floor, 1.5)

    def matrix(self) -> None:
        one, twenty = median(lambda: self.scan([self.files()]), 3), self.scan([self.files()] * 20)
        show_ratio("20 servers / 1", twenty.seconds, one.seconds, 12)
        show("peak memory on that matrix, MiB", twenty.peak_mib, 100, "")

    def endless(self) -> None:
        show(
            "peak memory with an endless line, MiB", self.scan([self.sample("hostile endless-line")]).peak_mib, 100, ""
        )

    def tools(self) -> None:
        few, many = (median(partial(self.scan, [self.sample(f"hostile many {n}")]), 3) for n in (400, 4000))
        show_ratio("4,000 tools / 400", many.seconds, few.seconds, 10)

    def servers(self) -> None:
        few, many = (median(partial(self.scan, [self.sample("hygiene sound")] * n), 3) for n in (20, 200))
        show_ratio("200 light servers / 20", many.seconds, few.seconds, 10)

    def settle(self) -> None:
        one, twenty = (self.scan([self.sample(f"hostile readers {n}")]) for n in (1, 20))
        show_ratio("20 read-only tools / 1", twenty.seconds, one.seconds, 1.1)

    def supervision(self) -> None:
        off, on = (median(partial(self.scan, [self.files()], it)) for it in ("landlock,seccomp,inotify", ""))
        show_ratio("CPU of a full scan, kernel layers on / off", on.cpu_seconds, off.cpu_seconds, 1.15)

    def db(self) -> None:
        cost = self.scan([self.sample("sql pg-endless {dsn}")])
        show_ratio("db scan / (timeout wait + 10 s)", cost.seconds, TIMEOUT_WAIT_SECONDS + 10, 1)


def main() -> None:
    names = ["floor", "matrix", "endless", "tools", "servers", "settle", "supervision", "db"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; default: all")
    parser.add_argument("--build", type=Path, default=TARGET / "release", help="the folder that holds sealmark")
    parser.add_argument("--filesystem", type=Path, default=TARGET / "bench/node_modules/.bin/mcp-server-filesystem")
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")
    build = options.build.resolve()
    bench = Bench(build / "sealmark", build / "examples/test-server", options.filesystem.absolute())
    for name in options.names or names:
        getattr(bench, name)()


if __name__ == "__main__":
    main()
