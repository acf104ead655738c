#ifndef TYTO_BASE_PARALLEL_H
#define TYTO_BASE_PARALLEL_H

#include <stdbool.h>

/* `worker` is below the loop's thread count and unique among running calls, so it can pick
 * scratch memory. Worker 0 is the calling thread. */
typedef void (*parallel_body)(void *data, int index, int worker);

/* Runs body for each index below count. Loops may nest: threads that run out of outer work
 * help with the inner loops. BLAS calls inside a body stay on their own thread. */
void parallel_for(int threads, int count, parallel_body body, void *data);

/* Whether this is the thread that began the outermost loop, or no loop runs. */
bool parallel_on_calling_thread(void);

#endif
