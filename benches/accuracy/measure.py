"""What each rounding of activations costs a model on a text."""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found"

from dataclasses import dataclass

import numpy as np
from gguf import ReaderTensor
from models import Model
from products import Product


@dataclass
class Figures:
    perplexity: float
    divergence: float
    # The relative RMS error of the product with each matrix.
    errors: list[float]


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits.astype(np.float64) - logits.max()
    return shifted - np.log(np.exp(shifted).sum())


def perplexity(logits: np.ndarray, tokens: list[int]) -> float:
    return float(np.exp(-np.mean([log_softmax(row)[token] for row, token in zip(logits, tokens[1:])])))


def divergence(reference: np.ndarray, logits: np.ndarray) -> float:
    """The mean over the tokens of KL(reference || logits), in nats."""
    pairs = zip(map(log_softmax, reference), map(log_softmax, logits), strict=True)
    return float(np.mean([np.exp(p) @ (p - q) for p, q in pairs]))


def rms(x: np.ndarray) -> float:
    return float(np.sqrt(np.square(x).mean(dtype=np.float64)))


def measure(model: Model, tokens: list[int], exact: Product, rounded: list[Product]) -> list[Figures]:
    """The figures of `exact`, and then those of each in `rounded`."""
    errors: list[list[float]] = [[] for _ in rounded]

    # Every rounding sees the exact pass's activations here, so that a product's error is its own.
    def compare(x: np.ndarray, w: ReaderTensor) -> np.ndarray:
        y = exact(x, w)
        size = rms(y)
        for product, found in zip(rounded, errors):
            found.append(rms(product(x, w) - y) / size)
        return y

    reference = model.logits(tokens, compare)
    figures = [Figures(perplexity(reference, tokens), 0.0, [0.0])]
    for product, found in zip(rounded, errors):
        logits = model.logits(tokens, product)
        figures.append(Figures(perplexity(logits, tokens), divergence(reference, logits), found))
    return figures
