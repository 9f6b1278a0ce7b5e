// Stands in for what the build leaves out. The library is bound as it loads, so every symbol must exist.

#include "ggml.h"
#include "iqk/iqk_gemm_iqk_quants.h"
#include "iqk/iqk_gemm_ktquants.h"

#define ABSENT { GGML_ABORT("%s is left out of this build", __func__); }

// These never return, so only their symbols matter, and not their long signatures.
void attention() asm("iqk_flash_attn_noalibi");
void attention_work_size() asm("iqk_fa_work_buffer_size");
void attention() ABSENT
void attention_work_size() ABSENT

#ifdef IQK_IMPLEMENT
using Kernels = std::array<mul_mat_t, IQK_MAX_NY>;

bool iqk_set_kernels_ktquants(int, int, int, Kernels &, mul_mat_t &) ABSENT
bool iqk_set_kernels_iqk_quants(int, int, int, Kernels &, mul_mat_t &) ABSENT
bool iqk_dequantize_ktquants(int, int, const void *, size_t, void *, size_t, int) ABSENT
bool iqk_convert_iqk_quants_q80_r8(int, int, const void *, size_t, void *, int) ABSENT
#endif
