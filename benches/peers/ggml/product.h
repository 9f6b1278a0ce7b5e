// The calls that the shims of ggml and of ik_llama.cpp share. Each includes this after its `build` and `peer_free`.

// Builds the graph and its plan. The request's data must outlive the product.
enum peer_status peer_prepare(const struct peer_request *request, struct peer_product **result) {
    if (!shapes_agree(request)) {
        return PEER_BAD_SHAPES;
    }
    struct peer_product *product = calloc(1, sizeof *product);
    if (!product) {
        return PEER_NO_MEMORY;
    }
    enum peer_status status = build(product, request);
    if (status == PEER_OK) {
        *result = product;
    } else {
        peer_free(product);
    }
    return status;
}

bool peer_run(struct peer_product *product, float *y) {
    product->y->data = y;
    return ggml_graph_compute(product->graph, &product->plan) == GGML_STATUS_SUCCESS;
}
