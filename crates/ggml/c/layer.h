// What the files of the C layer share.
#pragma once

#include "bridge.h"
#include "ggml-backend-impl.h"
#include "ggml-impl.h"

// An older ggml lacks these. It must still load this library, to be told that it doesn't match.
#pragma weak ggml_commit
#pragma weak ggml_prec_get_src
#pragma weak ggml_version

// buffer.c
extern struct ggml_backend_buffer_type packing_type;
struct tiermul_tensor describe(const struct ggml_tensor *tensor);

// match.c: whether the running ggml is the one whose headers these are. If not, it says why.
bool ggml_matches(void);

// threads.c
void threads_find(void);
struct tiermul_threads threads_for(int count);
// One operation, by ggml's own kernels.
bool cpu_takes(const struct ggml_tensor *op);
enum ggml_status cpu_compute(const struct tiermul_threads *threads, struct ggml_tensor *op);
