"""Each query for the peers: as SQL for DuckDB, and as a lazy frame for Polars."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

import polars as pl
from polars import col

Frames = dict[str, pl.LazyFrame]


@dataclass(frozen=True)
class Query:
    sql: str
    frame: Callable[[Frames], pl.LazyFrame]


NET = col("l_extendedprice") * (1 - col("l_discount"))
NET_SQL = "l_extendedprice * (1 - l_discount)"


def within(name: str, first: date, end: date) -> pl.Expr:
    return col(name).is_between(first, end, closed="left")


def number(frame: pl.LazyFrame, text: str) -> Decimal | float:
    """A literal of the type that the frame's decimals were loaded as."""
    return Decimal(text) if frame.collect_schema()["l_discount"].is_decimal() else float(text)


IS_HIGH = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])

TPCH = {
    "q1": Query(
        f"""SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({NET_SQL}),
            sum({NET_SQL} * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
        FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
        lambda t: (
            t["lineitem"]
            .filter(col("l_shipdate") <= date(1998, 9, 2))
            .group_by("l_returnflag", "l_linestatus")
            .agg(
                col("l_quantity", "l_extendedprice").sum(),
                NET.sum().alias("net"),
                (NET * (1 + col("l_tax"))).sum().alias("charge"),
                col("l_quantity", "l_extendedprice", "l_discount").mean().name.prefix("mean_"),
                pl.len(),
            )
            .sort("l_returnflag", "l_linestatus")
        ),
    ),
    "q3": Query(
        f"""SELECT l_orderkey, sum({NET_SQL}) AS revenue, o_orderdate, o_shippriority FROM customer, orders, lineitem
        WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
            AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
        GROUP BY 1, 3, 4 ORDER BY revenue DESC, o_orderdate LIMIT 10""",
        lambda t: (
            t["customer"]
            .filter(col("c_mktsegment") == "BUILDING")
            .join(t["orders"], left_on="c_custkey", right_on="o_custkey")
            .join(t["lineitem"], left_on="o_orderkey", right_on="l_orderkey")
            .filter(col("o_orderdate") < date(1995, 3, 15), col("l_shipdate") > date(1995, 3, 15))
            .group_by("o_orderkey", "o_orderdate", "o_shippriority")
            .agg(revenue=NET.sum())
            .select("o_orderkey", "revenue", "o_orderdate", "o_shippriority")
            .sort("revenue", "o_orderdate", descending=[True, False])
            .head(10)
        ),
    ),
    "q5": Query(
        f"""SELECT n_name, sum({NET_SQL}) AS revenue FROM customer, orders, lineitem, supplier, nation, region
        WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey
            AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey
            AND r_name = 'ASIA' AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
        GROUP BY 1 ORDER BY revenue DESC""",
        lambda t: (
            t["region"]
            .filter(col("r_name") == "ASIA")
            .join(t["nation"], left_on="r_regionkey", right_on="n_regionkey")
            .join(t["customer"], left_on="n_nationkey", right_on="c_nationkey")
            .join(t["orders"], left_on="c_custkey", right_on="o_custkey")
            .filter(within("o_orderdate", date(1994, 1, 1), date(1995, 1, 1)))
            .join(t["lineitem"], left_on="o_orderkey", right_on="l_orderkey")
            .join(t["supplier"], left_on=["l_suppkey", "n_nationkey"], right_on=["s_suppkey", "s_nationkey"])
            .group_by("n_name")
            .agg(revenue=NET.sum())
            .sort("revenue", descending=True)
        ),
    ),
    "q6": Query(
        """SELECT sum(l_extendedprice * l_discount) FROM lineitem
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
        lambda t: (
            t["lineitem"]
            .filter(
                within("l_shipdate", date(1994, 1, 1), date(1995, 1, 1)),
                col("l_discount").is_between(
                    pl.lit(number(t["lineitem"], "0.05")), pl.lit(number(t["lineitem"], "0.07"))
                ),
                col("l_quantity") < 24,
            )
            .select((col("l_extendedprice") * col("l_discount")).sum())
        ),
    ),
    "q12": Query(
        """SELECT l_shipmode, count(*) FILTER (o_orderpriority IN ('1-URGENT', '2-HIGH')),
            count(*) FILTER (o_orderpriority NOT IN ('1-URGENT', '2-HIGH')) FROM orders, lineitem
        WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate
            AND l_shipdate < l_commitdate AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1995-01-01'
        GROUP BY 1 ORDER BY 1""",
        lambda t: (
            t["orders"]
            .join(t["lineitem"], left_on="o_orderkey", right_on="l_orderkey")
            .filter(
                col("l_shipmode").is_in(["MAIL", "SHIP"]),
                col("l_commitdate") < col("l_receiptdate"),
                col("l_shipdate") < col("l_commitdate"),
                within("l_receiptdate", date(1994, 1, 1), date(1995, 1, 1)),
            )
            .group_by("l_shipmode")
            .agg(high=IS_HIGH.sum(), low=IS_HIGH.not_().sum())
            .sort("l_shipmode")
        ),
    ),
    "q14": Query(
        f"""SELECT 100.0 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN {NET_SQL} ELSE 0 END) / sum({NET_SQL})
        FROM lineitem, part
        WHERE l_partkey = p_partkey AND l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-10-01'""",
        lambda t: (
            t["lineitem"]
            .filter(within("l_shipdate", date(1995, 9, 1), date(1995, 10, 1)))
            .join(t["part"], left_on="l_partkey", right_on="p_partkey")
            .select(100 * NET.filter(col("p_type").str.starts_with("PROMO")).sum().cast(float) / NET.sum().cast(float))
        ),
    ),
    "q18": Query(
        """SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
        FROM customer, orders, lineitem
        WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY 1 HAVING sum(l_quantity) > 300)
            AND c_custkey = o_custkey AND o_orderkey = l_orderkey
        GROUP BY 1, 2, 3, 4, 5 ORDER BY o_totalprice DESC, o_orderdate LIMIT 100""",
        lambda t: (
            t["orders"]
            .join(
                t["lineitem"].group_by("l_orderkey").agg(col("l_quantity").sum()).filter(col("l_quantity") > 300),
                left_on="o_orderkey",
                right_on="l_orderkey",
                how="semi",
            )
            .join(t["lineitem"], left_on="o_orderkey", right_on="l_orderkey")
            .join(t["customer"], left_on="o_custkey", right_on="c_custkey")
            .group_by("c_name", "o_custkey", "o_orderkey", "o_orderdate", "o_totalprice")
            .agg(col("l_quantity").sum())
            .sort("o_totalprice", "o_orderdate", descending=[True, False])
            .head(100)
        ),
    ),
}


def grouping(keys: str, sql: str, *aggregates: pl.Expr) -> Query:
    return Query(
        f"SELECT {keys}, {sql} FROM x GROUP BY {keys}", lambda t: t["x"].group_by(keys.split(", ")).agg(aggregates)
    )


GROUP_BY = {
    "q1": grouping("id1", "sum(v1)", col("v1").sum()),
    "q2": grouping("id1, id2", "sum(v1)", col("v1").sum()),
    "q3": grouping("id3", "sum(v1), avg(v3)", col("v1").sum(), col("v3").mean()),
    "q4": grouping("id4", "avg(v1), avg(v2), avg(v3)", col("v1", "v2", "v3").mean()),
    "q5": grouping("id6", "sum(v1), sum(v2), sum(v3)", col("v1", "v2", "v3").sum()),
    "q7": grouping("id3", "max(v1) - min(v2)", col("v1").max() - col("v2").min()),
    "q8": Query(
        "SELECT id6, unnest(max(v3, 2)) FROM x GROUP BY id6",
        lambda t: t["x"].group_by("id6").agg(col("v3").top_k(2)).explode("v3"),
    ),
    "q9": grouping("id2, id4", "pow(corr(v1, v2), 2)", pl.corr("v1", "v2") ** 2),
    "q10": grouping("id1, id2, id3, id4, id5, id6", "sum(v3), count(*)", col("v3").sum(), pl.len()),
}
GROUP_BY |= {f"{name}_strings": GROUP_BY[name] for name in ["q1", "q2", "q3", "q10"]}


def joining(right: str, key: str, how: Literal["inner", "left"] = "inner") -> Query:
    return Query(
        f"SELECT x.*, {right}.* EXCLUDE ({key}) FROM x {how} JOIN {right} USING ({key})",
        lambda t: t["x"].join(t[right], on=key, how=how),
    )


JOIN = {
    "q1": joining("small", "id1"),
    "q2": joining("medium", "id2"),
    "q3": joining("medium", "id2", "left"),
    "q4": joining("medium", "id5"),
    "q5": joining("big", "id3"),
    "q4_strings": joining("medium", "id5"),
}

WORKLOADS = {"tpch": TPCH, "group_by": GROUP_BY, "join": JOIN}
