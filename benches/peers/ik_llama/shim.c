// ik_llama.cpp behind the same flat calls as ggml/shim.c, which harness/src/graph.rs mirrors.

#include <string.h>

#include "graph.h"
#include "iqk/iqk_quantize.h"

struct peer_product {
    struct ggml_context *context;
    struct ggml_tensor *y;
    struct ggml_cgraph *graph;
    struct ggml_cplan plan;
    void *repacked;
};

static enum peer_status repack(struct peer_product *product) {
    struct ggml_tensor *w = product->y->src[0];
    if (iqk_repacked_type(w) == (int)w->type) {
        return PEER_UNSUPPORTED;
    }
    // It repacks in place, and the other libraries read the same bytes.
    product->repacked = allocate(ggml_nbytes(w));
    if (!product->repacked) {
        return PEER_NO_MEMORY;
    }
    w->data = memcpy(product->repacked, w->data, ggml_nbytes(w));
    iqk_repack_tensor(w);
    return PEER_OK;
}

static enum peer_status build(struct peer_product *product, const struct peer_request *request) {
    product->context = new_context();
    product->y = new_output(product->context, request);
    enum peer_status status = request->repack ? repack(product) : PEER_OK;
    if (status != PEER_OK) {
        return status;
    }
    product->graph = ggml_new_graph(product->context);
    ggml_build_forward_expand(product->graph, product->y);
    product->plan = ggml_graph_plan(product->graph, request->threads);
    product->plan.work_data = allocate(product->plan.work_size);
    return product->plan.work_data ? PEER_OK : PEER_NO_MEMORY;
}

void peer_free(struct peer_product *product) {
    free(product->plan.work_data);
    free(product->repacked);
    ggml_free(product->context);
    free(product);
}

#include "product.h"

// OpenMP's workers go to sleep by themselves.
void peer_pause(struct peer_product *product) {
    (void)product;
}
