#include "lua/runtime/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

qn_lua_line qn_lua_find_line(lua_State *L) {
    qn_lua_line line = {0};
    lua_Debug frame;
    for (int level = 0; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "l", &frame);
        // Neither a C function nor a stripped one has a line.
        if (frame.currentline > 0) {
            lua_getinfo(L, "S", &frame);
            line.number = frame.currentline;
            memcpy(line.source, frame.short_src, strlen(frame.short_src) + 1);
            break;
        }
    }
    return line;
}

qn_lua_location qn_lua_format_line(const qn_lua_line *line) {
    qn_lua_location location = {""};
    if (line->number > 0) {
        (void)snprintf(location.text, sizeof location.text, "%s:%d: ", line->source, line->number);
    }
    return location;
}

qn_lua_location qn_lua_where(lua_State *L) {
    qn_lua_line line = qn_lua_find_line(L);
    return qn_lua_format_line(&line);
}

void qn_lua_raise_top(lua_State *L) {
    lua_error(L);
    abort(); // never reached, but Lua does not declare that
}

void qn_lua_raise(lua_State *L, const char *format, ...) {
    char message[2 * QN_MAX_ERROR_TEXT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    lua_pushstring(L, message);
    qn_lua_raise_top(L);
}

void qn_lua_raise_unknown(lua_State *L, const char *what, const qn_suggestion *search) {
    if (search->nearest != NULL) {
        qn_lua_raise(L, "unknown %s '%.100s'; did you mean '%s'?", what, search->wanted,
                     search->nearest);
    }
    qn_lua_raise(L, "unknown %s '%.100s'", what, search->wanted);
}
