//! `TIERMUL_VERBOSE`.

use tiermul::{Blocks, Error, Format, Matmul, Packed, View, ViewMut};

use crate::harness::child;

fn one_of_each_call() -> Result<(), Error> {
    let (scalar, ones, mut out) = (Matmul::new().tier("scalar".parse()?), [1.0_f32; 64], [0.0_f32; 4]);
    let (square, x) = (View::new(&ones[..4], &[2, 2])?, View::new(&ones, &[2, 32])?);
    // The second would take the shortcut for tiny products.
    for _ in 0..2 {
        scalar.run(square, square.t(), ViewMut::new(&mut out, &[2, 2])?)?;
    }
    let mut c = ViewMut::new(&mut out, &[2, 2])?;
    scalar.plan(square, square, &c)?.run(square, square, c.reborrow())?;
    let blocks = Blocks::new(Format::from_ggml_type(8)?, &[0; 68], &[2, 32])?;
    scalar.run(x, Packed::for_tier(blocks, "scalar".parse()?)?.t(), c.reborrow())?;
    scalar.run_indexed(square, square.insert_axis(0)?, View::new(&[0, 0], &[2])?, c.reborrow())?;
    assert!(scalar.run(x, x, c).is_err());
    Ok(())
}

#[test]
fn each_call_that_runs_is_logged_once() {
    for log in child::with_variable("TIERMUL_VERBOSE", ["1"], |_| one_of_each_call().unwrap()) {
        let calls = log.lines().map(|line| line.rsplit_once(" ns=").filter(|(_, time)| time.parse::<u64>().is_ok()));
        let expected = [
            "a=f32:2x2:2,1 b=f32:2x2:1,2 c=f32:2x2:2,1 tier=scalar path=tiny",
            "a=f32:2x2:2,1 b=f32:2x2:1,2 c=f32:2x2:2,1 tier=scalar path=tiny",
            "a=f32:2x2:2,1 b=f32:2x2:2,1 c=f32:2x2:2,1 tier=scalar path=tiny",
            "a=f32:2x32:32,1 b=Q8_0:32x2:packed c=f32:2x2:2,1 tier=scalar path=quantized",
            "a=f32:2x2:2,1 b=f32:1x2x2:0,2,1 c=f32:2x2:2,1 tier=scalar path=indexed",
        ];
        let calls: Vec<_> = calls.map(|call| call.expect(&log).0).collect();
        assert_eq!(calls, expected.map(|call| format!("tiermul: {call} threads=1")));
    }
}

#[test]
fn zero_and_empty_log_nothing() {
    for log in child::with_variable("TIERMUL_VERBOSE", ["0", ""], |_| one_of_each_call().unwrap()) {
        assert_eq!(log, "");
    }
}
