"""Builds the Python package: its sources, and under native/ all that `cmake --install` delivers.

CMAKE_ARGS adds options, such as -DPIXMESH_VIDEO=OFF. PIXMESH_BUILD names a finished build to use.
"""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
SCRATCH = "build/wheel"  # setuptools would otherwise take CMake's build/lib for its own


def cmake(*words: object) -> None:
    subprocess.run(["cmake", *map(str, words)], check=True)


def compile_library() -> Path:
    folder = ROOT / SCRATCH / "cmake"
    options = shlex.split(os.environ.get("CMAKE_ARGS", ""))
    cmake("-S", ROOT, "-B", folder, "-DPIXMESH_TESTS=OFF", "-DCMAKE_INSTALL_LIBDIR=lib", *options)

    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0))
    cmake("--build", folder, "--parallel", jobs)
    return folder


class BuildWithLibrary(build_py):  # type: ignore[misc]
    def run(self) -> None:
        shutil.rmtree(Path(self.build_lib, "pixmesh"), ignore_errors=True)
        super().run()

        build = os.environ.get("PIXMESH_BUILD") or compile_library()
        home = ROOT / "python" if self.editable_mode else Path(self.build_lib).resolve()
        cmake("--install", build, "--prefix", home / "pixmesh/native")


setup(
    version=re.findall(r"pixmesh VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text("utf-8"))[0],
    cmdclass={"build_py": BuildWithLibrary},
    # The wheel suits one platform, but any Python, since it uses only ctypes.
    options={"build": {"build_base": SCRATCH}, "bdist_wheel": {"plat_name": sysconfig.get_platform()}},
)
