"""The forward passes of GPT-2 and SmolLM2, which leave every product with weights to the caller."""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found"

from pathlib import Path
from typing import Any

import gguf
import numpy as np
from products import Product
from tokenizers import Tokenizer

QUERIES_AT_ONCE = 128


class Model:
    def __init__(self, folder: Path) -> None:
        self.file = gguf.GGUFReader(folder / "model.gguf")
        self.tensors = {tensor.name: tensor for tensor in self.file.tensors}
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self.architecture = self.file.fields["general.architecture"].contents()
        # Both models use their embeddings as their head.
        self.head = self.tensors["token_embd.weight"]

    def setting(self, key: str) -> Any:
        return self.file.fields[f"{self.architecture}.{key}"].contents()

    def floats(self, name: str) -> np.ndarray:
        return np.asarray(self.tensors[name].data)

    def embed(self, tokens: list[int]) -> np.ndarray:
        return gguf.dequantize(np.asarray(self.head.data)[tokens], self.head.tensor_type)

    def logits(self, tokens: list[int], product: Product) -> np.ndarray:
        return {"gpt2": gpt2, "llama": llama}[self.architecture](self, tokens, product)


def normalize(x: np.ndarray, epsilon: float) -> np.ndarray:
    return x / np.sqrt(np.square(x).mean(axis=1, keepdims=True) + epsilon)


def attend(q: np.ndarray, k: np.ndarray, v: np.ndarray, heads: int) -> np.ndarray:
    """Causal attention, with a row for each token. `k` and `v` may have fewer heads than `q`."""
    length, width = len(q), q.shape[1] // heads
    # [key head, query head that shares it, token, value]
    q, k, v = (x.reshape(length, k.shape[1] // width, -1, width).transpose(1, 2, 0, 3) for x in (q * width**-0.5, k, v))
    mask = np.triu(np.full((length, length), -np.inf, np.float32), 1)
    pieces = []
    for start in range(0, length, QUERIES_AT_ONCE):
        end = start + QUERIES_AT_ONCE
        scores = q[:, :, start:end] @ k[:, :, :end].swapaxes(2, 3) + mask[start:end, :end]
        weights = np.exp(scores - scores.max(axis=3, keepdims=True))
        pieces.append(weights @ v[:, :, :end] / weights.sum(axis=3, keepdims=True))
    return np.ascontiguousarray(np.concatenate(pieces, axis=2).transpose(2, 0, 1, 3)).reshape(length, -1)


def gpt2(model: Model, tokens: list[int], product: Product) -> np.ndarray:
    def norm(x: np.ndarray, name: str) -> np.ndarray:
        x = normalize(x - x.mean(axis=1, keepdims=True), model.setting("attention.layer_norm_epsilon"))
        return x * model.floats(f"{name}.weight") + model.floats(f"{name}.bias")

    def linear(x: np.ndarray, name: str) -> np.ndarray:
        return product(x, model.tensors[f"{name}.weight"]) + model.floats(f"{name}.bias")

    x = model.embed(tokens) + model.floats("position_embd.weight")[: len(tokens)]
    for layer in (f"blk.{index}" for index in range(model.setting("block_count"))):
        q, k, v = np.split(linear(norm(x, f"{layer}.attn_norm"), f"{layer}.attn_qkv"), 3, axis=1)
        x += linear(attend(q, k, v, model.setting("attention.head_count")), f"{layer}.attn_output")
        up = linear(norm(x, f"{layer}.ffn_norm"), f"{layer}.ffn_up")
        gelu = 0.5 * up * (1 + np.tanh((2 / np.pi) ** 0.5 * (up + 0.044715 * up * up * up)))
        x += linear(gelu, f"{layer}.ffn_down")
    return product(norm(x, "output_norm"), model.head)


def llama(model: Model, tokens: list[int], product: Product) -> np.ndarray:
    width = model.setting("rope.dimension_count")
    angles = np.outer(np.arange(len(tokens)), model.setting("rope.freq_base") ** (-np.arange(0, width, 2) / width))
    turns = np.exp(1j * angles).astype(np.complex64)[:, None]

    def rotate(x: np.ndarray) -> np.ndarray:
        return (x.reshape(len(x), -1, width).view(np.complex64) * turns).view(np.float32).reshape(x.shape)

    def norm(x: np.ndarray, name: str) -> np.ndarray:
        return normalize(x, model.setting("attention.layer_norm_rms_epsilon")) * model.floats(f"{name}.weight")

    def linear(x: np.ndarray, name: str) -> np.ndarray:
        return product(x, model.tensors[f"{name}.weight"])

    x = model.embed(tokens)
    for layer in (f"blk.{index}" for index in range(model.setting("block_count"))):
        normed = norm(x, f"{layer}.attn_norm")
        q, k, v = (linear(normed, f"{layer}.attn_{part}") for part in "qkv")
        x += linear(attend(rotate(q), rotate(k), v, model.setting("attention.head_count")), f"{layer}.attn_output")
        normed = norm(x, f"{layer}.ffn_norm")
        gate, up = (linear(normed, f"{layer}.ffn_{part}") for part in ("gate", "up"))
        silu = 0.5 * gate * (1 + np.tanh(0.5 * gate))
        x += linear(silu * up, f"{layer}.ffn_down")
    return product(norm(x, "output_norm"), model.head)
