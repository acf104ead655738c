#include "base/parallel.h"

#include "base/common.h"

#include <omp.h>
#include <stdatomic.h>

struct loop {
    atomic_int next;
    int count;
    parallel_body body;
    void *data;
};

static _Thread_local bool is_shared;

static void drain(struct loop *loop, int worker) {
    for (int index = loop->next++; index < loop->count; index = loop->next++) {
        loop->body(loop->data, index, worker);
    }
}

static void drain_with_tasks(struct loop *loop, int workers) {
    for (int worker = 1; worker < workers; worker++) {
#pragma omp task firstprivate(loop, worker)
        drain(loop, worker);
    }
    drain(loop, 0);
#pragma omp taskwait
}

void parallel_for(int threads, int count, parallel_body body, void *data) {
    struct loop loop = {.next = 0, .count = count, .body = body, .data = data};
    if (is_shared) {
        drain_with_tasks(&loop, min_int(threads, count));
        return;
    }
#pragma omp parallel num_threads(threads)
    {
        omp_set_num_threads(1); /* what OpenBLAS asks; it lasts for this region only */
        is_shared = true;
        drain(&loop, omp_get_thread_num());
#pragma omp barrier
        is_shared = false;
    }
}

bool parallel_on_calling_thread(void) {
    return !is_shared || omp_get_thread_num() == 0;
}
