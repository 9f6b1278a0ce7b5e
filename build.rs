//! Tells the library about its build and its target.

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has = |feature| variable("CARGO_CFG_TARGET_FEATURE").split(',').any(|name| name == feature);
    let tiers = match variable("CARGO_CFG_TARGET_ARCH").as_str() {
        "x86_64" if has("sse2") => "x86_64",
        "aarch64" if has("neon") && variable("CARGO_CFG_TARGET_ENDIAN") == "little" => "aarch64",
        "wasm32" if has("simd128") => "wasm32",
        _ => "other",
    };
    println!(r#"cargo::rustc-check-cfg=cfg(tiers, values("x86_64", "aarch64", "wasm32", "other"))"#);
    println!(r#"cargo::rustc-cfg=tiers="{tiers}""#);

    let forks = ["linux", "android", "freebsd", "dragonfly", "openbsd", "illumos", "solaris"];
    let is_posix =
        forks.contains(&variable("CARGO_CFG_TARGET_OS").as_str()) || variable("CARGO_CFG_TARGET_VENDOR") == "apple";
    // `debug_assertions` can't tell the first two: many debug builds optimise the library and turn those off.
    let flags = [
        ("unoptimised", variable("OPT_LEVEL") == "0"),
        ("checked", variable("PROFILE") == "debug"),
        ("posix", is_posix),
    ];
    for (name, holds) in flags {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
}
