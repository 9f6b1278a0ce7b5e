#!/usr/bin/env python3
"""Write a SmolLM2 checkpoint, tokenizer included, as a bf16 GGUF file that llama.cpp can load and quantize.

Needs `pip install gguf safetensors`. To make a Q4_K_M file:

    pip install huggingface_hub
    micromamba create -y -p ./llama -c conda-forge 'llama.cpp=*=cpu*'
    hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir smollm2 \\
        model.safetensors config.json tokenizer.json tokenizer_config.json
    crates/cli/scripts/smollm_to_gguf.py smollm2 smollm2-bf16.gguf
    llama/bin/llama-quantize smollm2-bf16.gguf smollm2-q4_k_m.gguf Q4_K_M

The model is 576 wide, which is not whole blocks of 256. So only its ffn_down matrices become Q4_K or Q6_K, and
llama-quantize makes the others Q5_0 or Q8_0.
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
    contents: Json = json.loads(path.read_bytes())
    return contents


def key_heads(config: Json) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def rope_theta(config: Json) -> float:
    """Transformers 5 keeps it in `rope_parameters`, whose older name is `rope_scaling`."""
    rope = config | (config.get("rope_scaling") or config.get("rope_parameters") or {})
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind != "default" or rope.get("factor", 1) != 1 or rope.get("partial_rotary_factor", 1) != 1:
        raise ValueError(f"its rotary positions are scaled or partial (rope_type {kind})")
    return float(rope.get("rope_theta", 10000))


def read_tensors(checkpoint: Path, config: Json) -> dict[str, Json]:
    index = checkpoint / "model.safetensors.index.json"
    in_parts = index.exists() and not (checkpoint / "model.safetensors").exists()
    listed = read_json(index)["weight_map"] if in_parts else {}
    tensors: dict[str, Json] = {}
    for part in sorted(set(listed.values())) or ["model.safetensors"]:
        for name, tensor in safetensors.deserialize((checkpoint / part).read_bytes()):
            if name in tensors:
                raise ValueError(f"tensor {name} is in two of its parts")
            tensors[name] = tensor
    if missing := listed.keys() - tensors.keys():
        raise ValueError(f"it has no tensor {min(missing)}, which its index lists")
    # A GGUF file without it would pass as tied.
    if "lm_head.weight" not in tensors and not config.get("tie_word_embeddings"):
        raise ValueError("it has no tensor lm_head.weight, and tie_word_embeddings is not true")
    return tensors


def add_hyperparameters(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(key_heads(config))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(rope_theta(config))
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
    rotated_heads = {"q_proj": config["num_attention_heads"], "k_proj": key_heads(config)}
    for name, tensor in sorted(read_tensors(checkpoint, config).items()):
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
    if config["model_type"] != "llama" or config.get("hidden_act", "silu") != "silu":
        raise ValueError("it is not a Llama model with SiLU")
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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", type=Path, help="the folder of the safetensors and JSON files")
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
