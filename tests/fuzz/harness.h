/* Each fuzzer reads one file, which the harness makes of libFuzzer's bytes. */
#ifndef TYTO_TESTS_FUZZ_HARNESS_H
#define TYTO_TESTS_FUZZ_HARNESS_H

#include "base/arena.h"
#include "base/context.h"

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
