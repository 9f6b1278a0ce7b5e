//! `amx`: `avx512-vnni` with tile registers, which multiply 16 rows by 16 columns, 64 bytes deep.
//!
//! The intrinsics are not stable. The compiler never uses a tile register itself, so they last between these blocks.

use core::arch::asm;

use super::avx512::Zmm;
use super::avx512_vnni::Avx512Vnni;
use crate::simd::{Listed, TILE_ROWS, TileMultiply};

describe!(
    Amx,
    "amx",
    [
        "avx512bf16",
        "avx512vnni",
        "avx512f",
        "avx512bw",
        "avx512dq",
        "avx512vl",
        "avx2",
        "fma",
        "f16c",
        "amx",
        "tile-state-in-xcr0",
        "linux-permission-for-tile-state"
    ],
    Some(super::tile_state::ask)
);
target!(impl Amx, Self, ["avx512bf16", "avx512vnni", "avx512dq", "avx512vl"]);

impl Listed for Amx {
    type Isa = Avx512Vnni;
}

/// What `ldtilecfg` reads. Palette 0 says that the tiles are not in use.
#[derive(Default)]
#[repr(C, align(64))]
struct Shapes {
    palette: u8,
    start_row: u8,
    reserved: [u8; 14],
    row_bytes: [u16; 16],
    rows: [u8; 16],
}

impl Shapes {
    unsafe fn apply(&self) {
        asm!("ldtilecfg [{}]", in(reg) self, options(readonly, nostack, preserves_flags));
    }
}

/// Some libraries shape a thread's tiles once, and count on finding them so.
struct Restorer(Shapes);

impl Drop for Restorer {
    fn drop(&mut self) {
        // SAFETY: these shapes were read from the CPU, which therefore has tiles.
        unsafe {
            match self.0.palette {
                0 => asm!("tilerelease", options(nomem, nostack, preserves_flags)),
                _ => self.0.apply(),
            }
        }
    }
}

unsafe fn with_tiles(depth: usize, work: &mut dyn FnMut()) {
    let (mut found, mut shapes) = (Shapes::default(), Shapes { palette: 1, ..Shapes::default() });
    asm!("sttilecfg [{}]", in(reg) &raw mut found, options(nostack, preserves_flags));
    let _restorer = Restorer(found);
    for tile in 0..8 {
        shapes.row_bytes[tile] = if matches!(tile, 4 | 5) { depth } else { size_of::<Zmm<i32>>() } as u16;
        shapes.rows[tile] = if matches!(tile, 6 | 7) { depth / 4 } else { TILE_ROWS } as u8;
    }
    shapes.apply();
    work();
}

macro_rules! tile_products {
    ($($product:ty: $instruction:literal into $lane:ty;)*) => {$(
        impl TileMultiply for $product {
            type Vector = Zmm<$lane>;

            unsafe fn with_tiles(depth: usize, work: &mut dyn FnMut()) {
                with_tiles(depth, work)
            }

            inline_fns! {
                unsafe fn zero<const TILE: u8>() {
                    asm!("tilezero tmm{}", const TILE, options(nomem, nostack, preserves_flags));
                }
                unsafe fn load<const TILE: u8>(from: *const u8, stride: isize) {
                    asm!(
                        "tileloadd tmm{}, [{} + {}]", const TILE, in(reg) from, in(reg) stride,
                        options(readonly, nostack, preserves_flags),
                    );
                }
                unsafe fn store<const TILE: u8>(to: *mut u8, stride: isize) {
                    asm!(
                        "tilestored [{} + {}], tmm{}", in(reg) to, in(reg) stride, const TILE,
                        options(nostack, preserves_flags),
                    );
                }
                unsafe fn accumulate<const SUMS: u8, const LEFT: u8, const RIGHT: u8>() {
                    asm!(
                        concat!($instruction, " tmm{}, tmm{}, tmm{}"), const SUMS, const LEFT, const RIGHT,
                        options(nomem, nostack, preserves_flags),
                    );
                }
            }
        }
    )*};
}

pub struct Tdpb<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool>;
pub struct Tdpbf16;

tile_products! {
    Tdpb<true, true>: "tdpbssd" into i32;
    Tdpb<true, false>: "tdpbsud" into i32;
    Tdpb<false, true>: "tdpbusd" into i32;
    Tdpb<false, false>: "tdpbuud" into i32;
    Tdpbf16: "tdpbf16ps" into f32;
}
