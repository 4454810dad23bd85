"""Times queries on real tables beside DuckDB and Polars, checks that the results agree, and prints JSON lines."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import data
import polars as pl
from engines import Runner, peers
from queries import WORKLOADS, Query

SLOW_SECONDS = 1

Kind = type[pl.DataType] | None  # What a column is compared as, or None if only closely.


def fingerprint(frame: pl.DataFrame, kinds: list[Kind], is_ordered: bool) -> tuple[int, list[float]]:
    """A hash of the exact columns of all rows, and for each other column a total weighted by its rows' hashes."""
    hashes = (pl.int_range(frame.height, eager=True) * is_ordered).hash()
    inexact = []
    for column, kind in zip(frame, kinds, strict=True):
        if kind is not None:
            hashes = (hashes ^ column.cast(kind).hash()).hash()
        else:
            inexact.append(column)
    weights = hashes % 1000 + 1
    totals = [float((column.cast(float).fill_nan(0) * weights).sum()) for column in inexact]
    return int((hashes % 2**32).sum()) + frame.height, totals


def check(name: str, peer: str, ours: pl.DataFrame, theirs: pl.DataFrame) -> None:
    """Decimals must equal DuckDB's to the last digit. Polars rounds their products."""
    is_tpch = name.startswith("tpch")

    def kind_for(dtype: pl.DataType) -> Kind:
        if dtype.is_float() or (dtype.is_decimal() and peer == "polars"):
            return None
        return pl.Int64 if dtype.is_integer() else pl.String

    kinds = [kind_for(dtype) for dtype in ours.dtypes]
    our_hash, our_totals = fingerprint(ours, kinds, is_tpch)
    their_hash, their_totals = fingerprint(theirs, kinds, is_tpch)
    tolerance = 1e-5 if is_tpch and peer == "polars" else 1e-9
    close = (math.isclose(a, b, rel_tol=tolerance) for a, b in zip(our_totals, their_totals, strict=True))
    if our_hash != their_hash or not all(close):
        sys.exit(f"{name}: our result differs from that of {peer}:\n{ours}\n{theirs}")


def best_time(run: Runner, query: Query, runs: int) -> tuple[float, Callable[[], pl.DataFrame]]:
    times = []
    for turn in range(runs + 1):
        start = time.perf_counter()
        fetch = run(query)
        times.append(time.perf_counter() - start)
        if turn >= 1 and min(times) > SLOW_SECONDS:
            break
    return min(times), fetch


def run_workload(workload: str, names: list[str], options: argparse.Namespace, results: Path) -> None:
    folder = data.folder_for(workload, options.scale, options.data)
    command = [options.ours, workload, folder, results, *names, f"--runs={options.runs}"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    ours = {name: float(seconds) for name, seconds in map(str.split, lines)}
    times: dict[str, dict[str, tuple[float, str]]] = {name: {} for name in names}
    for peer, variant, run in peers(workload, folder, pl.thread_pool_size()):
        for name in names:
            if name.endswith("_strings") and "categories" in variant:
                continue
            seconds, fetch = best_time(run, WORKLOADS[workload][name], options.runs)
            if peer not in times[name]:
                check(f"{workload}/{name}", peer, pl.read_parquet(results / f"{name}.parquet"), fetch())
            del fetch
            times[name][peer] = min(times[name].get(peer, (math.inf, "")), (seconds, variant))
        del run
    for name in names:
        print(
            json.dumps({"name": f"queries/{workload}/{name}", "seconds": ours[name], "peers": times[name]}), flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="POLARS_MAX_THREADS sets both peers' threads.")
    parser.add_argument("ours", help="the program that main.cpp builds")
    parser.add_argument("data", type=Path, help="where to keep the generated tables")
    parser.add_argument("--filter", default="")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for workload, queries in WORKLOADS.items():
        if names := [name for name in queries if f"queries/{workload}/{name}".startswith(options.filter)]:
            with tempfile.TemporaryDirectory() as results:
                run_workload(workload, names, options, Path(results))


if __name__ == "__main__":
    main()
