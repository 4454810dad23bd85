"""Writes each workload's tables as Parquet files, once."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.int32]


def tpch(folder: Path, scale: float) -> None:
    tool = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([tool, "parquet", "-s", str(scale), f"--output-dir={folder}"], check=True, capture_output=True)


def labels(numbers: Ints, digits: int = 1) -> pl.Series:
    return "id" + pl.Series(numbers).cast(pl.String).str.zfill(digits)


def group_by(folder: Path, scale: float) -> None:
    """Columns of 100 keys and of a hundredth as many keys as rows, in no order."""
    rows = int(1e7 * scale)
    random = np.random.default_rng(108)

    def up_to(most: int) -> Ints:
        return random.integers(1, most + 1, rows, dtype=np.int32)

    pl.DataFrame(
        {
            "id1": labels(up_to(100), 3),
            "id2": labels(up_to(100), 3),
            "id3": labels(up_to(rows // 100), 10),
            "id4": up_to(100),
            "id5": up_to(100),
            "id6": up_to(rows // 100),
            "v1": up_to(5),
            "v2": up_to(15),
            "v3": random.uniform(0, 100, rows).round(6),
        }
    ).write_parquet(folder / "x.parquet")


def join(folder: Path, scale: float) -> None:
    """Three right sides with unique keys, each of which has nine tenths of the left side's."""
    rows = int(1e7 * scale)
    random = np.random.default_rng(108)
    sizes = [10, rows // 1000, rows]
    pools = [random.permutation(size + size // 10).astype(np.int32) + 1 for size in sizes]

    def write(name: str, count: int, keys: list[Ints], value: str) -> None:
        ids = [random.permutation(np.concatenate([key, random.choice(key, count - len(key))])) for key in keys]
        columns = {f"id{i + 1}": pl.Series(key) for i, key in enumerate(ids)}
        columns |= {f"id{i + 4}": labels(key) for i, key in enumerate(ids)}
        columns[value] = pl.Series(random.uniform(0, 100, count).round(6))
        pl.DataFrame(columns).write_parquet(folder / f"{name}.parquet")

    write("x", rows, [pool[:size] for pool, size in zip(pools, sizes, strict=True)], "v1")
    right = [pool[-size:] for pool, size in zip(pools, sizes, strict=True)]
    for i, name in enumerate(["small", "medium", "big"]):
        write(name, sizes[i], right[: i + 1], "v2")


def folder_for(workload: str, scale: float, root: Path) -> Path:
    folder = root / f"{workload}-{scale:g}"
    if not folder.exists():
        partial = folder.with_name(folder.name + "-partial")
        partial.mkdir(parents=True, exist_ok=True)
        {"tpch": tpch, "group_by": group_by, "join": join}[workload](partial, scale)
        partial.rename(folder)
    return folder
