/* A shared library that multiplies as it is loaded or unloaded. WHEN is `constructor` or `destructor`. */
#include <assert.h>

#include "tiermul_blas.h"

enum { SIDE = 512 };

__attribute__((WHEN)) static void multiply(void) {
    static double a[SIDE * SIDE] = {3}, c[SIDE * SIDE];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, a, SIDE, a, SIDE, 0, c, SIDE);
    assert(c[0] == 9);
}
