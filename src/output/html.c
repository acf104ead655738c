#include "output/html.h"

#include "tyto/context.h"

#include <math.h>
#include <string.h>

static const char STYLE[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1a1c21;max-width:72rem;margin:2rem auto;"
    "padding:0 1.2rem}"
    "h1{font-size:1.7rem}h2{font-size:1.3rem;margin-top:2.5rem;border-bottom:2px solid #1a1c21}"
    "h1,h2,dd,li{overflow-wrap:anywhere}h3{margin:0 0 .4rem}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}"
    "th,td{padding:.2rem .7rem;text-align:right;border-bottom:1px solid #dcdee3}"
    "th{border-color:#1a1c21}a{color:#2966a3}"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:.1rem 1.5rem}"
    "dt,.note,footer{color:#616670}dd{margin:0}"
    "section{display:flex;flex-wrap:wrap;gap:1rem 2rem;align-items:flex-start;margin:2rem 0;"
    "break-inside:avoid}section>div{flex:1 1 18rem}img{width:42rem;max-width:100%}"
    ".wide img{width:100%}audio{width:100%}"
    ".warnings{background:#fff6e0;border-left:4px solid #e0a020;padding:.6rem 1rem .6rem 2rem}"
    "footer{margin-top:3rem}";

static void escape(struct text *page, const char *text) {
    while (*text) {
        size_t plain = strcspn(text, "&<>\"'");
        text_append(page, text, plain);
        text += plain;
        if (*text) {
            text_print(page, "&#%d;", *text++);
        }
    }
}

void html_element(struct text *page, const char *tag, const char *text) {
    text_print(page, "<%s>", tag);
    escape(page, text);
    text_print(page, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void html_begin(struct text *page, const char *title) {
    text_print(page, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
                     "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n");
    html_element(page, "title", title);
    text_print(page, "<style>%s</style>\n", STYLE);
    html_element(page, "h1", title);
}

void html_end(struct text *page) {
    text_print(page, "<footer>tyto %s</footer>\n</html>\n", tyto_version());
}

void html_number_cell(struct text *page, int decimals, double value) {
    if (isfinite(value)) {
        text_print(page, "<td>%.*f", decimals, value);
    } else {
        text_print(page, "<td>");
    }
}

void html_warnings(struct text *page, const char *const *warnings, int count) {
    for (int i = 0; i < count; i++) {
        text_print(page, "%s", i == 0 ? "<ul class=warnings>\n" : "");
        html_element(page, "li", warnings[i]);
    }
    text_print(page, "%s", count > 0 ? "</ul>\n" : "");
}

static void print_source(struct text *page, const char *type, const struct text *file) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    page->failed |= file->failed;
    text_print(page, " src=\"data:%s;base64,", type);
    for (size_t at = 0; at < file->length; at += 3) {
        size_t count = file->length - at < 3 ? file->length - at : 3;
        unsigned char bytes[3] = {0};
        memcpy(bytes, file->data + at, count);
        unsigned bits = (unsigned)bytes[0] << 16 | (unsigned)bytes[1] << 8 | bytes[2];
        char group[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i <= count; i++) {
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        }
        text_append(page, group, sizeof group);
    }
    text_print(page, "\"");
}

void html_png(struct text *page, const struct text *png, const char *description) {
    text_print(page, "<img alt=\"");
    escape(page, description);
    text_print(page, "\"");
    print_source(page, "image/png", png);
    text_print(page, ">\n");
}

void html_wav(struct text *page, const struct text *wav) {
    text_print(page, "<audio controls");
    print_source(page, "audio/wav", wav);
    text_print(page, "></audio>\n");
}
