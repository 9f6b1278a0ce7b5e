#!/usr/bin/env python3
"""Write the IQ formats' grids into a folder, by having PyPI's `gguf` decode blocks that name each point in turn.

A point is a little-endian u32 of twice its coordinates' levels: 0 to 3 in the low nibbles, and 4 to 7 in the high ones.
`bash .ci/run fixtures` checks that the files are current.
"""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found"

import struct
import sys
from pathlib import Path

import gguf
import numpy as np

# For each format: its points, their coordinates, and the byte that has the bits of the first point above the eighth.
GRIDS = {
    "IQ1_S": (2048, 8, 34),
    "IQ2_XXS": (256, 8, 3),
    "IQ2_XS": (512, 8, 3),
    "IQ2_S": (1024, 8, 66),
    "IQ3_XXS": (256, 4, 3),
    "IQ3_S": (512, 4, 66),
}


def grid(name: str) -> bytes:
    (points, coordinates, top), kind = GRIDS[name], gguf.GGMLQuantizationType[name]
    blocks = np.zeros((points, gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
    blocks[:, :2] = list(struct.pack("<e", 1.0))
    blocks[:, 2], blocks[:, top] = np.arange(points) % 256, np.arange(points) // 256
    values = gguf.dequantize(blocks, kind)[:, :coordinates]
    levels = np.searchsorted(np.unique(values), values)
    shifts = np.array([1 + coordinate % 4 * 8 + coordinate // 4 * 4 for coordinate in range(coordinates)])
    words: bytes = (levels << shifts).sum(axis=1).astype("<u4").tobytes()
    return words


if __name__ == "__main__":
    for name in GRIDS:
        (Path(sys.argv[1]) / f"{name.lower()}.bin").write_bytes(grid(name))
