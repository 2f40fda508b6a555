"""Repairs the ROS wheels of the running virtual environment so that r2r and CMake can use them."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy

PREFIX = Path(sys.prefix)
PATCHELF = PREFIX / "bin/patchelf"


def link_the_only_rmw() -> None:
    link = PREFIX / "lib/librmw_implementation.so"
    link.unlink(missing_ok=True)
    link.symlink_to("librmw_fastrtps_cpp.so")


def drop_python_from_c_libraries() -> None:
    """They list the Python bindings as needed, which fail to load outside Python."""
    for library in (PREFIX / "lib").glob("*.so*"):
        if library.is_symlink() or "generator_py" in library.name:
            continue
        needed = subprocess.check_output([PATCHELF, "--print-needed", library], text=True)
        for name in needed.split():
            if "generator_py" in name:
                subprocess.check_call([PATCHELF, "--remove-needed", name, library])


def correct_include_folders() -> None:
    """The CMake files name folders of the machine that built the wheels."""
    for file in PREFIX.glob("share/*/cmake/*.cmake"):
        text = file.read_text()
        text = re.sub(r'/opt/python/[^";]*/numpy/_?core/include', numpy.get_include(), text)
        text = re.sub(
            r'/opt/python/[^";]*/include/python[\d.]+', sysconfig.get_path("include"), text
        )
        file.write_text(text)


if __name__ == "__main__":
    link_the_only_rmw()
    drop_python_from_c_libraries()
    correct_include_folders()
    # colcon warns about a prefix without one.
    (PREFIX / "local_setup.sh").touch()
