"""Holds the kernels' imports to the table on the architecture page. import-linter does not read Cython."""

import re
from pathlib import Path

import pytest

KERNELS = Path(__file__).parents[2] / "textsim" / "_kernels"
MAY_IMPORT = {
    "common": set(),
    "text": {"common"},
    "tokenizer": {"common", "text"},
    "near_duplicates": {"common", "text", "tokenizer"},
    "distance": {"common", "text"},
    "pairwise": {"common", "text", "distance"},
    "string_index": {"common", "text", "distance"},
    "find": {"common", "text", "distance"},
    "linkage": {"common", "text", "distance"},
    "copies": {"common"},
    "sparse": {"common"},
    "phrase": {"common", "text", "sparse"},
    "ranking": {"common", "sparse"},
}
# An absolute cimport or import, a relative one, or a header's path in quotes.
FOLDER = re.compile(
    r'textsim\._kernels(?:\.| c?import )(\w+)|from \.\.(?: c?import )?(\w+)|"(?:\.\./)?(\w+)/\w+\.(?:h|pxi)"'
)

pytestmark = pytest.mark.skipif(not KERNELS.is_dir(), reason="needs the source")


def test_every_kernel_is_in_a_folder_of_the_table():
    assert {path.name for path in KERNELS.iterdir()} - {"__init__.py", "__pycache__"} == set(MAY_IMPORT)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_point_down(folder):
    sources = [path for path in (KERNELS / folder).iterdir() if path.suffix in (".pyx", ".pxd", ".h")]
    named = {
        (path.name, "".join(found)) for path in sources for found in FOLDER.findall(path.read_text("utf-8"))
    }
    assert named, "the pattern has found no import at all"
    assert {pair for pair in named if pair[1] not in {folder, *MAY_IMPORT[folder]}} == set()


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_the_overview_names_every_kernel(folder):
    overview = (KERNELS / folder / "__init__.py").read_text("utf-8")
    assert [path.name for path in (KERNELS / folder).glob("*.p[xy][dx]") if path.stem not in overview] == []
