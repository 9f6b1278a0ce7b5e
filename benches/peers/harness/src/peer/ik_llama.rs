//! ik_llama.cpp's MUL_MAT on block formats, with the weights in place or in its own repacked copy.

use std::path::Path;

use anyhow::Result;

use super::{Call, Camp, Library, Peer};
use crate::element::blocks_named;
use crate::graph::Graphs;
use crate::{Element, Form, Problem, repeated};

/// It has every other block format, under ggml's id.
const LACKS: [&str; 4] = ["tq1_0", "tq2_0", "nvfp4", "q2_0"];

struct MulMat {
    graphs: Graphs,
    repack: bool,
}

pub fn load(prefix: Option<&Path>, repack: bool) -> Result<Box<dyn Peer>> {
    let graphs = Graphs::new(Library::open(prefix, "ik_llama/libik_llama_peer.so")?)?;
    Ok(Box::new(MulMat { graphs, repack }))
}

impl Peer for MulMat {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let (weights, form) = (problem.case.types.1, problem.case.form);
        let has_format = matches!(weights, Element::Block(_)) && blocks_named(&LACKS).all(|lacked| lacked != weights);
        let enters = form == Form::Packed || form == Form::OneShot && !self.repack;
        if !has_format || !enters {
            return Ok(None);
        }
        Ok(self.graphs.product(problem, self.repack)?.map(|mut product| repeated(move |y| product.run(y))))
    }

    fn packs(&self) -> bool {
        true
    }

    fn camp(&self) -> Camp {
        Camp::IkLlama
    }

    fn has_wrong_kernels(&self) -> bool {
        true
    }
}
