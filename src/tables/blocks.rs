//! The block formats.

use super::block_kernels::BlockKernels;
use super::family::Family;
use super::floats::floats;
use crate::format::FORMAT_COUNT;
use crate::simd::Isa;
use crate::tier::arch::TIER_COUNT;

pub static BLOCKS: Family = {
    static KERNELS: [[[BlockKernels; 2]; TIER_COUNT]; FORMAT_COUNT] =
        for_each_format!(|F| for_each_tier!(|T| BlockKernels::both::<<T as Isa>::Codes, F>()));
    Family { blocks: &KERNELS, direct: None, ..floats::<f32, f32, f32>() }
};
