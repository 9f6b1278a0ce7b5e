//! Sums of very many terms, on every path, borrowed and packed.

use std::collections::BTreeSet;

use fastrand::Rng;
use tiermul::{Blocks, Error, ErrorKind, Format, Matmul, Operand, Packed, PackedView, Per, Product, Requantize};
use tiermul::{View, ViewMut, ZeroPoint, bf16};

use crate::harness::block_problem::BlockProblem;
use crate::harness::calls::{Pack, product, run};
use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, Values, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights};
use crate::harness::{cpu, for_all_formats};

/// Asserts that every element of `a · b` passes, and notes the path.
fn assert_all<A: Product<B, C>, B: Operand, C: Sample>(
    (matmul, paths): (Matmul, &mut BTreeSet<&'static str>),
    (a, b): (A, B),
    shape: [usize; 2],
    passes: impl Fn(C) -> bool,
) -> Result<(), Error> {
    let mut c = vec![C::POISON; shape[0] * shape[1]];
    let plan = matmul.plan(a, b, &ViewMut::new(&mut c, &shape)?)?;
    run(matmul, a, b, ViewMut::new(&mut c, &shape)?)?;
    assert!(c.iter().copied().all(passes), "{plan:?} gave {c:?}");
    paths.insert(plan.path());
    Ok(())
}

/// Multiplies `k` equal terms, with `b` in both majors, with no stride of 1, and packed. Returns the paths.
fn uniform<A: Sample, B: Pack, C: Sample>(
    matmul: Matmul,
    (a, b): (A, B),
    k: usize,
    passes: impl Fn(C) -> bool + Copy,
) -> Result<BTreeSet<&'static str>, Error>
where
    for<'a, 'b> View<'a, A>: Product<View<'b, B>, C> + Product<PackedView<'b, B>, C>,
{
    const N: usize = 3;
    let (a, b, mut paths) = (vec![a; k], vec![b; N * k], BTreeSet::new());
    let (kn, nk) = (View::new(&b, &[k, N])?, View::new(&b, &[N, k])?);
    for tier in cpu::tiers() {
        let packed = B::pack(nk, tier)?;
        for m in [1, 2] {
            let (matmul, a) = (matmul.tier(tier), View::new(&a, &[k])?.broadcast_to(&[m, k])?);
            for b in [kn, nk.t(), kn.step_by(1, -1)?] {
                assert_all((matmul, &mut paths), (a, b), [m, N], passes)?;
            }
            assert_all((matmul, &mut paths), (a, packed.t()), [m, N], passes)?;
        }
    }
    Ok(paths)
}

#[test]
fn ten_million_equal_floats_add_up() -> Result<(), Error> {
    let near = |exact: f32| move |found: f32| (found / exact - 1.0).abs() < 1e-3;
    let mut paths = uniform(Matmul::new(), (1f32, 0.1f32), 10_000_000, near(1e6))?;
    paths.extend(uniform(Matmul::new(), (0.1f32, bf16::ONE), 10_000_000, near(1e6))?);
    // Only a wide operand is streamed.
    let a = View::new(&[0.1f32], &[1])?.broadcast_to(&[1, 10_000_000])?;
    let b = View::new(&[bf16::ONE; 128], &[128])?.broadcast_to(&[10_000_000, 128])?;
    for tier in cpu::tiers() {
        assert_all((Matmul::new().tier(tier), &mut paths), (a, b), [1, 128], near(1e6))?;
    }
    assert_eq!(Vec::from_iter(paths), ["blocked", "direct", "dots", "packed", "streaming"]);
    let halved = Matmul::new().alpha(0.5).cache_sizes(1024, 8192);
    uniform(halved, (0.1f32, bf16::ONE), 1_000_000, near(5e4)).map(drop)
}

#[test]
fn ten_million_equal_weights_in_blocks_add_up() -> Result<(), Error> {
    let (k, mut block) = (10_000_000, [1; 34]);
    block[..2].copy_from_slice(&[0x00, 0x3c]);
    let (bytes, x) = (block.repeat(k / 32), vec![0.1f32; k]);
    let w = Blocks::new(Format::Q8_0, &bytes, &[1, k])?;
    for tier in cpu::tiers() {
        for (m, keep) in [(1, false), (2, false), (1, true)] {
            let (matmul, x) =
                (Matmul::new().tier(tier).f32_activations(keep), View::new(&x, &[k])?.broadcast_to(&[m, k])?);
            let y: Vec<f32> = product(matmul, x, w.t(), &[m, 1]);
            assert!(y.iter().all(|y| (y / 1e6 - 1.0).abs() < 1e-3), "{tier} gave {y:?}");
        }
    }
    Ok(())
}

#[test]
fn deep_integers_are_exact() -> Result<(), Error> {
    let (plain, k) = (Matmul::new(), 40_000);
    let shifted = plain.zero_points(ZeroPoint::Scalar(0), ZeroPoint::Scalar(-128));
    uniform(shifted, (255u8, 127i8), k, |sum: f32| sum == 2.601e9)?;
    let requantized = shifted.requantize(Requantize::onnx(Per::Tensor(2.601e7), Per::Tensor(1)));
    uniform(requantized, (255u8, 127i8), k, |sum: u8| sum == 101)?;
    uniform(plain, (255u8, 255u8), k, |sum: i64| sum == 2_601_000_000)?;
    let both = plain.zero_points(ZeroPoint::Scalar(127), ZeroPoint::Scalar(0));
    uniform(both, (-128i8, 255u8), 1_000_000, |sum: i64| sum == -65_025_000_000)?;
    uniform(plain, (255u8, 8u8), 1_000_000, |sum: i32| sum == 2_040_000_000)?;
    uniform(plain.bias(Per::Tensor(i32::MIN)), (255u8, 255u8), k, |sum: i32| sum == 453_516_352)?;
    let refusal = uniform(plain, (255u8, 255u8), k, |_: i32| false).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Overflow);
    Ok(())
}

#[test]
fn deep_blocks_match_the_oracle() {
    for_all_formats(
        3,
        |format| BlockProblem::all(format, [1..=3usize, 1..=2, 32_769..=70_000]),
        |_, problem| {
            let (x, w) = problem.operands();
            problem.check(x.view(), w.blocks())
        },
    );
}

#[test]
fn pieces_keep_the_bits_of_blocks_and_packed_floats_at_any_m_and_on_any_threads() -> Result<(), Error> {
    let ([m, n, k], rng) = ([7, 40, 70_144], &mut Rng::with_seed(1));
    let mut x = Tensor::<f32>::random(&[m, k], Layout::ROW_MAJOR, Values::Ordinary, rng);
    x.buffer.iter_mut().step_by(1001).for_each(|x| *x *= 1000.0);
    let floats = Tensor::<f32>::random(&[n, k], Layout::ROW_MAJOR, Values::Ordinary, rng);
    let blocks = Weights::random(Format::Q4_K, &[n, k], Filling::RANDOM, 0, rng);
    for tier in cpu::tiers() {
        let packed = Packed::for_tier(floats.view(), tier)?;
        let rows = |m: usize, threads| {
            let (matmul, x) = (Matmul::new().tier(tier).threads(threads), x.view().slice(0, 0..m).unwrap());
            [product(matmul, x, packed.t(), &[m, n]), product(matmul, x, blocks.blocks().t(), &[m, n])]
                .map(|y: Vec<f32>| bits(&y[..n]))
        };
        assert!([rows(1, 2), rows(m, 1), rows(m, 2)].iter().all(|bits| *bits == rows(1, 1)), "on {tier}");
    }
    Ok(())
}
