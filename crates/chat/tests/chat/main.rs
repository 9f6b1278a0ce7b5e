//! Tests on a tiny seeded model, and ignored ones on SmolLM2, which `crates/chat/check` runs.

mod command;
mod files;
mod forward;
#[allow(dead_code, reason = "the `tiermul` command's tests use the rest")]
#[path = "../../../cli/tests/cli/gguf/writer.rs"]
mod gguf;
mod layouts;
mod plain;
mod smollm;
mod support;
mod tiny;
