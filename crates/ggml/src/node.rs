//! A `MUL_MAT` or a `MUL_MAT_ID`, as tiermul's calls.

use std::fmt;

use tiermul::{Element, Error, ErrorKind, Matmul, Operand, Product, View, ViewMut};

use crate::store::Store;
use crate::tensor::{Borrowed, Tensor, Type};
use crate::weights::Weights;

/// Mirrors `struct tiermul_node`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Node {
    pub weights: Tensor,
    pub rows: Tensor,
    /// Of `i32`, and only if `indexed`.
    pub ids: Tensor,
    pub output: Tensor,
    /// For those four in turn: the store that holds it, or null.
    pub stores: [*const Store; 4],
    pub indexed: bool,
    /// Whether the rows may not be rounded, to 8 bits or to bf16.
    pub precise: bool,
}

pub enum Failure {
    Unsupported,
    Memory,
    Library(Error),
}

impl Failure {
    pub fn is_memory(&self) -> bool {
        matches!(self, Self::Memory) || matches!(self, Self::Library(error) if error.kind() == ErrorKind::Memory)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported => f.write_str("its types or strides are not supported"),
            Self::Memory => f.write_str("memory is short"),
            Self::Library(error) => error.fmt(f),
        }
    }
}

/// An empty list with room for `len` elements.
pub fn reserved<T>(len: usize) -> Result<Vec<T>, Failure> {
    let mut list = Vec::new();
    list.try_reserve_exact(len).map_err(|_| Failure::Memory)?;
    Ok(list)
}

/// What to do with a node's operands, once they have their types.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    Plan,
    Run,
    RunIndexed(View<'a, i32>),
}

impl Call<'_> {
    fn make<'x, X: Element, W: Operand>(
        self,
        matmul: &Matmul<'_>,
        x: View<'x, X>,
        w: W,
        y: ViewMut<'_, f32>,
    ) -> Result<(), Failure>
    where
        View<'x, X>: Product<W, f32>,
    {
        Ok(match self {
            Self::Plan => matmul.plan(x, w, &y).map(drop),
            Self::Run => matmul.run(x, w, y),
            Self::RunIndexed(ids) => matmul.run_indexed(x, w, ids, y),
        }?)
    }
}

impl Node {
    /// The types of the weights and the rows, if every tensor can be an operand.
    pub fn kinds(&self) -> Result<[Type; 2], Failure> {
        let [experts, choices] = [self.weights.ne[2], self.ids.ne[0]];
        let ids_fit = || {
            let is_aligned = self.ids.data.cast::<i32>().is_aligned() && self.ids.steps_by(size_of::<i32>());
            is_aligned && experts > 0 && choices.is_multiple_of(self.rows.ne[1])
        };
        match [self.weights, self.rows, self.output].map(|tensor| tensor.usable_kind()) {
            [Some(weights), Some(rows @ (Type::F32 | Type::F16 | Type::Bf16)), Some(Type::F32)]
                if !self.indexed || ids_fit() =>
            {
                Ok([weights, rows])
            }
            _ => Err(Failure::Unsupported),
        }
    }

    /// # Safety
    /// The rows are readable, and so are the weights unless `packed` stands for them. The output is writable, and
    /// overlaps neither.
    pub unsafe fn call(&self, call: Call<'_>, matmul: Matmul<'_>, packed: Option<&Weights>) -> Result<(), Failure> {
        let [weights, rows] = self.kinds()?;
        let matmul = matmul.f32_activations(self.precise && matches!(weights, Type::Blocks(_)));
        let rounds = !self.precise && matches!((weights, rows), (Type::Bf16, Type::F32 | Type::Bf16));
        let matmul = &matmul.bf16_activations(rounds).grouped_heads(!matches!(call, Call::RunIndexed(_)));
        // SAFETY: by the caller's promise, and `kinds` has checked the types and the alignment.
        let (x, y) = unsafe { (self.rows.borrow(rows)?, self.output.view_mut()?) };
        macro_rules! by {
            ($w:expr) => {
                match x {
                    Borrowed::F32(x) => call.make(matmul, x, $w.t(), y),
                    Borrowed::F16(x) => call.make(matmul, x, $w.t(), y),
                    Borrowed::Bf16(x) => call.make(matmul, x, $w.t(), y),
                    Borrowed::Blocks(_) => Err(Failure::Unsupported),
                }
            };
        }
        match packed {
            Some(Weights::F32(w)) => by!(w),
            Some(Weights::F16(w)) => by!(w),
            Some(Weights::Bf16(w)) => by!(w),
            Some(Weights::Blocks(w)) => by!(w),
            // SAFETY: as above.
            None => match unsafe { self.weights.borrow(weights) }? {
                Borrowed::F32(w) => by!(w),
                Borrowed::F16(w) => by!(w),
                Borrowed::Bf16(w) => by!(w),
                Borrowed::Blocks(w) => by!(w),
            },
        }
    }

    /// # Safety
    /// Every tensor is allocated, in host memory or in its store. The output overlaps no other, and nothing else writes any.
    pub unsafe fn run(&self, matmul: Matmul<'_>) -> Result<(), Failure> {
        if self.output.is_empty() {
            return Ok(());
        }
        // SAFETY: a store outlives its tensors.
        let [weights, others @ ..] = self.stores.map(|store| unsafe { store.as_ref() });
        for (store, tensor) in others.into_iter().zip([self.rows, self.ids, self.output]) {
            store.inspect(|store| store.unpack(tensor.addresses()));
        }
        // SAFETY: by the caller's promise, and whatever is not lent packed now has its plain bytes in place.
        let run = |packed: Option<&Weights>| unsafe {
            if self.indexed { self.run_indexed(matmul, packed) } else { self.call(Call::Run, matmul, packed) }
        };
        match weights {
            Some(store) => store.with_weights(&self.weights, run),
            None => run(None),
        }
    }

    /// Adds what ggml allows and tiermul doesn't: an id of -1 gives a row of zeros, and a token's choices take its rows in turn.
    ///
    /// # Safety
    /// As for [`call`](Self::call), and the ids are readable.
    unsafe fn run_indexed(&self, matmul: Matmul<'_>, packed: Option<&Weights>) -> Result<(), Failure> {
        const SKIPPED: i32 = -1;
        self.kinds()?;
        let [_, choices, tokens, _] = self.output.ne;
        // SAFETY: they are readable, and `kinds` has checked their alignment.
        let given = unsafe { self.ids.view::<i32>() }?;
        let places = || (0..tokens).flat_map(|token| (0..choices).map(move |choice| [token, choice]));
        let id = |[token, choice]: [usize; 2]| given.get(&[0, token, choice]).expect("each output row has an id");

        // A skipped choice borrows an expert that is read anyway.
        let spare = places().map(id).find(|&id| id != SKIPPED).unwrap_or(0);
        let mut ids = reserved(tokens * choices)?;
        ids.extend(places().map(id).map(|id| if id == SKIPPED { spare } else { id }));
        let ids = View::new(&ids, &[tokens, choices])?;

        let at_once = if self.rows.ne[1] == 1 { choices } else { self.rows.ne[1] };
        let row = |[token, choice]: [usize; 2]| {
            self.output.data.wrapping_add(token * self.output.nb[2] + choice * self.output.nb[1])
        };
        for first in (0..choices).step_by(at_once) {
            let mut part = *self;
            (part.output.data, part.output.ne[1]) = (row([0, first]), at_once);
            // SAFETY: its output is a part of this node's.
            unsafe { part.call(Call::RunIndexed(ids.slice(1, first..first + at_once)?), matmul, packed) }?;
        }
        for place in places().filter(|&place| id(place) == SKIPPED) {
            for column in 0..self.output.ne[0] {
                // SAFETY: it is an element of the output.
                unsafe { row(place).add(column * self.output.nb[0]).cast::<f32>().write(0.0) };
            }
        }
        Ok(())
    }
}
