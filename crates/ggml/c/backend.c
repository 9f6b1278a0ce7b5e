// The registration, the device and the backend.
#include <stdlib.h>
#include <string.h>

#include "layer.h"

_Static_assert(GGML_TYPE_F32 == 0 && GGML_TYPE_F16 == 1 && GGML_TYPE_BF16 == 30, "types have GGUF's numbers");

// A loader asks the registered device where weights go, and the scheduler asks a backend's device where results go.
// So backends belong to a twin that names ggml's own memory, and no result is copied on its way back.
static struct ggml_backend_device device, twin;
static struct tiermul_message tier;

struct backend {
    struct ggml_backend base;
    struct tiermul_threads threads;
};

static bool computes_nothing(const struct ggml_tensor *op) { return ggml_op_is_empty(op->op); }

static bool is_product(const struct ggml_tensor *op) { return op->op == GGML_OP_MUL_MAT || op->op == GGML_OP_MUL_MAT_ID; }

static ggml_backend_buffer_t buffer_of(const struct ggml_tensor *tensor) {
    return tensor->view_src ? tensor->view_src->buffer : tensor->buffer;
}

static bool is_ours(ggml_backend_buffer_t buffer) { return buffer && buffer->buft == &packing_type; }

// With `--device tiermul`, llama.cpp keeps its KV cache in our buffer type, and aborts unless we take what touches it.
// Only weights are packed, so ggml's own kernels can do that work in place.
static bool is_relayed(const struct ggml_tensor *op) {
    bool touches_ours = false;
    for (int index = -1; index < GGML_MAX_SRC; index++) {
        const struct ggml_tensor *tensor = index < 0 ? op : op->src[index];
        if (!tensor || !is_ours(buffer_of(tensor))) continue;
        if (buffer_of(tensor)->usage == GGML_BACKEND_BUFFER_USAGE_WEIGHTS) return false;
        touches_ours = true;
    }
    return touches_ours && (op->flags & GGML_TENSOR_FLAG_COMPUTE) && cpu_takes(op);
}

// Sums are always in f32, so only the precision of the rows needs passing on.
static struct tiermul_node node_of(const struct ggml_tensor *op) {
    enum ggml_prec least = ggml_prec_get_src(op, 1);
    struct tiermul_node node = {
        .indexed = op->op == GGML_OP_MUL_MAT_ID,
        .precise = least != GGML_PREC_UNDEFINED && least < GGML_PREC_Q8,
    };
    const struct ggml_tensor *tensors[] = {op->src[0], op->src[1], node.indexed ? op->src[2] : NULL, op};
    struct tiermul_tensor *places[] = {&node.weights, &node.rows, &node.ids, &node.output};
    for (int index = 0; index < 4; index++) {
        if (!tensors[index]) continue;
        ggml_backend_buffer_t buffer = buffer_of(tensors[index]);
        *places[index] = describe(tensors[index]);
        node.stores[index] = is_ours(buffer) ? buffer->context : NULL;
    }
    return node;
}

static enum ggml_status compute(ggml_backend_t backend, struct ggml_cgraph *graph) {
    const struct tiermul_threads *threads = &((struct backend *)backend)->threads;
    struct tiermul_message why = {0};
    for (int index = 0; index < ggml_graph_n_nodes(graph); index++) {
        struct ggml_tensor *op = ggml_graph_node(graph, index);
        if (computes_nothing(op) || !(op->flags & GGML_TENSOR_FLAG_COMPUTE)) continue;
        if (!is_product(op) && is_relayed(op)) {
            enum ggml_status status = cpu_compute(threads, op);
            if (status != GGML_STATUS_SUCCESS) return status;
            continue;
        } else if (!is_product(op)) {
            GGML_LOG_ERROR("tiermul: '%s' is a %s, not a product\n", op->name, ggml_op_name(op->op));
            return GGML_STATUS_FAILED;
        }
        struct tiermul_node node = node_of(op);
        enum tiermul_status status = tiermul_run(&node, threads, &why);
        if (status != TIERMUL_DONE) {
            GGML_LOG_ERROR("tiermul: '%s' failed: %s\n", op->name, why.text);
            return status == TIERMUL_NO_MEMORY ? GGML_STATUS_ALLOC_FAILED : GGML_STATUS_FAILED;
        }
    }
    return GGML_STATUS_SUCCESS;
}

static void set_threads(ggml_backend_t backend, int count) { ((struct backend *)backend)->threads = threads_for(count); }

static const char *backend_name(ggml_backend_t) { return "tiermul"; }

static void backend_free(ggml_backend_t backend) { free(backend); }

static ggml_backend_t backend_new(ggml_backend_dev_t, const char *) {
    static ggml_guid guid = "tiermul backend";
    struct backend *backend = malloc(sizeof *backend);
    if (!backend) return NULL;
    backend->base = (struct ggml_backend){
        .guid = &guid,
        .iface = {.get_name = backend_name, .free = backend_free, .graph_compute = compute},
        .device = &twin,
    };
    backend->threads = (struct tiermul_threads){.count = 1};
    threads_find();
    return &backend->base;
}

static bool reads(ggml_backend_dev_t, ggml_backend_buffer_type_t type) {
    return type == &packing_type || ggml_backend_buft_is_host(type);
}

static bool takes(ggml_backend_dev_t self, const struct ggml_tensor *op) {
    if (!is_product(op)) return computes_nothing(op) || is_relayed(op);
    // ggml has a fast transform for its one hint, and a later hint may change what the product means.
    if (op->op == GGML_OP_MUL_MAT && ggml_get_op_params_i32(op, 1) != GGML_HINT_NONE) return false;
    ggml_backend_buffer_t weights = buffer_of(op->src[0]);
    if (weights && !reads(self, weights->buft)) return false;
    bool in_graph = op->flags & GGML_TENSOR_FLAG_COMPUTE;
    // An output layer that is tied to the embeddings would be a second copy of them. It is multiplied where it lies.
    if (is_ours(weights) && !in_graph && strcmp(op->src[0]->name, "token_embd.weight") == 0) return false;
    struct tiermul_node node = node_of(op);
    return tiermul_takes(&node, is_ours(weights), in_graph);
}

static const char *device_name(ggml_backend_dev_t) { return "tiermul"; }

static const char *description(ggml_backend_dev_t) { return tier.text; }

static void memory(ggml_backend_dev_t, size_t *spare, size_t *total) { *spare = *total = 0; }

static enum ggml_backend_dev_type kind(ggml_backend_dev_t) { return GGML_BACKEND_DEVICE_TYPE_ACCEL; }

static void properties(ggml_backend_dev_t self, struct ggml_backend_dev_props *all) {
    all->name = device_name(self);
    all->description = description(self);
    all->type = kind(self);
    all->caps.mmap_support = true;
}

static ggml_backend_buffer_type_t buffer_type(ggml_backend_dev_t self) {
    return self == &twin ? ggml_backend_cpu_buffer_type() : &packing_type;
}

static const char *registered_name(ggml_backend_reg_t) { return "tiermul"; }

static size_t device_count(ggml_backend_reg_t) { return 1; }

static ggml_backend_dev_t device_at(ggml_backend_reg_t, size_t) { return &device; }

static void *look_up(ggml_backend_reg_t, const char *name) {
    ggml_backend_set_n_threads_t setter = set_threads;
    return strcmp(name, "ggml_backend_set_n_threads") == 0 ? (void *)setter : NULL;
}

static struct ggml_backend_reg registration = {
    .api_version = GGML_BACKEND_API_VERSION,
    .iface = {.get_name = registered_name, .get_device_count = device_count, .get_device = device_at,
              .get_proc_address = look_up},
};

// The library's one export.
ggml_backend_reg_t ggml_backend_init(void) {
    if (device.reg) return &registration;
    if (!ggml_matches()) return NULL;
    if (!tiermul_tier(&tier)) {
        GGML_LOG_ERROR("tiermul: %s\n", tier.text);
        return NULL;
    }
    device = twin = (struct ggml_backend_device){
        .iface = {.get_name = device_name, .get_description = description, .get_memory = memory, .get_type = kind,
                  .get_props = properties, .init_backend = backend_new, .get_buffer_type = buffer_type,
                  .supports_op = takes, .supports_buft = reads},
        .reg = &registration,
    };
    packing_type.device = &device;
    return &registration;
}
