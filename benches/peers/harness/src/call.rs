//! The one loop in which every library is timed.

use std::hint::black_box;
use std::iter::zip;

use anyhow::Result;
use bytemuck::Pod;

use crate::{Buffer, Case, Layout, Problem};

/// Computes a problem's Y, the given number of times, into the buffer that the harness made for it.
pub type Call<'a> = Box<dyn FnMut(&mut Buffer, u32) -> Result<()> + 'a>;

/// The loop is compiled round `run`, so no indirect call is timed. All that `run` captures, shapes and
/// operands included, is hidden anew on each pass: nothing can be folded or hoisted.
pub fn repeated<'a, Y: Pod>(mut run: impl FnMut(&mut [Y]) -> Result<()> + 'a) -> Call<'a> {
    Box::new(move |y, repeats| {
        let y = y.as_mut_slice();
        (0..repeats).try_for_each(|_| black_box(&mut run)(black_box(&mut *y)))
    })
}

/// A problem as a library of single products sees it.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub case: Case,
    pub x: &'a Buffer,
    pub w: &'a Buffer,
}

impl<'a> Operands<'a> {
    pub fn new(Problem { case, x, w, .. }: &'a Problem) -> Self {
        Self { case: *case, x, w }
    }

    /// With a row-major X and Y: a column-major A · B is the row-major Bᵀ · Aᵀ on the same memory.
    pub fn row_major(problem: &'a Problem) -> Self {
        let Self { case, x, w } = Self::new(problem);
        let [m, n, k] = case.shape;
        match case.layout {
            Layout::Columns => Self { case: Case { shape: [n, m, k], layout: Layout::Kn, ..case }, x: w, w: x },
            _ => Self { case, x, w },
        }
    }

    /// Calls `run` on each dense X, W and Y of the case. `None` for heads and experts.
    pub fn each<X: Pod, W: Pod, Y: Pod>(
        self,
        mut run: impl FnMut(&[X], &[W], &mut [Y]) -> Result<()> + 'a,
    ) -> Option<Call<'a>> {
        let (x, w) = (self.x.as_slice(), self.w.as_slice());
        let [m, n, k] = self.case.shape;
        if self.case.form.is_single() {
            return Some(repeated(move |y| run(x, w, y)));
        }
        self.case.form.is_pairwise().then(|| {
            repeated(move |y| {
                let inputs = zip(x.chunks_exact(m * k), w.chunks_exact(n * k));
                zip(inputs, y.chunks_exact_mut(m * n)).try_for_each(|((x, w), y)| run(x, w, y))
            })
        })
    }
}
