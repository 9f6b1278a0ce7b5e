//! ggml's MUL_MAT, on the weights in place or on its own repacked copy of them.

use std::path::Path;

use anyhow::Result;

use super::{Call, Peer};
use crate::ggml::Ggml;
use crate::{Case, Layout, Problem};

struct MulMat {
    ggml: Ggml,
    repack: bool,
}

pub fn load(prefix: Option<&Path>, repack: bool) -> Result<Box<dyn Peer>> {
    Ok(Box::new(MulMat { ggml: Ggml::open(prefix)?, repack }))
}

impl Peer for MulMat {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let Problem { case, x, w, .. } = problem;
        if !case.types.1.is_encoded() || case.layout != Layout::Nk {
            return Ok(None);
        }
        let Some(mut product) = self.ggml.product(x, w, case.shape, self.repack)? else { return Ok(None) };
        Ok(Some(Box::new(move |y| product.run(y.as_mut_slice()))))
    }

    /// Beside f16 and bf16 weights too: it converts X to their type.
    fn rounds_activations(&self, _: Case) -> bool {
        true
    }
}
