"""Files, URLs and strings to text. Nothing here knows about similarity.

Each format's library is imported when a file of that format is first read.
"""

from textsim.readers.document import Document
from textsim.readers.documents.html import parse_string
from textsim.readers.read import read_document, read_file, read_text, read_url

__all__ = ["Document", "parse_string", "read_document", "read_file", "read_text", "read_url"]
