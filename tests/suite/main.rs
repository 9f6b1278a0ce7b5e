//! The library's tests, in one binary because an emulator boots once per binary.
//!
//! `.ci/emulate` runs it on each CPU in `.ci/cpus`, with `TIERMUL_TEST_CPU` naming the row.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod amx;
mod api;
mod batches;
mod bf16_activations;
mod blocks;
mod complex;
mod errors;
#[cfg(target_os = "linux")]
mod guard_pages;
mod halves;
mod harness;
mod indexed;
mod known_faults;
mod layers;
mod lopsided;
#[cfg(target_os = "linux")]
mod matrices;
#[cfg(not(any(target_family = "wasm", emulated)))]
mod native;
mod oracle;
mod packed;
mod plans;
mod probe;
mod properties;
mod repacked;
mod routes;
mod split;
mod tiny;
mod triangles;
mod views;
