"""What each tier's loops must contain, and the CPU models that estimate them."""

from dataclasses import dataclass, field

import arm
import x86
from machine import Machine


@dataclass(frozen=True)
class Tier:
    machine: Machine
    models: list[str]
    # By kind of operand, a pattern for the defining instruction. Other kinds run another tier's kernels.
    instructions: dict[str, str]
    # Patterns that at least one of the tier's loops must match.
    somewhere: list[str] = field(default_factory=list)
    # By kind of operand, the families that it has in place of `FAMILIES`.
    only: dict[str, list[str]] = field(default_factory=dict)
    # The share of the multipliers' peak that its tallest tiles for plain numbers must reach, on each model.
    least_share: float = 0


# `llvm-mca` has no useful timings for tile registers, so `tiles.py` counts instead.
TILE_MODEL = "tile-counts"
VEX_DPBUSD = r"\{vex\} vpdpbusd ymm"
# In LLVM 22, `znver5` has the timings of `znver4`. `sapphirerapids` multiplies 512 bits on one port, Ice Lake on two.
AVX512_MODELS = ["icelake-server", "sapphirerapids", "znver4"]

TIERS = {
    "amx": Tier(
        x86.MACHINE,
        [TILE_MODEL],
        {"floats": "tdpbf16ps", "bytes": "tdpb[su]{2}d", "blocks": "tdpbs[su]d"},
        somewhere=["tdpbssd", "tdpbsud", "tdpbusd", "tdpbuud"],
        only={"floats": ["tiles"], "bytes": ["tiles"], "blocks": ["tiles", "folded"]},
        least_share=0.85,
    ),
    # Not a tier of its own: `avx512-vnni` uses it where the CPU has it.
    "avx512-bf16": Tier(x86.MACHINE, ["znver4"], {"floats": "vdpbf16ps zmm"}, only={"floats": ["outer"]}, least_share=0.85),
    "avx512-vnni": Tier(x86.MACHINE, AVX512_MODELS, {"bytes": "vpdpbusd zmm", "blocks": "vpdpbusd zmm"}),
    "avx512": Tier(
        x86.MACHINE,
        AVX512_MODELS,
        {"floats": r"vfmadd\d+p[sd] zmm", "bytes": "vpmaddwd zmm", "blocks": "vpmaddubsw zmm"},
    ),
    "avx-vnni-int8": Tier(
        x86.MACHINE,
        ["arrowlake"],
        {"bytes": rf"vpdpb(ss|su|uu)d ymm|{VEX_DPBUSD}"},
        somewhere=["vpdpbssd", "vpdpbsud", "vpdpbuud"],
    ),
    "avx-vnni": Tier(x86.MACHINE, ["arrowlake"], {"bytes": VEX_DPBUSD, "blocks": VEX_DPBUSD}),
    "avx2": Tier(
        x86.MACHINE,
        ["arrowlake", "znver3"],
        {"floats": r"vfmadd\d+p[sd] ymm", "bytes": "vpmaddwd ymm", "blocks": "vpmaddubsw ymm"},
    ),
    "neon-i8mm": Tier(
        arm.MACHINE,
        ["neoverse-v2", "neoverse-n2"],
        {"floats": "bfmmla v", "bytes": "(s|u|us)mmla v", "blocks": "smmla v"},
        somewhere=["smmla", "ummla", "usmmla"],
        only={kind: ["squares"] for kind in ["floats", "bytes", "blocks"]},
        least_share=0.85,
    ),
    "neon-dot": Tier(arm.MACHINE, ["neoverse-v2", "neoverse-n1"], {"bytes": "[su]dot v", "blocks": "sdot v"}),
    "neon": Tier(
        arm.MACHINE,
        ["neoverse-v2", "neoverse-n1"],
        {"floats": "fmla v", "bytes": "[su]mlal2? v", "blocks": "s(mull|mlal)2? v"},
    ),
}

# Plain Rust, which no instruction defines.
PORTABLE = {"sse2", "scalar"}

# By kind of operand, the modules of `src/kernel` that must give each tier a hot loop.
FAMILIES = {
    "floats": ["outer", "fetching", "dot", "dots", "rank"],
    "bytes": ["outer", "fetching", "dot", "by_columns"],
    "blocks": ["tile", "matvec"],
}
