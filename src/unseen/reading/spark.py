"""A Spark DataFrame as a table that answers SQL."""

from typing import Any

from unseen.reading.database_table import Engine, Rows, Table
from unseen.values.errors import InputError

SPARK = Engine("Spark", text="CAST({0} AS STRING)", number="CAST({0} AS DOUBLE)")


def spark_table(frame: Any, name: str) -> Table:
    """Number the columns, since Spark expands ${…} and {…} even inside a quoted name."""
    from pyspark.errors import PySparkException

    numbered = frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))

    def ask(query: str) -> Rows:
        try:
            return [tuple(row) for row in frame.sparkSession.sql(query, rows=numbered).collect()]
        except PySparkException as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"Spark could not answer: {cause}") from error

    columns = {column: f"t.c{place}" for place, column in enumerate(frame.columns)}
    return Table(name, "{rows}", columns, SPARK, frame.sparkSession, ask)
