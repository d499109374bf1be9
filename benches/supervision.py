#!/usr/bin/env python3
"""Print the CPU that a server and its keeper use, over what the bare server uses. Linux only.

    benches/supervision.py SEALMARK TOOL ARGUMENTS COMMAND...

One session starts the server, lists its tools and calls TOOL 200 times with the JSON in ARGUMENTS. The same driver runs
it bare and as a confined server, turn about. `{dir}` in ARGUMENTS and COMMAND is a scratch folder that holds `ok.txt`.
"""

import json
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CALLS = 200
ROUNDS = 15


def cpu_of(pid: int) -> float:
    """Seconds used by all threads of a process, from the clock that `clock_getcpuclockid` would name."""
    return time.clock_gettime((~pid << 3) | 2)


def drive(result: Path, tool: str, arguments: str, command: list[str]) -> None:
    """Run one session, and write the CPU seconds of the server and of this driver's parent to `result`."""
    if result.exists():  # The scanner tries a server that exits once more.
        return
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    client = {"name": "bench", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    call = {"name": tool, "arguments": json.loads(arguments)}
    requests = [("initialize", hello), ("tools/list", {}), *[("tools/call", call)] * CALLS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        for number, (method, params) in enumerate(requests):
            messages = [{"jsonrpc": "2.0", "id": number, "method": method, "params": params}]
            if number == 1:
                messages.insert(0, {"jsonrpc": "2.0", "method": "notifications/initialized"})
            server.stdin.write("".join(json.dumps(message) + "\n" for message in messages).encode())
            server.stdin.flush()
            while "id" not in (reply := json.loads(server.stdout.readline())):
                pass
            assert not reply["result"].get("isError"), reply
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    result.write_text(json.dumps({"server": used, "keeper": cpu_of(os.getppid())}))


def session(sealmark: str | None, words: list[str]) -> tuple[float, float]:
    """The CPU seconds of the server and of its keeper in one session, under `sealmark` or bare."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ok.txt").write_text("text\n")
        result = Path(folder, "result.json")
        driver = [os.path.abspath(__file__), "--drive", str(result), *(word.replace("{dir}", folder) for word in words)]
        if sealmark is None:
            subprocess.run([sys.executable, *driver], check=True)
            return json.loads(result.read_text())["server"], 0.0
        # Through a script, because braces in arguments would be taken for placeholders.
        entry = {"command": "sh", "args": ["run.sh"], "sandbox": {"allow_write": [folder]}}
        Path(folder, "run.sh").write_text(f"exec {shlex.join([sys.executable, *driver])}\n")
        Path(folder, "sealmark.yaml").write_text(json.dumps({"server": entry}))
        subprocess.run([sealmark, "classify"], cwd=folder, capture_output=True, check=False)
        used = json.loads(result.read_text())
        return used["server"], used["keeper"]


def main() -> None:
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    if sys.argv[1] == "--drive":
        drive(Path(sys.argv[2]), sys.argv[3], sys.argv[4], sys.argv[5:])
        return
    sealmark, words = os.path.abspath(sys.argv[1]), sys.argv[2:]
    pairs = [(session(None, words), session(sealmark, words)) for _ in range(ROUNDS)]
    print(f"bare server: {statistics.median(bare[0] for bare, _ in pairs):.3f} s of CPU")
    for label, ratios in [
        ("server and keeper over bare server", [sum(supervised) / bare[0] for bare, supervised in pairs]),
        ("keeper over the server it supervised", [keeper / server for _, (server, keeper) in pairs]),
    ]:
        print(f"{label}: {statistics.median(ratios):.2f} (median of {ROUNDS}, {min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
