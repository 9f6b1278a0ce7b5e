//! ggml's MUL_MAT and MUL_MAT_ID, on the weights in place or on its own repacked copy of them.

use std::path::Path;

use anyhow::Result;

use super::{Call, Peer};
use crate::ggml::Ggml;
use crate::graph::Graphs;
use crate::{Case, Element, Form, Layout, Problem, repeated};

struct MulMat {
    graphs: Graphs,
    repack: bool,
}

pub fn load(prefix: Option<&Path>, repack: bool) -> Result<Box<dyn Peer>> {
    Ok(Box::new(MulMat { graphs: Ggml::open(prefix)?.graphs, repack }))
}

impl Peer for MulMat {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let Case { types, layout, form, threads, .. } = problem.case;
        // Plain f32 products are left to the libraries that specialise in them.
        let takes_types = types.1.is_encoded() || types.1 == Element::F32 && !form.is_pairwise();
        if !takes_types || layout != Layout::Nk || matches!(form, Form::Cache { .. }) {
            return Ok(None);
        }
        let Some(mut product) = self.graphs.product(problem, self.repack)? else { return Ok(None) };
        if threads == 1 {
            return Ok(Some(repeated(move |y| product.run(y))));
        }
        // Left alone, its workers would spin for a tenth of a second after each turn.
        Ok(Some(Box::new(move |y, repeats| {
            (0..repeats).try_for_each(|_| product.run(y.as_mut_slice()))?;
            product.pause();
            Ok(())
        })))
    }

    /// Beside f16 and bf16 weights too: it converts X to their type.
    fn rounds_activations(&self, case: Case) -> bool {
        case.types.1.is_encoded()
    }

    fn plans(&self) -> bool {
        true
    }

    /// In place too, since it repacks only some formats, and not always to its gain.
    fn packs(&self) -> bool {
        true
    }
}
