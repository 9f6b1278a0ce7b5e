# shellcheck shell=bash
# Installs the tools that the checks need, each on first use. Sourced from the repository's root.

export EMU_DIR=${EMU_DIR:-$HOME/.cache/emu}
aarch64='aarch64-unknown-linux-gnu'
wasm32='wasm32-unknown-unknown'
targets=(x86_64-unknown-linux-gnu "$aarch64" "$wasm32" x86_64-pc-windows-msvc)
# The tests are seeded, so they need no entropy, which that target lacks.
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS='-C target-feature=+simd128 --cfg getrandom_backend="unsupported"'
measured_dir=${CARGO_TARGET_DIR:-target}/measured
measuring_features=tiermul-cost/programs,tiermul-counts/gungraun

fail() {
    echo "error: $*" >&2
    exit 1
}

# alone LOCK COMMAND...: one at a time, since steps run side by side and may need the same tool.
alone() {
    mkdir -p "$HOME/.cache/tiermul"
    {
        flock 9
        "${@:2}" 9>&-
    } 9>"$HOME/.cache/tiermul/$1.lock"
}

need_debian() {
    local installed root=()
    installed=$(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) || true
    ((installed < $#)) || return 0
    ((EUID == 0)) || root=(sudo)
    alone apt "${root[@]}" apt-get -qq update
    alone apt "${root[@]}" apt-get -qq -o DPkg::Lock::Timeout=900 install -y --no-install-recommends "$@"
}

# need_python FOLDER REQUIREMENTS: a virtual environment with those packages.
need_python() {
    [[ -x $1/bin/pip ]] || python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
}

# need_conda PROGRAM: from conda-forge, in a folder of its own.
need_conda() {
    local folder=$HOME/.cache/tiermul/$1
    [[ -x $folder/bin/$1 ]] || alone conda micromamba create -qy -p "$folder" -c conda-forge "$1"
}

need_node() {
    command -v node >/dev/null || need_debian nodejs
}

need_aarch64_linker() {
    need_debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
}

# The crate's minimum Rust, with the standard library of every target.
need_oldest_rust() {
    alone conda install_oldest_rust
}

install_oldest_rust() {
    local version target missing=0 packages=()
    version=$(sed -n 's/^rust-version = "\(.*\)"$/\1.0/p' Cargo.toml)
    [[ $("$EMU_DIR/rust/bin/rustc" --version 2>/dev/null) == "rustc $version "* ]] || missing=1
    for target in "${targets[@]}"; do
        [[ -d $EMU_DIR/rust/lib/rustlib/$target ]] || missing=1
        packages+=("rust-std-$target=$version")
    done
    ((missing)) || return 0
    command -v micromamba >/dev/null || fail "micromamba is needed to install Rust $version from conda-forge"
    rm -rf "$EMU_DIR/rust"
    micromamba create -qy -p "$EMU_DIR/rust" -c conda-forge --no-deps "rust=$version" "${packages[@]}"
}

# test_program TEST CARGO [ARGUMENTS]: builds one of the library's test programs, and prints its path.
test_program() {
    "$2" test --locked --test "$1" --no-run --message-format=json-render-diagnostics "${@:3}" | program_path "$1"
}

# emulated_program TEST TARGET [ARGUMENTS]: the same by the oldest Rust, without the tests that emulators skip.
emulated_program() {
    oldest_cargo rustc --locked --profile test --test "$1" --target "$2" --message-format=json-render-diagnostics "${@:3}" \
        -- --cfg emulated --allow dead_code | program_path "$1"
}

program_path() {
    sed -n 's/.*"executable":"\([^"]*\/'"$1"'-[^"]*\)".*/\1/p'
}

# measured CARGO [ARGUMENTS]: a release build with default target flags, whose symbols spell out their generics.
measured() {
    CARGO_TARGET_DIR=$measured_dir RUSTFLAGS='-C symbol-mangling-version=v0' "$1" build --release --locked "${@:2}"
}

# The library for x86-64 and the programs that measure it. Built apart, they would each compile the library again.
build_measured() {
    measured cargo -p tiermul -p tiermul-cost -p tiermul-counts --features "$measuring_features"
}

# The runner only starts valgrind, so it isn't worth optimising. Its version must be that of the crate.
need_gungraun() {
    local version folder=$HOME/.cache/tiermul/gungraun
    need_debian valgrind
    version=$(sed -n 's/^gungraun = { version = "=\([^"]*\)".*/\1/p' benches/counts/Cargo.toml)
    PATH=$folder/bin:$PATH
    [[ $(gungraun-runner --version 2>/dev/null) == *" $version" ]] ||
        CARGO_PROFILE_DEV_DEBUG=false cargo install --debug --locked --root "$folder" "gungraun-runner@$version"
}

# Cargo prefers the subcommands in its home to those on the path, unless the path lists that folder too.
oldest_cargo() {
    PATH=$EMU_DIR/rust/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin \
        CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/oldest cargo "$@"
}
