"""The file of ``textsim match --synonyms``, in which each row lists equivalents."""

import re

from textsim.cli.output import note
from textsim.errors import UsageError
from textsim.readers import streams
from textsim.readers.tables import TableOptions, parse_table

# A header looks just like a row of equivalents, unless it says what the file is.
_HEADING = re.compile(
    r"(?<![a-z])(?:synonym|alias|equivalent|variant|nickname|abbreviation|canonical)(?:e?s)?(?![a-z])", re.I
)


def read_synonyms(path: str) -> list[list[str]]:
    table = parse_table(streams.read_bytes(path), path, TableOptions(header=False, ragged=True))
    for each in table.notes:
        note(each)
    columns = [table.compared(at).to_list() for at in range(len(table.names))]
    rows = [list(filter(None, row)) for row in zip(*columns, strict=True)]
    rows = [row for row in rows if len(row) > 1]
    if not rows:
        raise UsageError(f"{path}: no row has two cells; list equivalents side by side, as in Bill,William")
    # JSON and Parquet keep their names apart from the rows.
    if table.names[0] != "1":
        return rows
    first = ", ".join(map(repr, rows[0]))
    if any(map(_HEADING.search, rows[0])):
        if not any(map(_HEADING.fullmatch, rows[0])):
            note(f"{path}: took the first row as the header ({first}).")
        return rows[1:]
    note(f"{path}: took the first row as synonyms too ({first}); delete it if it is a header.")
    return rows
