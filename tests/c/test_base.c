/* The pool of threads, and memory in a file. */
#include "base/paged_file.h"
#include "base/parallel.h"
#include "check.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTER = 7, INNER = 40, THREADS = 3 };

struct tally {
    atomic_int visits[OUTER][INNER];
    atomic_int running, clashes;
};

struct row {
    struct tally *tally;
    int index;
    atomic_bool busy[THREADS];
};

static void visit(void *data, int index, int worker) {
    struct row *row = data;
    struct tally *tally = row->tally;
    tally->clashes += ++tally->running > THREADS;
    tally->clashes += atomic_exchange(&row->busy[worker], true);
    usleep(20);
    tally->visits[row->index][index]++;
    row->busy[worker] = false;
    tally->running--;
}

static void visit_row(void *data, int index, int worker) {
    (void)worker;
    parallel_for(THREADS, INNER, visit, &(struct row){.tally = data, .index = index});
}

static bool visits_all_once(void) {
    struct tally tally = {0};
    parallel_for(THREADS, OUTER, visit_row, &tally);
    bool once = tally.clashes == 0;
    for (int i = 0; i < OUTER * INNER; i++) {
        once &= tally.visits[i / INNER][i % INNER] == 1;
    }
    return once;
}

static void nested_loops_share_their_threads(void **state) {
    (void)state;
    for (int round = 0; round < 10; round++) {
        assert_true(visits_all_once());
    }
}

static void a_forked_child_runs_loops(void **state) {
    (void)state;
    assert_true(visits_all_once());
    pid_t child = fork();
    if (child == 0) {
        _exit(visits_all_once() ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void evicted_blocks_keep_their_bytes(void **state) {
    (void)state;
    const size_t sizes[] = {1, 0, 5000, 9 << 20, 64, 7 << 20, 3};
    unsigned char *block[COUNT_OF(sizes)];
    struct arena arena = {0};
    arena_use_file(&arena, "/no/such/folder");
    assert_null(arena.pages);
    arena_use_file(&arena, ".");
    assert_non_null(arena.pages);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        block[i] = NEW(&arena, unsigned char, sizes[i]);
        assert_int_equal((uintptr_t)block[i] % 64 + block[i][0], 0);
        memset(block[i], i + 1, sizes[i]);
    }
    paged_file_evict(arena.pages);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        for (size_t at = 0; at < sizes[i]; at += 4093) {
            assert_int_equal(block[i][at], i + 1);
        }
    }
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_share_their_threads),
        cmocka_unit_test(a_forked_child_runs_loops),
        cmocka_unit_test(evicted_blocks_keep_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
