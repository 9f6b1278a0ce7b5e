//! Tests that emulators skip: they are too large, start processes, or don't depend on the CPU.

mod environment;
mod large;
mod many;
mod numpy;
mod scratch;
mod threads;
mod view_model;
