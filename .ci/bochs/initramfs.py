"""The guest's only file system: one program, its libraries, and an init script that runs it."""

import shlex
from pathlib import Path

DIRECTORY, EXECUTABLE = 0o40755, 0o100755

# The second serial port carries the program's output, and the third its exit code.
INIT = """#!/bin/busybox sh
/bin/busybox mount -t proc proc /proc
mount -t devtmpfs dev /dev
exec </dev/null >/dev/ttyS1 2>&1
stty -F /dev/ttyS1 115200 -opost
{command}
echo $? >/dev/ttyS2
exec >/dev/null 2>&1
reboot -f
"""


def cpio(entries: list[tuple[str, int, bytes]]) -> bytes:
    """Archives (name, mode, contents) in the "newc" format."""
    archive = bytearray()
    for inode, (name, mode, contents) in enumerate([*entries, ("TRAILER!!!", 0, b"")], 1):
        header = (inode, mode, 0, 0, 1, 0, len(contents), 0, 0, 0, 0, len(name) + 1, 0)
        for part in (b"070701" + b"%08x" * len(header) % header + name.encode() + b"\0", contents):
            archive += part
            archive += bytes(-len(archive) % 4)
    return bytes(archive)


def initramfs(guest: Path, program: Path, arguments: list[str], variables: dict[str, str]) -> bytes:
    assignments = [f"{name}={value}" for name, value in variables.items()]
    command = shlex.join(["env", *assignments, "/program", *arguments])
    libraries = guest / "usr/lib/x86_64-linux-gnu"
    files = {
        "program": program,
        "bin/busybox": guest / "usr/bin/busybox",
        "lib64/ld-linux-x86-64.so.2": libraries / "ld-linux-x86-64.so.2",
        **{f"lib/{name}": libraries / name for name in ["libc.so.6", "libm.so.6", "libgcc_s.so.1"]},
    }
    return cpio(
        [(name, DIRECTORY, b"") for name in ["bin", "dev", "lib", "lib64", "proc", "tmp"]]
        + [(name, EXECUTABLE, path.read_bytes()) for name, path in files.items()]
        + [("init", EXECUTABLE, INIT.format(command=command).encode())]
    )
