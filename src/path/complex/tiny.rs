//! Complex products so small that their expanded operand and their sums fit the stack.

use core::mem::MaybeUninit;

use super::numbers::{Doubled, expand, store};
use crate::kernel::Scaling;
use crate::layer::ComplexSteps;
use crate::operand::{Kind, Matrix, Origins, copy};
use crate::path::direct::loops;
use crate::path::direct::method::Method;
use crate::path::direct::product::{InPlace, turns};
use crate::path::direct::tiny::{TINY_SIDE, Tiny, Way, turned};
use crate::path::request::Request;
use crate::threads::Threads;

const SIDE: usize = TINY_SIDE / 4;

/// With the threads that its batch is worth, if the request is for a tiny product.
pub fn tiny<'a>(request: &Request<'a>) -> Option<(Tiny, Threads<'a>)> {
    let &Request { family, tier, ref geometry, entries, .. } = request;
    let sizes = [geometry.rows, geometry.columns, geometry.depth];
    if sizes.iter().any(|size| !(1..=SIDE).contains(size)) || request.indexed || request.triangle.is_some() {
        return None;
    }
    let (swapped, mut steps) = (turns(geometry, family.kinds.output.bytes()), request.epilogue.complex);
    if swapped {
        steps.conjugated.reverse();
    }
    let product = turned(family.complex?.real.direct?[tier.index()], geometry, swapped, Origins::NULL, request.scaling);
    let work = sizes.iter().product::<usize>() as u64 + 200;
    Some((
        Tiny { way: Way::Complex(run, steps), product, swapped },
        request.threads.for_work(work.saturating_mul(entries as u64)),
    ))
}

/// # Safety
/// As for [`Tiny::run`], with a product that [`tiny`] has accepted.
unsafe fn run(product: &InPlace, steps: &ComplexSteps, [left, right]: [*const u8; 2], output: *mut u8) {
    /// For the right operand, which takes two, the left one and the sums.
    type Buffer = [[f64; 2 * SIDE]; SIDE];
    let mut buffers = MaybeUninit::<[Buffer; 4]>::uninit();
    let ([mut left, right, output], lane) =
        (InPlace { left, right, sums: output, ..*product }.matrices(), product.lane());
    let (rows, columns, depth) = (product.rows, product.args.columns, product.args.depth);
    let sum = if lane == 4 { Kind::F32 } else { Kind::F64 };
    let [panel, copied, staged] = [0, 2, 3].map(|index| {
        let start = buffers.as_mut_ptr().cast::<Buffer>().wrapping_add(index).cast();
        Matrix { start, stride: 2 * SIDE as isize * lane, step: lane }
    });
    let stages = output.step != 2 * lane || steps.alpha[1] != 0.0 || steps.beta[1] != 0.0;
    // SAFETY: each buffer holds its matrix, and stands in for it.
    unsafe {
        if left.step != 2 * lane {
            copy(left, Matrix { step: 2 * lane, ..copied }, rows, depth, 2 * lane as usize);
            left = copied;
        }
        expand(sum, Doubled::ColumnsAndDepth, steps.conjugated, right.transposed(), panel, [depth, columns]);
        let (sums, scaling) = if stages { (staged, Scaling::PLAIN) } else { (output, product.args.factors) };
        let matrices = [Matrix { step: lane, ..left }, panel.transposed(), Matrix { step: lane, ..sums }];
        loops::run(
            &mut InPlace::new(product.kernels, [rows, 2 * columns, 2 * depth], matrices, scaling),
            Method::Outer,
        );
        if stages {
            store(sum, Doubled::ColumnsAndDepth, steps, staged, output, [rows, columns]);
        }
    }
}
