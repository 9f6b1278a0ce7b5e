"""Activations times block weights, with each way of rounding the activations."""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found"

import ctypes
from collections.abc import Callable
from pathlib import Path

import numpy as np
from gguf import GGMLQuantizationType as Type
from gguf import ReaderTensor

Product = Callable[[np.ndarray, ReaderTensor], np.ndarray]


def round_q8_k(x: np.ndarray) -> np.ndarray:
    """As ggml's `quantize_row_q8_K_ref`: groups of 256, an f32 scale, ties to even."""
    groups = x.reshape(-1, 256)
    largest = np.abs(groups).max(axis=1, keepdims=True)
    inverse = 127 / np.where(largest > 0, largest, 1)
    return (np.rint(groups * inverse) * (1 / inverse)).reshape(x.shape)


def round_q8_0(x: np.ndarray) -> np.ndarray:
    """As ggml's `quantize_row_q8_0_ref`: groups of 32, a scale that is stored as f16, ties away from zero."""
    groups = x.reshape(-1, 32)
    scale = np.abs(groups).max(axis=1, keepdims=True) / 127
    scaled = groups * (1 / np.where(scale > 0, scale, 1))
    whole = np.trunc(scaled)
    codes = whole + np.trunc(2 * (scaled - whole))
    return (codes * scale.astype(np.float16).astype(np.float32)).reshape(x.shape)


GGML_ROUNDING = {Type.Q4_K: round_q8_k, Type.Q6_K: round_q8_k, Type.Q5_0: round_q8_0, Type.Q8_0: round_q8_0}


class Products:
    def __init__(self, library: Path) -> None:
        self.multiply = ctypes.CDLL(str(library.resolve())).multiply
        floats, blocks = (np.ctypeslib.ndpointer(kind, ndim=2, flags="C") for kind in (np.float32, np.uint8))
        self.multiply.argtypes = [floats, blocks, floats, *[ctypes.c_size_t] * 4, ctypes.c_uint32, ctypes.c_bool]
        self.multiply.restype = ctypes.c_bool

    def run(self, x: np.ndarray, w: ReaderTensor, f32_activations: bool) -> np.ndarray:
        (m, k), n = x.shape, len(w.data)
        y = np.empty((m, n), np.float32)
        if not self.multiply(x, w.data, y, m, n, k, w.data.nbytes, w.tensor_type, f32_activations):
            raise RuntimeError(f"tiermul refused {w.name}")
        return y

    def exact(self, x: np.ndarray, w: ReaderTensor) -> np.ndarray:
        return self.run(x, w, f32_activations=True)

    def default(self, x: np.ndarray, w: ReaderTensor) -> np.ndarray:
        return self.run(x, w, f32_activations=False)

    def ggml(self, x: np.ndarray, w: ReaderTensor) -> np.ndarray:
        return self.exact(GGML_ROUNDING[w.tensor_type](x), w)
