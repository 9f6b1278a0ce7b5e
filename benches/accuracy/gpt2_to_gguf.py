"""Write GPT-2's weights as an f32 GGUF file, with only the metadata that llama-quantize needs."""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found"

import argparse
import json
from pathlib import Path

import gguf
from safetensors.numpy import load_file


def convert(checkpoint: Path, output: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
    writer = gguf.GGUFWriter(output, "gpt2")
    writer.add_context_length(config["n_positions"])
    writer.add_block_count(config["n_layer"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
    for name, tensor in load_file(checkpoint / "model.safetensors").items():
        # That one is the causal mask.
        if not name.endswith(".attn.bias"):
            # The checkpoint stores a layer's matrix as [k, n].
            rows = tensor.T.copy() if name.startswith("h.") else tensor
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight", ".bias"]), rows)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the folder of model.safetensors and config.json")
    parser.add_argument("output", type=Path, help="the GGUF file to write")
    convert(**vars(parser.parse_args()))
