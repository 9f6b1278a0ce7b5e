"""Shows on small listings that each rule of the check can pass and can fail."""

import unittest

import arm
import check
import kernels
import listing
from kernels import Kernel

FLOATS = "outer::Main<Lanewise<f32>>"
BYTES = "dot::Dot<Words<i32>, 4>"
BLOCKS = "quantized::tile::BlockTile<Centred, 4>"
TILES = "matrix::tiles::Tiles<Tdpb<true, true>, 2>"
TDP, TILE_LOAD = "tdpbssd tmm0, tmm4, tmm6", "tileloadd tmm4, [rdi + rsi]"
FMA = "vfmadd231ps ymm0, ymm1, ymm2"
REPEAT = "jne 0x0 <start>"
SPILL = "vmovaps ymmword ptr [rsp + 0x20], "


def kernel(tier: str, name: str, *code: str) -> Kernel:
    """An instruction's address is its index."""
    lines = [
        f"a.o:\tfile format elf64-{'littleaarch64' if tier.startswith('neon') else 'x86-64'}",
        f"0000 <<tiermul::tier::arch::{tier}::T as tiermul::simd::target::Target>::enter::<tiermul::kernel::{name}>>:",
        *(f"  {address:x}:  \t{text}" for address, text in enumerate([*code, "ret"])),
    ]
    [found] = kernels.find(listing.parse("\n".join(lines)))
    return found


class Rules(unittest.TestCase):
    def passes(self, tier: str, name: str, *code: str) -> None:
        self.assertEqual(list(check.faults(kernel(tier, name, *code))), [])

    def fails(self, reason: str, tier: str, name: str, *code: str) -> None:
        [fault] = check.faults(kernel(tier, name, *code))
        self.assertIn(reason, fault)

    def test_call(self) -> None:
        self.passes("avx2", FLOATS, FMA, REPEAT, "call rax")
        self.fails("a call", "avx2", FLOATS, FMA, "call qword ptr [rip]  # 0x2 <start+0x2>", REPEAT)
        self.fails("a call", "neon", FLOATS, "fmla v0.4s, v1.4s, v2.s[0]", "bl 0x1 <start+0x1>", "b.ne 0x0")

    def test_call_laid_out_after_the_loop(self) -> None:
        self.fails("a call", "avx2", FLOATS, FMA, "je 0x4", REPEAT, "ret", "call rax", "jmp 0x2")

    def test_spill(self) -> None:
        self.passes("avx2", FLOATS, FMA, SPILL + "ymm1", REPEAT, SPILL + "ymm0")
        self.fails("spills", "avx2", FLOATS, FMA, SPILL + "ymm0", REPEAT)
        self.fails("spills", "avx2", FLOATS, SPILL + "ymm3", FMA, "vmovaps ymm3, ymm0", REPEAT)
        self.fails("spills", "neon_dot", BYTES, "sdot v0.4s, v1.16b, v2.16b", "stp q5, q0, [sp, #0x10]", "cbnz x1, 0x0")

    def test_only_the_float_sums_of_blocks_may_be_stored(self) -> None:
        sums = ["vpmaddubsw ymm3, ymm1, ymm2", "vpaddw ymm4, ymm4, ymm3"]
        self.passes("avx2", BLOCKS, *sums, "vcvtdq2ps ymm1, ymm4", FMA, "vmovups ymmword ptr [rdi], ymm0", REPEAT)
        self.fails("spills", "avx2", BLOCKS, *sums, "vmovups ymmword ptr [rdi], ymm4", REPEAT)

    def test_streamed_sums_may_go_to_the_output_only(self) -> None:
        streamed = "fetching::Streamed<Lanewise<f32>, 1>"
        self.passes("avx2", streamed, FMA, "vmovups ymmword ptr [rdi], ymm0", REPEAT)
        self.fails("spills", "avx2", streamed, FMA, SPILL + "ymm0", REPEAT)

    def test_defining_instruction(self) -> None:
        self.passes("avx_vnni", BYTES, "{vex}\tvpdpbusd\tymm0, ymm1, ymm2", REPEAT)
        self.fails("lacks", "avx_vnni", BYTES, "vpdpbusd ymm0, ymm1, ymm2", REPEAT)
        self.fails("lacks", "avx512_vnni", BYTES, "vpmaddwd zmm0, zmm1, zmm2", REPEAT)
        self.fails("lacks", "avx512", FLOATS, FMA, REPEAT)
        self.fails("lacks", "neon_dot", BYTES, "smlal v0.4s, v1.4h, v2.4h", "b.ne 0x0")

    def test_tile_registers(self) -> None:
        self.passes("amx", TILES, TILE_LOAD, TDP, REPEAT, "tilestored [rdi + rsi], tmm0")
        self.fails("spills", "amx", TILES, TDP, "tilestored [rdi + rsi], tmm0", REPEAT)
        self.assertEqual(list(check.shortfalls([kernel("amx", TILES, *2 * [TILE_LOAD], TDP, REPEAT)])), [])
        [fault] = check.shortfalls([kernel("amx", TILES, *3 * [TILE_LOAD], TDP, REPEAT)])
        self.assertIn("67% of the peak", fault)

    def test_the_remainder_is_not_hot(self) -> None:
        self.passes("avx2", FLOATS, FMA, FMA, REPEAT, FMA, "call rax", "jne 0x3")
        self.fails("a call", "avx2", FLOATS, FMA, FMA, "call rax", REPEAT, FMA, "jne 0x4")

    def test_no_loop(self) -> None:
        self.fails("no loop", "avx2", FLOATS, FMA)
        self.fails("no loop", "avx2", FLOATS, "call rax", REPEAT)

    def test_unknown_tier(self) -> None:
        self.fails("names no instruction", "sme", FLOATS, FMA, REPEAT)

    def test_missing_family(self) -> None:
        absences = list(check.absences(arm.MACHINE, [kernel("neon", FLOATS, "fmla v0.4s, v1.4s, v2.4s", "b.ne 0x0")]))
        self.assertNotIn("neon: no `outer` kernel for floats has a hot loop", absences)
        self.assertIn("neon: no `dot` kernel for floats has a hot loop", absences)
        self.assertIn("neon-dot: no `matvec` kernel for blocks has a hot loop", absences)
