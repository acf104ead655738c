/* The threads sleep between loops. OpenMP's spin, which on a busy machine multiplies the processor
 * time, and a library cannot turn that off. */
#include "base/parallel.h"

#include "base/common.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* An outermost loop and those inside it share this many threads. */
struct team {
    int threads, engaged;
    pthread_t caller;
};

struct loop {
    struct loop *older;
    struct team *team;
    atomic_int next;
    int count;
    parallel_body body;
    void *data;
    int workers, joined, running; /* These count the threads that may run it, have and still do. */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct loop *newest;
    int threads;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static _Thread_local struct team *own_team;

static void drain(struct loop *loop, int worker) {
    for (int index = loop->next++; index < loop->count; index = loop->next++) {
        loop->body(loop->data, index, worker);
    }
}

/* An idle thread takes the oldest loop with work left, whose pieces are the largest. One that
 * waits for a loop takes only newer ones of its team, lest a long piece keep it from its own. */
static struct loop *open_loop(const struct loop *awaited) {
    struct loop *found = NULL;
    for (struct loop *loop = pool.newest; loop != awaited; loop = loop->older) {
        bool admits =
            awaited ? loop->team == awaited->team : loop->team->engaged < loop->team->threads;
        if (admits && loop->joined < loop->workers && loop->next < loop->count) {
            found = loop;
        }
    }
    return found;
}

/* The pool is locked before and after. */
static void help_or_sleep(const struct loop *awaited) {
    struct loop *loop = open_loop(awaited);
    if (!loop) {
        pthread_cond_wait(&pool.changed, &pool.lock);
        return;
    }
    int worker = loop->joined++;
    loop->running++;
    loop->team->engaged += !awaited;
    own_team = loop->team;
    pthread_mutex_unlock(&pool.lock);
    drain(loop, worker);
    pthread_mutex_lock(&pool.lock);
    loop->team->engaged -= !awaited;
    if (--loop->running == 0) {
        pthread_cond_broadcast(&pool.changed);
    }
}

static void *serve(void *unused) {
    omp_set_num_threads(1);
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        help_or_sleep(NULL);
    }
    return unused;
}

/* A child has none of the pool's threads, and one of them may have held the lock. */
static void empty_pool(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.changed, NULL);
    pool.newest = NULL;
    pool.threads = 0;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, empty_pool);
}

/* If a thread cannot be started, the others do its share. */
static void grow_pool(int threads) {
    for (pthread_t thread; pool.threads < threads; pool.threads++) {
        if (pthread_create(&thread, NULL, serve, NULL) != 0) {
            return;
        }
        pthread_detach(thread);
    }
}

static void share(struct loop *loop) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&pool.lock);
    grow_pool(loop->team->threads - 1);
    loop->older = pool.newest;
    pool.newest = loop;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.changed);

    drain(loop, 0);

    pthread_mutex_lock(&pool.lock);
    loop->running--;
    while (loop->running > 0) {
        help_or_sleep(loop);
    }
    struct loop **link = &pool.newest;
    while (*link != loop) {
        link = &(*link)->older;
    }
    *link = loop->older;
    pthread_mutex_unlock(&pool.lock);
}

void parallel_for(int threads, int count, parallel_body body, void *data) {
    struct team *outer = own_team,
                team = {.threads = threads, .engaged = 1, .caller = pthread_self()};
    own_team = outer ? outer : &team;
    struct loop loop = {.team = own_team,
                        .count = count,
                        .body = body,
                        .data = data,
                        .workers = min_int(min_int(threads, own_team->threads), count),
                        .joined = 1,
                        .running = 1};
    /* OpenBLAS asks OpenMP how many threads to start. */
    int blas_threads = omp_get_max_threads();
    omp_set_num_threads(1);
    if (loop.workers > 1) {
        share(&loop);
    } else {
        drain(&loop, 0);
    }
    omp_set_num_threads(blas_threads);
    own_team = outer;
}

bool parallel_on_calling_thread(void) {
    return !own_team || pthread_equal(own_team->caller, pthread_self());
}
