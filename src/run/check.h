/* Tests an input's array and its channels. */
#ifndef TYTO_RUN_CHECK_H
#define TYTO_RUN_CHECK_H

#include "result/check_result.h"

/* The check starts as zeros. */
tyto_status check_input(tyto_context *context, const tyto_input *input,
                        const tyto_check_options *options, tyto_check *check);

#endif
