//! AMX, and `vdpbf16ps`.

use crate::kernel::ByteQuads;
use crate::kernel::matrix::bf16::{Bf16Pairs, Narrowed};
use crate::kernel::quantized::Coding;
use crate::simd::TileMultiply;
use crate::tables::matrix_kernels::{BlockMatrix, ByTier, MatrixKernels};
use crate::tier::arch::amx::{Amx, Tdpb, Tdpbf16};
use crate::tier::arch::avx512::{Avx512, Zmm};
use crate::tier::arch::avx512_bf16::Avx512Bf16;
use crate::tier::arch::avx512_vnni::Avx512Vnni;
use crate::tier::arch::{Place, TIER_COUNT};

type Bytes = ByteQuads<Zmm<i32>, false>;
type Activations = Narrowed<Avx512Bf16>;
type Weights = Bf16Pairs<Zmm<i32>>;

pub const fn for_bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool>() -> ByTier<MatrixKernels>
where
    Tdpb<LEFT_SIGNED, RIGHT_SIGNED>: TileMultiply,
{
    let mut all = [None; TIER_COUNT];
    all[Place::Amx as usize] =
        Some(const { &MatrixKernels::in_tiles::<Amx, Avx512, Tdpb<LEFT_SIGNED, RIGHT_SIGNED>, Bytes, Bytes>() });
    all
}

pub const fn for_bf16() -> ByTier<MatrixKernels> {
    const IN_LANES: MatrixKernels = MatrixKernels::in_lanes::<Avx512Bf16, Avx512, Avx512Bf16, Activations, Weights>();
    let mut all = [None; TIER_COUNT];
    all[Place::Amx as usize] = Some(const { &MatrixKernels::in_tiles::<Amx, Avx512, Tdpbf16, Activations, Weights>() });
    all[Place::Avx512Vnni as usize] = Some(const { &MatrixKernels { is_usable: Avx512Bf16::is_usable, ..IN_LANES } });
    all
}

pub const fn for_blocks<C: Coding>() -> ByTier<BlockMatrix> {
    let mut all = [None; TIER_COUNT];
    all[Place::Amx as usize] = Some(
        const {
            &match C::SUBS > 1 && !C::FLOAT_SUBS {
                true => BlockMatrix::folded::<Amx, Avx512Vnni, Tdpb<true, true>, C>(),
                // VNNI's panels have unsigned codes.
                false => BlockMatrix::in_tiles::<Amx, Avx512Vnni, Tdpb<true, false>, C>(),
            }
        },
    );
    all
}
