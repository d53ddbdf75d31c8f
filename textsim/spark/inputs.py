"""Checks of the user's frames that the driver can make, before any job runs."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import CharType, DataType, NullType, StringType, VarcharType

from textsim.errors import UsageError
from textsim.linkage.column_names import check_key_names

TEXT_TYPES = (StringType, CharType, VarcharType, NullType)


class InputFrame:
    """A user's frame with its columns renamed by position, as `prefix` and a number.

    Then dots, backquotes and repeated names need no care, nor does joining a frame with itself.
    """

    def __init__(self, frame: object, argument: str, prefix: str) -> None:
        # In Spark 3.5 a Connect frame is no DataFrame.
        if not hasattr(type(frame), "mapInArrow"):
            raise TypeError(f"{argument} must be a Spark DataFrame, not {type(frame).__name__}")
        original: DataFrame = frame  # type: ignore[assignment]
        self._argument = argument
        fields = original.schema.fields
        self.names = [field.name for field in fields]
        self.types: dict[str, DataType] = {f"{prefix}{at}": field.dataType for at, field in enumerate(fields)}
        self.frame = original.toDF(*self.types)

    def find(self, name: str, types: tuple[type[DataType], ...], wanted: str) -> str:
        """What the user's column `name`, which must have one of `types`, is now called."""
        if not isinstance(name, str):
            raise TypeError(f"a column is given by its name, not as a {type(name).__name__}")
        check_key_names(name, self.names, self._argument)
        column = list(self.types)[self.names.index(name)]
        if not isinstance(self.types[column], types):
            raise TypeError(f"column {name!r} must hold {wanted}, not {self.types[column].simpleString()}")
        return column

    def text(self, name: str) -> Column:
        """A string column as bytes, so that no collation decides which values are equal, or their order."""
        return F.col(self.find(name, TEXT_TYPES, "strings")).cast("binary")

    def name_fold(self) -> Callable[[str], str]:
        """Two columns' names clash if this makes them equal."""
        return str if self.frame.sparkSession.conf.get("spark.sql.caseSensitive") == "true" else str.lower

    def refuse_stream(self, reason: str) -> None:
        if self.frame.isStreaming:
            raise UsageError(f"{self._argument} cannot be a stream: {reason}; call this in foreachBatch")
