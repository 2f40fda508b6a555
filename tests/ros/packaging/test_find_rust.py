"""Which Rust the CMake build chooses. The programs here are scripts that only tell a version."""

import shutil
import subprocess

import pytest
from harness import ROOT


def install_rust(folder, version, suffix=""):
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("cargo", "rustc"):
        script = folder / f"{name}{suffix}"
        script.write_text(f"#!/bin/sh\necho {name} {version}\n")
        script.chmod(0o755)


def find_rust(home, **environment):
    environment |= {"HOME": str(home), "PATH": f"{home}/.cargo/bin:{home}/usr/bin"}
    command = [shutil.which("cmake"), "-P", ROOT / "cmake/find_rust.cmake"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("has_old_rustup", [False, True])
def test_ubuntus_versioned_rust_is_used_with_its_own_rustc(tmp_path, has_old_rustup):
    install_rust(tmp_path / "usr/bin", "1.75.0")
    install_rust(tmp_path / "usr/bin", "1.91.1", "-1.91")
    if has_old_rustup:
        install_rust(tmp_path / ".cargo/bin", "1.70.0")
    said = find_rust(tmp_path).stdout
    assert f"{tmp_path}/usr/bin/cargo-1.91 with RUSTC={tmp_path}/usr/bin/rustc-1.91" in said


def test_a_rust_that_is_too_old_is_named(tmp_path):
    install_rust(tmp_path / "usr/bin", "1.75.0")
    result = find_rust(tmp_path)
    assert result.returncode != 0 and "'1.75'" in result.stderr and "rustup" in result.stderr


def test_on_kilted_cargo_is_told_that_the_distro_is_jazzy(tmp_path):
    install_rust(tmp_path / ".cargo/bin", "1.95.0")
    assert "ROS_DISTRO=jazzy" in find_rust(tmp_path, ROS_DISTRO="kilted").stdout
    assert "ROS_DISTRO" not in find_rust(tmp_path, ROS_DISTRO="humble").stdout
