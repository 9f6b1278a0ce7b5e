// The buffer type that packs weights as they are set. It is not host memory to ggml, which therefore never reads it directly.
#include "layer.h"

struct tiermul_tensor describe(const struct ggml_tensor *tensor) {
    struct tiermul_tensor described = {
        .data = tensor->data ? tensor->data : (void *)tensor->view_offs,
        .bytes = ggml_nbytes(tensor),
        .type = tensor->type,
    };
    _Static_assert(GGML_MAX_DIMS == 4, "the bridge has four axes");
    for (int axis = 0; axis < 4; axis++) {
        described.ne[axis] = (size_t)tensor->ne[axis];
        described.nb[axis] = tensor->nb[axis];
    }
    return described;
}

static void release(ggml_backend_buffer_t buffer) { tiermul_store_free(buffer->context); }

static void *base(ggml_backend_buffer_t buffer) { return tiermul_store_base(buffer->context); }

static void set(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, const void *from, size_t offset, size_t bytes) {
    struct tiermul_tensor whole = describe(tensor);
    bool packable = buffer->usage == GGML_BACKEND_BUFFER_USAGE_WEIGHTS && bytes == whole.bytes;
    if (!packable || !tiermul_store_pack(buffer->context, &whole, from)) {
        tiermul_store_write(buffer->context, (char *)tensor->data + offset, from, bytes);
    }
}

static void get(ggml_backend_buffer_t buffer, const struct ggml_tensor *tensor, void *to, size_t offset, size_t bytes) {
    tiermul_store_read(buffer->context, to, (const char *)tensor->data + offset, bytes);
}

static void clear(ggml_backend_buffer_t buffer, uint8_t byte) { tiermul_store_fill(buffer->context, byte); }

static ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t bytes) {
    struct ggml_backend_buffer_i calls = {
        .free_buffer = release, .get_base = base, .set_tensor = set, .get_tensor = get, .clear = clear};
    struct tiermul_store *store = tiermul_store_new(bytes);
    if (!store) {
        GGML_LOG_ERROR("tiermul: no memory for a buffer of %zu bytes\n", bytes);
        return NULL;
    }
    return ggml_backend_buffer_init(type, calls, store, bytes);
}

static const char *name(ggml_backend_buffer_type_t) { return "tiermul"; }

static size_t alignment(ggml_backend_buffer_type_t) { return TIERMUL_ALIGNMENT; }

struct ggml_backend_buffer_type packing_type = {
    .iface = {.get_name = name, .alloc_buffer = allocate, .get_alignment = alignment},
};
