"""The products that the NumPy benchmark times."""

import math
import random
from typing import NamedTuple

REAL = ("float32", "float64")
COMPLEX = ("complex64", "complex128")
MOST_ELEMENTS = 2**22
MOST_TERMS = 2**28
# The classes of a drawn size, and their shares in percent.
SIZE_CLASSES = {(1, 1): 12, (2, 16): 24, (17, 128): 26, (129, 2048): 26, (2049, 300_000): 12}


class Case(NamedTuple):
    """An m × k matrix times a k × n one."""

    dtype: str
    m: int
    k: int
    n: int
    # For each operand, C if it is row-major and F if it is column-major.
    orders: str = "CC"
    # Whether the second operand is the transpose of the first.
    is_syrk: bool = False

    def shapes(self) -> str:
        right = "its transpose" if self.is_syrk else f"{self.k}×{self.n}"
        return f"{self.m}×{self.k} @ {right}" + ("" if self.orders == "CC" else f", orders {self.orders}")

    def operations(self) -> int:
        outputs = self.m * (self.m + 1) // 2 if self.is_syrk else self.m * self.n
        return (8 if self.dtype in COMPLEX else 2) * outputs * self.k


def listed() -> list[Case]:
    cases = []
    for dtype in REAL + COMPLEX:
        cases += [Case(dtype, side, side, side) for side in (16, 64, 256, 1024)]
        cases += [Case(dtype, side, side, side, is_syrk=True) for side in (256, 1024)]
        cases += [Case(dtype, m, 2048, n) for m, n in ((8, 2048), (1, 2048), (2048, 1))]
    return cases


def drawn(seed: int, count: int) -> list[Case]:
    rng = random.Random(seed)

    def size() -> int:
        [(least, most)] = rng.choices(list(SIZE_CLASSES), list(SIZE_CLASSES.values()))
        return min(most, int(least * math.pow((most + 1) / least, rng.random())))

    cases: list[Case] = []
    while len(cases) < count:
        m, k, n = size(), size(), size()
        if m * k * n <= MOST_TERMS and max(m * k, k * n, m * n) <= MOST_ELEMENTS:
            cases.append(Case(rng.choice(REAL), m, k, n, rng.choice("CF") + rng.choice("CF")))
    return cases
