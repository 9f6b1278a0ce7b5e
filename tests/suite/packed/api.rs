//! What a packed value knows, holds and refuses.

use tiermul::oracle::Oracle;
use tiermul::{Blocks, Error, ErrorKind, Format, Matmul, Packed, Tier, View, ViewMut};

use crate::errors::assert_refused;
use crate::harness::calls::{product, run};
use crate::harness::cpu;
use crate::harness::weights::byte_len;

fn ones(shape: &[usize]) -> View<'static, f32> {
    View::new(&[1.0], &[]).and_then(|one| one.broadcast_to(shape)).unwrap()
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn it_outlives_its_source_and_serves_other_threads() -> Result<(), Error> {
    let w = Packed::new(View::new(&[2f32].repeat(15), &[3, 5])?)?;
    assert_eq!((w.tier(), w.shape(), w.t().shape()), (Tier::selected()?, &[3, 5][..], &[5, 3][..]));
    let multiply = |w: &Packed<f32>| product::<_, _, f32>(Matmul::new(), ones(&[5]), w.t(), &[3]);
    std::thread::scope(|scope| {
        let copy = Packed::new(View::new(&[2f32; 15], &[3, 5]).unwrap()).unwrap();
        for thread in [scope.spawn(|| multiply(&w)), scope.spawn(move || multiply(&copy))] {
            assert_eq!(thread.join().unwrap(), [10.0; 3]);
        }
    });
    Ok(())
}

#[test]
fn it_serves_matvec_and_plans() -> Result<(), Error> {
    for tier in cpu::tiers() {
        let (w, mut y) = (Packed::for_tier(ones(&[3, 5]), tier)?, [f32::NAN; 3]);
        tiermul::matvec(w.view(), &[2f32; 5], &mut y)?;
        assert_eq!(y, [10.0; 3], "on {tier}");
        let output = ViewMut::new(&mut y, &[3])?;
        let plan = Matmul::new().plan(ones(&[5]), w.t(), &output)?;
        plan.run(ones(&[5]), w.t(), output)?;
        assert_eq!((plan.tier(), y), (tier, [5.0; 3]));

        let plain = View::new(&[1f32; 15], &[3, 5])?;
        assert_refused(ErrorKind::Plan, &["b is borrowed", "packed and transposed"], || {
            plan.run(ones(&[5]), plain.t(), ViewMut::new(&mut y, &[3])?)
        });
    }
    Ok(())
}

#[test]
fn it_runs_only_on_its_own_tier() -> Result<(), Error> {
    let (x, mut y) = (ones(&[5]), [7f32; 3]);
    for packed_for in Tier::available() {
        let w = Packed::for_tier(ones(&[3, 5]), packed_for)?;
        for tier in Tier::available().filter(|&tier| tier != packed_for) {
            assert_refused(ErrorKind::Tier, &[packed_for.name(), tier.name()], || {
                run(Matmul::new().tier(tier), x, w.t(), ViewMut::new(&mut y, &[3])?)
            });
            let other = Packed::for_tier(ones(&[3, 5]), tier)?;
            let plan = Matmul::new().plan(x, other.t(), &ViewMut::new(&mut y, &[3])?)?;
            assert_refused(ErrorKind::Plan, &["b is packed for another tier"], || {
                plan.run(x, w.t(), ViewMut::new(&mut y, &[3])?)
            });
        }
    }
    assert_eq!(y, [7.0; 3]);
    Ok(())
}

#[test]
fn the_advice_on_packing_leads_to_the_product_that_was_asked_for() -> Result<(), Error> {
    let (x, b, mut y) = (View::new(&[1f32, 0.0], &[2])?, View::new(&[1f32, 2.0, 3.0, 4.0], &[2, 2])?, [0f32; 2]);
    let refusal = run(Matmul::new(), x, Packed::new(b)?.view(), ViewMut::new(&mut y, &[2])?).unwrap_err();
    assert!(refusal.to_string().ends_with("pack it as Packed::new(b.t()), and pass that one's t()"));
    run(Matmul::new(), x, Packed::new(b.t())?.t(), ViewMut::new(&mut y, &[2])?)?;
    assert_eq!(y, [1.0, 2.0]);
    Ok(())
}

#[test]
fn it_must_be_packed_along_the_depth() -> Result<(), Error> {
    let (x, bytes, mut y) = (ones(&[32]), [0; 32 * 34], [7f32; 32]);
    let blocks = Blocks::new(Format::Q8_0, &bytes, &[32, 32])?;
    let (floats, packed_blocks, matmul) = (Packed::new(ones(&[32, 32]))?, Packed::new(blocks)?, Matmul::new());
    let (for_a, for_b) = ("Packed::new(a), and pass that one's view()", "Packed::new(b.t()), and pass that one's t()");
    let mut refuse = |words, call: &dyn Fn(ViewMut<f32>) -> Result<(), Error>| {
        assert_refused(ErrorKind::Shape, &[words], || call(ViewMut::new(&mut y, &[32])?));
    };
    refuse(for_b, &|y| run(matmul, x, floats.view(), y));
    refuse(for_a, &|y| run(matmul, floats.t(), x, y));
    refuse("b is Q8_0", &|y| run(matmul, x, packed_blocks.view(), y));
    refuse("a is Q8_0", &|y| run(matmul, packed_blocks.t(), x, y));
    refuse("w ", &|_| Packed::new(blocks.t()).map(drop));
    assert_eq!(y, [7.0; 32]);
    assert_refused(ErrorKind::Shape, &["rank 0"], || Packed::new(ones(&[])));
    assert_refused(ErrorKind::Option, &["packed"], || Oracle::<_, _, f32>::new(&matmul, x, floats.t()));
    Ok(())
}

#[test]
fn transposing_twice_or_below_rank_2_changes_nothing() -> Result<(), Error> {
    let (x, matmul, mut bytes) = (ones(&[32]), Matmul::new(), [0; 2 * 34]);
    Format::Q8_0.quantize(&[127.0; 64], &mut bytes)?;
    let (floats, blocks) = (Packed::new(ones(&[2, 32]))?, Packed::new(Blocks::new(Format::Q8_0, &bytes, &[2, 32])?)?);
    assert_eq!(product::<_, _, f32>(matmul, floats.t().t(), x, &[2]), [32.0; 2]);
    assert_eq!(product::<_, _, f32>(matmul.f32_activations(true), blocks.t().t(), x, &[2]), [4064.0; 2]);
    let vector = Packed::new(x)?;
    for w in [vector.view(), vector.t()] {
        assert_eq!(product::<_, _, f32>(matmul, x, w, &[]), [32.0]);
        assert_eq!(product::<_, _, f32>(matmul, w, x, &[]), [32.0]);
    }
    Ok(())
}

#[test]
fn weights_too_large_to_pack_are_an_error() {
    let [side, whole] = if usize::BITS == 64 { [29, 59] } else { [15, 30] }.map(|bits| 1_usize << bits);
    for shape in [[side, side], [whole, 1], [1, whole]] {
        let kind = Packed::new(ones(&shape)).unwrap_err().kind();
        assert!(matches!(kind, ErrorKind::Memory | ErrorKind::Layout), "{shape:?} gave {kind:?}");
    }
}

#[test]
fn blocks_take_at_most_a_tenth_more_than_their_file() -> Result<(), Error> {
    for (format, tier) in cpu::formats_and_tiers() {
        // The second has a last panel of one row.
        for shape in [[64, 512], [321, 256]] {
            let bytes = vec![0; byte_len(format, &shape)];
            let packed = Packed::for_tier(Blocks::new(format, &bytes, &shape)?, tier)?;
            let allowed = bytes.len()..=bytes.len() * 11 / 10;
            assert!(allowed.contains(&packed.size_bytes()), "{format}: {packed:?} from {}", bytes.len());
        }
    }
    Ok(())
}
