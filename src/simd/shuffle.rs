//! Transposes and horizontal sums, built from a tier's two unzips. The contract is that of [`Vector`].

use super::vector::{Ints, MAX_LANES, Vector};

/// Transposes the square made of the first `V::LANES` vectors.
#[inline(always)]
pub unsafe fn transpose<V: Vector>(mut rows: [V; MAX_LANES]) -> [V; MAX_LANES] {
    // Unzipping neighbours log2(n) times transposes n × n: first lanes within sections, then sections.
    let (lanes, sections) = const { (V::SECTION_LANES, V::LANES / V::SECTION_LANES) };
    for _ in 0..const { V::SECTION_LANES.ilog2() } {
        let old = rows;
        for pair in 0..V::LANES / 2 {
            let even = 2 * pair / lanes * lanes + pair % lanes.div_ceil(2);
            (rows[even], rows[even + lanes / 2]) = old[2 * pair].unzip(old[2 * pair + 1]);
        }
    }
    for _ in 0..const { (V::LANES / V::SECTION_LANES).ilog2() } {
        let old = rows;
        for pair in 0..V::LANES / 2 {
            let first = pair / lanes * 2 * lanes + pair % lanes;
            (rows[pair], rows[pair + sections / 2 * lanes]) = old[first].unzip_sections(old[first + lanes]);
        }
    }
    rows
}

/// A vector whose lane `i` is the sum of the lanes of `vectors[i]`, for `i` below `count <= V::LANES`.
#[inline(always)]
pub unsafe fn totals<V: Vector>(mut vectors: [V; MAX_LANES], count: usize) -> V {
    // Written out, since LLVM won't unroll nested loops whose inner count shrinks.
    macro_rules! rounds {
        ($($round:literal)*) => {$(
            if const { 1 << $round < V::LANES } {
                let live = count.div_ceil(1 << $round);
                for pair in 0..live.div_ceil(2) {
                    let (a, b) = (vectors[2 * pair], vectors[(2 * pair + 1).min(live - 1)]);
                    let within_sections = const { 1 << $round < V::SECTION_LANES };
                    let (even, odd) = if within_sections { a.unzip(b) } else { a.unzip_sections(b) };
                    vectors[pair] = even.add(odd);
                }
            }
        )*};
    }
    rounds!(0 1 2 3);
    vectors[0]
}

/// The greatest of the lanes, or else their sum.
#[inline(always)]
pub unsafe fn across_lanes<V: Ints, const GREATEST: bool>(mut lanes: V) -> i32 {
    for round in 0..const { V::LANES.ilog2() } {
        let (even, odd) = if 1 << round < V::SECTION_LANES { lanes.unzip(lanes) } else { lanes.unzip_sections(lanes) };
        lanes = if GREATEST { even.max(odd) } else { even.add(odd) };
    }
    (&raw const lanes).cast::<i32>().read()
}
