# shellcheck shell=bash
# Gets the examples' models, and runs the examples. Sourced from the repository's root.

# shellcheck source=.ci/tools.sh
source .ci/tools.sh

export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/candle}
cargo_options=(--release --locked --manifest-path crates/candle/Cargo.toml)
models=$HOME/.cache/tiermul/models
declare -A model_of=([minilm]=sentence-transformers/all-MiniLM-L6-v2 [smollm]=HuggingFaceTB/SmolLM2-135M-Instruct)

# need_model OWNER/NAME: its weights and tokenizer, in a folder of that name.
need_model() {
    local file
    for file in model.safetensors tokenizer.json; do
        [[ ! -e $models/$1/$file ]] || continue
        curl --fail --silent --show-error --location --retry 3 --create-dirs --output "$models/$1/$file.part" \
            "${HF_ENDPOINT:-https://huggingface.co}/$1/resolve/main/$file" || fail "can't fetch $file of $1"
        mv "$models/$1/$file.part" "$models/$1/$file"
    done
}

need_examples() {
    local model
    command -v curl >/dev/null || need_debian curl ca-certificates
    for model in "${model_of[@]}"; do
        alone models need_model "$model"
    done
    cargo build "${cargo_options[@]}" --examples
}

# example NAME LAYERS TYPE RUNS
example() {
    "$CARGO_TARGET_DIR/release/examples/$1" "$models/${model_of[$1]}" "${@:2}"
}
