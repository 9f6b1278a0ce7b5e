"""Each routine that PyPI's NumPy and SciPy import, for a Python that has the library preloaded and its log on."""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found, import-untyped"

import contextlib
import os
import tempfile
import unittest
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import get_blas_funcs

# The log's name of each type, and NumPy's.
REAL = {"f32": "float32", "f64": "float64"}
COMPLEX = {"c32": "complex64", "c64": "complex128"}
STDERR = 2


def operands(dtype: str) -> list[Any]:
    """A, B and x, of small integers so that every product is exact."""
    rng = np.random.default_rng(1)
    parts = [rng.integers(-9, 10, (2, *shape)) for shape in [(20, 30), (30, 40), (30,)]]
    return [(real + 1j * imaginary if "complex" in dtype else real).astype(dtype) for real, imaginary in parts]


def plain_product(a: Any, b: Any) -> Any:
    return (a[..., None] * b).sum(-2) if b.ndim == 2 else (a * b).sum(-1)


class Arrivals(unittest.TestCase):
    @contextlib.contextmanager
    def one_product_of(self, name: str) -> Iterator[None]:
        with tempfile.TemporaryFile("w+") as log:
            stderr = os.dup(STDERR)
            os.dup2(log.fileno(), STDERR)
            try:
                yield
            finally:
                os.dup2(stderr, STDERR)
                os.close(stderr)
            log.seek(0)
            self.assertRegex(log.read(), rf"\Atiermul: a={name}:.*\n\Z")

    def test_numpy_gemm_gemv_and_syrk(self) -> None:
        for name, dtype in (REAL | COMPLEX).items():
            a, b, x = operands(dtype)
            for left, right in [(a, b), (a, x), (x, b), (a, a.T), (a.T, a)]:
                for multiply in np.matmul, np.dot:
                    with self.subTest(dtype, shapes=(left.shape, right.shape)), self.one_product_of(name):
                        np.testing.assert_array_equal(multiply(left, right), plain_product(left, right))

    def test_scipy_gemm_gemv_and_syrk(self) -> None:
        for name, dtype in (REAL | COMPLEX).items():
            a, b, x = operands(dtype)
            gemm, gemv, syrk = get_blas_funcs(["gemm", "gemv", "syrk"], dtype=dtype)
            with self.one_product_of(name):
                np.testing.assert_array_equal(gemm(2, a, b.T, trans_b=2), 2 * plain_product(a, b.conj()))
            with self.one_product_of(name):
                np.testing.assert_array_equal(gemv(2, a, x), 2 * plain_product(a, x))
            with self.one_product_of(name):
                np.testing.assert_array_equal(syrk(2, a, lower=True), np.tril(2 * plain_product(a, a.T)))

    def test_scipy_herk(self) -> None:
        for name, dtype in COMPLEX.items():
            a, _, _ = operands(dtype)
            herk = get_blas_funcs("herk", dtype=dtype)
            with self.one_product_of(name):
                np.testing.assert_array_equal(herk(2, a), np.triu(2 * plain_product(a, a.T.conj())))

    def test_real_dot_products(self) -> None:
        for name, dtype in REAL.items():
            _, b, x = operands(dtype)
            for dot in np.dot, np.matmul, get_blas_funcs("dot", dtype=dtype):
                with self.one_product_of(name):
                    self.assertEqual(dot(x, b[:, 3]), plain_product(x, b[:, 3]))


if __name__ == "__main__":
    unittest.main()
