// Working on values through their types, for scripts, files and tools.
//
// A call that takes a world refuses a `type` that is not a built one: from qn_component_get_info,
// qn_type_create or qn_type_primitive, or a part of one. The others also take a component's
// QN_TYPE. A value's strings and lists belong to the world's allocator.
#ifndef QUOIN_VALUE_H
#define QUOIN_VALUE_H

#include "type.h"

QN_BEGIN_DECLARATIONS

// Makes the default value, or a deep copy, in uninitialised memory. Release it with qn_value_free.
QN_API qn_status qn_value_init(const qn_world *world, const qn_type *type, void *value);
QN_API qn_status qn_value_copy(const qn_world *world, const qn_type *type, void *to,
                               const void *from);
QN_API void qn_value_free(const qn_world *world, const qn_type *type, void *value);

// Moves a value into uninitialised memory, and leaves `from` uninitialised.
QN_API void qn_value_move(const qn_type *type, void *to, void *from);

// Compares fields, never padding. Floats compare by their bits, and opaque structs by their bytes.
QN_API bool qn_value_equal(const qn_type *type, const void *a, const void *b);

// Calls `visit` for every entity reference in the value, null ones included, in field order.
QN_API void qn_value_visit_entities(const qn_type *type, void *value,
                                    void (*visit)(qn_entity *reference, void *context),
                                    void *context);

// Makes, in uninitialised memory, the value of another type that says the same. Fields are matched
// by name, then by former name, and the rest take their defaults; enumerators are matched by name;
// arrays and lists convert element by element. Fails, naming the field, on what does not fit.
QN_API qn_status qn_value_convert(const qn_world *world, const qn_type *to_type, void *to,
                                  const qn_type *from_type, const void *from);

// As qn_value_convert, but over a live value, whose other fields stay. After a failure some fields
// may be new, and the value can still be freed.
QN_API qn_status qn_value_overwrite(const qn_world *world, const qn_type *to_type, void *to,
                                    const qn_type *from_type, const void *from);

// The items of a list of that type, which may be foreign.
QN_API qn_list qn_list_view(const qn_type *type, const void *list);

// Replaces a string inside a value that the world owns. `text` may be the old string. For a
// foreign string use qn_scalar_write.
QN_API qn_status qn_string_set(const qn_world *world, qn_string *string, const char *text);

// Resizes a list inside a value that the world owns. `type` is the list's; new items take their
// defaults.
QN_API qn_status qn_list_resize(const qn_world *world, const qn_type *type, void *list,
                                size_t count);

typedef enum qn_scalar_kind {
    QN_SCALAR_NULL, // also the null entity
    QN_SCALAR_BOOL,
    QN_SCALAR_INT,
    QN_SCALAR_UINT,
    QN_SCALAR_REAL,
    QN_SCALAR_STRING, // also an enumerator's name
    QN_SCALAR_ENTITY,
} qn_scalar_kind;

// Any value that has no parts. It borrows its string.
typedef struct qn_scalar {
    qn_scalar_kind kind;
    union {
        bool boolean;
        int64_t integer;
        uint64_t natural;
        double real;
        const char *string;
        qn_entity entity;
    } as;
} qn_scalar;

#define QN_SCALAR_MAKER_(name, type, scalar_kind, member) \
    QN_INLINE qn_scalar name(type value) {                \
        qn_scalar scalar = {scalar_kind, {false}};        \
        scalar.as.member = value;                         \
        return scalar;                                    \
    }
QN_SCALAR_MAKER_(qn_scalar_bool, bool, QN_SCALAR_BOOL, boolean)
QN_SCALAR_MAKER_(qn_scalar_int, int64_t, QN_SCALAR_INT, integer)
QN_SCALAR_MAKER_(qn_scalar_uint, uint64_t, QN_SCALAR_UINT, natural)
QN_SCALAR_MAKER_(qn_scalar_real, double, QN_SCALAR_REAL, real)
QN_SCALAR_MAKER_(qn_scalar_string, const char *, QN_SCALAR_STRING, string)
QN_SCALAR_MAKER_(qn_scalar_entity, qn_entity, QN_SCALAR_ENTITY, entity)

// Reads a bool, number, enum, entity or string. Only a u64 above INT64_MAX gives QN_SCALAR_UINT.
// An enum gives its name, or its number if it has none. A null entity, and any type with parts,
// gives QN_SCALAR_NULL.
QN_API qn_scalar qn_scalar_read(const qn_type *type, const void *value);

// Overwrites such a value. It refuses a scalar of another kind, a number out of range, a fraction
// for an integer and an unknown enumerator; the message does not say where the value stands.
QN_API qn_status qn_scalar_write(const qn_world *world, const qn_type *type, void *value,
                                 qn_scalar scalar);

// Overwrites a bool, number, enum or string from text, which need not end in a zero byte. The type
// decides how the text reads, and no locale does. Numbers are rounded once, correctly; they may be
// decimal, 0x, 0o or 0b, or inf and nan with or without YAML's dot; `1e3` and `1.0` are integers
// too. Fails as qn_scalar_write does.
QN_API qn_status qn_scalar_parse(const qn_world *world, const qn_type *type, void *value,
                                 const char *text, size_t length);

// Writes a bool, number, enum or string as the shortest text that parses back to it, without
// quotes, and an entity as `#slot.generation` or `null`. Returns the length, as snprintf.
QN_API size_t qn_scalar_format(const qn_type *type, const void *value, char *buffer,
                               size_t capacity);

QN_END_DECLARATIONS

#endif
