"""What importing textsim does, and that its two back ends look alike."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np
import pytest

import textsim
from textsim import _fallback


def run_python(code, folder, **variables):
    environment = {**os.environ, **variables}
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=folder, env=environment
    )


def parameters(function):
    return [
        (name, parameter.default)
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self"
    ]


def twins(specified, compiled):
    """Each public function and method of the fallback, with its compiled twin."""
    for name, member in vars(specified).items():
        home = getattr(member, "__module__", getattr(member, "__name__", ""))
        if name.startswith("_") or not home.startswith("textsim._fallback"):
            continue
        if inspect.ismodule(member) and inspect.ismodule(specified) and not hasattr(compiled, name):
            continue  # its functions are exported one by one
        if inspect.ismodule(specified) and specified is not _fallback and home != specified.__name__:
            continue  # imported from another kernel
        if inspect.isfunction(member):
            yield member, getattr(compiled, name)
        else:
            yield from twins(member, getattr(compiled, name))


@pytest.mark.compiled
def test_the_back_ends_have_the_same_signatures():
    from textsim import _core

    pairs = list(twins(_fallback, _core))
    assert len(pairs) > 25
    for specified, compiled in pairs:
        assert parameters(compiled) == parameters(specified), specified.__qualname__


@pytest.mark.compiled
def test_the_functions_of_two_strings_have_no_wrapper_and_keep_their_help():
    from textsim import _core

    for name in set(textsim.__all__) & set(vars(_core)) - {"find", "near_duplicates"}:
        function = getattr(textsim, name)
        assert function is getattr(_core, name)
        assert f">>> textsim.{name}(" in function.__doc__.replace("round(", "")


def test_importing_loads_nothing_but_numpy(tmp_path):
    code = """
import sys, numpy
before = set(sys.modules)
from textsim import *
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    loaded = run_python(code, tmp_path).stdout.split()
    assert [name for name in loaded if "cython" not in name and name != "numpy"] == ["textsim"]


@pytest.fixture
def uncompiled(tmp_path):
    skipped = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(Path(textsim.__file__).parent, tmp_path / "textsim", ignore=skipped)
    return tmp_path


def test_an_uncompiled_copy_falls_back_with_one_warning(uncompiled):
    code = "import textsim; print(textsim.build_info()['backend'], textsim.levenshtein('ab', 'b'))"
    # An editable install's own finder would offer the checkout's binary.
    plain = "import sys; sys.meta_path[:] = [each for each in sys.meta_path if 'editable' not in repr(each)]"
    done = run_python(f"{plain}; {code}", uncompiled, TEXTSIM_PURE_PYTHON="")
    assert done.stdout == "python 1\n"
    assert len(re.findall("RuntimeWarning: textsim is not compiled", done.stderr)) == 1


def test_a_broken_binary_raises(uncompiled):
    (uncompiled / "textsim" / f"_core{EXTENSION_SUFFIXES[0]}").write_bytes(b"not a library")
    assert "ImportError" in run_python("import textsim", uncompiled, TEXTSIM_PURE_PYTHON="").stderr


@pytest.mark.compiled
def test_the_widest_vectors_of_the_processor_are_chosen(tmp_path):
    """NumPy has a look of its own at the processor. A build by MSVC fails this."""
    core = np._core if np.__version__ >= "2" else np.core
    has = core._multiarray_umath.__cpu_features__
    expected = "512" if has.get("AVX512_ICL") else "256" if has.get("AVX2") else "128"
    code = "import textsim; print(textsim.build_info()['simd'])"
    assert run_python(code, tmp_path, TEXTSIM_SIMD="").stdout.strip() == expected


@pytest.mark.compiled
def test_the_vector_level_can_be_capped(tmp_path):
    code = "import textsim; print(textsim.build_info()['simd'])"
    assert run_python(code, tmp_path, TEXTSIM_SIMD="scalar").stdout == "scalar\n"
    widest = run_python(code, tmp_path, TEXTSIM_SIMD="").stdout
    assert run_python(code, tmp_path, TEXTSIM_SIMD="256").stdout == widest.replace("512", "256")
