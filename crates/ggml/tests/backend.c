// What test-backend-ops doesn't reach: packed weights, the scheduler's choices, failures, and whose threads do the work.
// Usage: backend LIBRARY [--brief], which stops after the threads.
#define _GNU_SOURCE
#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "ggml-alloc.h"
#include "ggml-backend.h"
#include "ggml-cpu.h"

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d, %s: not %s\n", __LINE__, subject, #condition), exit(1)))

typedef struct ggml_tensor *Tensor;

enum { DEPTH = 512, COLUMNS = 37, EXPERTS = 4, THREADS = 2 };

static const char *subject = "start";
static ggml_backend_dev_t device;
static ggml_backend_t ours, cpu;
static ggml_threadpool_t pool;
static struct ggml_context *context;
static ggml_backend_buffer_t buffers[64];
static int buffer_count;

static void begin(const char *name) {
    while (buffer_count) ggml_backend_buffer_free(buffers[--buffer_count]);
    ggml_free(context);
    context = ggml_init((struct ggml_init_params){.mem_size = 16 << 20, .no_alloc = true});
    subject = name;
}

static Tensor place(Tensor tensor, ggml_backend_buffer_type_t type) {
    ggml_backend_buffer_t buffer = buffers[buffer_count++] = ggml_backend_buft_alloc_buffer(type, ggml_nbytes(tensor));
    CHECK(ggml_backend_tensor_alloc(buffer, tensor, ggml_backend_buffer_get_base(buffer)) == GGML_STATUS_SUCCESS);
    return tensor;
}

static Tensor in_host(Tensor tensor) { return place(tensor, ggml_backend_cpu_buffer_type()); }

static Tensor drawn(enum ggml_type type, int64_t depth, int64_t rows, int64_t matrices) {
    Tensor tensor = in_host(ggml_new_tensor_3d(context, type, depth, rows, matrices));
    float *values = malloc(sizeof(float) * depth * rows * matrices), *importance = malloc(sizeof(float) * depth);
    for (int64_t index = 0; index < depth * rows * matrices; index++) values[index] = 2 * drand48() - 1;
    for (int64_t index = 0; index < depth; index++) importance[index] = 1;
    ggml_quantize_chunk(type, values, tensor->data, 0, rows * matrices, depth, importance);
    free(values);
    free(importance);
    return tensor;
}

// A copy in the backend's buffer, set as llama.cpp's loader does it.
static Tensor loaded(Tensor plain) {
    Tensor tensor = place(ggml_dup_tensor(context, plain), ggml_backend_dev_buffer_type(device));
    ggml_backend_buffer_set_usage(tensor->buffer, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    ggml_backend_tensor_set(tensor, plain->data, 0, ggml_nbytes(plain));
    return tensor;
}

static Tensor decoded(Tensor plain) {
    if (plain->type == GGML_TYPE_F32) return plain;
    Tensor floats = in_host(ggml_new_tensor(context, GGML_TYPE_F32, 4, plain->ne));
    ggml_get_type_traits(plain->type)->to_float(plain->data, floats->data, ggml_nelements(plain));
    return floats;
}

// Packed weights leave the end of their place as it was allocated.
static bool is_packed(Tensor tensor, Tensor plain) {
    size_t last = ggml_nbytes(plain) - plain->nb[1];
    return memcmp((char *)tensor->data + last, (char *)plain->data + last, plain->nb[1]) != 0;
}

static bool reads_back(Tensor tensor, Tensor plain, size_t offset, size_t bytes) {
    char *copy = malloc(bytes + 1);
    ggml_backend_tensor_get(tensor, copy + 1, offset, bytes);
    bool same = memcmp(copy + 1, (char *)plain->data + offset, bytes) == 0;
    free(copy);
    return same;
}

static struct ggml_cgraph *graph_of(Tensor op) {
    struct ggml_cgraph *graph = ggml_new_graph_custom(context, 32, false);
    ggml_build_forward_expand(graph, op);
    return graph;
}

// Computes it through the scheduler, which must give it to that backend. The caller frees the result.
static float *scheduled(Tensor op, ggml_backend_t expected) {
    ggml_backend_sched_t scheduler = ggml_backend_sched_new((ggml_backend_t[]){ours, cpu}, NULL, 2, 32, false, true);
    CHECK(ggml_backend_sched_graph_compute(scheduler, graph_of(op)) == GGML_STATUS_SUCCESS);
    CHECK(ggml_backend_sched_get_tensor_backend(scheduler, op) == expected);
    CHECK(ggml_backend_buffer_is_host(op->buffer));
    float *result = memcpy(malloc(ggml_nbytes(op)), op->data, ggml_nbytes(op));
    ggml_backend_sched_free(scheduler);
    return result;
}

// The squared error of `op` on that backend, over the square of `reference` on the CPU's.
static double error(Tensor op, ggml_backend_t expected, Tensor reference) {
    float *found = scheduled(op, expected);
    CHECK(ggml_backend_graph_compute(cpu, graph_of(in_host(reference))) == GGML_STATUS_SUCCESS);
    double wrong = 0, all = 0;
    for (int64_t index = 0; index < ggml_nelements(op); index++) {
        double right = ((float *)reference->data)[index];
        wrong += pow(found[index] - right, 2);
        all += right * right;
    }
    free(found);
    return wrong / all;
}

// Rounding rows to 8 bits costs about 1.5e-5, and f32's own rounding about 1e-13.
static const double ROUNDED = 1e-4, PRECISE = 1e-10;

static void packs(enum ggml_type type) {
    begin(ggml_type_name(type));
    Tensor plain = drawn(type, DEPTH, COLUMNS, EXPERTS), w = loaded(plain), floats = decoded(plain);
    size_t bytes = ggml_nbytes(w), row = w->nb[1];
    CHECK(reads_back(w, plain, 0, bytes) && reads_back(w, plain, row + 3, 2 * row) && reads_back(w, plain, bytes - 1, 1));

    for (int tokens = 1; tokens < 30; tokens += 18) {
        Tensor x = drawn(GGML_TYPE_F32, DEPTH, tokens, 2 * EXPERTS), precise = ggml_mul_mat(context, w, x);
        CHECK(error(ggml_mul_mat(context, w, x), ours, ggml_mul_mat(context, floats, x)) < ROUNDED);
        ggml_prec_set_src(precise, GGML_PREC_BF16, 1);
        CHECK(error(precise, ours, ggml_mul_mat(context, floats, x)) < PRECISE);
    }
    Tensor half = drawn(GGML_TYPE_F16, DEPTH, 3, EXPERTS);
    CHECK(error(ggml_mul_mat(context, w, half), ours, ggml_mul_mat(context, floats, decoded(half))) < ROUNDED);

    Tensor ids = in_host(ggml_new_tensor_2d(context, GGML_TYPE_I32, 4, 3));
    memcpy(ids->data, (int32_t[]){-1, 3, 0, 1, 2, 0, 3, 1, 1, -1, -1, 2}, ggml_nbytes(ids));
    for (int rows = 1; rows <= 4; rows *= 2) {
        Tensor x = drawn(GGML_TYPE_F32, DEPTH, rows, 3), precise = ggml_mul_mat_id(context, w, x, ids);
        CHECK(error(ggml_mul_mat_id(context, w, x, ids), ours, ggml_mul_mat_id(context, floats, x, ids)) < ROUNDED);
        ggml_prec_set_src(precise, GGML_PREC_F32, 1);
        CHECK(error(precise, ours, ggml_mul_mat_id(context, floats, x, ids)) < PRECISE);
    }
    CHECK(is_packed(w, plain));

    Tensor x = drawn(GGML_TYPE_F32, DEPTH, 3, 1), part = ggml_view_2d(context, w, DEPTH, 5, 2 * row, row);
    Tensor same_part = ggml_view_2d(context, floats, DEPTH, 5, 2 * floats->nb[1], floats->nb[1]);
    CHECK(ggml_backend_view_init(same_part) == GGML_STATUS_SUCCESS);
    CHECK(error(ggml_mul_mat(context, part, x), ours, ggml_mul_mat(context, same_part, x)) < ROUNDED);
    CHECK(!is_packed(w, plain) && reads_back(w, plain, 0, bytes));
}

static void keeps_what_is_set(void) {
    begin("writes");
    Tensor first = drawn(GGML_TYPE_Q4_0, DEPTH, COLUMNS, 1), second = drawn(GGML_TYPE_Q4_0, DEPTH, COLUMNS, 1), w = loaded(first);
    size_t bytes = ggml_nbytes(w);
    ggml_backend_tensor_set(w, second->data, 0, bytes);
    CHECK(is_packed(w, second) && reads_back(w, second, 0, bytes));
    ggml_backend_tensor_set(w, first->data, 1001, 7);
    memcpy((char *)second->data + 1001, first->data, 7);
    CHECK(reads_back(w, second, 0, bytes));
    ggml_backend_tensor_set(w, first->data, 0, bytes);
    ggml_backend_buffer_clear(w->buffer, 9);
    memset(first->data, 9, bytes);
    CHECK(reads_back(w, first, 0, bytes));

    // The loader's source reads the same afterwards, whatever kind of memory it is.
    for (int shared = 0; shared < 2; shared++) {
        void *source = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (shared ? MAP_SHARED : MAP_PRIVATE), -1, 0);
        mprotect(memcpy(source, second->data, bytes), bytes, PROT_READ);
        ggml_backend_tensor_set(w, source, 0, bytes);
        CHECK(memcmp(source, second->data, bytes) == 0);
        munmap(source, bytes);
    }
}

static void leaves_the_rest(void) {
    begin("the gate");
    Tensor plain = drawn(GGML_TYPE_F32, DEPTH, DEPTH, 1), w = loaded(plain);
    Tensor one = drawn(GGML_TYPE_F32, DEPTH, 1, 1), many = drawn(GGML_TYPE_F32, DEPTH, 64, 1);
    free(scheduled(ggml_mul_mat(context, plain, one), cpu));
    free(scheduled(ggml_mul_mat(context, plain, many), ours));
    CHECK(error(ggml_sqr(context, w), cpu, ggml_sqr(context, plain)) == 0 && is_packed(w, plain));
    CHECK(error(ggml_mul_mat(context, many, w), ours, ggml_mul_mat(context, many, plain)) < PRECISE);
    Tensor hinted = ggml_mul_mat(context, plain, many);
    ggml_mul_mat_set_hint(hinted, GGML_HINT_SRC0_IS_HADAMARD);
    free(scheduled(hinted, cpu));
}

static void reports_failures(void) {
    begin("failures");
    CHECK(!ggml_backend_buft_alloc_buffer(ggml_backend_dev_buffer_type(device), SIZE_MAX / 4));
    Tensor w = drawn(GGML_TYPE_F16, 2048, 512, 1), x = drawn(GGML_TYPE_F32, 2048, 1, 512);
    struct ggml_cgraph *graph = graph_of(in_host(ggml_mul_mat(context, w, x)));

    // With no more address space, and the heap's spare room used up.
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){0, usual.rlim_max});
    void **held = NULL;
    for (void **next; (next = malloc(4096)); held = next) *next = held;
    enum ggml_status status = ggml_backend_graph_compute(ours, graph);
    setrlimit(RLIMIT_AS, &usual);
    for (void **next; held; held = next) next = *held, free(held);
    CHECK(status == GGML_STATUS_ALLOC_FAILED);
    CHECK(ggml_backend_graph_compute(ours, graph) == GGML_STATUS_SUCCESS);

    Tensor ids = in_host(ggml_new_tensor_2d(context, GGML_TYPE_I32, 1, 512));
    memset(ids->data, 1, ggml_nbytes(ids));
    CHECK(ggml_backend_graph_compute(ours, graph_of(in_host(ggml_mul_mat_id(context, w, x, ids)))) == GGML_STATUS_FAILED);
}

// In the order of llama.cpp's calls.
static void use_threads(int count) {
    ggml_backend_reg_t theirs = ggml_backend_reg_by_name("CPU"), own = ggml_backend_dev_backend_reg(device);
    __typeof__(ggml_backend_cpu_set_threadpool) *set_pool =
        ggml_backend_reg_get_proc_address(theirs, "ggml_backend_cpu_set_threadpool");
    set_pool(cpu, pool);
    ((ggml_backend_set_n_threads_t)ggml_backend_reg_get_proc_address(own, "ggml_backend_set_n_threads"))(ours, count);
    ggml_backend_cpu_set_n_threads(cpu, count);
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void borrows_threads(void) {
    begin("threads");
    Tensor w = loaded(drawn(GGML_TYPE_Q8_0, 2048, 2048, 1)), x = drawn(GGML_TYPE_F32, 2048, 2048, 1);
    struct ggml_cgraph *graph = graph_of(in_host(ggml_mul_mat(context, w, x)));
    for (int count = 1; count <= THREADS; count++) {
        use_threads(count);
        double all = -seconds(CLOCK_PROCESS_CPUTIME_ID), own = -seconds(CLOCK_THREAD_CPUTIME_ID);
        CHECK(ggml_backend_graph_compute(ours, graph) == GGML_STATUS_SUCCESS);
        all += seconds(CLOCK_PROCESS_CPUTIME_ID), own += seconds(CLOCK_THREAD_CPUTIME_ID);
        CHECK((own < 0.9 * all) == (count > 1));
    }
    int threads = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) threads += task->d_name[0] != '.';
    closedir(tasks);
    CHECK(threads == THREADS);
}

int main(int count, char **arguments) {
    CHECK(count >= 2 && ggml_backend_load(arguments[1]));
    device = ggml_backend_dev_by_name("tiermul");
    CHECK(device && ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_ACCEL);
    ours = ggml_backend_dev_init(device, NULL);
    cpu = ggml_backend_cpu_init();
    // First, while no scratch is reserved.
    reports_failures();

    // Its workers don't spin, so their time is work, and a busy machine isn't slowed.
    struct ggml_threadpool_params options = ggml_threadpool_params_default(THREADS);
    options.poll = 0;
    pool = ggml_threadpool_new(&options);
    borrows_threads();
    puts("failures and threads: passed");
    if (count > 2) return 0;
    keeps_what_is_set();
    leaves_the_rest();
    int types = 0;
    for (enum ggml_type type = 0; type < GGML_TYPE_COUNT; type++) {
        if (ggml_blck_size(type) == 0) continue;
        Tensor w = ggml_new_tensor_2d(context, type, DEPTH, 1), x = ggml_new_tensor_2d(context, GGML_TYPE_F32, DEPTH, 1);
        if (!ggml_backend_dev_supports_op(device, ggml_mul_mat(context, w, x))) continue;
        packs(type);
        types++;
    }
    CHECK(types == 28);
    printf("packed weights of %d types, writes and the gate: passed\n", types);
}
