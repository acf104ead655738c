/* The parts of a self-contained page. */
#ifndef TYTO_REPORT_HTML_H
#define TYTO_REPORT_HTML_H

#include "base/text.h"

void html_begin(struct text *page, const char *title);
void html_end(struct text *page);

/* Escapes the text. `tag` may carry attributes, as in "p class=note". */
void html_element(struct text *page, const char *tag, const char *text);
void html_png(struct text *page, const struct text *png, const char *description);

#endif
