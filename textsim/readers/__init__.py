"""Files, URLs and strings to documents and tables. Nothing here knows about similarity.

`read` has the entry points. They get bytes from `streams` or `web`, and ask `registry` for the format and
its reader in `documents/`, `pdf/` or `tables/`. `discover` lists folders, and `archives` the zip
files and mailboxes that count as folders. `batch` reads many files.
"""

from textsim.readers.batch import read_documents
from textsim.readers.document import Document
from textsim.readers.documents.html import parse_string
from textsim.readers.read import TableColumns, read_file, read_table, read_text, read_url

__all__ = [
    "Document",
    "TableColumns",
    "parse_string",
    "read_documents",
    "read_file",
    "read_table",
    "read_text",
    "read_url",
]
