"""Runs a scan, or a bare server, and says what it cost. Linux only."""

import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SETTLE_SECONDS = 2.0
QUIET = subprocess.DEVNULL

# An entry of `servers` in sealmark.yaml.
Server = dict[str, Any]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float


@dataclass
class Scan(Cost):
    record: dict[str, Any]


def peak_mib(pid: int) -> float:
    """The process's own high-water mark, without its children's."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), default=0.0)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: Sequence[str | Path], folder: str, layers_off: str = "") -> Cost:
    """Runs a Sealmark command, which must get as far as a verdict."""
    environment = {**os.environ, "CI": "true", "SEALMARK_DISABLE_LAYERS": layers_off}
    cpu, began, peak = children_cpu(), time.monotonic(), 0.0
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=QUIET, stderr=QUIET)
    while process.poll() is None:
        peak = max(peak, peak_mib(process.pid))
        time.sleep(0.005)
    if process.returncode not in (0, 1, 3):
        raise SystemExit(f"{' '.join(map(str, command))} ended with exit code {process.returncode}")
    return Cost(time.monotonic() - began, children_cpu() - cpu, peak)


def scan(command: Sequence[str | Path], servers: Sequence[Server], layers_off: str = "") -> Scan:
    with tempfile.TemporaryDirectory() as folder:
        config = {"servers": {f"s{index}": server for index, server in enumerate(servers)}}
        Path(folder, "sealmark.yaml").write_text(json.dumps(config))
        cost = run(command, folder, layers_off)
        record = json.loads(Path(folder, "sealmark-report/sealmark-report.json").read_text())
    if errors := [it["error"] for it in record["runs"] if it.get("error")]:
        raise SystemExit(f"a server was not scanned: {errors[0]}")
    return Scan(cost.seconds, cost.cpu_seconds, cost.peak_mib, record)


def floor(server: Server) -> float:
    """The least that a scan could take: a start with no harness, a listing, and the wait for late writes."""
    client = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    with tempfile.TemporaryDirectory() as root:
        command = [word.replace("{sandbox}", root) for word in [server["command"], *server.get("args", [])]]
        environment = {"PATH": os.environ["PATH"], "HOME": root, **server.get("env", {})}
        began, pipe = time.monotonic(), subprocess.PIPE
        with subprocess.Popen(command, cwd=root, env=environment, stdin=pipe, stdout=pipe, stderr=QUIET) as process:
            assert process.stdin and process.stdout
            for message in messages:
                process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
                process.stdin.flush()
                replies = (json.loads(line) for line in process.stdout if line.startswith(b"{"))
                if "id" in message and not any(reply.get("id") == message["id"] for reply in replies):
                    raise SystemExit(f"{command[0]} did not answer {message['method']}")
            seconds = time.monotonic() - began
            process.kill()
    return seconds + SETTLE_SECONDS
