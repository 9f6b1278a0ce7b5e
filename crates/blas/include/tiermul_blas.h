/* tiermul's BLAS routines. Link with -ltiermul_blas.
 *
 *   gemm: C = alpha op(A) op(B) + beta C, where C is m x n and the sums have k terms.
 *   gemv: y = alpha op(A) x + beta y, where A is m x n.
 *
 * A bad argument goes to the program's own cblas_xerbla or xerbla_, or else to stderr, and nothing is computed.
 * Products use every core, unless TIERMUL_NUM_THREADS or else OMP_NUM_THREADS gives a count.
 * MKL's headers may come before or after this one. Another library's cblas.h must come before. */
#ifndef TIERMUL_BLAS_H
#define TIERMUL_BLAS_H

/* An enum can be declared only once, so where MKL's header may follow, it makes the declarations. */
#if !defined(CBLAS_H) && !defined(__GSL_CBLAS_H__) && !defined(MKL_ILP64) && defined(__has_include)
#if __has_include(<mkl_cblas.h>)
#include <mkl_cblas.h>
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

#if !defined(CBLAS_H) && !defined(__GSL_CBLAS_H__) && !defined(__MKL_CBLAS_H__)
typedef enum CBLAS_LAYOUT { CblasRowMajor = 101, CblasColMajor = 102 } CBLAS_LAYOUT;
typedef enum CBLAS_TRANSPOSE { CblasNoTrans = 111, CblasTrans = 112, CblasConjTrans = 113 } CBLAS_TRANSPOSE;
#define CBLAS_ORDER CBLAS_LAYOUT

void cblas_sgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k,
                 float alpha, const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);
void cblas_dgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k,
                 double alpha, const double *a, int lda, const double *b, int ldb, double beta, double *c, int ldc);
void cblas_sgemv(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int m, int n,
                 float alpha, const float *a, int lda, const float *x, int incx, float beta, float *y, int incy);
void cblas_dgemv(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int m, int n,
                 double alpha, const double *a, int lda, const double *x, int incx, double beta, double *y, int incy);
#endif

/* The Fortran ABI is column-major. A transpose is "N", "T" or "C", in either case. */
void sgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const float *alpha, const float *a, const int *lda, const float *b, const int *ldb,
            const float *beta, float *c, const int *ldc);
void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);
void sgemv_(const char *trans, const int *m, const int *n,
            const float *alpha, const float *a, const int *lda, const float *x, const int *incx,
            const float *beta, float *y, const int *incy);
void dgemv_(const char *trans, const int *m, const int *n,
            const double *alpha, const double *a, const int *lda, const double *x, const int *incx,
            const double *beta, double *y, const int *incy);

#ifdef __cplusplus
}
#endif

#endif
