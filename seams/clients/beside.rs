//! A user of ndarray who also calls tiermul itself, so that one program links both builds of the library.

use ndarray::Array2;

fn main() -> Result<(), tiermul::Error> {
    let [a, b] = [7, 9].map(|rows| Array2::from_shape_fn((rows, 20), |(row, column)| (row + 2 * column) as f32));
    let direct: Array2<f32> = tiermul::matmul_ndarray(&b, &a.t())?;
    assert_eq!(a.dot(&b.t()), direct.t());
    Ok(())
}
