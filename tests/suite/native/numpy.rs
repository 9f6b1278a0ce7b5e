//! Result shapes, values and errors against those that `fixtures/numpy_shapes.py` got from NumPy.

use tiermul::oracle::Oracle;
use tiermul::{Error, ErrorKind, Matmul, View};

use crate::errors::assert_refused;
use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::tensor::Tensor;

fn parse_shape(text: &str) -> Vec<usize> {
    text.split(['[', ']', ',', ' ']).filter(|size| !size.is_empty()).map(|size| size.parse().unwrap()).collect()
}

fn sawtooth(shape: &[usize], period: usize) -> Vec<f64> {
    (0..shape.iter().product()).map(|at| (at % period) as f64 - (period / 2) as f64).collect()
}

fn checksum(elements: &[f64]) -> f64 {
    elements.iter().zip(1..).map(|(element, weight)| element * f64::from(weight)).sum()
}

#[test]
fn shapes_follow_numpy() -> Result<(), Error> {
    for line in include_str!("../../fixtures/numpy_shapes.txt").lines() {
        let fields: Vec<_> = line.split("; ").collect();
        let (a_shape, b_shape) = (parse_shape(fields[0]), parse_shape(fields[1]));
        let (a, b) = (sawtooth(&a_shape, 7), sawtooth(&b_shape, 11));
        let (a, b) = (View::new(&a, &a_shape)?, View::new(&b, &b_shape)?);
        let oracle = Oracle::<_, _, f64>::new(&Matmul::new(), a, b);
        let [shape, sum] = fields[2..] else {
            assert_eq!(oracle.map(drop).map_err(|error| error.kind()), Err(ErrorKind::Shape), "{line}");
            // The operands must be blamed, whatever the output is.
            let mut c = Tensor::filled(&[], Layout::ROW_MAJOR, 7f64);
            assert_refused(ErrorKind::Shape, &[], || tiermul::matmul(a, b, c.view_mut()));
            let message = tiermul::matmul(a, b, c.view_mut()).unwrap_err().to_string();
            assert!(!message.contains("output"), "{line}: {message}");
            continue;
        };
        let (oracle, shape, sum) = (oracle?, parse_shape(shape), sum.parse::<f64>().unwrap());
        assert_eq!(oracle.shape(), shape, "{line}");
        let expected = Tensor::from_fn(&shape, Layout::ROW_MAJOR, |index| oracle.expect(index, 0.0).unwrap().value());
        assert_eq!(checksum(&expected.buffer), sum, "{line}");
        for tier in cpu::tiers() {
            let mut c = Tensor::filled(&shape, Layout::ROW_MAJOR, f64::NAN);
            Matmul::new().tier(tier).run(a, b, c.view_mut())?;
            assert_eq!(c.buffer, expected.buffer, "{line} on {tier}");
        }
    }
    Ok(())
}
