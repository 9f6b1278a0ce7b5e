//! Products with block weights, as a C function for `products.py`.

use std::slice;

use tiermul::{Blocks, Error, Format, Matmul, View, ViewMut};

/// Writes `x` [m, k] times the transpose of `w` [n, k] to `y` [m, n]. On an error it prints that, and returns false.
///
/// # Safety
///
/// `x`, `w` and `y` must point to m · k floats, `w_bytes` bytes and m · n floats. Nothing may write to the first two or
/// use the last during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn multiply(
    x: *const f32,
    w: *const u8,
    y: *mut f32,
    m: usize,
    n: usize,
    k: usize,
    w_bytes: usize,
    ggml_type: u32,
    f32_activations: bool,
) -> bool {
    // SAFETY: The caller promises these lengths, that the inputs don't change, and that the output is ours alone.
    let (x, w, y) = unsafe {
        (slice::from_raw_parts(x, m * k), slice::from_raw_parts(w, w_bytes), slice::from_raw_parts_mut(y, m * n))
    };
    let mut run = || -> Result<(), Error> {
        let w = Blocks::new(Format::from_ggml_type(ggml_type)?, w, &[n, k])?;
        Matmul::new().f32_activations(f32_activations).run(View::new(x, &[m, k])?, w.t(), ViewMut::new(y, &[m, n])?)
    };
    run().inspect_err(|error| eprintln!("error: {error}")).is_ok()
}
