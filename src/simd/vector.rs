//! What the kernels ask of a tier's registers.
//!
//! Every method here has one contract: the CPU has the features of the tier that the type belongs to, and a
//! pointer is valid, at any alignment, for the bytes that the method says it touches.

/// The most lanes that any tier's vector has.
pub const MAX_LANES: usize = 16;

/// Adding it to a small `f32` leaves the nearest integer, ties to even, in the low bits.
pub const ROUNDER: f32 = (3 << 22) as f32;

/// Lets one `impl` serve all lane types, by a `match` that folds away.
pub enum LaneKind {
    F32,
    F64,
    I32,
}

/// A type that sums are kept in. Integer arithmetic wraps.
pub trait Lane: Copy + 'static {
    const KIND: LaneKind;
    const ZERO: Self;
    const IS_FLOAT: bool = !matches!(Self::KIND, LaneKind::I32);
    fn from_f64(value: f64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    /// Writes this plus `beta` times what was there.
    ///
    /// # Safety
    /// The place is writable, and readable if there is a `beta`.
    #[inline(always)]
    unsafe fn update(self, place: *mut Self, beta: Option<Self>) {
        // Volatile, or LLVM multiplies whatever is there by a beta of 0 too, which can raise a flag.
        place.write(if let Some(beta) = beta { self.plus(place.read_volatile().times(beta)) } else { self });
    }
}

macro_rules! lanes {
    ($($lane:ty: $kind:ident, $plus:path, $times:path;)*) => {$(
        impl Lane for $lane {
            const KIND: LaneKind = LaneKind::$kind;
            const ZERO: Self = 0 as $lane;
            inline_fns! {
                fn from_f64(value: f64) -> Self { value as $lane }
                fn plus(self, other: Self) -> Self { $plus(self, other) }
                fn times(self, other: Self) -> Self { $times(self, other) }
            }
        }
    )*};
}

lanes! {
    f32: F32, core::ops::Add::add, core::ops::Mul::mul;
    f64: F64, core::ops::Add::add, core::ops::Mul::mul;
    i32: I32, i32::wrapping_add, i32::wrapping_mul;
}

/// One register of lanes.
pub trait Vector: Copy + 'static {
    type Lane: Lane;
    const LANES: usize;
    /// Lanes in a section, the part of a register within which shuffles are cheap.
    const SECTION_LANES: usize = Self::LANES;

    unsafe fn splat(lane: Self::Lane) -> Self;
    /// Reads `1..=LANES` lanes and zeroes the rest.
    unsafe fn load_part(from: *const u8, lanes: usize) -> Self;
    /// Writes the first `1..=LANES` lanes.
    unsafe fn store_part(self, to: *mut u8, lanes: usize);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    /// `self * factor + addend`, rounded once on tiers with FMA.
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The even lanes and the odd lanes of each section of `self` followed by that of `other`.
    unsafe fn unzip(self, other: Self) -> (Self, Self);

    inline_fns! {
        /// The even sections and the odd sections of `self` followed by `other`.
        unsafe fn unzip_sections(self, other: Self) -> (Self, Self) { (self, other) }
        /// The sums of neighbouring lanes, of `self` followed by `other`. This default is for a single section.
        unsafe fn add_pairs(self, other: Self) -> Self {
            let (even, odd) = self.unzip(other);
            even.add(odd)
        }
        /// Fills each 32-bit word from the one at its index, which is that of a word.
        unsafe fn permute(self, indices: &[i32; MAX_LANES]) -> Self {
            Self::load(indices.map(|index| *(&raw const self).cast::<i32>().add(index as usize)).as_ptr().cast())
        }
        unsafe fn zero() -> Self { Self::splat(Self::Lane::ZERO) }
        unsafe fn load(from: *const u8) -> Self { from.cast::<Self>().read_unaligned() }
        unsafe fn store(self, to: *mut u8) { to.cast::<Self>().write_unaligned(self) }
        /// Reads one lane into all.
        unsafe fn broadcast(from: *const u8) -> Self { Self::splat(from.cast::<Self::Lane>().read_unaligned()) }
        /// Hides the value's history, and keeps it in its place in the code. Otherwise LLVM regroups or delays
        /// chains of additions, and spills what they need.
        unsafe fn pinned(self) -> Self { self }
        /// A hint only: the address may be anything.
        unsafe fn prefetch(_base: *const u8, _offset: isize) {}
        /// The same for memory that is wanted later. It may stop at the second-level cache, which can wait for more
        /// lines at once.
        unsafe fn prefetch_far(base: *const u8, offset: isize) { Self::prefetch(base, offset) }
    }
}

/// Transposes each section of four vectors of 32-bit lanes.
#[inline(always)]
pub unsafe fn transpose_sections<V: Vector>([a, b, c, d]: [V; 4]) -> [V; 4] {
    let ((ab_even, ab_odd), (cd_even, cd_odd)) = (a.unzip(b), c.unzip(d));
    let ((first, third), (second, fourth)) = (ab_even.unzip(cd_even), ab_odd.unzip(cd_odd));
    [first, second, third, fourth]
}

/// [`Ints::gather`], lane by lane. x86's instruction is slower on AMD, and on Intel with the microcode against Downfall.
#[inline(always)]
pub unsafe fn gather_lanes<V: Ints, const WIDE: bool>(indices: &V, part: usize, table: *const u32) -> V {
    let (mut entries, parts) = ([0; MAX_LANES], if WIDE { 2 } else { 4 });
    let (start, part) =
        (core::ptr::from_ref(indices), if cfg!(target_endian = "big") { parts - 1 - part } else { part });
    for lane in 0..V::LANES {
        // Volatile, since extracting them from a register would take the shuffles' ports.
        entries[lane] = *table.add(match WIDE {
            true => start.cast::<u16>().add(2 * lane + part).read_volatile().into(),
            false => start.cast::<u8>().add(4 * lane + part).read_volatile().into(),
        });
    }
    V::load(entries.as_ptr().cast()).pinned()
}

/// The place that byte shuffles turn into 0.
pub const ZERO_BYTE: u8 = 0x80;

/// A register of `i32` lanes, each of which may also hold two words or four bytes, lowest first.
pub trait Ints: Vector<Lane = i32> {
    /// Reads `LANES` bytes, one into each lane.
    unsafe fn bytes_to_lanes<const SIGNED: bool>(from: *const u8) -> Self;
    /// Reads `2 * LANES` bytes, one into each word.
    unsafe fn bytes_to_words<const SIGNED: bool>(from: *const u8) -> Self;
    /// Reads `LANES` unsigned words, one into each lane.
    unsafe fn words_to_lanes(from: *const u8) -> Self;
    /// The first `1..=4 * LANES` bytes at `from`, then zeros, in memory order.
    unsafe fn load_bytes(from: *const u8, bytes: usize) -> Self;
    /// Writes the lowest byte of each lane.
    unsafe fn store_bytes(self, to: *mut u8);
    unsafe fn and(self, other: Self) -> Self;
    unsafe fn or(self, other: Self) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    /// Shifts each lane by `0..32` bits.
    unsafe fn shift_left(self, bits: u32) -> Self;
    /// The same, shifting in zeros.
    unsafe fn shift_right(self, bits: u32) -> Self;
    /// The same, shifting in the sign.
    unsafe fn shift_right_signed(self, bits: u32) -> Self;
    unsafe fn add_words(self, other: Self) -> Self;
    unsafe fn max(self, other: Self) -> Self;
    /// The lesser of each pair of unsigned bytes.
    unsafe fn min_bytes(self, other: Self) -> Self;
    /// Replaces each byte, which is below 16, by that entry of the table.
    unsafe fn lookup(self, table: &[i8; 16]) -> Self;
    /// Multiplies the signed words of `a` and `b`, and adds two of the products to each lane.
    unsafe fn add_word_products(self, a: Self, b: Self) -> Self;

    inline_fns! {
        /// Reads 16 bytes at `offset` from each of `LANES` rows. Row `r` is the `r / 4`th 16 bytes of vector `r % 4`.
        unsafe fn load_sections(rows: &[*const u8; MAX_LANES], offset: usize) -> [Self; 4] {
            let mut sections = [Self::zero(); 4];
            for row in 0..Self::LANES {
                let to = sections.as_mut_ptr().add(row % 4).cast::<u8>().add(row / 4 * 16);
                to.copy_from_nonoverlapping(rows[row].add(offset), 16);
            }
            sections
        }
        /// Reads the same, transposed: vector `i` has little-endian word `i` of each row.
        unsafe fn gather_words(rows: &[*const u8; MAX_LANES], offset: usize) -> [Self; 4] {
            transpose_sections(Self::load_sections(rows, offset))
        }
        /// The entries of a table whose indices are part `part` of each lane: a byte, or if they are `WIDE` a word.
        unsafe fn gather<const WIDE: bool>(indices: &Self, part: usize, table: *const u32) -> Self {
            gather_lanes::<Self, WIDE>(indices, part, table)
        }
        /// Reads 16 bytes, and repeats them.
        unsafe fn broadcast_section(from: *const u8) -> Self {
            Self::load([from.cast::<[u8; 16]>().read(); MAX_LANES / 4].as_ptr().cast())
        }
        unsafe fn splat_bytes(byte: u8) -> Self { Self::splat(i32::from_ne_bytes([byte; 4])) }
        unsafe fn splat_words(word: i16) -> Self { Self::splat((u32::from(word as u16) * 0x1_0001) as i32) }
        /// Makes each lane of its own bytes at these places, lowest first. [`ZERO_BYTE`] stands for 0.
        unsafe fn pick_bytes(self, places: [u8; 4]) -> Self {
            let mut picked = Self::zero();
            for to in 0..4 {
                if places[to] != ZERO_BYTE {
                    let byte = self.shift_right(8 * u32::from(places[to])).and(Self::splat(0xff));
                    picked = picked.or(byte.shift_left(8 * to as u32));
                }
            }
            picked
        }
        /// Moves each lane's two words to where `add_word_products` adds them to that lane.
        unsafe fn word_panel_order(self) -> Self { self }
        /// Reads two words, and puts them in that order for every lane.
        unsafe fn spread_words(from: *const u8) -> Self { Self::broadcast(from) }
    }
}

/// A register of `f32` lanes.
pub trait Floats: Vector<Lane = f32> {
    /// The integer register with as many lanes.
    type Ints: Ints;
    unsafe fn from_ints(ints: Self::Ints) -> Self;
    unsafe fn from_bits(bits: Self::Ints) -> Self;
    unsafe fn to_bits(self) -> Self::Ints;
    /// Converts lanes that each hold the bits of an f16.
    unsafe fn from_halves(halves: Self::Ints) -> Self;
    /// Reads `LANES` f16s.
    unsafe fn load_halves(from: *const u8) -> Self;
}

/// Hides a count from the optimiser, so that a loop over it stays one copy of its body.
#[inline(always)]
pub fn opaque(count: usize) -> usize {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    {
        let mut count = count;
        // SAFETY: the assembly is empty.
        unsafe { core::arch::asm!("/* {} */", inout(reg) count, options(pure, nomem, nostack, preserves_flags)) };
        count
    }
    #[cfg(not(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri))))]
    core::hint::black_box(count)
}

/// The vectors that make up that many lanes. A loop over them is written out, unless each is a single lane.
#[inline(always)]
pub fn vectors_in<V: Vector>(lanes: usize) -> usize {
    if V::LANES == 1 { opaque(lanes) } else { lanes / V::LANES }
}

/// Keeps LLVM from preparing an address for every row and repeat, which a short loop never repays.
#[inline(always)]
pub fn hidden<T>(pointer: *const T) -> *const T {
    pointer.map_addr(opaque)
}
