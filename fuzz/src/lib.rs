//! What the targets share. Every buffer is exactly as long as it must be, so that AddressSanitizer sees any overrun.

use arbitrary::Arbitrary;
use tiermul::oracle::{Expected, Oracle};
use tiermul::{Element, Error, ErrorKind, Matmul, Operand, Product, Tier, View, ViewMut};

/// A size, count or offset, which is often one where arithmetic overflows.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Number {
    Tiny(u8),
    Small(u8),
    NearAPower(u8, i8),
    Negative(u8),
}

impl Number {
    pub fn get(self) -> usize {
        match self {
            Self::Tiny(value) => usize::from(value % 5),
            Self::Small(value) => value.into(),
            Self::NearAPower(power, by) => 1_usize.rotate_left(power.into()).wrapping_add_signed((by % 3).into()),
            Self::Negative(value) => usize::from(value).wrapping_neg(),
        }
    }
}

/// The sizes of a product. Most are small, since those run hundreds of times as fast and still meet every edge.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Sizes {
    class: u8,
    sizes: [u8; 3],
}

impl Sizes {
    /// `[m, n, k]`, with `k` a multiple of `step`.
    pub fn get(self, step: usize) -> [usize; 3] {
        let [m, n, k] = self.sizes.map(usize::from);
        // A fuzzer's favourite bytes, 0 and 255, must be quick ones.
        let [m, n, k] = match self.class {
            // Summed in pieces.
            100..102 => [1 + m % 2, 1 + n % 2, 32_700 + k],
            // Worth a second thread, which takes more of the smaller weights.
            102..110 if step > 1 => [m % 12, 512 + n, 512 + k],
            102..106 => [m % 12, 256 + n, 256 + k],
            106..122 => [m % 72, n % 140, 3 * k],
            122..170 => [m % 4, n % 140, k],
            170..220 => [m % 72, n % 20, k % 80],
            _ => [m % 14, n % 66, k % 66],
        };
        [m, n, k.next_multiple_of(step)]
    }
}

/// How `m` rows meet a stack of weights. Whichever it is, the output is a matrix.
#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
pub enum Call {
    /// The stack is one matrix.
    Plain,
    /// Every row meets every matrix.
    Batched,
    /// Each row meets the matrix that one of these bits names.
    Indexed(u8),
}

impl Call {
    /// The matrices in the stack.
    pub fn matrices(self) -> usize {
        if self == Self::Plain { 1 } else { 2 }
    }

    pub fn weights_shape(self, n: usize, k: usize) -> Vec<usize> {
        if self == Self::Plain { vec![n, k] } else { vec![self.matrices(), n, k] }
    }

    pub fn output_shape(self, m: usize, n: usize) -> [usize; 2] {
        [if self == Self::Batched { self.matrices() * m } else { m }, n]
    }

    /// The matrix and the row that make a row of the output.
    fn source(self, m: usize, row: usize) -> [usize; 2] {
        match self {
            Self::Plain | Self::Batched => [row / m, row % m],
            Self::Indexed(bits) => [usize::from(bits >> (row % 8) & 1), row],
        }
    }

    #[inline(never)]
    pub fn run<'a, A, W, C>(self, matmul: &Matmul, a: View<'a, A>, w: W, mut c: ViewMut<C>) -> Result<(), Error>
    where
        View<'a, A>: Product<W, C>,
        A: Element,
        W: Operand,
        C: Element,
    {
        let (m, n) = (a.shape()[0], c.shape()[1]);
        match self {
            Self::Plain => {}
            Self::Batched => c = c.reshape(&[self.matrices(), m, n])?,
            Self::Indexed(_) => {
                let indices = Vec::from_iter((0..m).map(|row| self.source(m, row)[0] as i32));
                return matmul.run_indexed(a, w, View::new(&indices, &[m])?, c);
            }
        }
        matmul.run(a, w, c)
    }

    /// What an element of the output should become, by an oracle of the whole stack.
    pub fn expect<A: Product<B, C>, B: Operand, C: Element>(
        self,
        oracle: &Oracle<A, B, C>,
        [row, column]: [usize; 2],
        previous: C,
    ) -> Expected<C> {
        let rank = oracle.shape().len();
        let [matrix, row] = self.source(oracle.shape()[rank - 2], row);
        oracle.expect(&[matrix, row, column][3 - rank..], previous).unwrap()
    }
}

/// A sound way to lay out a matrix. Most have a contiguous axis, without which few paths can be taken.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Layout {
    by_columns: bool,
    reversed: u8,
    step: u8,
    row_gap: Option<u8>,
}

pub struct Matrix<T> {
    pub buffer: Vec<T>,
    offset: usize,
    shape: [usize; 2],
    strides: [isize; 2],
}

impl<T: Element + PartialEq> Matrix<T> {
    pub fn new(shape: [usize; 2], layout: Layout, element: impl FnMut() -> T) -> Self {
        let inner = usize::from(!layout.by_columns);
        let reversed = [0, 1].map(|axis| layout.reversed >> (4 * axis) & 7 == 5);
        let step = [1, 1, 1, 1, 1, 2, 3, 1][usize::from(layout.step % 8)];
        let mut distances = [step * shape[inner] + usize::from(layout.row_gap.unwrap_or(0) % 20); 2];
        distances[inner] = step;
        let spans = [0, 1].map(|axis| distances[axis] * shape[axis].saturating_sub(1));
        let len = if shape.contains(&0) { 0 } else { spans[0] + spans[1] + 1 };
        let offset = (0..2).filter(|&axis| len > 0 && reversed[axis]).map(|axis| spans[axis]).sum();
        let strides = [0, 1].map(|axis| distances[axis] as isize * if reversed[axis] { -1 } else { 1 });
        // Copying is far quicker than drawing. The period is a prime, so that it is in step with no tile or block.
        let period = Vec::from_iter(std::iter::repeat_with(element).take(len.min(1021)));
        let buffer = period.repeat(len.div_ceil(1021))[..len].to_vec();
        Self { buffer, offset, shape, strides }
    }

    pub fn view(&self) -> View<'_, T> {
        View::strided(&self.buffer, self.offset, &self.shape, &self.strides).unwrap()
    }

    /// What the buffer holds after a product into this matrix, or `None` if that overflowed.
    pub fn after(&self, product: &dyn Fn(ViewMut<T>) -> Result<(), Error>) -> Option<Vec<T>> {
        let mut buffer = self.buffer.clone();
        let Err(error) = product(ViewMut::strided(&mut buffer, self.offset, &self.shape, &self.strides).unwrap())
        else {
            return Some(buffer);
        };
        assert_eq!(error.kind(), ErrorKind::Overflow, "{error}");
        assert!(buffer == self.buffer, "a product that failed has written");
        None
    }

    /// Each element's index, and its place in the buffer.
    fn elements(&self) -> impl DoubleEndedIterator<Item = ([usize; 2], usize)> {
        (0..self.shape[0] * self.shape[1]).map(|element| {
            let [row, column] = [element / self.shape[1], element % self.shape[1]];
            let distance = row as isize * self.strides[0] + column as isize * self.strides[1];
            ([row, column], self.offset.wrapping_add_signed(distance))
        })
    }

    /// Holds the last element of each outcome and a sample of the others to `expect`, and every gap to what it held
    /// before. An overflow needs a result that doesn't fit an `i32`.
    pub fn assert_became(&self, mut outcomes: [Option<Vec<T>>; 2], expect: &dyn Fn([usize; 2], T) -> Expected<T>) {
        if outcomes.contains(&None) {
            assert!(outcomes == [None, None], "only one product overflowed");
            let fits = |(index, at): (_, usize)| i32::try_from(expect(index, self.buffer[at]).value() as i64).is_ok();
            return assert!(!self.elements().all(fits), "every result fits");
        }
        for (index, at) in self.elements().rev().step_by((self.shape[0] * self.shape[1] / 24) | 1) {
            let expected = expect(index, self.buffer[at]);
            for after in outcomes.iter().flatten() {
                assert!(expected.admits(after[at]), "{:?} at {index:?}, for {expected:?}", after[at]);
            }
        }
        for after in outcomes.iter_mut().flatten() {
            self.elements().for_each(|(_, at)| after[at] = self.buffer[at]);
            assert!(*after == self.buffer, "a gap was written");
        }
    }
}

/// The options that every product takes.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Options {
    tier: u8,
    caches: Option<(u16, u16)>,
    /// Mostly two, which only large products use.
    threads: u8,
}

impl Options {
    pub fn tier(self) -> Tier {
        Tier::available().cycle().nth(self.tier.into()).unwrap()
    }

    pub fn matmul(self) -> Matmul<'static> {
        let matmul = Matmul::new().tier(self.tier()).threads(if self.threads % 4 == 1 { 1 } else { 2 });
        self.caches.map_or(matmul, |(l1, l2)| matmul.cache_sizes(l1.into(), l2.into()))
    }
}

/// A piece of a file. Whole words get a fuzzer past the readers' keywords.
#[derive(Arbitrary, Debug)]
pub enum Piece {
    Word(u8),
    Decimal(Number),
    U32(Number),
    U64(Number),
    Bytes(Vec<u8>),
}

pub fn join(pieces: &[Piece], words: &[&str]) -> Vec<u8> {
    let bytes = |piece: &Piece| match piece {
        Piece::Word(index) => words[usize::from(*index) % words.len()].into(),
        Piece::Decimal(number) => number.get().to_string().into(),
        Piece::U32(number) => (number.get() as u32).to_le_bytes().into(),
        Piece::U64(number) => (number.get() as u64).to_le_bytes().into(),
        Piece::Bytes(bytes) => bytes.clone(),
    };
    pieces.iter().flat_map(bytes).collect()
}
