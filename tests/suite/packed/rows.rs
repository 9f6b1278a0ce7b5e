//! Packed weights give back the rows that they were made of, however many threads packed them.

use fastrand::Rng;
use tiermul::{Complex, Error, ErrorKind, Format, Matmul, Packable, Packed, View, f16};

use crate::errors::assert_refused;
use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, Values, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights, dequantized};

fn elements_come_back<T: Sample>() -> Result<(), Error>
where
    for<'a> View<'a, T>: Packable<Weights = T>,
{
    let (n, k) = (70, 7);
    let tensor = Tensor::<T>::random(&[2, k, n], Layout::ROW_MAJOR, Values::Ordinary, &mut Rng::with_seed(1));
    for tier in cpu::tiers() {
        let (packed, mut found) = (Packed::for_tier(tensor.view().t(), tier)?, vec![T::POISON; k]);
        for row in 0..2 * n {
            packed.copy_row(row, &mut found)?;
            let expected = Vec::from_iter((0..k).map(|step| tensor.buffer[(row / n * k + step) * n + row % n]));
            assert_eq!(bits(&found), bits(&expected), "on {tier}");
        }
        assert_refused(ErrorKind::Index, &["no row 140"], || packed.copy_row(2 * n, &mut found));
        assert_refused(ErrorKind::Shape, &["has 6 elements", "needs 7"], || packed.copy_row(0, &mut found[1..]));
    }
    Ok(())
}

#[test]
fn of_elements() -> Result<(), Error> {
    let mut found = [Complex::ZERO];
    Packed::new(View::new(&[Complex::new(1_f32, 2.0)], &[1])?.conj())?.copy_row(0, &mut found)?;
    assert_eq!(found, [Complex::new(1.0, -2.0)]);
    [elements_come_back::<f64>, elements_come_back::<f16>, elements_come_back::<i8>, elements_come_back::<u8>]
        .iter()
        .try_for_each(|check| check())
}

#[test]
fn of_blocks() -> Result<(), Error> {
    for (format, tier) in cpu::formats_and_tiers() {
        let (k, len) = (2 * format.block_len(), 2 * format.block_bytes());
        let w = Weights::random(format, &[2, 17, k], Filling::RANDOM, 0, &mut Rng::with_seed(2));
        let (packed, mut floats, mut bytes) = (Packed::for_tier(w.blocks(), tier)?, vec![0.0; k], vec![0; len]);
        for row in [0, 15, 16, 20] {
            packed.dequantize_row(row, &mut floats)?;
            packed.copy_blocks(row, &mut bytes)?;
            let expected = dequantized(w.blocks().slice(0, row / 17..row / 17 + 1)?.slice(1, row % 17..row % 17 + 1)?);
            assert!(bits(&floats) == bits(&expected) && bytes == w.bytes()[row * len..][..len], "{format} on {tier}");
        }
        assert_refused(ErrorKind::Layout, &["bytes"], || packed.copy_blocks(0, &mut bytes[1..]));
    }
    Ok(())
}

#[test]
fn packed_by_several_threads() -> Result<(), Error> {
    let w = Weights::random(Format::Q8_0, &[3, 150, 512], Filling::RANDOM, 0, &mut Rng::with_seed(3));
    let (packed, mut bytes) = (Matmul::new().threads(2).pack(w.blocks())?, vec![0; w.bytes().len()]);
    bytes.chunks_mut(16 * 34).enumerate().try_for_each(|(row, bytes)| packed.copy_blocks(row, bytes))?;
    assert!(bytes == w.bytes());
    assert_refused(ErrorKind::Option, &["threads"], || Matmul::new().threads(0).pack(w.blocks()));
    Ok(())
}
