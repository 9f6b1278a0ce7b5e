/* Calls every routine through the header, then two with a bad argument. OWN_HANDLERS adds error handlers. */
#include <assert.h>
#include <complex.h>
#include <stddef.h>
#include <stdio.h>

#include "tiermul_blas.h"

#ifdef OWN_HANDLERS
void xerbla_(const char *routine, const int *position, size_t length) {
    printf("xerbla_: '%.*s' %d\n", (int)length, routine, *position);
}

void cblas_xerbla(int number, const char *routine, const char *format, ...) {
    printf("cblas_xerbla: '%s' %d%s\n", routine, number, format);
}
#endif

#define MULTIPLY(real, prefix)                                                                             \
    do {                                                                                                   \
        const real a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, one = 1, zero = 0;                              \
        const int two = 2, forward = 1, backward = -1;                                                     \
        real c[4];                                                                                         \
        cblas_##prefix##gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, b, 2, 0, c, 2);  \
        printf("%g %g %g %g, ", c[0], c[1], c[2], c[3]);                                                   \
        prefix##gemm_("N", "T", &two, &two, &two, &one, a, &two, b, &two, &zero, c, &two);                 \
        printf("%g %g %g %g, ", c[0], c[1], c[2], c[3]);                                                   \
        cblas_##prefix##gemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, a, 2, b, 1, 0, c, 1);                   \
        printf("%g %g, ", c[0], c[1]);                                                                     \
        prefix##gemv_("N", &two, &two, &one, a, &two, b, &backward, &zero, c, &forward);                   \
        printf("%g %g\n", c[0], c[1]);                                                                     \
    } while (0)

/* Requires what a call makes of an output that held 1. */
#define GIVES(expected, call) (c = 1, call, assert(c == (expected)))

#define REAL_UPDATES_AND_DOTS(real, prefix)                                                                     \
    do {                                                                                                        \
        const real x[] = {1, 2}, y[] = {3, 4}, alpha = 2, beta = 3;                                             \
        const int one = 1, two = 2;                                                                             \
        real c;                                                                                                 \
        GIVES(13, cblas_##prefix##syrk(CblasRowMajor, CblasUpper, CblasNoTrans, 1, 2, 2, x, 2, 3, &c, 1));      \
        GIVES(13, prefix##syrk_("L", "N", &one, &two, &alpha, x, &one, &beta, &c, &one));                       \
        GIVES(11, c = cblas_##prefix##dot(2, x, 1, y, 1));                                                      \
        GIVES(11, c = prefix##dot_(&two, x, &one, y, &one));                                                    \
    } while (0)

#define COMPLEX_ROUTINES(real, prefix)                                                                          \
    do {                                                                                                        \
        const real complex x = 1 + 2 * I, y = 3 + 4 * I, alpha = 2, beta = I;                                   \
        const real two = 2, three = 3;                                                                          \
        const int n = 1;                                                                                        \
        real complex c;                                                                                         \
        GIVES(22 - 3 * I, cblas_##prefix##gemm(CblasRowMajor, CblasConjTrans, CblasNoTrans, 1, 1, 1,            \
                                               &alpha, &x, 1, &y, 1, &beta, &c, 1));                            \
        GIVES(22 + 5 * I, prefix##gemm_("N", "C", &n, &n, &n, &alpha, &x, &n, &y, &n, &beta, &c, &n));          \
        GIVES(22 - 3 * I, cblas_##prefix##gemv(CblasRowMajor, CblasConjTrans, 1, 1,                             \
                                               &alpha, &x, 1, &y, 1, &beta, &c, 1));                            \
        GIVES(-10 + 21 * I, prefix##gemv_("T", &n, &n, &alpha, &x, &n, &y, &n, &beta, &c, &n));                 \
        GIVES(-6 + 9 * I, cblas_##prefix##syrk(CblasColMajor, CblasLower, CblasTrans, 1, 1,                     \
                                               &alpha, &x, 1, &beta, &c, 1));                                   \
        GIVES(-6 + 9 * I, prefix##syrk_("U", "N", &n, &n, &alpha, &x, &n, &beta, &c, &n));                      \
        GIVES(13, cblas_##prefix##herk(CblasColMajor, CblasUpper, CblasNoTrans, 1, 1, 2, &x, 1, 3, &c, 1));     \
        GIVES(13, prefix##herk_("L", "C", &n, &n, &two, &x, &n, &three, &c, &n));                               \
        GIVES(-5 + 10 * I, cblas_##prefix##dotu_sub(1, &x, 1, &y, 1, &c));                                      \
        GIVES(-5 + 10 * I, c = prefix##dotu_(&n, &x, &n, &y, &n));                                              \
        GIVES(11 - 2 * I, cblas_##prefix##dotc_sub(1, &x, 1, &y, 1, &c));                                       \
        GIVES(11 - 2 * I, c = prefix##dotc_(&n, &x, &n, &y, &n));                                               \
    } while (0)

int main(void) {
    const double input[4] = {0}, zero = 0;
    const int two = 2, no_increment = 0;
    double output[4] = {9};

    setvbuf(stdout, NULL, _IONBF, 0);
    MULTIPLY(float, s);
    MULTIPLY(double, d);
    REAL_UPDATES_AND_DOTS(float, s);
    REAL_UPDATES_AND_DOTS(double, d);
    COMPLEX_ROUTINES(float, c);
    COMPLEX_ROUTINES(double, z);

    dgemv_("N", &two, &two, &zero, input, &two, input, &no_increment, &zero, output, &two);
    /* lda, the ninth argument, is too small. */
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, input, 1, input, 2, 0, output, 2);
    return output[0] != 9;
}
