//! The kernels of one format on one tier, as plain data for the planner and the driver.

use super::activations::{Activations, Quantize, Record};

use super::interleaved::{FieldWidths, Interleaved, field_widths};
use super::matvec::{Matvec, Token};
use super::outliers::{AddOutliers, Lists};
use super::panel::{Decoded, Expand, Expansion, Unpack, Unpacking};
use super::rows::{Borrowed, Reader};
use super::sums::MAX_TOKENS;
use super::tile::{Tile, Tokens, most_tokens};
use super::{Adjustment, CodeDot, Decode, FloatsOf};
use crate::kernel::table::Entry;
use crate::kernel::vector::{Floats, Vector};
use crate::kernel::{Target, Vectors};

pub struct BlockKernels {
    pub block_bytes: usize,
    pub field_widths: fn() -> FieldWidths,
    pub record: Record,
    /// The code that stands for 0, as the multiplier gets it.
    pub centre: i32,
    pub adjustment: Adjustment,
    pub lanes: usize,
    /// Rows of weights in a tile, and so in a panel.
    pub tile_columns: usize,
    pub tile_tokens: usize,
    /// The size of a vector's worth of decoded blocks.
    pub decoded_bytes: usize,
    pub quantize: Entry<Activations>,
    pub matvec: Option<Entry<Token>>,
    pub outliers: Entry<Lists>,
    pub unpack: Entry<Unpacking>,
    pub expand: Entry<Expansion>,
    /// By tokens less one.
    pub tiles: [Entry<Tokens>; MAX_TOKENS],
}

impl BlockKernels {
    /// For weights as the file has them, and for packed ones. `P` is any portable vector.
    pub const fn both<D: CodeDot, F: Decode, P: Floats>() -> [Self; 2] {
        let mut borrowed = Self::new::<D, F, Borrowed<FloatsOf<D>, F, false>, P>();
        let mut packed = Self::new::<D, F, Interleaved<FloatsOf<D>, F>, P>();
        if D::Base::TILE.tuned {
            packed.matvec = Some(D::enter::<Matvec<D, Interleaved<FloatsOf<D>, F>>>);
            // A byte dot product has already added what late transposing would.
            borrowed.matvec = Some(match D::SUMS_IN_WORDS {
                true => D::enter::<Matvec<D, Borrowed<FloatsOf<D>, F, true>>>,
                false => D::enter::<Matvec<D, Borrowed<FloatsOf<D>, F, false>>>,
            });
        }
        [borrowed, packed]
    }

    const fn new<D: CodeDot, F: Decode, R: Reader<Floats = FloatsOf<D>, Format = F>, P: Floats>() -> Self {
        let (tile, lanes) = (D::Base::TILE, FloatsOf::<D>::LANES);
        let (adjustment, tile_tokens) = (Adjustment::new::<D, F::Coding>(), most_tokens::<D, F::Coding>());
        let mut tiles: [Entry<Tokens>; MAX_TOKENS] = [D::enter::<Tile<D, F::Coding, 1>>; MAX_TOKENS];
        macro_rules! fill {
            ($($tokens:literal)*) => {$(
                if $tokens <= tile_tokens {
                    tiles[$tokens - 1] = D::enter::<Tile<D, F::Coding, $tokens>>;
                }
            )*};
        }
        fill!(2 3 4);
        Self {
            block_bytes: F::BYTES,
            field_widths: field_widths::<P, F>,
            record: Record::new::<D, F::Coding>().with_headroom(F::HEADROOM),
            adjustment,
            centre: F::CENTRE + adjustment.flip as i32,
            lanes,
            tile_columns: tile.code_vectors * lanes,
            tile_tokens,
            decoded_bytes: Decoded::<D::Base, F::Coding>::BYTES,
            quantize: D::Base::enter::<Quantize<D::Base>>,
            matvec: None,
            outliers: D::enter::<AddOutliers<D, F>>,
            unpack: D::Base::enter::<Unpack<D::Base, R>>,
            expand: D::Base::enter::<Expand<D::Base, F::Coding>>,
            tiles,
        }
    }
}
