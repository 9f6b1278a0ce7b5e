// Refuses a ggml other than the one that this was built for. Its private structures change between version numbers,
// and sources without git have no commit, so the structures are probed too.
#include <stdio.h>
#include <string.h>

#include "layer.h"

// A stand-in for any of those structures, with room to spare. Every word is a harmless function, and one is marked.
static void *words[128];
static bool reached;

static void *unmarked(void) { return words; }

static void *marked(void) {
    reached = true;
    return words;
}

static void *mark(size_t offset) {
    for (size_t index = 0; index < sizeof words / sizeof *words; index++) words[index] = (void *)unmarked;
    words[offset / sizeof *words] = (void *)marked;
    reached = false;
    return words;
}

// Whether ggml's accessor finds the member where the header has it.
#define CALLS(type, member, accessor, ...) \
    ((void)accessor(mark(offsetof(struct type, iface.member)) __VA_OPT__(, ) __VA_ARGS__), reached)
#define READS(type, member, accessor) ((void *)accessor(mark(offsetof(struct type, member))) == (void *)marked)

static bool interfaces_match(void) {
    return CALLS(ggml_backend_reg, get_device, ggml_backend_reg_dev_get, 0) &&
           CALLS(ggml_backend_reg, get_proc_address, ggml_backend_reg_get_proc_address, "") &&
           READS(ggml_backend_device, reg, ggml_backend_dev_backend_reg) &&
           CALLS(ggml_backend_device, init_backend, ggml_backend_dev_init, NULL) &&
           CALLS(ggml_backend_device, get_buffer_type, ggml_backend_dev_buffer_type) &&
           CALLS(ggml_backend_device, supports_op, ggml_backend_dev_supports_op, NULL) &&
           CALLS(ggml_backend_device, supports_buft, ggml_backend_dev_supports_buft, NULL) &&
           READS(ggml_backend, device, ggml_backend_get_device) &&
           CALLS(ggml_backend, graph_compute, ggml_backend_graph_compute_async, NULL) &&
           READS(ggml_backend_buffer_type, device, ggml_backend_buft_get_device) &&
           CALLS(ggml_backend_buffer_type, alloc_buffer, ggml_backend_buft_alloc_buffer, 1) &&
           CALLS(ggml_backend_buffer_type, get_alignment, ggml_backend_buft_get_alignment) &&
           READS(ggml_backend_buffer, buft, ggml_backend_buffer_get_type) &&
           READS(ggml_backend_buffer, size, ggml_backend_buffer_get_size) &&
           CALLS(ggml_backend_buffer, clear, ggml_backend_buffer_clear, 0);
}

static bool tensors_match(void) {
    return READS(ggml_tensor, data, ggml_get_data) &&
           ggml_get_name((void *)words) == (char *)words + offsetof(struct ggml_tensor, name) &&
           strcmp(ggml_op_name(GGML_OP_MUL_MAT), "MUL_MAT") == 0 &&
           strcmp(ggml_op_name(GGML_OP_MUL_MAT_ID), "MUL_MAT_ID") == 0 &&
           strcmp(ggml_op_name(GGML_OP_TRANSPOSE), "TRANSPOSE") == 0;
}

// Git shortens a hash to various lengths, and ggml may add "-dirty".
static bool commits_agree(const char *theirs) {
    bool both_known = *BUILT_FOR_COMMIT && strncmp(theirs, "unknown", strlen("unknown")) != 0;
    return !both_known || strncmp(BUILT_FOR_COMMIT, theirs, strcspn(theirs, "-")) == 0;
}

bool ggml_matches(void) {
    const char *version = ggml_version ? ggml_version() : "unknown", *commit = ggml_commit ? ggml_commit() : "unknown";
    const char *difference = strcmp(version, BUILT_FOR_VERSION) != 0 ? "version"
                             : !commits_agree(commit)                ? "commit"
                             : !ggml_prec_get_src || !tensors_match() || !interfaces_match() ? "private interface"
                                                                                             : NULL;
    // Not through ggml's log, which some tools silence.
    if (difference) {
        fprintf(stderr,
                "tiermul: not loaded, since this ggml (%s, commit %s) has another %s than the one that it was built for "
                "(%s, commit %.9s). Run crates/ggml/build on this program's own sources.\n",
                version, commit, difference, BUILT_FOR_VERSION, *BUILT_FOR_COMMIT ? BUILT_FOR_COMMIT : "unknown");
    }
    return !difference;
}
