/* A check as text and as files. */
#ifndef TYTO_OUTPUT_CHECK_H
#define TYTO_OUTPUT_CHECK_H

#include "base/text.h"
#include "result/check_result.h"

void print_check(struct text *text, const tyto_check *check, tyto_format format);

/* Claims the files there and, if it `saves`, writes them. */
tyto_status visit_check_folder(tyto_context *context, const tyto_check *check, const char *folder,
                               bool saves);

#endif
