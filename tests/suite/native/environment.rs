//! `TIERMUL_TIER`. A process reads it once, so each test runs itself again as a child for each value.

use std::ffi::OsStr;

use tiermul::{Error, ErrorKind, Matmul, Tier, View, ViewMut};

use crate::harness::child;
use crate::harness::cpu;

/// Runs `check` in a new process for each value of the variable.
fn with_variable(values: impl IntoIterator<Item: AsRef<OsStr>>, check: fn(&str)) {
    child::with_variable("TIERMUL_TIER", values, check);
}

/// The result of 3 · 3, and an output that held 7.
fn square(matmul: Matmul) -> (Result<(), Error>, f32) {
    let (a, mut c) = (View::new(&[3f32], &[1]).unwrap(), [7f32]);
    (matmul.run(a, a, ViewMut::new(&mut c, &[]).unwrap()), c[0])
}

#[test]
fn a_usable_name_changes_the_default() {
    with_variable(Tier::available().map(|tier| tier.name()), |name| {
        assert_eq!(Tier::selected().unwrap().name(), name);
        assert!(matches!(square(Matmul::new()), (Ok(()), 9.0)));
    });
}

#[test]
fn an_empty_value_counts_as_unset() {
    with_variable([""], |_| assert_eq!(Tier::selected().ok(), Tier::available().next()));
}

fn assert_only_a_given_tier_runs(_: &str) {
    let (result, output) = square(Matmul::new());
    assert_eq!(output, 7.0);
    let matvec = tiermul::matvec(View::new(&[1u8], &[1, 1]).unwrap(), &[1u8], &mut [0i32]);
    for error in [result, matvec, Tier::selected().map(drop)].map(Result::unwrap_err) {
        let message = error.to_string();
        assert_eq!((error.kind(), message.lines().count()), (ErrorKind::Tier, 1), "{message}");
        assert!(message.contains("TIERMUL_TIER"), "{message}");
        assert!(Tier::available().all(|tier| message.contains(tier.name())), "{message}");
    }
    for tier in Tier::available() {
        assert!(matches!(square(Matmul::new().tier(tier)), (Ok(()), 9.0)), "on {tier}");
    }
}

#[test]
fn an_unknown_name_is_an_error() {
    with_variable(["avx3", "scalar,scalar", "two\nlines", &"é".repeat(500)], assert_only_a_given_tier_runs);
}

#[test]
fn a_tier_that_cannot_run_here_is_an_error() {
    let names = cpu::table().flat_map(|cpu| cpu.tiers);
    with_variable(names.filter(|&name| Tier::available().all(|tier| tier.name() != name)), |name| {
        assert!(Tier::selected().unwrap_err().to_string().contains(name));
        assert_only_a_given_tier_runs(name);
    });
}

#[cfg(unix)]
#[test]
fn a_value_that_is_not_unicode_is_an_error() {
    use std::os::unix::ffi::OsStrExt;
    with_variable([OsStr::from_bytes(b"\xff\xfe")], assert_only_a_given_tier_runs);
}
