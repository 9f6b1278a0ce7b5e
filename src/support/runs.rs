//! The ways to cut a range of indices.

use core::ops::Range;

/// `0..total` in runs of `size`, which is not 0. The last may be shorter.
#[inline]
pub fn runs(total: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    parts(total, move |left| left.min(size))
}

/// As [`runs`], but the last two share evenly, because a tile of one or two rows is slow.
#[inline]
pub fn strips(total: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    parts(total, move |left| if left > size && left < 2 * size { left.div_ceil(2) } else { left.min(size) })
}

#[inline]
fn parts(total: usize, next_size: impl Fn(usize) -> usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    core::iter::from_fn(move || {
        let start = end;
        end += next_size(total - start);
        (end > start).then_some(start..end)
    })
}

/// Evenly spaced indices.
pub struct Spaced {
    pub first: usize,
    pub spacing: usize,
    pub count: usize,
}

impl From<Range<usize>> for Spaced {
    #[inline]
    fn from(range: Range<usize>) -> Self {
        Self { first: range.start, spacing: 1, count: range.len() }
    }
}

/// `0..total` in sets of `size` that lie far apart, each next to the set before, and then the rest.
///
/// Taking a dense matrix's rows this way reads it as a few long streams. Prefetchers follow those far better
/// than the many short ones that neighbouring rows make.
#[inline]
pub fn spaced(total: usize, size: usize) -> impl Iterator<Item = Spaced> {
    let spacing = total / size;
    let rest = (spacing * size < total).then(|| Spaced::from(spacing * size..total));
    (0..spacing).map(move |first| Spaced { first, spacing, count: size }).chain(rest)
}
