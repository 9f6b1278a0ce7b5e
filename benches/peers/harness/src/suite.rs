//! The standard cases, and the ratio that each must reach.

use std::fmt;

use crate::Element::{F32, I8, U8};
use crate::Layout::{Kn, Nk};
use crate::element::Types;
use crate::{Case, Layout};

pub struct Entry {
    pub group: &'static str,
    pub case: Case,
    pub must_reach: Option<f64>,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.group, self.case)
    }
}

pub fn entries() -> Vec<Entry> {
    let cubes = [64, 128, 256, 512, 1024, 2048].map(|size| [size; 3]);
    let tables = [1024, 2048, 4096].map(|size| [1, size, size]);
    let groups = [
        group("cube", (F32, F32), &cubes, &[Kn, Nk], Some(1.0)),
        group("matvec", (F32, F32), &layers(&[1]), &[Nk, Kn], Some(1.0)),
        group("batch", (F32, F32), &layers(&[2, 4, 7, 16]), &[Nk], Some(1.25)),
        group("prefill", (F32, F32), &layers(&[512]), &[Nk], Some(1.0)),
        group("matvec", (U8, I8), &layers(&[1]), &[Nk], Some(1.3)),
        group("batch", (U8, I8), &layers(&[7]), &[Nk], Some(1.0)),
        group("prefill", (U8, I8), &layers(&[512]), &[Nk], Some(1.0)),
        group("table", (F32, U8), &tables, &[Kn], None),
    ];
    groups.into_iter().flatten().collect()
}

/// The up and down projections of a small language model, at each batch size.
fn layers(batch_sizes: &[usize]) -> Vec<[usize; 3]> {
    batch_sizes.iter().flat_map(|&m| [[m, 6912, 1152], [m, 1152, 6912]]).collect()
}

fn group(
    group: &'static str,
    types: Types,
    shapes: &[[usize; 3]],
    layouts: &[Layout],
    must_reach: Option<f64>,
) -> Vec<Entry> {
    let cases =
        shapes.iter().flat_map(|&shape| layouts.iter().map(move |&layout| Case { types, shape, layout }));
    cases.map(|case| Entry { group, case, must_reach }).collect()
}
