//! Borrowed tensors: a pointer and a checked layout.

use core::fmt;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

use super::element::Element;
use super::layout::{Key, Layout, Steps};
use super::stored::{Operand, SealedOperand, Stored};
use crate::error::Error;

const INPUT: &str = "view";
pub(super) const OUTPUT: &str = "output view";

/// A borrowed tensor of rank 0 to 8, with any strides.
///
/// ```
/// # use tiermul::View;
/// let data = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0];
/// assert_eq!(View::new(&data, &[2, 3])?.t().get(&[2, 0]), Some(3.0));
/// let mirrored = View::strided(&data, 2, &[2, 3], &[3, -1])?;
/// assert_eq!(mirrored.get(&[1, 0]), Some(6.0));
/// # Ok::<(), tiermul::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    /// Element 0. Every element that the layout reaches from here is readable for `'a`.
    pub(crate) origin: *const T,
    pub(crate) layout: Layout,
    /// That of the layout, made once for all the plans that the view meets.
    pub(crate) key: Key,
    steps: Steps,
    conjugated: bool,
    borrow: PhantomData<&'a [T]>,
}

/// A mutably borrowed tensor of rank 0 to 8, whose elements are all distinct: a product's output.
pub struct ViewMut<'a, T> {
    /// Element 0. Every element that the layout reaches from here is this view's alone for `'a`.
    pub(crate) origin: *mut T,
    pub(crate) layout: Layout,
    pub(crate) initialised: bool,
    pub(crate) steps: Steps,
    pub(super) borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a view stands for a `&[T]`, and elements are `Sync`.
unsafe impl<T: Element> Send for View<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Element> Sync for View<'_, T> {}
// SAFETY: a mutable view stands for a `&mut [T]`, and elements are `Send`.
unsafe impl<T: Element> Send for ViewMut<'_, T> {}
// SAFETY: a shared reference to one only reads its elements.
unsafe impl<T: Element> Sync for ViewMut<'_, T> {}

impl<'a, T: Element> View<'a, T> {
    /// A row-major view of all of `data`.
    ///
    /// # Errors
    /// If the shape doesn't have exactly `data.len()` elements, or has over 8 axes.
    #[inline(always)]
    pub fn new(data: &'a [T], shape: &[usize]) -> Result<Self, Error> {
        let layout = Layout::dense(INPUT, shape, data.len())?;
        Ok(Self { steps: layout.dense_steps(), ..Self::at(data.as_ptr(), layout) })
    }

    /// A view whose element 0 is `data[offset]`. Strides count elements, and may be negative or zero.
    ///
    /// # Errors
    /// If an element would lie outside `data`, the size overflows, or there isn't one stride per axis.
    #[inline(always)]
    pub fn strided(data: &'a [T], offset: usize, shape: &[usize], strides: &[isize]) -> Result<Self, Error> {
        let layout = Layout::strided(INPUT, shape, strides, offset, data.len())?;
        Ok(Self::at(data.as_ptr().wrapping_add(offset), layout))
    }

    /// A view of memory that can't be lent as a slice. The gaps between its elements are never touched.
    ///
    /// # Safety
    /// Unless the shape is empty, `origin` is aligned and points to element 0, and all the elements lie in
    /// one allocation, are initialised, and are not written during `'a`.
    ///
    /// # Errors
    /// If the size or span overflows, or there isn't one stride per axis.
    #[inline(always)]
    pub unsafe fn from_raw_parts(origin: *const T, shape: &[usize], strides: &[isize]) -> Result<Self, Error> {
        Ok(Self::at(origin, Layout::raw(INPUT, shape, strides, size_of::<T>())?))
    }

    #[inline(always)]
    pub(super) fn at(origin: *const T, layout: Layout) -> Self {
        Self {
            origin,
            layout,
            key: layout.key(),
            steps: layout.strides.matrix(),
            conjugated: false,
            borrow: PhantomData,
        }
    }

    /// Some of the same elements, from `offset` on.
    #[inline(always)]
    fn rearranged(self, layout: Layout, offset: isize) -> Self {
        Self { conjugated: self.conjugated, ..Self::at(self.origin.wrapping_offset(offset), layout) }
    }

    /// Repeats axes of size 1, and new leading axes, to fill `shape`.
    ///
    /// # Errors
    /// If an axis of another size would have to change.
    pub fn broadcast_to(self, shape: &[usize]) -> Result<Self, Error> {
        Ok(self.rearranged(self.layout.broadcast(INPUT, shape)?, 0))
    }

    /// The element at `index`, or `None` if there is none.
    pub fn get(&self, index: &[usize]) -> Option<T> {
        // SAFETY: the offset is that of one of the layout's elements, which the view borrows.
        let value = self.layout.offset_of(index).map(|offset| unsafe { self.origin.offset(offset).read() })?;
        let [real, imaginary] = T::as_pair(value);
        Some(if self.conjugated { T::from_pair([real, -imaginary]) } else { value })
    }

    /// The complex conjugate, with no copy. Of real elements it is the same view.
    #[must_use]
    #[inline(always)]
    pub fn conj(self) -> Self {
        Self { conjugated: T::KIND.is_complex() && !self.conjugated, ..self }
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// A row-major view of all of `data`.
    ///
    /// # Errors
    /// As for [`View::new`].
    #[inline(always)]
    pub fn new(data: &'a mut [T], shape: &[usize]) -> Result<Self, Error> {
        let layout = Layout::dense(OUTPUT, shape, data.len())?;
        Ok(Self { steps: layout.dense_steps(), ..Self::at(data.as_mut_ptr(), layout) })
    }

    /// A row-major view of uninitialised memory. A product that succeeds initialises all of it, and one with
    /// a nonzero beta or a triangle is refused.
    ///
    /// # Errors
    /// As for [`View::new`].
    #[inline(always)]
    pub fn uninit(data: &'a mut [MaybeUninit<T>], shape: &[usize]) -> Result<Self, Error> {
        let layout = Layout::dense(OUTPUT, shape, data.len())?;
        Ok(Self { initialised: false, steps: layout.dense_steps(), ..Self::at(data.as_mut_ptr().cast(), layout) })
    }

    /// A view whose element 0 is `data[offset]`. Strides count elements, and may be negative.
    ///
    /// # Errors
    /// As for [`View::strided`], and unless each stride exceeds the span of the smaller ones.
    #[inline(always)]
    pub fn strided(data: &'a mut [T], offset: usize, shape: &[usize], strides: &[isize]) -> Result<Self, Error> {
        let layout = Layout::strided(OUTPUT, shape, strides, offset, data.len())?.distinct()?;
        Ok(Self::at(data.as_mut_ptr().wrapping_add(offset), layout))
    }

    /// A view of memory that can't be lent as a slice. The gaps between its elements are never touched.
    ///
    /// # Safety
    /// Unless the shape is empty, `origin` is aligned and points to element 0, and all the elements lie in
    /// one allocation, are writable, and are reached in no other way during `'a`. They must be initialised if
    /// the view is read, or used with a nonzero beta.
    ///
    /// # Errors
    /// As for [`View::from_raw_parts`], and unless each stride exceeds the span of the smaller ones.
    #[inline(always)]
    pub unsafe fn from_raw_parts(origin: *mut T, shape: &[usize], strides: &[isize]) -> Result<Self, Error> {
        Ok(Self::at(origin, Layout::raw(OUTPUT, shape, strides, size_of::<T>())?.distinct()?))
    }

    /// Lends the view to one call, and keeps it for the next.
    #[inline(always)]
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut { borrow: PhantomData, ..*self }
    }

    #[inline(always)]
    fn at(origin: *mut T, layout: Layout) -> Self {
        Self { origin, layout, initialised: true, steps: layout.strides.matrix(), borrow: PhantomData }
    }

    /// Some of the same elements, from `offset` on.
    #[inline(always)]
    pub(super) fn rearranged(self, layout: Layout, offset: isize) -> Self {
        Self { origin: self.origin.wrapping_offset(offset), layout, steps: layout.strides.matrix(), ..self }
    }
}

/// What both kinds of view do with their layout.
macro_rules! layout_methods {
    ($($view:ident: $name:ident),*) => {$(
        impl<T: Element> $view<'_, T> {
            /// The size of each axis.
            #[inline]
            pub fn shape(&self) -> &[usize] {
                &self.layout.shape
            }

            /// Each axis's stride in elements: 0 for an axis of size 1, and in an empty view.
            #[inline]
            pub fn strides(&self) -> &[isize] {
                &self.layout.strides
            }

            /// Swaps the last two axes. Below rank 2 it does nothing.
            #[must_use]
            #[inline(always)]
            pub fn t(self) -> Self {
                let (layout, steps) = (self.layout.transposed(), self.layout.transposed_steps(self.steps));
                Self { steps, ..self.rearranged(layout, 0) }
            }

            /// The same elements, in the same row-major order, under another shape.
            ///
            /// # Errors
            /// If the numbers of elements differ, or strides can't express the new shape.
            pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
                let layout = self.layout.reshaped($name, shape)?;
                Ok(self.rearranged(layout, 0))
            }

            /// Reorders the axes: new axis `i` is old axis `axes[i]`.
            ///
            /// # Errors
            /// Unless `axes` names each axis once.
            pub fn permute(self, axes: &[usize]) -> Result<Self, Error> {
                let layout = self.layout.permuted(axes)?;
                Ok(self.rearranged(layout, 0))
            }

            /// Keeps a range of one axis.
            ///
            /// # Errors
            /// If there is no such axis, or the range is not within it.
            pub fn slice(self, axis: usize, range: Range<usize>) -> Result<Self, Error> {
                let (layout, offset) = self.layout.sliced($name, axis, range)?;
                Ok(self.rearranged(layout, offset))
            }

            /// Keeps every `step`th element of one axis. A negative step starts from the last.
            ///
            /// # Errors
            /// If there is no such axis, or the step is 0.
            pub fn step_by(self, axis: usize, step: isize) -> Result<Self, Error> {
                let (layout, offset) = self.layout.stepped($name, axis, step)?;
                Ok(self.rearranged(layout, offset))
            }

            /// Adds an axis of size 1, which becomes axis `axis`.
            ///
            /// # Errors
            /// If `axis` is above the rank, or the rank is already 8.
            pub fn insert_axis(self, axis: usize) -> Result<Self, Error> {
                let layout = self.layout.with_axis($name, axis)?;
                Ok(self.rearranged(layout, 0))
            }

            /// Removes an axis of size 1.
            ///
            /// # Errors
            /// If there is no such axis, or it has another size.
            pub fn remove_axis(self, axis: usize) -> Result<Self, Error> {
                let layout = self.layout.without_axis(axis)?;
                Ok(self.rearranged(layout, 0))
            }
        }

        impl<T: Element> fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let Layout { shape, strides } = &self.layout;
                write!(f, "{}<{}> {{ shape: {shape:?}, strides: {strides:?} }}", stringify!($view), T::KIND.name())
            }
        }
    )*};
}

layout_methods!(View: INPUT, ViewMut: OUTPUT);

impl<T: Element> Operand for View<'_, T> {}

impl<T: Element> SealedOperand for View<'_, T> {
    #[inline(always)]
    fn origin(&self) -> *const u8 {
        self.origin.cast()
    }

    #[inline(always)]
    fn stored(&self) -> Stored {
        Stored { conjugated: T::KIND.is_complex() && self.conjugated, ..Stored::view(self.layout) }
    }

    #[inline(always)]
    fn key(&self) -> Key {
        if T::KIND.is_complex() && self.conjugated { Key::NONE } else { self.key }
    }

    #[inline(always)]
    fn steps(&self) -> Option<Steps> {
        Some(self.steps)
    }

    fn parts(&self, index: &[usize]) -> Option<[f64; 2]> {
        self.get(index).map(T::as_pair)
    }
}
