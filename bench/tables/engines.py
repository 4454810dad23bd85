"""The peers. Each holds a workload's tables in memory, as they are or in the types that it is fastest with."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

import duckdb
import polars as pl
import polars.selectors as cs
from queries import Query

# Runs a query to its end, and returns a function that fetches the result.
Runner = Callable[[Query], Callable[[], pl.DataFrame]]


def duckdb_with(folder: Path, threads: int, categories: bool) -> Runner:
    db = duckdb.connect(config={"threads": threads, "preserve_insertion_order": False})
    files = sorted(folder.glob("*.parquet"))
    texts = {file: [name for name, kind in pl.read_parquet_schema(file).items() if kind == pl.String] for file in files}
    for name in {name for names in texts.values() for name in names if categories}:
        values = " UNION ".join(f"SELECT DISTINCT {name} FROM '{file}'" for file in files if name in texts[file])
        db.execute(f"CREATE TYPE {name}_enum AS ENUM ({values})")
    for file in files:
        casts = ", ".join(f"{name}::{name}_enum AS {name}" for name in texts[file] if categories)
        db.execute(f"CREATE TABLE {file.stem} AS SELECT * {f'REPLACE ({casts})' if casts else ''} FROM '{file}'")

    def run(query: Query) -> Callable[[], pl.DataFrame]:
        db.execute(f"CREATE OR REPLACE TEMP TABLE answer AS {query.sql}")
        return lambda: db.sql("FROM answer").pl()

    return run


def polars_with(folder: Path, engine: Literal["in-memory", "streaming"], *casts: pl.Expr) -> Runner:
    frames = {
        file.stem: pl.read_parquet(file).with_columns(casts).rechunk().lazy() for file in folder.glob("*.parquet")
    }

    def run(query: Query) -> Callable[[], pl.DataFrame]:
        answer = query.frame(frames).collect(engine=engine)
        return lambda: answer

    return run


def peers(workload: str, folder: Path, threads: int) -> Iterator[tuple[str, str, Runner]]:
    """Each peer's name, variant and runner. Only one holds its tables at a time."""
    yield "duckdb", "", duckdb_with(folder, threads, categories=False)
    if workload != "tpch":
        yield "duckdb", "categories", duckdb_with(folder, threads, categories=True)
    variant, cast = (
        ("floats", cs.decimal().cast(float)) if workload == "tpch" else ("categories", cs.string().cast(pl.Categorical))
    )
    yield "polars", "in-memory", polars_with(folder, "in-memory")
    yield "polars", "streaming", polars_with(folder, "streaming")
    yield "polars", f"in-memory, {variant}", polars_with(folder, "in-memory", cast)
    yield "polars", f"streaming, {variant}", polars_with(folder, "streaming", cast)
