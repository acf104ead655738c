/* Files that are part of the library. */
#ifndef TYTO_BASE_EMBED_H
#define TYTO_BASE_EMBED_H

/* Places the file between `symbol` and `symbol`_end, where a terminator follows. Its own section
 * lets the linker drop it if it is not used. */
#define EMBED_FILE(symbol, path)                                                                   \
    __asm__(".pushsection .rodata." #symbol ",\"a\"\n.balign 8\n" #symbol ":\n.incbin \"" path     \
            "\"\n" #symbol "_end:\n.byte 0\n.popsection");                                         \
    extern const char(symbol)[] __attribute__((visibility("hidden"))),                             \
        symbol##_end[] __attribute__((visibility("hidden")))

#endif
