"""The iceberg cube of Adult, beside DuckDB's GROUP BY CUBE ... HAVING.

Both start from the table in memory, DuckDB from its own copy, use all CPUs, and end with a Polars
frame that has a column for each dimension. Every cell's count, sum and average must be the same.
DuckDB is repeated like basketry where it takes under a second, and otherwise runs once.
"""

import duckdb
import polars as pl
from polars.testing import assert_frame_equal

import basketry as bk
from benchmarks.datasets import DATA
from benchmarks.tables import Table, print_machine, ratio, seconds
from benchmarks.timing import alternate, timed

DIMENSIONS = [
    *("workclass", "education", "marital-status", "occupation", "relationship"),
    *("race", "sex", "native-country", "income", "age"),
]
MEASURE = "hours-per-week"


def main() -> None:
    print_machine(["duckdb"])
    adult = pl.read_csv(DATA / "tables/adult.csv.gz", null_values="NA")
    database = duckdb.connect()
    database.from_arrow(adult.to_arrow()).create("adult")
    columns = ("Dimensions", "Least count", "Cells", "DuckDB", "basketry", "Speed-up")
    table = Table(dict.fromkeys(columns, 8))
    for width, min_count in ((4, 1), (7, 50), (10, 500), (10, 20)):
        table.row(width, min_count, *_figures(adult, database, DIMENSIONS[:width], min_count))


def _figures(
    adult: pl.DataFrame, database: duckdb.DuckDBPyConnection, names: list[str], min_count: int
) -> list[str]:
    def ours() -> pl.DataFrame:
        return bk.cube(adult, names, measure=MEASURE, min_count=min_count).to_table()

    def theirs() -> pl.DataFrame:
        answers.append(database.sql(_query(names, min_count)).pl())
        return answers[0]

    answers: list[pl.DataFrame] = []
    cells, their_time = ours().drop("support"), timed(theirs).seconds
    assert_frame_equal(cells, answers[0], check_row_order=False, rel_tol=1e-14, abs_tol=0)
    if their_time < 1:
        our_time, their_time = (timing.seconds for timing in alternate(ours, theirs))
    else:
        our_time = alternate(ours)[0].seconds
    return [f"{len(cells):,}", seconds(their_time), seconds(our_time), ratio(their_time / our_time)]


def _query(names: list[str], min_count: int) -> str:
    quoted = [f'"{name}"' for name in names]
    shown = ", ".join(f"if(grouping({q}) = 1, '*', {q}::text) AS {q}" for q in quoted)
    grouped = ", ".join(f"adult.{q}" for q in quoted)
    return (
        f'SELECT {shown}, count(*) AS count, sum("{MEASURE}")::bigint AS sum, '
        f'avg("{MEASURE}") AS avg FROM adult GROUP BY CUBE ({grouped}) '
        f"HAVING count(*) >= {min_count}"
    )


if __name__ == "__main__":
    main()
