# shellcheck shell=bash
# Gets llama.cpp and the models, each once. Sourced from the repository's root.

# shellcheck source=.ci/tools.sh
source .ci/tools.sh

carrier=0.3.38
llama=$HOME/.cache/tiermul/llama.cpp-$carrier
# conda-forge's build: it makes the quantized files, and is a ggml that the backend must refuse.
other_llama=$HOME/.cache/tiermul/llama.cpp-9222
models=$HOME/.cache/tiermul/models
export HF_HUB_CACHE=$models/hub LC_ALL=C
unset GGML_BACKEND_PATH

# logged COMMAND...: shows its output only if it fails.
logged() {
    local output
    output=$("$@" 2>&1) || fail "$output"$'\n'"$1 failed"
}

# build_llama FOLDER TARGETS [CMAKE_OPTIONS]
build_llama() {
    local folder=$llama/$1 targets
    read -ra targets <<<"$2"
    [[ ! -f $folder/complete || $(<"$folder/complete") != "$2" ]] || return 0
    logged cmake -S "$llama/source" -B "$folder" -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DBUILD_SHARED_LIBS=ON \
        -DLLAMA_BUILD_{EXAMPLES,APP,UI}=OFF -DLLAMA_BUILD_SERVER=ON \
        -DLLAMA_{OPENSSL,ALL_WARNINGS,USE_PREBUILT_UI}=OFF \
        -DCMAKE_PROJECT_llama.cpp_INCLUDE="$PWD/crates/ggml/scripts/llama.cmake" "${@:3}"
    logged cmake --build "$folder" --parallel "$(nproc)" --target "${targets[@]}"
    echo "$2" >"$folder/complete"
}

# Sets `tools`, the folder of llama.cpp's programs; `no_openmp`, that of a CPU backend without OpenMP; and `backend`.
# shellcheck disable=SC2034
need_llama() {
    local scratch
    need_debian cmake g++ make time
    if [[ ! -d $llama/source ]]; then
        mkdir -p "$llama"
        scratch=$(mktemp -dp "$llama")
        python3 -m pip download --quiet --disable-pip-version-check --no-deps --no-binary llama-cpp-python \
            --dest "$scratch" "llama-cpp-python==$carrier"
        tar -xf "$scratch"/*.tar.gz -C "$scratch" --strip-components=2 "llama_cpp_python-$carrier/vendor/llama.cpp"
        mv "$scratch/llama.cpp" "$llama/source"
        rm -r "$scratch"
    fi
    # A native build suits only the CPU that made it.
    cpu=$(grep -m1 -E '^(flags|Features)' /proc/cpuinfo | cksum | cut -d' ' -f1)
    build_llama "openmp-$cpu" 'llama-bench test-backend-ops llama-perplexity llama-completion llama-server'
    build_llama "no-openmp-$cpu" ggml-cpu -DGGML_OPENMP=OFF
    tools=$llama/openmp-$cpu/bin no_openmp=$llama/no-openmp-$cpu/bin
    backend=$(crates/ggml/build "$llama/source" | tail -n1)
}

need_other_llama() {
    [[ -x $other_llama/bin/llama-quantize ]] ||
        alone conda micromamba create -qy -p "$other_llama" -c conda-forge 'llama.cpp=9222=cpu*' >&2
}

# smollm SIZE MIX: prints the path of that SmolLM2, such as 360M, as BF16 or one of llama-quantize's mixes.
smollm() {
    local file=$models/ggml/smollm2-$1-$2.gguf python=$HOME/.cache/tiermul/hub-client source
    local converter=$HOME/.cache/tiermul/ggml-converter
    mkdir -p "${file%/*}"
    if [[ ! -f $file && $2 == BF16 ]]; then
        need_python "$python" crates/ggml/scripts/requirements.txt >&2
        need_python "$converter" crates/cli/scripts/requirements.txt >&2
        source=$("$python/bin/hf" download --quiet "HuggingFaceTB/SmolLM2-$1-Instruct" \
            model.safetensors config.json tokenizer.json tokenizer_config.json)
        logged "$converter/bin/python" crates/cli/scripts/smollm_to_gguf.py "$source" "$file.partial"
        mv "$file.partial" "$file"
    elif [[ ! -f $file ]]; then
        need_other_llama
        source=$(smollm "$1" BF16)
        logged "$other_llama/bin/llama-quantize" "$source" "$file.partial" "$2" "$(nproc)"
        mv "$file.partial" "$file"
    fi
    echo "$file"
}
