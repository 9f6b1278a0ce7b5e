//! A 3×3 convolution by overlapping views, with no im2col buffer: `cargo run --release --example convolution`.
//!
//! With the channels last, three neighbouring pixels are one run of memory. So each row of the filter is one product,
//! whose left operand's rows start a pixel apart.

use std::time::Instant;

use tiermul::{Error, Matmul, Packed, View, ViewMut};

/// The output's. The image has a border of one pixel.
const SIDE: usize = 56;
const CHANNELS: usize = 64;
const RUN: usize = 3 * CHANNELS;
const LINE: usize = (SIDE + 2) * CHANNELS;

/// The runs that one row of the filter meets.
fn patches(image: &[f32], row: usize) -> Result<View<'_, f32>, Error> {
    View::strided(image, row * LINE, &[SIDE, SIDE, RUN], &[LINE as isize, CHANNELS as isize, 1])
}

fn by_views(image: &[f32], filter: &[Packed<f32>], output: &mut [f32]) -> Result<(), Error> {
    filter.iter().enumerate().try_for_each(|(row, weights)| {
        let adding = Matmul::new().beta(if row == 0 { 0.0 } else { 1.0 });
        adding.run(patches(image, row)?, weights.t(), ViewMut::new(output, &[SIDE, SIDE, CHANNELS])?)
    })
}

fn by_im2col(image: &[f32], filter: &Packed<f32>, buffer: &mut [f32], output: &mut [f32]) -> Result<(), Error> {
    for (at, run) in buffer.chunks_mut(RUN).enumerate() {
        let (pixel, row) = (at / 3, at % 3);
        run.copy_from_slice(&image[(pixel / SIDE + row) * LINE + pixel % SIDE * CHANNELS..][..RUN]);
    }
    tiermul::matmul(
        View::new(buffer, &[SIDE * SIDE, 3 * RUN])?,
        filter.t(),
        ViewMut::new(output, &[SIDE * SIDE, CHANNELS])?,
    )
}

fn main() -> Result<(), Error> {
    let values = |len: usize| Vec::from_iter((0..len).map(|at| (at * at % 7) as f32 - 3.0));
    let (image, filter) = (values((SIDE + 2) * LINE), values(CHANNELS * 3 * RUN));
    let filter = View::new(&filter, &[CHANNELS, 3 * RUN])?;
    let rows = [0, 1, 2].map(|row| Packed::new(filter.slice(1, row * RUN..(row + 1) * RUN)?));
    let (rows, whole) = (rows.into_iter().collect::<Result<Vec<_>, _>>()?, Packed::new(filter)?);

    let [mut found, mut expected, mut buffer] = [CHANNELS, CHANNELS, 3 * RUN].map(|len| vec![0.0; SIDE * SIDE * len]);
    for _ in 0..5 {
        let start = Instant::now();
        by_views(&image, &rows, &mut found)?;
        let middle = Instant::now();
        by_im2col(&image, &whole, &mut buffer, &mut expected)?;
        println!("views: {:.2?}, im2col: {:.2?}", middle - start, middle.elapsed());
    }
    assert!(found == expected);
    Ok(())
}
