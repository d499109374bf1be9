#!/usr/bin/env python3
"""Scans installed servers one by one, and prints the share of tools tested and the time over each floor. Linux only.

    benches/published.py SERVERS.json [--explore]

SERVERS.json is a Sealmark config, written as JSON. The floor is measured with no sandbox, so run this in a network
namespace that has only loopback.
"""

import argparse
import json
import statistics
from pathlib import Path

import measure

RELEASE = Path(__file__).resolve().parent.parent / "target/release/sealmark"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("config", type=Path)
    parser.add_argument("--explore", action="store_true")
    parser.add_argument("--binary", type=Path, default=RELEASE)
    options = parser.parse_args()
    command = [options.binary.resolve(), "run", *(["--explore"] if options.explore else [])]

    tested, listed, ratios, scans = 0, 0, [], []
    for name, server in json.loads(options.config.read_text())["servers"].items():
        floor = statistics.median(measure.floor(server) for _ in range(3))
        scan = measure.scan(command, [server])
        coverage = scan.record["runs"][0]["coverage"]
        tested, listed = tested + coverage["tested"], listed + coverage["tools"]
        ratios.append(scan.seconds / floor)
        scans.append(scan)
        print(
            f"{name:20} {coverage['tested']:3} of {coverage['tools']:3} tools {scan.seconds:6.1f} s"
            f" {ratios[-1]:5.1f} times the floor {scan.peak_mib:4.0f} MiB",
            flush=True,
        )
    print(
        f"{tested} of {listed} tools tested ({tested / listed:.0%}); median {statistics.median(ratios):.1f} times the floor"
    )
    print(f"longest {max(it.seconds for it in scans):.0f} s; peak memory {max(it.peak_mib for it in scans):.0f} MiB")


if __name__ == "__main__":
    main()
