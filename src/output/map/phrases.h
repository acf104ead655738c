/* Words that a mapping's tables and its report share. */
#ifndef TYTO_OUTPUT_MAP_PHRASES_H
#define TYTO_OUTPUT_MAP_PHRASES_H

#include "result/map_result.h"

/* A doubt as one word for programs, and as its reason for people. Both are NULL for none. */
const char *doubt_name(tyto_doubt doubt);
const char *doubt_reason(tyto_doubt doubt);

/* Why a band has no rows. */
const char *empty_band_reason(const tyto_band *band);

enum { BANDS_NAME_SIZE = 128, TRAITS_NAME_SIZE = 256 };

/* The bands that an overall level covers, as "the octaves at 500 and 1000 Hz". */
void name_overall_bands(const struct case_record *record, char name[BANDS_NAME_SIZE]);
/* What else there is to say of a ranked source; often nothing. */
void name_traits(const struct case_record *record, const tyto_ranked_source *ranked,
                 char name[TRAITS_NAME_SIZE]);

/* Where the sources are sought, and how they move. */
void name_situation(const tyto_map_result *result, const struct case_record *record,
                    char name[BANDS_NAME_SIZE]);

#endif
