name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: '17 3 * * 1'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    # The steps install Debian's packages.
    container: rust:1-bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get -qq update && apt-get -qq install -y python3-venv
      - run: rustup component add clippy rustfmt
      - if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: bash .ci/run
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: bash .ci/run all

  native:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo +stable test --workspace --locked
      - run: cargo +stable run --locked -p tiermul-cli -- check

  miri:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install nightly --profile minimal --component miri,rust-src --no-self-update
      # This architecture has only the portable tier.
      - run: cargo +nightly miri test --locked --test limits --target riscv64gc-unknown-linux-gnu
