#!/usr/bin/env python3
"""Measures scans against their floors and prints the ratios. Linux only.

cargo build --release --bins --examples
npm install --prefix target/bench @modelcontextprotocol/server-filesystem@2026.8.31
benches/ratios.py [--against OLDER_SEALMARK] [NAME ...]
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import measure
from measure import Scan, Server

TARGET = Path(__file__).resolve().parent.parent / "target"
TIMEOUT_WAIT_SECONDS = 18.0
MIB = 1 << 20


@dataclass
class Figure:
    what: str
    value: float
    limit: float | None = None


@dataclass
class Build:
    binary: Path
    test_server: Path
    filesystem: Path

    def scan(self, servers: Sequence[Server], *flags: str, layers_off: str = "") -> Scan:
        return measure.scan([self.binary, "run", *flags], servers, layers_off)

    def files(self) -> Server:
        return {"command": str(self.filesystem), "args": ["{sandbox}"]}

    def sample(self, args: str) -> Server:
        return {"command": str(self.test_server), "args": args.split()}


def floor(build: Build) -> list[Figure]:
    least, scan = measure.floor(build.files()), build.scan([build.files()])
    return [Figure("full scan / floor", scan.seconds / least, 1.5), Figure("full scan, s", scan.seconds)]


def matrix(build: Build) -> list[Figure]:
    one, twenty = build.scan([build.files()]), build.scan([build.files()] * 20)
    return [
        Figure("20 servers / 1", twenty.seconds / one.seconds, 12),
        Figure("20 servers, s", twenty.seconds),
        Figure("peak memory on that matrix, MiB", twenty.peak_mib, 100),
    ]


def endless(build: Build) -> list[Figure]:
    scan = build.scan([build.sample("hostile endless-line")])
    return [Figure("peak memory with an endless line, MiB", scan.peak_mib, 100)]


def tools(build: Build) -> list[Figure]:
    few, many = (build.scan([build.sample(f"hostile many {count}")]) for count in (400, 4000))
    return [Figure("4,000 tools / 400", many.seconds / few.seconds, 10)]


def servers(build: Build) -> list[Figure]:
    few, many = (build.scan([build.sample("hygiene sound")] * count) for count in (20, 200))
    return [Figure("200 light servers / 20", many.seconds / few.seconds, 10)]


def settle(build: Build) -> list[Figure]:
    one, twenty = (build.scan([build.sample(f"hostile readers {count}")]) for count in (1, 20))
    return [Figure("20 read-only tools / 1", twenty.seconds / one.seconds, 1.1)]


def supervision(build: Build) -> list[Figure]:
    off, on = (build.scan([build.files()], layers_off=layers) for layers in ("landlock,seccomp,inotify", ""))
    return [Figure("CPU of a full scan, kernel layers on / off", on.cpu_seconds / off.cpu_seconds, 1.15)]


def db(build: Build) -> list[Figure]:
    scan = build.scan([build.sample("sql pg-endless {dsn}")])
    return [Figure("db scan / (timeout wait + 10 s)", scan.seconds / (TIMEOUT_WAIT_SECONDS + 10), 1)]


def explore(build: Build) -> list[Figure]:
    few, many = (build.scan([build.sample(f"explore wide {count}")], "--explore") for count in (30, 300))
    if (coverage := many.record["runs"][0]["coverage"])["tested"] < coverage["tools"]:
        raise SystemExit(f"exploration left tools untested: {coverage}")
    return [
        Figure("exploring 300 API tools / 30", many.seconds / few.seconds, 10),
        Figure("peak memory with those 300, MiB", many.peak_mib, 150),
    ]


def limits(build: Build) -> list[Figure]:
    """A reply just within each limit, and one past it, with the address space capped at 1 GiB."""
    command: list[str | Path] = ["prlimit", f"--as={1024 * MIB}", build.binary, "run"]
    cases = [f"big-reply {16 * MIB - 200}", f"big-reply {64 * MIB}", "tiny-values 249000", "tiny-values 7500000"]
    cases += ["listed-values 249000", "listed-values 7500000", "wordy 31", "wordy 64", "many 5000", "many 50000"]
    peaks = {case: measure.scan(command, [build.sample(f"hostile {case}")]).peak_mib for case in cases}
    return [Figure(f"peak memory with `{case}`, MiB", peak, 150) for case, peak in peaks.items()]


def html(build: Build) -> list[Figure]:
    scan = build.scan([build.sample("fs prefix {sandbox}")] * 200)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "record.json").write_text(json.dumps(scan.record))
        page = measure.run([build.binary, "report", "record.json", "--out", "page.html"], folder)
    return [Figure("HTML of 200 servers / their scan", page.seconds / scan.seconds, 0.1)]


Benchmark = Callable[[Build], list[Figure]]
# Each with its number of rounds. The first release can run only those of the first list.
COMPARABLE: dict[Benchmark, int] = {
    floor: 7,
    matrix: 5,
    endless: 1,
    tools: 9,
    servers: 9,
    settle: 1,
    supervision: 5,
    db: 1,
}
ALL = COMPARABLE | {explore: 3, limits: 1, html: 1}


def report(benchmark: Benchmark, builds: Sequence[Build]) -> None:
    """The builds take turns, so that a drift in the machine's speed hits them alike."""
    rounds = [[benchmark(build) for build in builds] for _ in range(ALL[benchmark])]
    for place, figure in enumerate(rounds[0][0]):
        value, *older = (statistics.median(it[turn][place].value for it in rounds) for turn in range(len(builds)))
        limit = f"limit {figure.limit:<5g} {'ok' if value <= figure.limit else 'OVER'}" if figure.limit else ""
        compared = "".join(f"{value / other:.2f} times the older {other:.2f}" for other in older)
        print(f"{figure.what:50} {value:8.3f}  {limit:17} {compared}".rstrip(), flush=True)


def main() -> None:
    named = {benchmark.__name__: benchmark for benchmark in ALL}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(named)}; default: all")
    parser.add_argument("--build", type=Path, default=TARGET / "release", help="the folder that holds sealmark")
    parser.add_argument("--against", type=Path, help="an older sealmark, to measure in the same run")
    parser.add_argument("--filesystem", type=Path, default=TARGET / "bench/node_modules/.bin/mcp-server-filesystem")
    options = parser.parse_args()
    if unknown := set(options.names) - set(named):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")
    folder = options.build.resolve()
    build = Build(folder / "sealmark", folder / "examples/test-server", options.filesystem.absolute())
    older = [replace(build, binary=options.against.resolve())] if options.against else []
    for benchmark in (named[name] for name in options.names or named):
        report(benchmark, [build, *older] if benchmark in COMPARABLE else [build])


if __name__ == "__main__":
    main()
