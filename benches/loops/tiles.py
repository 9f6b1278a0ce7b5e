"""Estimates a loop over AMX's tile registers by counting.

The throughputs are those published for Sapphire Rapids, from table 20-2 of Intel's optimization manual.
"""

from kernels import Kernel
from mca import Estimate

PRODUCT_CYCLES = 16
# From the first-level cache. Loads and stores are taken to wait for each other, but not for products.
LOAD_CYCLES = 8
STORE_CYCLES = 16
HINTED_LOAD_CYCLES = 33


def estimate(kernel: Kernel) -> Estimate:
    instructions = kernel.hot_loops[0].instructions
    products, loads, stores = (sum(each.matches(name) for each in instructions) for name in ["tdp", "tileload", "tilestore"])
    peak, moving = products * PRODUCT_CYCLES, loads * LOAD_CYCLES + stores * STORE_CYCLES
    moving += (HINTED_LOAD_CYCLES - LOAD_CYCLES) * sum(each.matches("tileloaddt1") for each in instructions)
    return Estimate(max(peak, moving), peak, f"{loads} loads and {stores} stores for {products} products")
