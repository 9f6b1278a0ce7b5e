//! Never compiled. `../../build.rs` has Cargo watch this name, and a missing file would rebuild the kernels every time.
