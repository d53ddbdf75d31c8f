"""Find duplicate pages in PDF files, and delete them without losing a page that differs."""

from textsim._util.optional import require

require("pypdfium2", "finding duplicate pages", "pdf")

from textsim.pdf.edit.delete import delete_pages  # noqa: E402
from textsim.pdf.find import find_duplicates  # noqa: E402
from textsim.pdf.results import Duplicate, Duplicates  # noqa: E402

__all__ = ["Duplicate", "Duplicates", "delete_pages", "find_duplicates"]
