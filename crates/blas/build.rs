//! Marks the shared library as one that is never unloaded.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The pool asks for this when it starts, which is too late if that is in a destructor that `dlclose` runs.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
