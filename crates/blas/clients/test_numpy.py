"""NumPy's products, for a Python that has the library preloaded. A floating-point flag is an error."""

# The linters run without this script's dependencies.
# mypy: disable-error-code="import-not-found"

import itertools
import multiprocessing
import unittest

import numpy as np

FLOATS = (np.float32, np.float64)
COMPLEX = (np.complex64, np.complex128)
SIZES = (1, 2, 7, 33, 130)


def sum_of_a_large_product() -> float:
    return float((np.ones((400, 400)) @ np.ones((400, 400))).sum())


class Products(unittest.TestCase):
    def setUp(self) -> None:
        np.seterr(all="raise")
        self.rng = np.random.default_rng(1)

    def test_matrices_match_integer_products_which_use_no_blas(self) -> None:
        for m, k, n in [*itertools.product(SIZES, repeat=3), (300, 520, 260)]:
            a, b = self.rng.integers(-9, 10, (m, k)), self.rng.integers(-9, 10, (k, n))
            expected = a @ b
            for dtype, order_a, order_b in itertools.product(FLOATS, "CF", "CF"):
                actual = a.astype(dtype, order_a) @ b.astype(dtype, order_b)
                np.testing.assert_array_equal(actual, expected, f"{m}x{k}x{n} {dtype} {order_a} {order_b}")

    def test_complex_matrices_match_integer_products_of_their_parts(self) -> None:
        for m, k, n in itertools.product(SIZES, repeat=3):
            (p, q), (r, s) = self.rng.integers(-9, 10, (2, m, k)), self.rng.integers(-9, 10, (2, k, n))
            expected = p @ r - q @ s + 1j * (p @ s + q @ r)
            for dtype, order_a, order_b in itertools.product(COMPLEX, "CF", "CF"):
                actual = (p + 1j * q).astype(dtype, order_a) @ (r + 1j * s).astype(dtype, order_b)
                np.testing.assert_array_equal(actual, expected, f"{m}x{k}x{n} {dtype} {order_a} {order_b}")

    def test_a_matrix_times_its_own_transpose_which_is_syrk(self) -> None:
        for shape in [*itertools.product(SIZES, repeat=2), (300, 260)]:
            integers = self.rng.integers(-9, 10, shape)
            expected = integers @ integers.T
            for dtype, order in itertools.product(FLOATS + COMPLEX, "CF"):
                a = integers.astype(dtype, order)
                np.testing.assert_array_equal(a @ a.T, expected, f"{shape} {dtype} {order}")

    def test_strided_vectors_and_slices(self) -> None:
        a, x = self.rng.integers(-9, 10, (900, 1100)), self.rng.integers(-9, 10, 3000)
        for dtype in FLOATS:
            np.testing.assert_array_equal(a.astype(dtype)[:, :1000] @ x.astype(dtype)[::3], a[:, :1000] @ x[::3])
            np.testing.assert_array_equal(x.astype(dtype)[:900:2] @ a.astype(dtype)[::2], x[:900:2] @ a[::2])

    def test_what_the_output_held_raises_no_flag(self) -> None:
        for dtype, order, m, k, n in itertools.product(FLOATS + COMPLEX, "CF", SIZES, SIZES, SIZES):
            out = np.full((m, n), np.inf, dtype)
            np.matmul(np.zeros((m, k), dtype), np.zeros((k, n), dtype, order), out=out)
            np.testing.assert_array_equal(out, 0)

    def test_an_overflow_is_still_flagged(self) -> None:
        with self.assertRaisesRegex(FloatingPointError, "overflow"):
            np.full((33, 33), 1e300) @ np.full((33, 33), 1e300)

    def test_an_overflow_is_flagged_whichever_thread_meets_it(self) -> None:
        for corner in range(0, 600, 50):
            a = np.zeros((600, 600))
            a[corner, corner] = 1e300
            with self.assertRaisesRegex(FloatingPointError, "overflow"):
                a @ a.copy()

    def test_lapack_solves_a_system(self) -> None:
        a, x = self.rng.standard_normal((300, 300)) + 50 * np.eye(300), self.rng.standard_normal(300)
        np.testing.assert_allclose(np.linalg.solve(a, a @ x), x, atol=1e-12)

    def test_a_forked_child_multiplies(self) -> None:
        self.assertEqual(sum_of_a_large_product(), 400**3)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.apply_async(sum_of_a_large_product).get(timeout=60), 400**3)


if __name__ == "__main__":
    unittest.main()
