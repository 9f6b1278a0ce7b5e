// Runs products on the CPU backend's threads. Those spin between its parts of a graph, so a second pool
// would fight them for cores.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "ggml-cpu.h"
#include "layer.h"

// With OpenMP, the entry to the runtime that ggml itself uses. GCC's and LLVM's both have it.
static void (*parallel)(void (*task)(void *), void *argument, unsigned threads, unsigned flags);

static void share_by_openmp(const struct tiermul_threads *threads, void (*task)(void *), void *argument) {
    parallel(task, argument, (unsigned)threads->count, 0);
}

// Without it ggml has a pool, which runs only graphs.
static __typeof__(ggml_graph_plan) *plan_graph;
static __typeof__(ggml_graph_compute) *compute_graph;

bool cpu_takes(const struct ggml_tensor *op) {
    return compute_graph && ggml_backend_dev_supports_op(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU), op);
}

enum ggml_status cpu_compute(const struct tiermul_threads *threads, struct ggml_tensor *op) {
    struct ggml_cgraph graph = {.size = 1, .n_nodes = 1, .nodes = &op};
    struct ggml_cplan plan = plan_graph(&graph, threads->count, threads->context);
    if (plan.work_size > 0 && !(plan.work_data = malloc(plan.work_size))) return GGML_STATUS_ALLOC_FAILED;
    enum ggml_status status = compute_graph(&graph, &plan);
    free(plan.work_data);
    return status;
}

struct work {
    void (*task)(void *);
    void *argument;
};

static void do_work(struct ggml_tensor *, int, int, void *work) {
    ((struct work *)work)->task(((struct work *)work)->argument);
}

// If this fails, tiermul does the work on the calling thread.
static void share_by_pool(const struct tiermul_threads *threads, void (*task)(void *), void *argument) {
    struct work work = {task, argument};
    struct ggml_tensor op = {.op = GGML_OP_CUSTOM, .ne = {1, 1, 1, 1}, .flags = GGML_TENSOR_FLAG_COMPUTE};
    struct ggml_custom_op_params call = {.fun = do_work, .n_tasks = GGML_N_TASKS_MAX, .userdata = &work};
    ggml_set_op_params(&op, &call, sizeof call);
    cpu_compute(threads, &op);
}

// llama.cpp names its pool only to the CPU backend, before each graph, and then tells every backend the count.
// So that call is relayed through here.
static void *(*cpu_look_up)(ggml_backend_reg_t, const char *);
static __typeof__(ggml_backend_cpu_set_threadpool) *cpu_set_pool;
static _Thread_local ggml_threadpool_t named_pool;

static void set_pool(ggml_backend_t cpu, ggml_threadpool_t pool) {
    named_pool = pool;
    cpu_set_pool(cpu, pool);
}

static void *look_up(ggml_backend_reg_t cpu, const char *name) {
    return strcmp(name, "ggml_backend_cpu_set_threadpool") == 0 ? (void *)set_pool : cpu_look_up(cpu, name);
}

static void find(void) {
    ggml_backend_reg_t cpu = ggml_backend_reg_by_name("CPU");
    Dl_info found;
    if (!cpu || !dladdr((void *)cpu->iface.get_proc_address, &found)) return;
    void *library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library || !(plan_graph = dlsym(library, "ggml_graph_plan"))) return;
    compute_graph = dlsym(library, "ggml_graph_compute");
    cpu_set_pool = dlsym(library, "ggml_backend_cpu_set_threadpool");
    parallel = dlsym(library, "GOMP_parallel");
    if (!parallel && compute_graph && cpu_set_pool) {
        cpu_look_up = cpu->iface.get_proc_address;
        cpu->iface.get_proc_address = look_up;
    }
}

void threads_find(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find);
}

// With neither OpenMP nor a pool, ggml's threads end with each of its parts, and leave the cores to tiermul's own.
struct tiermul_threads threads_for(int count) {
    ggml_threadpool_t pool = named_pool;
    named_pool = NULL;
    return (struct tiermul_threads){count, parallel ? share_by_openmp : pool ? share_by_pool : NULL, pool};
}
