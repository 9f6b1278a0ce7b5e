//! The kernels of one stored type on one tier, as plain data for the planner and the drivers.

use super::dot::{Dot, Dots};
use super::multiply::{MAX_DOT_ROWS, MAX_ROWS, MAX_VECTORS, Multiply};
use super::outer::{Edge, Main, Strip, Wide};
use super::pack::{Copying, Packing, Transposing};
use super::source::{LaneOf, Native, Source, VectorOf};
use super::vector::Vector;
use super::{Isa, Tile, Vectors};

/// A kernel compiled for a tier. Its safety contract is that of [`Target::enter`](super::Target::enter).
pub type Entry<Args> = unsafe fn(&Args);

/// Kernels that bring an operand into scratch. Index 0 is for a source that runs along the depth, 1 across.
pub struct Packers {
    pub element_bytes: usize,
    /// Whether the tiles can read the elements as they are stored.
    pub native: bool,
    pub copy: [Entry<Packing>; 2],
    pub transpose: [Entry<Packing>; 2],
}

impl Packers {
    pub const fn new<I: Isa, S: Source>() -> Self {
        let (copy, transpose): (Entry<Packing>, Entry<Packing>) =
            (I::enter::<Copying<I::Base, S, false>>, I::enter::<Transposing<I::Base, S, false>>);
        let grouped = S::GROUP > 1;
        Self {
            element_bytes: S::BYTES,
            native: S::BYTES == size_of::<LaneOf<S>>(),
            copy: [copy, if grouped { I::enter::<Copying<I::Base, S, true>> } else { copy }],
            transpose: [
                transpose,
                if grouped { I::enter::<Transposing<I::Base, S, true>> } else { transpose },
            ],
        }
    }
}

/// Outer-product kernels for right operands of one type, indexed by rows and vectors less one.
pub struct OuterKernels {
    /// The size of a stored lane.
    pub lane_bytes: usize,
    pub lanes: usize,
    pub panel_columns: usize,
    pub rows: usize,
    pub edge_columns: usize,
    pub main: Option<Entry<Strip>>,
    pub wide: [Entry<Strip>; MAX_ROWS],
    pub wide_columns: [usize; MAX_ROWS],
    pub edge: [[Entry<Strip>; MAX_VECTORS]; MAX_ROWS],
}

impl OuterKernels {
    /// Holds the tiles up to `rows` by `vectors`. Other slots repeat the smallest, so as to cost no code.
    const fn new<I: Isa, S: Source>(rows: usize, vectors: usize) -> Self {
        let (tile, lanes) = (I::Base::TILE, VectorOf::<S>::LANES);
        let smallest: Entry<Strip> = I::enter::<Edge<I::Base, S, 1, 1>>;
        let mut kernels = Self {
            lane_bytes: S::BYTES,
            lanes,
            panel_columns: tile.vectors * lanes,
            rows,
            edge_columns: vectors * lanes,
            main: if rows == tile.rows { Some(I::enter::<Main<I::Base, S>>) } else { None },
            wide: [smallest; MAX_ROWS],
            wide_columns: [0; MAX_ROWS],
            edge: [[smallest; MAX_VECTORS]; MAX_ROWS],
        };
        macro_rules! fill {
            ($($row:literal)*) => {$(
                if $row <= rows {
                    kernels.wide[$row - 1] = I::enter::<Wide<I::Base, S, $row>>;
                    kernels.wide_columns[$row - 1] = tile.panels($row) * kernels.panel_columns;
                    fill!($row: 1 2 3 4);
                }
            )*};
            ($row:literal: $($vector:literal)*) => {$(
                if $vector <= vectors {
                    kernels.edge[$row - 1][$vector - 1] = I::enter::<Edge<I::Base, S, $row, $vector>>;
                }
            )*};
        }
        fill!(1 2 3 4 5 6);
        kernels
    }

    const fn all<I: Isa, M: Multiply>() -> Self {
        Self::new::<I, Native<M>>(I::Base::TILE.rows, I::Base::TILE.vectors)
    }
}

/// Everything that depends on the right operand's type.
pub struct RightKernels {
    pub tile: Tile,
    /// Elements of depth in a lane.
    pub group: usize,
    /// What the kernels add to each element, and the driver must take out again.
    pub offset: i32,
    pub packers: Packers,
    /// For panels in scratch.
    pub packed: &'static OuterKernels,
    /// For an operand that runs along its columns, where it lies.
    pub in_place: Option<&'static OuterKernels>,
    /// For an operand that runs along the depth, where it lies; by rows less one.
    pub dots: [Entry<Dots>; MAX_DOT_ROWS],
}

impl RightKernels {
    /// With more rows than this, widening once into scratch costs about the same.
    const WIDENING_ROWS: usize = 2;

    pub const fn new<I: Isa, S: Source>() -> Self {
        let packers = Packers::new::<I, S>();
        let packed = const { &OuterKernels::all::<I, S::Multiply>() };
        Self {
            tile: I::Base::TILE,
            group: S::GROUP,
            offset: S::OFFSET,
            packed,
            in_place: match (packers.native, S::GROUP) {
                (true, _) => Some(packed),
                (false, 1) => Some(const { &OuterKernels::new::<I, S>(Self::WIDENING_ROWS, 1) }),
                (false, _) => None,
            },
            packers,
            dots: [
                I::enter::<Dot<I::Base, S, 1>>,
                I::enter::<Dot<I::Base, S, 2>>,
                I::enter::<Dot<I::Base, S, 3>>,
                I::enter::<Dot<I::Base, S, 4>>,
            ],
        }
    }
}
