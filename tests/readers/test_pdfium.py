"""How pdfium is loaded and called."""

import ctypes
import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from made_files import drawn, pdf_of

from textsim.readers.pdf.pdfium import api, call_each, open_pdf

TURNED = "BT /F 12 Tf 0 1 -1 0 300 300 Tm (café) Tj ET"


@pytest.fixture
def page():
    with open_pdf(pdf_of(f"{drawn('upright', 50, 700)} {TURNED} 9 20 30 40 re f")) as document:
        yield document[0]


def test_recast_calls_on_characters_agree_with_pypdfium2(page):
    text = page.get_textpage()
    indexes = range(text.count_chars())
    assert "".join(map(chr, call_each(api.FPDFText_GetUnicode, text.raw, indexes))) == "upright\r\ncafé"
    angles = call_each(api.FPDFText_GetCharAngle, text.raw, indexes)
    assert angles == [api.FPDFText_GetCharAngle(text, index) for index in indexes]
    assert len(set(angles)) == 2

    boxes, origins = np.zeros((len(indexes), 4), np.float32), np.zeros((2, len(indexes)))
    call_each(api.FPDFText_GetLooseCharBox, text.raw, indexes, boxes)
    call_each(api.FPDFText_GetCharOrigin, text.raw, indexes, *origins)
    x, y = ctypes.c_double(), ctypes.c_double()
    for index in indexes:
        left, bottom, right, top = text.get_charbox(index, loose=True)
        assert boxes[index].tolist() == [left, top, right, bottom]
        api.FPDFText_GetCharOrigin(text, index, x, y)
        assert origins[:, index].tolist() == [x.value, y.value]


def test_recast_calls_on_objects_agree_with_pypdfium2(page):
    objects = list(page.get_objects())
    handles = call_each(api.FPDFPage_GetObject, page.raw, range(3))
    assert handles == [ctypes.cast(each.raw, ctypes.c_void_p).value for each in objects]
    bounds = np.zeros((4, 3), np.float32)
    call_each(api.FPDFPageObj_GetBounds, handles, None, *bounds)
    assert bounds.T.tolist() == [list(each.get_bounds()) for each in objects]


# glibc maps a block of 8 MB by itself, which puts it 16 bytes into a page, unless its threshold has moved.
_ALLOCATOR_SCRIPT = """
import textsim.pdf
from textsim._util.processes import map_in_processes
is_mapped = "__import__('numpy').empty(2**23, 'u1').ctypes.data % 4096 == 16"
print(*map_in_processes(eval, [is_mapped], isolate=True), eval(is_mapped))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="is about glibc's allocator")
@pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="AddressSanitizer has its own allocator"
)
def test_only_workers_tune_the_allocator():
    assert subprocess.check_output([sys.executable, "-c", _ALLOCATOR_SCRIPT], text=True) == "False True\n"
