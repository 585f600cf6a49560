// Users' names and reasons come from elsewhere and end up in logs and terminals, so they are UTF-8
// without control characters.
#ifndef QUOIN_TRANSPORT_TOKEN_PRINTABLE_H
#define QUOIN_TRANSPORT_TOKEN_PRINTABLE_H

#include <quoin/encode.h>

bool qn_printable_check(const char *text);

// Copies the whole characters that fit in `size` with a zero byte, up to the end or a zero byte. A
// question mark stands for each that is not printable.
void qn_printable_copy(char *to, size_t size, qn_bytes text);

#endif
