//! The kernels of one stored type on one tier, as plain data for the paths.

use crate::kernel::{
    ByColumns, ByColumnsArgs, BytePanelArgs, ByteQuads, Copying, Dot, DotArgs, Edge, LaneOf, Main, Native, OuterArgs,
    PackArgs, PanelLayout, Shift, Source, Streamed, Transposing, Ungroup, Wide, WordPairs, layouts,
};
use crate::simd::{
    ByteMultiply, Isa, KernelFn, Lane, LaneGroup, Lanewise, MAX_DOT_ROWS, MAX_ROWS, Multiply, Tile, Vector, Vectors,
};

/// Two vectors keep the multipliers busy, so wider edges would only add code.
const EDGE_VECTORS: usize = 2;

/// Kernels that bring an operand into scratch, as a micro-kernel wants it.
#[derive(Clone, Copy)]
pub struct Packers {
    pub layout: PanelLayout,
    /// What they write in one run: a tile's width.
    pub run_bytes: usize,
    pub element_bytes: usize,
    /// Whether the tiles can read the elements as they are stored.
    pub native: bool,
    /// For a source that is contiguous along the depth.
    pub along: KernelFn<PackArgs>,
    /// For one that is contiguous across it.
    pub across: Option<KernelFn<PackArgs>>,
}

impl Packers {
    /// For the left operand of the tiles over `M`, or else the right one.
    pub const fn new<B: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const LEFT: bool>() -> Self {
        let [left, right] = layouts::<B, M>();
        Self::for_layout::<B, S>(if LEFT { left } else { right })
    }

    pub const fn for_layout<B: Vectors, S: Source>(layout: PanelLayout) -> Self {
        assert!(S::GROUP == layout.group.elements(), "the source must fill the multiplier's groups");
        let (along, across): (KernelFn<PackArgs>, Option<KernelFn<PackArgs>>) = match (layout.lines, layout.group) {
            (1, LaneGroup::Float) => (B::enter::<Copying<B, S, false>>, Some(B::enter::<Transposing<B, S>>)),
            (1, _) => (B::enter::<Copying<B, S, false>>, None),
            (_, LaneGroup::Float) => (B::enter::<Transposing<B, S>>, Some(B::enter::<Copying<B, S, false>>)),
            (_, _) => (B::enter::<Transposing<B, S>>, Some(B::enter::<Copying<B, S, true>>)),
        };
        let run_bytes = B::TILE.vectors * size_of::<S::Vector>();
        Self { layout, run_bytes, element_bytes: S::BYTES, native: S::NATIVE, along, across }
    }

    pub const fn left_bytes<I: Isa, M: ByteMultiply, const SIGNED: bool>() -> Self {
        match M::GROUP {
            LaneGroup::TwoWords => Self::new::<I::Base, M, WordPairs<M::Vector, SIGNED>, true>(),
            _ => Self::new::<I::Base, M, ByteQuads<M::Vector, false>, true>(),
        }
    }
}

/// Outer-product kernels for right operands of one type, indexed by rows and vectors less one.
pub struct OuterKernels {
    /// The size of a stored lane.
    pub lane_bytes: usize,
    pub lanes: usize,
    /// The columns of a panel, and the rows of a whole tile.
    pub nr: usize,
    pub mr: usize,
    pub edge_columns: usize,
    pub main: Option<KernelFn<OuterArgs>>,
    /// With their columns.
    pub streamed: [Option<(KernelFn<OuterArgs>, usize)>; 2],
    pub wide: [KernelFn<OuterArgs>; MAX_ROWS],
    pub wide_columns: [usize; MAX_ROWS],
    pub edge: [[KernelFn<OuterArgs>; EDGE_VECTORS]; MAX_ROWS],
}

impl OuterKernels {
    /// Holds tiles of up to `rows`, with edges of up to `vectors`. The unused slots repeat the smallest.
    const fn new<I: Isa, M: Multiply, S: Source<Vector = M::Vector>>(rows: usize, vectors: usize) -> Self {
        let (tile, lanes) = (I::Base::TILE, M::Vector::LANES);
        let smallest: KernelFn<OuterArgs> = I::enter::<Edge<I::Base, M, S, 1, 1>>;
        let mut kernels = Self {
            lane_bytes: S::BYTES,
            lanes,
            nr: tile.vectors * lanes,
            mr: rows,
            edge_columns: vectors * lanes,
            main: if rows == tile.rows && tile.tuned { Some(I::enter::<Main<I::Base, M, S>>) } else { None },
            streamed: [None; 2],
            wide: [smallest; MAX_ROWS],
            wide_columns: [0; MAX_ROWS],
            edge: [[smallest; EDGE_VECTORS]; MAX_ROWS],
        };
        macro_rules! fill {
            ($($row:literal)*) => {$(
                if $row <= rows {
                    kernels.wide[$row - 1] = I::enter::<Wide<I::Base, M, S, $row>>;
                    kernels.wide_columns[$row - 1] = Wide::<I::Base, M, S, $row>::COLUMNS;
                    fill!($row: 1 2);
                }
            )*};
            ($row:literal: $($vector:literal)*) => {$(
                if $vector <= vectors {
                    kernels.edge[$row - 1][$vector - 1] = I::enter::<Edge<I::Base, M, S, $row, $vector>>;
                }
            )*};
        }
        fill!(1 2 3 4 5 6);
        if tile.tuned && LaneOf::<S>::IS_FLOAT {
            kernels.streamed = [
                Some((I::enter::<Streamed<I::Base, M, S, 1>>, Streamed::<I::Base, M, S, 1>::COLUMNS)),
                Some((I::enter::<Streamed<I::Base, M, S, 2>>, Streamed::<I::Base, M, S, 2>::COLUMNS)),
            ];
        }
        kernels
    }

    /// The edge kernel for `1..=mr` rows and `1..=edge_columns`.
    #[inline(always)]
    pub fn edge_for(&self, rows: usize, columns: usize) -> KernelFn<OuterArgs> {
        self.edge[rows - 1][(columns - 1) >> self.lanes.trailing_zeros()]
    }

    const fn packed<I: Isa, M: Multiply>() -> Self {
        let tile = I::Base::TILE;
        let vectors = if LaneOf::<Native<M::Vector>>::IS_FLOAT && tile.vectors > 1 { EDGE_VECTORS } else { 1 };
        Self::new::<I, M, Native<M::Vector>>(tile.rows, vectors)
    }
}

/// Everything that depends on the right operand's type.
pub struct RightKernels {
    pub tile: Tile,
    /// What the kernels add to each element, and the correction must take out again.
    pub offset: i32,
    pub packers: Packers,
    /// For panels in scratch.
    pub packed: &'static OuterKernels,
    /// For an operand that runs along its columns, where it lies.
    pub in_place: Option<&'static OuterKernels>,
    /// For an operand that runs along the depth, where it lies; by rows less one.
    pub dots: [KernelFn<DotArgs>; MAX_DOT_ROWS],
    /// For bytes that meet floats, but were packed in groups of four.
    pub ungroup: Option<KernelFn<BytePanelArgs>>,
    /// For bytes that meet bytes and run along their columns, where they lie.
    pub by_columns: Option<KernelFn<ByColumnsArgs>>,
    /// For bytes that meet floats: the same kernels for an operand with zero points. Those have a `shift`.
    pub shifted: Option<&'static Self>,
    pub shift: Option<KernelFn<BytePanelArgs>>,
}

impl RightKernels {
    /// Elements of depth in a lane.
    #[inline(always)]
    pub fn group_len(&self) -> usize {
        self.packers.layout.group.elements()
    }

    pub const fn floats<B: Isa, S: Source>() -> Self {
        Self::new::<B, Lanewise<S::Vector>, S>(Packers::new::<B::Base, Lanewise<S::Vector>, S, false>())
    }

    /// For bytes that meet floats. `Z` is `S`, shifted.
    pub const fn widened_bytes<B: Isa, S: Source, Z: Source<Vector = S::Vector>>() -> Self {
        let shifted = const {
            &Self {
                shift: Some(B::enter::<Shift<B::Base>>),
                ..Self::new::<B, Lanewise<S::Vector>, Z>(Packers::new::<B::Base, Lanewise<S::Vector>, S, false>())
            }
        };
        Self { shifted: Some(shifted), ..Self::floats::<B, S>() }
    }

    pub const fn bytes<I: Isa, M: ByteMultiply, const SIGNED: bool>() -> Self {
        match (M::GROUP, M::RIGHT_SIGNED, SIGNED) {
            (LaneGroup::TwoWords, ..) => Self::integers::<I, M, WordPairs<M::Vector, SIGNED>, SIGNED>(0),
            (_, true, false) => Self::integers::<I, M, ByteQuads<M::Vector, true>, false>(-128),
            (_, false, true) => Self::integers::<I, M, ByteQuads<M::Vector, true>, false>(128),
            _ => Self::integers::<I, M, ByteQuads<M::Vector, false>, false>(0),
        }
    }

    const fn integers<I: Isa, M: ByteMultiply, S: Source<Vector = M::Vector>, const SIGNED_WORDS: bool>(
        offset: i32,
    ) -> Self {
        let by_columns: Option<KernelFn<ByColumnsArgs>> =
            if cfg!(target_endian = "little") { Some(I::enter::<ByColumns<M, S, SIGNED_WORDS>>) } else { None };
        Self { offset, by_columns, ..Self::new::<I, M, S>(Packers::new::<I::Base, M, S, false>()) }
    }

    const fn new<I: Isa, M: Multiply, S: Source<Vector = M::Vector>>(packers: Packers) -> Self {
        const { assert!(I::Base::TILE.is_sound(M::Vector::LANES), "see `Tile::is_sound`") };
        let (tile, packed) = (I::Base::TILE, const { &OuterKernels::packed::<I, M>() });
        let in_place = match (packers.native, M::GROUP) {
            (true, _) => Some(packed),
            // With more rows, widening once into scratch costs about the same.
            (false, LaneGroup::Float) => Some(const { &OuterKernels::new::<I, M, S>(I::Base::TILE.rows / 3, 1) }),
            (false, _) => None,
        };
        let mut dots: [KernelFn<DotArgs>; MAX_DOT_ROWS] = [I::enter::<Dot<I::Base, M, S, 1>>; MAX_DOT_ROWS];
        macro_rules! fill {
            ($($row:literal)*) => {$(
                if $row <= tile.dot_columns.len() {
                    dots[$row - 1] = I::enter::<Dot<I::Base, M, S, $row>>;
                }
            )*};
        }
        fill!(2 3 4);
        let meets_floats = S::BYTES == 1 && matches!(M::GROUP, LaneGroup::Float) && tile.tuned;
        let ungroup: Option<KernelFn<BytePanelArgs>> =
            if meets_floats { Some(I::enter::<Ungroup<I::Base>>) } else { None };
        Self { tile, offset: 0, packers, packed, in_place, dots, ungroup, by_columns: None, shifted: None, shift: None }
    }
}
