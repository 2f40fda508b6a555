"""Finds Gazebo, and speaks its transport."""

import functools
import os
import queue
import shutil
import struct
import subprocess
import threading
from pathlib import Path

from google.protobuf import descriptor_pb2, message_factory

ROOT = Path(__file__).resolve().parents[2]
CONDA = ROOT / ".deps/gazebo"
GZ = Path(shutil.which("gz") or CONDA / "bin/gz")


def command(*args):
    """conda-forge's Gazebo needs its activation scripts, and none of the ROS wheels' libraries."""
    if GZ.parents[1] != CONDA:
        return [GZ, *args]
    activate = (
        'for file in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$file"; done; exec gz "$@"'
    )
    variables = [f"CONDA_PREFIX={CONDA}", f"PATH={CONDA}/bin:{os.environ['PATH']}"]
    return ["env", "-u", "LD_LIBRARY_PATH", *variables, "bash", "-c", activate, "gz", *args]


def installed(pattern):
    """ROS installs each Gazebo library under a prefix of its own, beside that of `gz`."""
    prefix = GZ.parents[1]
    prefixes = prefix.parent.glob("*_vendor") if prefix.name.endswith("_vendor") else [prefix]
    return [path for prefix in prefixes for path in prefix.glob(pattern)]


@functools.cache
def message_types():
    files = descriptor_pb2.FileDescriptorSet()
    files.ParseFromString(installed("share/gz/protos/gz-msgs10.gz_desc")[0].read_bytes())
    return message_factory.GetMessages(files.file)


def message(name, /, **fields):
    return message_types()[f"gz.msgs.{name}"](**fields)


def named(gz_header, key):
    return next((pair.value[0] for pair in gz_header.data if pair.key == key), "")


@functools.cache
def pipe_program():
    source, program = Path(__file__).with_name("pipe.cc"), ROOT / ".deps/gz-pipe"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        flags = [f"-I{folder}" for folder in installed("include") + installed("include/gz/*")]
        for library in installed("lib*/**/libgz-transport13.so"):
            flags += [f"-L{library.parent}", f"-Wl,-rpath,{library.parent},--disable-new-dtags"]
        libraries = ["-lgz-transport13", "-lgz-msgs10", "-lprotobuf", "-Wl,--allow-shlib-undefined"]
        subprocess.run(
            ["g++", "-std=c++17", "-O1", source, "-o", program, *flags, *libraries], check=True
        )
    return program


class Transport:
    """Callbacks run on a thread of its own."""

    def __init__(self):
        self._pipe = subprocess.Popen(
            [pipe_program()], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._callbacks = {}
        self._reader = threading.Thread(target=self._read_all, daemon=True)
        self._reader.start()

    def subscribe(self, topic, kind, callback):
        self._callbacks[topic] = lambda data: callback(message_types()[kind].FromString(data))
        self._write("subscribe", topic, kind, b"")

    def publish(self, topic, content):
        self._write("publish", topic, content.DESCRIPTOR.full_name, content.SerializeToString())

    def request(self, service, content):
        replies = queue.Queue()
        self._callbacks[service] = replies.put
        self._write("request", service, content.DESCRIPTOR.full_name, content.SerializeToString())
        assert message("Boolean").FromString(replies.get(timeout=30)).data, f"{service} failed"

    def close(self):
        self._pipe.kill()
        self._pipe.wait()
        self._reader.join()

    def _write(self, verb, name, kind, payload):
        for field in (verb.encode(), name.encode(), kind.encode(), payload):
            self._pipe.stdin.write(struct.pack("I", len(field)) + field)
        self._pipe.stdin.flush()

    def _read_all(self):
        def field():
            return self._pipe.stdout.read(int.from_bytes(self._pipe.stdout.read(4), "little"))

        while name := field():
            self._callbacks[name.decode()](field())
