// What the shims of ggml and of ik_llama.cpp share: a request, and its tensors. Each includes this once.
// harness/src/graph.rs mirrors the types.

#include <stdlib.h>

#include "ggml.h"

enum peer_status { PEER_OK, PEER_UNSUPPORTED, PEER_BAD_SHAPES, PEER_NO_MEMORY };

// Dense and borrowed. Axes are in ggml's order, innermost first; unused ones are 1.
struct peer_tensor {
    const void *data;
    int64_t shape[GGML_MAX_DIMS];
    enum ggml_type type;
};

// Without ids, MUL_MAT: w [k, n, a, b] and x [k, m, A, B] give y [n, m, A, B]. A and B are multiples of a
// and b, and head h of x uses head h / (A / a) of w.
// With i32 ids [used, m], MUL_MAT_ID: w [k, n, experts] and x [k, 1 or used, m] give y [n, used, m].
struct peer_request {
    struct peer_tensor w, x, ids;
    int threads;
    bool repack;
};

// ggml would abort on anything else.
static bool shapes_agree(const struct peer_request *request) {
    const int64_t *w = request->w.shape, *x = request->x.shape, *ids = request->ids.shape;
    for (int axis = 0; axis < GGML_MAX_DIMS; axis++) {
        if (w[axis] < 1 || x[axis] < 1) {
            return false;
        }
    }
    if (w[0] != x[0] || w[0] % ggml_blck_size(request->w.type) != 0) {
        return false;
    }
    if (!request->ids.data) {
        return x[2] % w[2] == 0 && x[3] % w[3] == 0;
    }
    return w[3] == 1 && x[3] == 1 && ids[2] == 1 && ids[3] == 1 && ids[1] == x[2] && ids[0] % x[1] == 0;
}

static struct ggml_tensor *borrow(struct ggml_context *context, const struct peer_tensor *source) {
    struct ggml_tensor *tensor = ggml_new_tensor(context, source->type, GGML_MAX_DIMS, source->shape);
    tensor->data = (void *)source->data;
    return tensor;
}

// With room for w, x, ids, y and their graph.
static struct ggml_context *new_context(void) {
    size_t size = 4 * ggml_tensor_overhead() + ggml_graph_overhead();
    return ggml_init((struct ggml_init_params){.mem_size = size, .no_alloc = true});
}

// y, whose first source is w.
static struct ggml_tensor *new_output(struct ggml_context *context, const struct peer_request *request) {
    struct ggml_tensor *w = borrow(context, &request->w), *x = borrow(context, &request->x);
    return request->ids.data ? ggml_mul_mat_id(context, w, x, borrow(context, &request->ids))
                             : ggml_mul_mat(context, w, x);
}

// Aligned as ggml's own allocations are, and never empty.
static void *allocate(size_t size) {
    return aligned_alloc(64, GGML_PAD(size + 1, 64));
}

size_t peer_row_size(enum ggml_type type, int64_t length) {
    return length % ggml_blck_size(type) == 0 ? ggml_row_size(type, length) : 0;
}
