//! Ways to lay a tensor out in memory. They don't depend on its shape, so the two shrink separately.

use fastrand::Rng;
use proptest::prelude::*;
use tiermul::{Element, View, ViewMut};

pub const MAX_RANK: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Axis {
    /// Axes nest in this order, innermost first. Ties are row-major.
    nesting: usize,
    /// The stride, in units of everything nested inside.
    step: isize,
    /// Unused elements after each run of this axis.
    padding: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The last two axes, last first.
    axes: [Axis; 2],
    /// The seed and the steps of the earlier axes, which are otherwise row-major. Drawing them only when a
    /// tensor has them keeps the strategy quick.
    batch: Option<(u64, &'static [isize])>,
    /// Replaces the stride of each size-1 axis, which must mean nothing.
    unit_stride: Option<isize>,
    /// Unused elements before and after the tensor, which also set its alignment.
    pub margin: usize,
}

/// Where a tensor's elements are in a buffer of `len`.
#[derive(Clone, Debug)]
pub struct Placement {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
    pub len: usize,
}

impl Layout {
    pub const ROW_MAJOR: Self =
        Self { axes: [Axis { nesting: 0, step: 1, padding: 0 }; 2], batch: None, unit_stride: None, margin: 0 };
    pub const COLUMN_MAJOR: Self = {
        let mut layout = Self::ROW_MAJOR;
        layout.axes[0].nesting = 1;
        layout
    };
    pub const MAJORS: [Self; 2] = [Self::ROW_MAJOR, Self::COLUMN_MAJOR];

    pub fn inputs() -> impl Strategy<Value = Self> {
        Self::with_steps(&[1, -1, 0, 2, -3])
    }

    /// An output's elements may not overlap, so no stride is zero.
    pub fn outputs() -> impl Strategy<Value = Self> {
        Self::with_steps(&[1, -1, 2, -3])
    }

    /// Most steps are 1, since the fast paths need that.
    fn with_steps(steps: &'static [isize]) -> impl Strategy<Value = Self> {
        let step = prop_oneof![2 => Just(1), 1 => prop::sample::select(steps)];
        let axis = (0..64usize, step, prop_oneof![Just(0), 1..20usize]);
        let axes = prop::array::uniform(axis.prop_map(|(nesting, step, padding)| Axis { nesting, step, padding }));
        let unit_stride = prop::option::of(prop::sample::select(&[0, 1, -1, 7, isize::MAX, isize::MIN]));
        let batch = prop::option::of(any::<u64>().no_shrink());
        (axes, batch, unit_stride, 0..70usize).prop_map(move |(axes, batch, unit_stride, margin)| Self {
            axes,
            batch: batch.map(|seed| (seed, steps)),
            unit_stride,
            margin,
        })
    }

    fn axis(&self, from_last: usize) -> Axis {
        match (self.axes.get(from_last), self.batch) {
            (Some(&axis), _) => axis,
            (None, None) => Axis { nesting: usize::MAX, step: 1, padding: 0 },
            (None, Some((seed, steps))) => {
                let mut rng = Rng::with_seed(seed ^ from_last as u64);
                let step = if rng.u8(..4) == 0 { steps[rng.usize(..steps.len())] } else { 1 };
                Axis { nesting: rng.usize(..128), step, padding: rng.usize(..8).saturating_sub(5) }
            }
        }
    }

    pub fn place(&self, shape: &[usize]) -> Placement {
        let mut axes: Vec<_> = (0..shape.len()).rev().zip((0..).map(|back| self.axis(back))).collect();
        axes.sort_by_key(|(_, axis)| axis.nesting);
        let mut strides = vec![0; shape.len()];
        let (mut offset, mut span, mut unit) = (self.margin, 1, 1);
        for (position, axis) in axes {
            let stride = axis.step * unit as isize;
            let reach = stride.unsigned_abs() * shape[position].saturating_sub(1);
            strides[position] = self.unit_stride.filter(|_| shape[position] == 1).unwrap_or(stride);
            offset += if stride < 0 { reach } else { 0 };
            span += reach;
            unit += reach + axis.padding;
        }
        let span = if shape.contains(&0) { offset - self.margin } else { span };
        Placement { shape: shape.to_vec(), strides, offset, len: span + 2 * self.margin }
    }
}

impl Placement {
    pub fn view<'a, T: Element>(&self, buffer: &'a [T]) -> View<'a, T> {
        View::strided(buffer, self.offset, &self.shape, &self.strides).unwrap()
    }

    pub fn view_mut<'a, T: Element>(&self, buffer: &'a mut [T]) -> ViewMut<'a, T> {
        ViewMut::strided(buffer, self.offset, &self.shape, &self.strides).unwrap()
    }

    /// Visits each element's index and position in the buffer, in row-major order.
    pub fn for_each(&self, mut visit: impl FnMut(&[usize], usize)) {
        self.walk(&mut vec![0; self.shape.len()], 0, self.offset, &mut visit);
    }

    fn walk(&self, index: &mut [usize], axis: usize, at: usize, visit: &mut impl FnMut(&[usize], usize)) {
        if axis == index.len() {
            return visit(index, at);
        }
        for i in 0..self.shape[axis] {
            index[axis] = i;
            self.walk(index, axis + 1, at.wrapping_add_signed(i as isize * self.strides[axis]), visit);
        }
    }
}
