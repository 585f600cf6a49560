#include "transport/link/end.h"

#include <stdarg.h>
#include <stdio.h>

void qn_end_explain(link_end *end, const char *format, ...) {
    char text[2 * QN_MAX_REASON];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    end->reason = qn_reason_from_text(text, "");
}
