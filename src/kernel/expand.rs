//! Makes a panel of complex numbers into the real one that multiplies alike: the "1m" method of Van Zee and Smith.
//!
//! ```text
//!                      ┌           ┐
//!  [ a.re  a.im ]  ×   │  b.re b.im│  =  [ (a·b).re  (a·b).im ]
//!                      │ −b.im b.re│
//!                      └           ┘
//! ```

use core::marker::PhantomData;

use crate::simd::{Kernel, Lane, MAX_LANES, Vector};

/// A kernel's caller promises that every other row of the panel starts with `columns` complex numbers, and that all
/// its rows are writable to a whole vector and a whole number.
#[derive(Clone, Copy)]
pub struct ExpandPairsArgs {
    pub panel: *mut u8,
    pub row_bytes: usize,
    pub steps: usize,
    pub columns: usize,
    /// For the left operand and the right one.
    pub conjugated: [bool; 2],
}

pub struct ExpandPairs<V>(PhantomData<V>);

impl<V: Vector> Kernel for ExpandPairs<V> {
    type Args = ExpandPairsArgs;

    #[inline(always)]
    unsafe fn run(&ExpandPairsArgs { panel, row_bytes, steps, columns, conjugated }: &ExpandPairsArgs) {
        let [left, right] = conjugated.map(|conjugated| if conjugated { -1.0 } else { 1.0 });
        // A vector of one lane takes two turns.
        let (mut upper, mut lower) = ([V::Lane::ZERO; MAX_LANES], [V::Lane::ZERO; MAX_LANES]);
        for lane in 0..MAX_LANES {
            upper[lane] = Lane::from_f64(if lane % 2 == 0 { 1.0 } else { right });
            lower[lane] = Lane::from_f64(if lane % 2 == 0 { -left * right } else { left });
        }
        let run = V::LANES.max(2);
        for step in 0..steps {
            let (mut row, mut lanes) = (panel.add(2 * step * row_bytes), 2 * columns);
            while lanes > 0 {
                let mut numbers = [V::Lane::ZERO; MAX_LANES];
                for turn in 0..run / V::LANES {
                    let from = row.add(turn * size_of::<V>());
                    let vector = if lanes >= run { V::load(from) } else { V::load_part(from, lanes) };
                    vector.store(numbers.as_mut_ptr().add(turn).cast());
                }
                // The compiler finds the shuffle.
                let mut traded = numbers;
                for lane in 0..run {
                    traded[lane] = numbers[lane ^ 1];
                }
                for turn in 0..run / V::LANES {
                    let vector = |lanes: &[V::Lane; MAX_LANES]| lanes.as_ptr().add(turn).cast::<u8>();
                    let to = row.add(turn * size_of::<V>());
                    V::load(vector(&numbers)).mul(V::load(vector(&upper))).store(to);
                    V::load(vector(&traded)).mul(V::load(vector(&lower))).store(to.add(row_bytes));
                }
                (row, lanes) = (row.add(run * size_of::<V::Lane>()), lanes.saturating_sub(run));
            }
        }
    }
}
