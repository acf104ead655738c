/* The parts of a self-contained page. */
#ifndef TYTO_OUTPUT_HTML_H
#define TYTO_OUTPUT_HTML_H

#include "base/text.h"

void html_begin(struct text *page, const char *title);
void html_end(struct text *page);

/* Escapes the text. `tag` may carry attributes, as in "p class=note". */
void html_element(struct text *page, const char *tag, const char *text);
void html_png(struct text *page, const struct text *png, const char *description);

void html_wav(struct text *page, const struct text *wav);
/* Empty unless the value is finite. */
void html_number_cell(struct text *page, int decimals, double value);
void html_warnings(struct text *page, const char *const *warnings, int count);

#endif
