//! What the tests share. A new element type needs a `Sample` and a line in `for_each_pairing!`.

pub mod allocator;
pub mod batches;
pub mod block_problem;
pub mod calls;
pub mod chain;
#[cfg(not(target_family = "wasm"))]
pub mod child;
pub mod cpu;
#[cfg(target_os = "linux")]
pub mod every_path;
pub mod expectation;
#[cfg(target_os = "linux")]
pub mod fence;
pub mod hashes;
pub mod layer;
pub mod layout;
#[cfg(target_family = "wasm")]
pub mod node;
pub mod problem;
pub mod sample;
pub mod tensor;
pub mod weights;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestError, TestRunner};
use tiermul::Format;

/// Makes a test for each supported pairing from a function that is generic over `<A, B, C>`.
///
/// Of the 26 with f16 or bf16 it takes five, which have each of the two as `A`, `B` and `C`: a float kernel
/// depends on one operand's type alone, and each pairing adds seconds to the build.
macro_rules! for_each_pairing {
    ($test:ident) => {
        $crate::harness::for_each_pairing! { $test:
            f32_f32: f32, f32 => f32;
            f64_f64: f64, f64 => f64;
            c32_c32: tiermul::Complex<f32>, tiermul::Complex<f32> => tiermul::Complex<f32>;
            c64_c64: tiermul::Complex<f64>, tiermul::Complex<f64> => tiermul::Complex<f64>;
            f32_f16: f32, tiermul::f16 => f32;
            bf16_f32: tiermul::bf16, f32 => f32;
            f16_bf16: tiermul::f16, tiermul::bf16 => tiermul::f16;
            bf16_bf16: tiermul::bf16, tiermul::bf16 => tiermul::bf16;
            f32_f32_f16: f32, f32 => tiermul::f16;
            f32_u8: f32, u8 => f32;
            f32_i8: f32, i8 => f32;
            u8_f32: u8, f32 => f32;
            i8_f32: i8, f32 => f32;
            u8_u8: u8, u8 => i32;
            u8_i8: u8, i8 => i32;
            i8_u8: i8, u8 => i32;
            i8_i8: i8, i8 => i32;
        }
    };
    ($test:ident: $($name:ident: $a:ty, $b:ty => $c:ty;)*) => {
        mod $test {
            $(#[test]
            fn $name() {
                super::$test::<$a, $b, $c>();
            })*
        }
    };
}
pub(crate) use for_each_pairing;

/// An emulator runs one case for this many on the host.
const EMULATED_SHARE: u32 = 40;

/// Checks a property on `cases` seeded values. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.
pub fn for_all<S: Strategy>(cases: u32, values: S, property: impl Fn(S::Value) -> TestCaseResult) {
    search("", cases, values, property);
}

/// Checks a property on `cases` values for each block format.
pub fn for_all_formats<S: Strategy>(
    cases: u32,
    values: impl Fn(Format) -> S,
    property: impl Fn(Format, S::Value) -> TestCaseResult,
) {
    for format in Format::all() {
        search(format.name(), cases, values(format), |value| property(format, value));
    }
}

/// Each `salt` draws other cases.
fn search<S: Strategy>(salt: &str, cases: u32, values: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let mut config = Config { failure_persistence: None, max_shrink_iters: 500, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = if cpu::emulated().is_some() { cases.div_ceil(EMULATED_SHARE) } else { cases };
    }
    if config.rng_seed == RngSeed::Random {
        // The thread is named after the test, so each test draws its own cases.
        let name = std::thread::current().name().unwrap_or_default().to_owned() + salt;
        let seed = name.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
        config.rng_seed = RngSeed::Fixed(seed);
    }
    match TestRunner::new(config).run(&values, property) {
        Ok(()) => {}
        Err(TestError::Fail(reason, input)) => panic!("{reason}\nshrunk input: {input:?}"),
        Err(TestError::Abort(reason)) => panic!("{reason}"),
    }
}
