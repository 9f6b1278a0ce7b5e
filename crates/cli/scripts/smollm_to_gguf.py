#!/usr/bin/env python3
"""Write a SmolLM2 checkpoint, tokenizer included, as a bf16 GGUF file that llama.cpp can load and quantize.

Needs `pip install gguf safetensors`.
"""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found"

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors

Json = dict[str, Any]


def read_json(path: Path) -> Json:
    contents: Json = json.loads(path.read_text(encoding="utf-8"))
    return contents


def add_hyperparameters(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path) -> None:
    tokenizer = read_json(checkpoint / "tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    # llama.cpp's name for splitting off single digits before GPT-2's rules.
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)
    # The merges, the special tokens' ids and the chat template.
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer)


def add_weights(writer: gguf.GGUFWriter, checkpoint: Path, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in sorted(safetensors.deserialize((checkpoint / "model.safetensors").read_bytes())):
        gguf_name = names.get_name(name, try_suffixes=[".weight"])
        if gguf_name is None or tensor["dtype"] != "BF16":
            raise ValueError(f"{name} is not one of a Llama model's bf16 weights")
        # NumPy has no bf16, so the values stay bits.
        bits = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        if heads := rotated_heads.get(name.split(".")[-2]):
            # The checkpoint rotates a head's row i with row i + size/2, and llama.cpp rotates neighbours.
            halves = bits.reshape(heads, 2, -1, bits.shape[1])
            bits = np.stack([halves[:, 0], halves[:, 1]], axis=2).reshape(bits.shape)
        if bits.ndim == 1:
            # llama.cpp wants its norms in f32.
            writer.add_tensor(gguf_name, (bits.astype(np.uint32) << 16).view(np.float32))
        else:
            writer.add_tensor(gguf_name, bits, raw_dtype=gguf.GGMLQuantizationType.BF16)


def convert(checkpoint: Path, output: Path) -> None:
    config = read_json(checkpoint / "config.json")
    if config["model_type"] != "llama" or config.get("rope_scaling"):
        raise ValueError("it is not a Llama model with plain rotary positions")
    writer = gguf.GGUFWriter(output, "llama")
    writer.add_name(checkpoint.resolve().name)
    add_hyperparameters(writer, config)
    add_tokenizer(writer, checkpoint)
    add_weights(writer, checkpoint, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the folder of model.safetensors and its JSON files")
    parser.add_argument("output", type=Path, help="the GGUF file to write")
    arguments = parser.parse_args()
    try:
        convert(arguments.checkpoint, arguments.output)
    except KeyError as error:
        sys.exit(f"can't convert {arguments.checkpoint}: its JSON files lack {error}")
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        sys.exit(f"can't convert {arguments.checkpoint}: {error}")


if __name__ == "__main__":
    main()
