/* Memory that lies in a nameless file, for what piles up in a long run and is seldom read. */
#ifndef TYTO_BASE_PAGED_FILE_H
#define TYTO_BASE_PAGED_FILE_H

#include "base/common.h"

struct paged_file;

/* NULL if the folder takes no file. */
struct paged_file *paged_file_open(const char *folder);
void paged_file_close(struct paged_file *pages);

/* Zeroed and aligned for any vector. NULL if the disk is full. */
void *paged_file_take(struct paged_file *pages, size_t bytes);

/* Gives the pages back to the system. Pointers stay valid, and read the file again. */
void paged_file_evict(const struct paged_file *pages);

#endif
