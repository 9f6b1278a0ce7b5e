// What the Rust side offers, in src/bridge.rs. Nothing here depends on ggml's structures.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TIERMUL_ALIGNMENT 64

struct tiermul_store;

struct tiermul_tensor {
    // For a tensor with no memory yet, its offset in the one that it views.
    void *data;
    size_t bytes, ne[4], nb[4];
    uint32_t type;
};

struct tiermul_node {
    struct tiermul_tensor weights, rows, ids, output;
    const struct tiermul_store *stores[4];
    bool indexed, precise;
};

struct tiermul_threads {
    int count;
    // Calls the task on each thread, and waits for all. If it is null, tiermul uses a pool of its own.
    void (*share)(const struct tiermul_threads *threads, void (*task)(void *), void *argument);
    void *context;
};

struct tiermul_message {
    char text[256];
};

enum tiermul_status { TIERMUL_DONE, TIERMUL_NO_MEMORY, TIERMUL_FAILED };

// Gives the tier's name, or why there is none.
bool tiermul_tier(struct tiermul_message *message);

bool tiermul_takes(const struct tiermul_node *node, bool packable, bool in_graph);
enum tiermul_status tiermul_run(const struct tiermul_node *node, const struct tiermul_threads *threads,
                                struct tiermul_message *message);

// Null if memory is short.
struct tiermul_store *tiermul_store_new(size_t bytes);
void tiermul_store_free(struct tiermul_store *store);
void *tiermul_store_base(const struct tiermul_store *store);
// Sets a whole tensor, or returns false and changes nothing.
bool tiermul_store_pack(const struct tiermul_store *store, const struct tiermul_tensor *tensor, const void *from);
void tiermul_store_write(const struct tiermul_store *store, void *to, const void *from, size_t bytes);
void tiermul_store_read(const struct tiermul_store *store, void *to, const void *from, size_t bytes);
void tiermul_store_fill(const struct tiermul_store *store, uint8_t byte);
