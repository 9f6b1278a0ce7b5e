//! The two kinds of operand, each holding a file's bytes or random ones.

use std::borrow::Cow;
use std::marker::PhantomData;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use tiermul::{Blocks, Format, Operand, Packed, Tier, View, bf16, f16};

use super::layout::{Layout, Placement};
use super::value::{Value, random_blocks};
use crate::memory;

/// A batch of matrices [rows, k] that is yet to be filled.
pub struct Request<'a> {
    pub batch: Vec<usize>,
    pub shape: [usize; 2],
    pub layout: Layout,
    pub stored: Option<&'a [u8]>,
}

/// The type of X or W.
pub trait Input: Copy + 'static {
    type Unit: Value;
    type Operand<'v>: Operand;
    /// What `Packed` calls it.
    type Weights: Copy;

    /// Where the units lie in their buffer.
    fn place(self, request: &Request) -> Result<Placement>;
    fn random(self, len: usize, rng: &mut Rng) -> Result<Vec<Self::Unit>>;
    /// The matrix and its transpose.
    fn operands<'v>(self, at: &Placement, units: &'v [Self::Unit]) -> Result<[Self::Operand<'v>; 2]>;
    fn pack(operand: Self::Operand<'_>, tier: Tier) -> Result<Packed<Self::Weights>>;
}

/// A number that the library packs.
pub trait Weight: Value {
    fn pack(view: View<Self>, tier: Tier) -> Result<Packed<Self>>;
}

macro_rules! weights {
    ($($weight:ty),*) => {$(
        impl Weight for $weight {
            fn pack(view: View<Self>, tier: Tier) -> Result<Packed<Self>> {
                Ok(Packed::for_tier(view, tier)?)
            }
        }
    )*};
}

weights!(f32, f64, f16, bf16, u8, i8);

/// Plain numbers, in any layout.
#[derive(Clone, Copy, Default)]
pub struct Dense<T>(PhantomData<T>);

impl<T: Weight> Input for Dense<T> {
    type Unit = T;
    type Operand<'v> = View<'v, T>;
    type Weights = T;

    fn place(self, request: &Request) -> Result<Placement> {
        Placement::new(request.layout, &request.batch, request.shape)
    }

    fn random(self, len: usize, rng: &mut Rng) -> Result<Vec<T>> {
        memory::try_collect((0..len).map(|_| T::random(rng)))
    }

    fn operands<'v>(self, at: &Placement, units: &'v [T]) -> Result<[View<'v, T>; 2]> {
        at.view(units).map(|view| [view, view.t()])
    }

    fn pack(view: View<'_, T>, tier: Tier) -> Result<Packed<T>> {
        T::pack(view, tier)
    }
}

/// Blocks are rows of bytes, whatever layout is asked for.
impl Input for Format {
    type Unit = u8;
    type Operand<'v> = Blocks<'v>;
    type Weights = Self;

    fn place(self, request: &Request) -> Result<Placement> {
        let [rows, k] = request.shape;
        ensure!(k.is_multiple_of(self.block_len()), "k must be a multiple of {}", self.block_len());
        let row_bytes = (k / self.block_len()).checked_mul(self.block_bytes());
        Placement::new(Layout::RowMajor, &request.batch, [rows, row_bytes.context("k is too large for any memory")?])
    }

    fn random(self, len: usize, rng: &mut Rng) -> Result<Vec<u8>> {
        random_blocks(self, len, rng)
    }

    fn operands<'v>(self, at: &Placement, units: &'v [u8]) -> Result<[Blocks<'v>; 2]> {
        let mut shape = at.shape.clone();
        if let Some(row_len) = shape.last_mut() {
            *row_len = *row_len / self.block_bytes() * self.block_len();
        }
        let blocks = Blocks::new(self, units, &shape)?;
        Ok([blocks, blocks.t()])
    }

    fn pack(blocks: Blocks<'_>, tier: Tier) -> Result<Packed<Self>> {
        Ok(Packed::for_tier(blocks, tier)?)
    }
}

/// An input and its data.
pub struct Buffer<'a, I: Input> {
    input: I,
    at: Placement,
    units: Cow<'a, [I::Unit]>,
}

impl<'a, I: Input> Buffer<'a, I> {
    /// How much `new` would allocate.
    pub fn room_needed(input: I, request: &Request) -> Result<u128> {
        let at = input.place(request)?;
        Ok(if borrow::<I::Unit>(request).is_some() { 0 } else { at.bytes::<I::Unit>() })
    }

    pub fn new(input: I, request: &Request<'a>, rng: &mut Rng) -> Result<Self> {
        let at = input.place(request)?;
        let units = match (borrow(request), request.stored) {
            (Some(units), _) => Cow::Borrowed(units),
            (None, Some(unaligned)) => {
                let units = unaligned.chunks_exact(size_of::<I::Unit>()).map(bytemuck::pod_read_unaligned);
                memory::try_collect(units)?.into()
            }
            (None, None) => input.random(at.len, rng)?.into(),
        };
        Ok(Self { input, at, units })
    }

    pub fn operand(&self) -> Result<I::Operand<'_>> {
        Ok(self.input.operands(&self.at, &self.units)?[0])
    }

    pub fn transposed(&self) -> Result<I::Operand<'_>> {
        Ok(self.input.operands(&self.at, &self.units)?[1])
    }

    pub fn packed(&self, tier: Tier) -> Result<Packed<I::Weights>> {
        // Some tiers widen bytes to words.
        let growth = if size_of::<I::Unit>() == 1 { 2 } else { 1 };
        memory::ensure_room(growth * self.bytes() as u128)?;
        I::pack(self.operand()?, tier)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.units)
    }
}

fn borrow<'a, T: Value>(request: &Request<'a>) -> Option<&'a [T]> {
    bytemuck::try_cast_slice(request.stored?).ok()
}
