"""Print what rounding activations costs GPT-2 and SmolLM2, and fail if tiermul's default costs too much."""

import argparse
import sys
from pathlib import Path
from statistics import median

from measure import Figures, measure
from models import Model
from products import Products

# GPT-2's whole context.
TOKENS = 1024
GPT2_DIVERGENCE_LIMIT = 0.005


def report(name: str, model: Model, text: str, products: Products) -> list[Figures]:
    """Prints a model's rows, and returns the figures of tiermul's default and of ggml's rounding."""
    tokens = list(model.tokenizer.encode(text).ids)[:TOKENS]
    if len(tokens) < 2:
        sys.exit("error: the text needs at least two tokens")
    rows = measure(model, tokens, products.exact, [products.default, products.ggml])
    for label, row in zip(["`f32_activations(true)`", "tiermul's default", "ggml's rounding"], rows, strict=True):
        errors = f"{median(row.errors):.2%} | {max(row.errors):.2%}"
        print(f"| {name} | {label} | {row.perplexity:.2f} | {row.divergence:.5f} | {errors} |", flush=True)
    return rows[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="this crate's shared library")
    parser.add_argument("gpt2", type=Path, help="the folder of GPT-2's model.gguf and tokenizer.json")
    parser.add_argument("smollm2", type=Path, help="the same for SmolLM2")
    parser.add_argument("text", type=Path, help="a UTF-8 file")
    arguments = parser.parse_args()
    try:
        text = arguments.text.read_text(encoding="utf-8")
    except (OSError, UnicodeError) as error:
        sys.exit(f"error: can't read {arguments.text}: {error}")
    products = Products(arguments.library)

    print("| Model | Activations | Perplexity | Mean KL | Median error | Worst error |\n|---|---|---|---|---|---|")
    gpt2, _ = report("GPT-2", Model(arguments.gpt2), text, products)
    smollm2, ggml = report("SmolLM2", Model(arguments.smollm2), text, products)
    limits = [("GPT-2", gpt2.divergence, GPT2_DIVERGENCE_LIMIT), ("SmolLM2", smollm2.divergence, ggml.divergence)]
    # Negated, so that a NaN fails.
    failures = [
        f"error: {name}'s default KL is {found:.5f}, and may be at most {limit:.5f}"
        for name, found, limit in limits
        if not found <= limit
    ]
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
