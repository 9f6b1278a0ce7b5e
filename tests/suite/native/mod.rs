//! Tests that emulators skip: they are too large, or start processes.

mod environment;
mod large;
mod scratch;
