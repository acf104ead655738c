/* Memory that lies in a nameless file, for what piles up in a long run and is seldom read. */
#ifndef TYTO_BASE_SPOOL_H
#define TYTO_BASE_SPOOL_H

#include "base/common.h"

struct spool;

/* NULL if the folder takes no file. */
struct spool *spool_open(const char *folder);
void spool_close(struct spool *spool);

/* Zeroed and aligned for any vector. NULL if the disk is full. */
void *spool_take(struct spool *spool, size_t bytes);

/* Gives the pages back to the system. Pointers stay valid, and read the file again. */
void spool_evict(const struct spool *spool);

#endif
