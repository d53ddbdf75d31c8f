"""Compiles the kernels. Everything else about the package is in pyproject.toml.

TEXTSIM_PURE_PYTHON=1 builds without them; TEXTSIM_SANITIZE=1 builds them with bounds checks,
AddressSanitizer and UBSan.

The vector loops are in GNU C, which Microsoft's compiler does not take: it builds only their plain twins.
So on Windows the compiler is the Clang in the `ziglang` package, which also spares users Visual Studio.
"""

import os
import re
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

KERNELS = Path("textsim/_kernels")
HEADER = re.compile(r'^#(?:include|define VECTOR_LOOPS) "(.+)"', re.MULTILINE)
SANITIZE = os.environ.get("TEXTSIM_SANITIZE") == "1"
# Reported scores must not depend on whether the compiler fuses a multiply with an add.
GNU_FLAGS = ["-O2", "-g0", "-ffp-contract=off"]


def own_headers(source: Path) -> set[Path]:
    """The kernels' headers that a C file names, and those that they name in turn."""
    found: set[Path] = set()
    waiting = [source]
    while waiting:
        text = waiting.pop().read_text(encoding="utf-8")
        named = {KERNELS / name for name in HEADER.findall(text)}
        new = {header for header in named - found if header.exists()}
        found |= new
        waiting += new
    return found


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, extension: Extension) -> None:
        # Cython follows the .pxd files, but not what one header includes.
        extension.depends = sorted(map(str, own_headers(Path(extension.sources[0]))))
        if self.compiler.compiler_type != "msvc":
            extension.extra_compile_args = [*GNU_FLAGS]
            if SANITIZE:
                checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
                extension.extra_compile_args += ["-O1", "-g1", "-fno-wrapv", *checks]
                extension.extra_link_args = checks
        try:
            if sysconfig.get_platform() == "win-amd64" and find_spec("ziglang"):
                self.build_with_zig(extension)
            else:
                super().build_extension(extension)
        except (BaseError, CCompilerError, subprocess.CalledProcessError) as error:
            raise SystemExit(
                f"Could not compile textsim's kernels: {error}\nInstall a C compiler and Python's headers, "
                "or set TEXTSIM_PURE_PYTHON=1 to install the much slower pure-Python version."
            ) from error

    def build_with_zig(self, extension: Extension) -> None:
        target = Path(self.get_ext_fullpath(extension.name))
        built = Path(self.build_temp, f"{extension.name}.pyd")  # Zig leaves other files beside it
        for folder in (built.parent, target.parent):
            self.mkpath(str(folder))
        command = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-shared", "-s"]
        command += ["-mcpu=baseline+evex512"]  # any x86-64; without evex512 no function may ask for AVX-512
        command += [*GNU_FLAGS, "-fwrapv", "-DNDEBUG", "-DMS_WIN64", *extension.sources, "-o", str(built)]
        command += [f"-I{folder}" for folder in (*extension.include_dirs, *self.include_dirs)]
        command += [f"-L{folder}" for folder in self.library_dirs if Path(folder).is_dir()]
        subprocess.run([*command, f"-lpython{sys.winver.replace('.', '')}"], check=True)
        self.copy_file(str(built), str(target))


def extensions() -> list[Extension]:
    if os.environ.get("TEXTSIM_PURE_PYTHON") == "1":
        return []
    from Cython.Build import cythonize

    return cythonize(
        [
            Extension(
                ".".join(source.with_suffix("").parts),
                [source.as_posix()],
                include_dirs=[KERNELS.as_posix()],
            )
            for source in [Path("textsim/_core.pyx"), *sorted(KERNELS.rglob("*.pyx"))]
        ],
        nthreads=os.cpu_count() or 1,
        build_dir="build/sanitized" if SANITIZE else "build/cython",
        # Set here because a directive in a .pyx header does not reach the bodies in .pxd files.
        compiler_directives={
            "language_level": 3,
            "boundscheck": SANITIZE,
            "initializedcheck": SANITIZE,
            "wraparound": False,
            "cdivision": True,
        },
    )


# Where they are spawned, Cython's worker processes import this file.
if __name__ == "__main__":
    setup(ext_modules=extensions(), cmdclass={"build_ext": BuildKernels})
