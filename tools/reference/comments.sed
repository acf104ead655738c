# Marks the headers' plain comments for Doxygen, so that the headers need no markup of their own.

# Doxygen would take a star after the one that begins a line for a bullet.
s|^( *\* )\* |\1`*` |
# The first comment describes the file.
1s|^/\* |/** @file\n@brief |
# A comment after a declaration describes that one.
s|^( *[^ *].*)/\* |\1/**< |
# Any other describes the next.
s|^( *)/\* |\1/** |
