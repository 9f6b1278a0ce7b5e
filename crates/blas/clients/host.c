/* A program that the library's threads must not harm: `host LIBRARY CASE`. It exits with 0 if all is well. */
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tiermul_blas.h"

enum { SIDE = 256 };

static void *multiply(void *library) {
    static double a[SIDE * SIDE] = {3}, c[SIDE * SIDE];
    __typeof__(cblas_dgemm) *dgemm = dlsym(library, "cblas_dgemm");
    dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, a, SIDE, a, SIDE, 0, c, SIDE);
    assert(c[0] == 9);
    return NULL;
}

/* How many CPUs a worker may use, or 0 if there is none. */
static int cpus_of_a_worker(void) {
    DIR *threads = opendir("/proc/self/task");
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (struct dirent *entry; (entry = readdir(threads));) {
        int thread = atoi(entry->d_name);
        if (thread && thread != getpid()) sched_getaffinity(thread, sizeof cpus, &cpus);
    }
    closedir(threads);
    return CPU_COUNT(&cpus);
}

int main(int count, char **arguments) {
    assert(count == 3);
    const char *path = arguments[1], *name = arguments[2];
    /* Turns a hang into a failure. */
    alarm(120);
    void *library = dlopen(path, RTLD_NOW);
    assert(library);

    if (!strcmp(name, "load")) return dlclose(library);
    if (!strcmp(name, "unload")) {
        pthread_t caller;
        assert(!pthread_create(&caller, NULL, multiply, library) && !pthread_join(caller, NULL));
        assert(!dlclose(library));
        while (cpus_of_a_worker()) usleep(10000);
        return 0;
    }
    multiply(library);
    if (!strcmp(name, "exit")) pthread_exit(NULL);
    if (!strcmp(name, "signal")) {
        sigset_t term;
        int arrived;
        sigemptyset(&term);
        sigaddset(&term, SIGTERM);
        pthread_sigmask(SIG_BLOCK, &term, NULL);
        kill(getpid(), SIGTERM);
        return sigwait(&term, &arrived) || arrived != SIGTERM;
    }
    assert(!strcmp(name, "cpus"));
    printf("%d\n", cpus_of_a_worker());
    return 0;
}
