//! tiermul's product as an operation of candle's, from the input's storage into the output's.

use std::fmt::Display;

use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, CustomOp1, DType, Error, Layout, Result, Shape, Tensor, WithDType};
use tiermul::{Element, Matmul, Operand, Product, Rayon, View, ViewMut};

use crate::weights::{Weights, view};

/// The most axes that a view has.
const MAX_RANK: usize = 8;

/// `x·Wᵀ` with `matmul`'s options, in the type of `x`.
pub fn multiply(x: &Tensor, weights: &Weights, matmul: Matmul) -> Result<Tensor> {
    let operation = Operation { weights, matmul: matmul.threads(rayon_core::current_num_threads()).executor(&Rayon) };
    match weights {
        Weights::Blocks(_) if x.dtype() != DType::F32 => {
            x.to_dtype(DType::F32)?.apply_op1_no_bwd(&operation)?.to_dtype(x.dtype())
        }
        _ if x.rank() > MAX_RANK => x.contiguous()?.apply_op1_no_bwd(&operation),
        _ => x.apply_op1_no_bwd(&operation),
    }
}

struct Operation<'a> {
    weights: &'a Weights,
    matmul: Matmul<'a>,
}

impl CustomOp1 for Operation<'_> {
    fn name(&self) -> &'static str {
        "tiermul"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        match (storage, self.weights) {
            (CpuStorage::F32(x), Weights::F32(w)) => self.run(x, layout, w.t()),
            (CpuStorage::F32(x), Weights::F16(w)) => self.run(x, layout, w.t()),
            (CpuStorage::F32(x), Weights::Bf16(w)) => self.run(x, layout, w.t()),
            (CpuStorage::F32(x), Weights::Blocks(w)) => self.run(x, layout, w.t()),
            (CpuStorage::F64(x), Weights::F64(w)) => self.run(x, layout, w.t()),
            (CpuStorage::F16(x), Weights::F16(w)) => self.run(x, layout, w.t()),
            (CpuStorage::BF16(x), Weights::Bf16(w)) => self.run(x, layout, w.t()),
            _ => Err(Error::UnsupportedDTypeForOp(storage.dtype(), self.name()).bt()),
        }
    }
}

impl Operation<'_> {
    fn run<'x, T, W>(&self, data: &'x [T], layout: &Layout, w: W) -> Result<(CpuStorage, Shape)>
    where
        T: Element + WithDType,
        W: Operand,
        View<'x, T>: Product<W, T>,
    {
        let (&inputs, batch) = layout.dims().split_last().ok_or_else(|| failure("the input is a scalar"))?;
        let outputs = self.weights.outputs();
        let shape = [batch, &[outputs]].concat();
        let (rows, len) = (count(batch)?, count(&shape)?);
        let mut values = Vec::new();
        values.try_reserve_exact(len).map_err(|error| failure(format_args!("an output of {shape:?}: {error}")))?;
        let memory = &mut values.spare_capacity_mut()[..len];
        let (x, y) = if layout.is_contiguous() {
            let matrix = Layout::contiguous_with_offset((rows, inputs), layout.start_offset());
            (view(data, &matrix), ViewMut::uninit(memory, &[rows, outputs]))
        } else {
            (view(data, layout), ViewMut::uninit(memory, &shape))
        };
        self.matmul.run(x.map_err(failure)?, w, y.map_err(failure)?).map_err(failure)?;
        // SAFETY: `y` was the first `len` elements of the capacity, and a product that succeeds initialises all of it.
        unsafe { values.set_len(len) };
        Ok((T::to_cpu_storage_owned(values), shape.into()))
    }
}

/// A broadcast input may have any size.
fn count(dims: &[usize]) -> Result<usize> {
    let product = dims.iter().try_fold(1_usize, |product, &size| product.checked_mul(size));
    product.ok_or_else(|| failure(format_args!("the shape {dims:?} has too many elements")))
}

fn failure(cause: impl Display) -> Error {
    Error::msg(format_args!("tiermul: {cause}"))
}
