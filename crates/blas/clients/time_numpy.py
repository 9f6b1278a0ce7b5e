"""Times NumPy's products for `compare_numpy.py`: a line of JSON asks for one, and a line gives its seconds."""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found"

import ctypes
import functools
import json
import os
import statistics
import sys
import time
from typing import Any

import numpy as np
from numpy_cases import COMPLEX, MOST_ELEMENTS, Case

# Long enough that reading the clock doesn't count.
SECONDS_PER_BATCH = 1e-4
# Long enough that cold caches and sleeping threads don't count.
SECONDS_OF_A_LONG_CALL = 0.06


@functools.cache
def pools(dtype: str) -> list[Any]:
    """Memory for A, B and C."""
    parts = 2 if dtype in COMPLEX else 1
    rng = np.random.default_rng(1)
    return [rng.random(parts * MOST_ELEMENTS, np.finfo(dtype).dtype).view(dtype) for _ in range(3)]


def operands(case: Case) -> tuple[Any, Any, Any]:
    shapes = (case.m, case.k), (case.k, case.n), (case.m, case.n)
    a, b, out = (
        pool[: rows * columns].reshape((rows, columns), order=order)
        for pool, (rows, columns), order in zip(pools(case.dtype), shapes, case.orders + "C", strict=True)
    )
    return a, a.T if case.is_syrk else b, out


@functools.cache
def check(case: Case) -> None:
    """Compares a few elements with sums that use no BLAS."""
    a, b, out = operands(case)
    rows, columns = (np.linspace(0, size - 1, 4, dtype=int) for size in out.shape)
    out[np.ix_(rows, columns)] = np.nan
    np.matmul(a, b, out)
    expected = np.einsum("ik,kj->ij", a[rows], b[:, columns], dtype=np.complex128)
    np.testing.assert_allclose(out[np.ix_(rows, columns)], expected, rtol=1e-3, err_msg=str(case))


def median_seconds(case: Case, budget: float) -> float:
    a, b, out = operands(case)

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            np.matmul(a, b, out)
        return (time.perf_counter() - start) / calls

    first = batch(1)
    if first > SECONDS_OF_A_LONG_CALL:
        return first
    end = time.perf_counter() + budget
    times = [batch(1)]
    calls = max(1, int(SECONDS_PER_BATCH / times[0]))
    while time.perf_counter() < end:
        times.append(batch(calls))
    return statistics.median(times)


def main() -> None:
    # The loader only warns of a library that it can't preload.
    if os.environ["LD_PRELOAD"] and not hasattr(ctypes.CDLL(None), "scipy_cblas_dgemm64_"):
        sys.exit("the library wasn't preloaded, or lacks NumPy's names")
    openblas = np.show_config("dicts")["Build Dependencies"]["blas"]["version"]
    print(f"PyPI's NumPy {np.__version__} and its OpenBLAS {openblas}", flush=True)
    for line in sys.stdin:
        fields, budget = json.loads(line)
        case = Case(*fields)
        check(case)
        print(median_seconds(case, budget), flush=True)


if __name__ == "__main__":
    main()
