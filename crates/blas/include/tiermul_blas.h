/* tiermul's BLAS routines. Link with -ltiermul_blas.
 *
 *   gemm: C = alpha op(A) op(B) + beta C, where C is m x n and the sums have k terms.
 *   gemv: y = alpha op(A) x + beta y, where A is m x n.
 *   syrk: C = alpha op(A) op(A)^T + beta C on one triangle, where op(A) is n x k.
 *   herk: the same with op(A)^H, and a real alpha and beta. The diagonal comes out real.
 *   dot, dotu: the sum of n products of x and y. dotc conjugates x.
 *
 * A void pointer is to complex numbers: pairs of floats in the c routines, and of doubles in the z routines.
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
typedef enum CBLAS_UPLO { CblasUpper = 121, CblasLower = 122 } CBLAS_UPLO;
#define CBLAS_ORDER CBLAS_LAYOUT

void cblas_sgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k, float alpha,
                 const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);
void cblas_dgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k, double alpha,
                 const double *a, int lda, const double *b, int ldb, double beta, double *c, int ldc);
void cblas_cgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k,
                 const void *alpha, const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc);
void cblas_zgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k,
                 const void *alpha, const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc);

void cblas_sgemv(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int m, int n, float alpha, const float *a, int lda,
                 const float *x, int incx, float beta, float *y, int incy);
void cblas_dgemv(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int m, int n, double alpha, const double *a, int lda,
                 const double *x, int incx, double beta, double *y, int incy);
void cblas_cgemv(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int m, int n, const void *alpha, const void *a, int lda,
                 const void *x, int incx, const void *beta, void *y, int incy);
void cblas_zgemv(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int m, int n, const void *alpha, const void *a, int lda,
                 const void *x, int incx, const void *beta, void *y, int incy);

void cblas_ssyrk(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, int n, int k, float alpha, const float *a,
                 int lda, float beta, float *c, int ldc);
void cblas_dsyrk(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, int n, int k, double alpha,
                 const double *a, int lda, double beta, double *c, int ldc);
void cblas_csyrk(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, int n, int k, const void *alpha,
                 const void *a, int lda, const void *beta, void *c, int ldc);
void cblas_zsyrk(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, int n, int k, const void *alpha,
                 const void *a, int lda, const void *beta, void *c, int ldc);
void cblas_cherk(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, int n, int k, float alpha, const void *a,
                 int lda, float beta, void *c, int ldc);
void cblas_zherk(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, int n, int k, double alpha, const void *a,
                 int lda, double beta, void *c, int ldc);

float cblas_sdot(int n, const float *x, int incx, const float *y, int incy);
double cblas_ddot(int n, const double *x, int incx, const double *y, int incy);
void cblas_cdotu_sub(int n, const void *x, int incx, const void *y, int incy, void *result);
void cblas_zdotu_sub(int n, const void *x, int incx, const void *y, int incy, void *result);
void cblas_cdotc_sub(int n, const void *x, int incx, const void *y, int incy, void *result);
void cblas_zdotc_sub(int n, const void *x, int incx, const void *y, int incy, void *result);
#endif

/* The Fortran ABI is column-major. A transpose is "N", "T" or "C", and a triangle "U" or "L", in either case. */
void sgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k, const float *alpha,
            const float *a, const int *lda, const float *b, const int *ldb, const float *beta, float *c,
            const int *ldc);
void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k, const double *alpha,
            const double *a, const int *lda, const double *b, const int *ldb, const double *beta, double *c,
            const int *ldc);
void cgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k, const void *alpha,
            const void *a, const int *lda, const void *b, const int *ldb, const void *beta, void *c, const int *ldc);
void zgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k, const void *alpha,
            const void *a, const int *lda, const void *b, const int *ldb, const void *beta, void *c, const int *ldc);

void sgemv_(const char *trans, const int *m, const int *n, const float *alpha, const float *a, const int *lda,
            const float *x, const int *incx, const float *beta, float *y, const int *incy);
void dgemv_(const char *trans, const int *m, const int *n, const double *alpha, const double *a, const int *lda,
            const double *x, const int *incx, const double *beta, double *y, const int *incy);
void cgemv_(const char *trans, const int *m, const int *n, const void *alpha, const void *a, const int *lda,
            const void *x, const int *incx, const void *beta, void *y, const int *incy);
void zgemv_(const char *trans, const int *m, const int *n, const void *alpha, const void *a, const int *lda,
            const void *x, const int *incx, const void *beta, void *y, const int *incy);

void ssyrk_(const char *uplo, const char *trans, const int *n, const int *k, const float *alpha, const float *a,
            const int *lda, const float *beta, float *c, const int *ldc);
void dsyrk_(const char *uplo, const char *trans, const int *n, const int *k, const double *alpha, const double *a,
            const int *lda, const double *beta, double *c, const int *ldc);
void csyrk_(const char *uplo, const char *trans, const int *n, const int *k, const void *alpha, const void *a,
            const int *lda, const void *beta, void *c, const int *ldc);
void zsyrk_(const char *uplo, const char *trans, const int *n, const int *k, const void *alpha, const void *a,
            const int *lda, const void *beta, void *c, const int *ldc);
void cherk_(const char *uplo, const char *trans, const int *n, const int *k, const float *alpha, const void *a,
            const int *lda, const float *beta, void *c, const int *ldc);
void zherk_(const char *uplo, const char *trans, const int *n, const int *k, const double *alpha, const void *a,
            const int *lda, const double *beta, void *c, const int *ldc);

float sdot_(const int *n, const float *x, const int *incx, const float *y, const int *incy);
double ddot_(const int *n, const double *x, const int *incx, const double *y, const int *incy);
/* These return their values as gfortran's functions do. */
#ifdef __GNUC__
__extension__ float _Complex cdotu_(const int *n, const void *x, const int *incx, const void *y, const int *incy);
__extension__ double _Complex zdotu_(const int *n, const void *x, const int *incx, const void *y, const int *incy);
__extension__ float _Complex cdotc_(const int *n, const void *x, const int *incx, const void *y, const int *incy);
__extension__ double _Complex zdotc_(const int *n, const void *x, const int *incx, const void *y, const int *incy);
#endif

#ifdef __cplusplus
}
#endif

#endif
