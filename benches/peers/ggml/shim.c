// ggml behind a few flat calls, so that the harness needs none of its structs.
// harness/src/graph.rs and ggml.rs mirror the signatures that are not static.

#include <stdio.h>
#include <stdlib.h>

#include "ggml-backend.h"
#include "ggml-cpu.h"
#include "graph.h"

struct peer_product {
    struct ggml_context *context;
    struct ggml_tensor *y;
    struct ggml_cgraph *graph;
    struct ggml_cplan plan;
    struct ggml_threadpool *pool;
    ggml_backend_buffer_t repacked;
};

static void log_problems(enum ggml_log_level level, const char *text, void *unused) {
    (void)unused;
    if (level == GGML_LOG_LEVEL_WARN || level == GGML_LOG_LEVEL_ERROR) {
        fputs(text, stderr);
    }
}

__attribute__((constructor)) static void initialize(void) {
    ggml_log_set(log_problems, NULL);
}

// The first of the CPU's extra buffer types that can hold the weights of y, or NULL.
static ggml_backend_buffer_type_t repacking_type(struct ggml_tensor *y) {
    ggml_backend_reg_t cpu = ggml_backend_cpu_reg();
    ggml_backend_dev_t device = ggml_backend_reg_dev_get(cpu, 0);
    ggml_backend_dev_get_extra_bufts_t extra_types =
        ggml_backend_reg_get_proc_address(cpu, "ggml_backend_dev_get_extra_bufts");
    struct ggml_tensor *w = y->src[0];
    for (ggml_backend_buffer_type_t *type = extra_types(device); *type; type++) {
        // The device judges an operation by the buffers of its operands.
        w->buffer = ggml_backend_buft_alloc_buffer(*type, 0);
        bool supported = ggml_backend_dev_supports_op(device, y);
        ggml_backend_buffer_free(w->buffer);
        w->buffer = NULL;
        if (supported) {
            return *type;
        }
    }
    return NULL;
}

static enum peer_status repack(struct peer_product *product) {
    ggml_backend_buffer_type_t type = repacking_type(product->y);
    if (!type) {
        return PEER_UNSUPPORTED;
    }
    struct ggml_tensor *w = product->y->src[0];
    const void *plain = w->data;
    w->data = NULL;
    product->repacked = ggml_backend_buft_alloc_buffer(type, ggml_backend_buft_get_alloc_size(type, w));
    if (!product->repacked) {
        return PEER_NO_MEMORY;
    }
    void *base = ggml_backend_buffer_get_base(product->repacked);
    if (ggml_backend_tensor_alloc(product->repacked, w, base) != GGML_STATUS_SUCCESS) {
        return PEER_NO_MEMORY;
    }
    ggml_backend_tensor_set(w, plain, 0, ggml_nbytes(w));
    return PEER_OK;
}

static enum peer_status build(struct peer_product *product, const struct peer_request *request) {
    if (request->threads < 1 || request->threads > GGML_MAX_N_THREADS) {
        return PEER_UNSUPPORTED;
    }
    ggml_cpu_init();
    product->context = new_context();
    product->y = new_output(product->context, request);
    enum peer_status status = request->repack ? repack(product) : PEER_OK;
    if (status != PEER_OK) {
        return status;
    }
    product->graph = ggml_new_graph(product->context);
    ggml_build_forward_expand(product->graph, product->y);

    struct ggml_threadpool_params pool = ggml_threadpool_params_default(request->threads);
    product->pool = ggml_threadpool_new(&pool);
    product->plan = ggml_graph_plan(product->graph, request->threads, product->pool);
    product->plan.work_data = allocate(product->plan.work_size);
    return product->plan.work_data ? PEER_OK : PEER_NO_MEMORY;
}

void peer_free(struct peer_product *product) {
    free(product->plan.work_data);
    ggml_threadpool_free(product->pool);
    ggml_backend_buffer_free(product->repacked);
    ggml_free(product->context);
    free(product);
}

#include "product.h"

// Puts the workers to sleep until the next run. They would spin through another library's turn.
void peer_pause(struct peer_product *product) {
    ggml_threadpool_pause(product->pool);
}

// `importance` has a value for each column. Only the types that can't do without it get it.
void peer_encode(enum ggml_type type, const float *values, const float *importance, void *bytes, int64_t rows,
                 int64_t columns) {
    bool needs_it = ggml_quantize_requires_imatrix(type);
    ggml_quantize_chunk(type, values, bytes, 0, rows, columns, needs_it ? importance : NULL);
}

void peer_decode(enum ggml_type type, const void *bytes, float *values, int64_t count) {
    ggml_get_type_traits(type)->to_float(bytes, values, count);
}
