// Values as one line of text, for people and for programs.
//
// Each call returns the length, as snprintf, and allocates nothing. What it writes is UTF-8 that is
// safe for a terminal: control characters and those that reorder a line are escaped, and bytes that
// are not UTF-8 become \ufffd.
#ifndef QUOIN_WORLD_ACCESS_PRINT_H
#define QUOIN_WORLD_ACCESS_PRINT_H

#include <quoin/component.h>

#define QN_MAX_PRINTED_PATH 4096 // bytes; an entity with a longer path is printed as its handle

typedef enum qn_print_style {
    QN_PRINT_PLAIN, // {hp: 30, foe: camp/chief}, with quotes only where they are needed
    QN_PRINT_JSON,  // {"hp":30,"foe":"camp/chief"}; also "NaN", "Infinity" and "-Infinity"
    // JSON that loses nothing in JavaScript: an entity is "#slot.generation", and a 64-bit integer
    // is a string of digits.
    QN_PRINT_EXACT,
} qn_print_style;

// A value of a built type. An entity is its path, so in a system this needs what qn_path does.
QN_API size_t qn_print_value(const qn_world *world, const qn_type *type, const void *value,
                             qn_print_style style, char *buffer, size_t capacity);

// An entity's value of a component, or its links as {to: target, fields...}, in a sequence if the
// relation has many targets. What the entity lacks is `null`.
QN_API size_t qn_print_component(const qn_world *world, qn_entity entity, qn_component component,
                                 qn_print_style style, char *buffer, size_t capacity);

// Any text: as a JSON string, or in the plain style without quotes whatever it holds.
QN_API size_t qn_print_text(const char *text, size_t length, qn_print_style style, char *buffer,
                            size_t capacity);

#endif
