/* What a check found. */
#ifndef TYTO_RESULT_CHECK_RESULT_H
#define TYTO_RESULT_CHECK_RESULT_H

#include "input/channel_test.h"
#include "result/origin.h"

struct tyto_check {
    struct arena arena;
    tyto_check_findings findings;
    const char *files[2]; /* that were read */
    struct origin origin;
    const char *input;     /* valid UTF-8 */
    struct geometry array; /* a microphone for each channel */
    struct csm csm;
    double unit_power;   /* at 0 dB */
    const char *verdict; /* on the geometry, in words; NULL without a source */
};

#endif
