"""flatten_kernel.py VMLINUZ IMAGE ENTRY: decompresses a kernel, so that the slow guest need not.

Writes its memory image, and the four bytes of its entry point's address.
"""

import struct
import subprocess
import sys
from pathlib import Path

from boot import KERNEL_AT

SETUP_SECTORS_AT, PAYLOAD_AT = 0x1F1, 0x248  # fields of Linux's boot header
PT_LOAD, PT_NOTE = 1, 4
PVH_ENTRY_NOTE = struct.pack("<I4s", 18, b"Xen")


def decompress(vmlinuz: bytes) -> bytes:
    offset, size = struct.unpack_from("<II", vmlinuz, PAYLOAD_AT)
    start = (vmlinuz[SETUP_SECTORS_AT] + 1) * 512 + offset
    payload = vmlinuz[start : start + size - 4]  # the last four bytes hold the decompressed length
    return subprocess.run(["zstd", "-dc"], input=payload, stdout=subprocess.PIPE, check=True).stdout


def flatten(elf: bytes, image: Path, entry: Path) -> None:
    (segments,) = struct.unpack_from("<H", elf, 56)
    with image.open("wb") as out:
        for segment in range(segments):
            kind, _, offset, _, address, size = struct.unpack_from("<IIQQQQ", elf, 64 + 56 * segment)
            if kind == PT_LOAD:
                out.seek(address - KERNEL_AT)
                out.write(elf[offset : offset + size])
            elif kind == PT_NOTE:
                at = elf.index(PVH_ENTRY_NOTE, offset, offset + size) + len(PVH_ENTRY_NOTE)
                entry.write_bytes(elf[at : at + 4])


if __name__ == "__main__":
    source, image, entry = map(Path, sys.argv[1:])
    flatten(decompress(source.read_bytes()), image, entry)
