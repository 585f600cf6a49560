// Type descriptions: the one account of a value that scenes, scripts and tools all work from.
#ifndef QUOIN_TYPE_H
#define QUOIN_TYPE_H

#include "base.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_NAME 64             // bytes in the name of a type, field or enumerator
#define QN_MAX_TYPE_SIZE (1 << 24) // bytes in a value, without what its strings and lists hold
#define QN_MAX_TYPE_ALIGN 64
#define QN_MAX_TYPE_DEPTH 32
#define QN_MAX_TYPE_PARTS 16384 // fields and enumerators, those of nested types included

typedef enum qn_kind {
    QN_KIND_STRUCT, // with a size but no fields it is opaque; with neither, a tag
    QN_KIND_BOOL,
    QN_KIND_I8,
    QN_KIND_I16,
    QN_KIND_I32,
    QN_KIND_I64,
    QN_KIND_U8,
    QN_KIND_U16,
    QN_KIND_U32,
    QN_KIND_U64,
    QN_KIND_F32,
    QN_KIND_F64,
    QN_KIND_ENUM, // 32 bits, signed
    QN_KIND_ENTITY,
    QN_KIND_STRING,
    QN_KIND_ARRAY,
    QN_KIND_LIST,
} qn_kind;

// Text ending in a zero byte. Null may be given for the empty string, and is never given back.
typedef const char *qn_string;

// The layout of every list. One that you hand to the world needs no `capacity`.
typedef struct qn_list {
    void *items;
    uint32_t count;
    uint32_t capacity;
} qn_list;

// For what the fields do not describe. The world first does its own part (bytes, strings and
// lists) and then calls the hook, except that `free` comes first. A change that a hook makes to
// the world waits until the call is over.
//
// With `free` but no `copy`, a successful set hands the value over to the world, and the value
// cannot be cloned. `free` runs exactly once a value, on the stepping thread; `init` and `copy`
// may run on the thread of a system that queues a value.
typedef struct qn_hooks {
    void (*init)(void *value, void *context);                // completes a default value
    bool (*copy)(void *to, const void *from, void *context); // false: QN_ERROR_MEMORY
    void (*move)(void *to, void *from, void *context);       // `from` is not freed afterwards
    void (*free)(void *value, void *context);
    void *context;
} qn_hooks;

// The hooks that stand in for a C++ type's constructors and destructor, where those are not
// trivial. A world refuses the type unless it has them, or lies within a struct that has them.
typedef enum qn_needed_hook {
    QN_NEEDS_INIT = 1 << 0,
    QN_NEEDS_MOVE = 1 << 1,
    QN_NEEDS_FREE = 1 << 2,
    QN_NEEDS_VALUE = 1 << 3, // it has no default constructor, so nothing can make a default value
} qn_needed_hook;

// For bindings: a struct, array, list or string that another language makes and lays out, such as
// a C++ class or a std::vector. The world never handles such a value as bytes. It is saved and sent
// as the C type with the same fields is, and what the fields leave out is not.
//
// The description gives `size`, `align` and `defaults`, which is a live value
// that lasts as long as these functions. It has no hooks, and each of its parts is foreign too or
// owns nothing. A type that is not foreign gets the C type in place of a foreign part.
//
// A function that returns false has run out of memory, and has changed nothing.
typedef struct qn_foreign {
    bool (*create)(void *value);              // these three make a value in uninitialised memory
    bool (*copy)(void *to, const void *from); // null if it cannot be copied, as with hooks
    void (*move)(void *to, void *from);       // also ends `from`
    void (*destroy)(void *value);
    qn_list (*view)(const void *value); // a list's items, or a string's bytes before its last zero
    bool (*resize)(void *list, size_t count);
    bool (*assign)(void *string, const char *text, size_t length); // `text` may lie within it
} qn_foreign;

typedef struct qn_type qn_type;

typedef struct qn_field {
    const char *name;
    const qn_type *type;
    size_t offset;
    const void *default_value; // a value of the field's type; null: that type's own default
    size_t default_size;       // checked against the type unless zero
    const char *was;           // its former name, for converting older values
    double step;               // how finely the network sends it; zero: exactly
    bool not_saved;
    bool not_replicated;
} qn_field;

typedef struct qn_enumerator {
    const char *name;
    int32_t value;
} qn_enumerator;

typedef enum qn_trait {
    QN_TRAIT_BUILT = 1 << 0,    // made by a world, so the functions of value.h accept it
    QN_TRAIT_OWNS = 1 << 1,     // has strings, lists or hooks: a copy is more than its bytes
    QN_TRAIT_MOVES = 1 << 2,    // has a `move` hook
    QN_TRAIT_ENTITIES = 1 << 3, // refers to entities
    QN_TRAIT_OPAQUE = 1 << 4,   // has a struct whose fields are not listed
    QN_TRAIT_UNIQUE = 1 << 5,   // has a `free` hook without a `copy` hook
    QN_TRAIT_HOOKS = 1 << 6,    // has any hook, or is foreign
} qn_trait;

// QN_COMPONENT writes one of these for you. At run time, leave `size`, `align` and the fields'
// offsets zero and the world lays the type out as a C compiler would.
struct qn_type {
    qn_kind kind;
    const char *name; // required of a component
    size_t size;
    size_t align;
    size_t count; // of fields, of enumerators, or of an array's elements
    const qn_field *fields;
    const qn_enumerator *enumerators;
    const qn_type *element; // of an array or a list
    qn_hooks hooks;
    uint32_t traits; // set by the world: the qn_trait bits of this type and all within it
    // The value before any `init` hook. The world sets it, unless it is given for a foreign type or
    // an opaque struct.
    const void *defaults;
    uint32_t needed_hooks;     // qn_needed_hook bits, which the declaring macros work out
    const qn_foreign *foreign; // null for a type that is laid out as in C
};

// The built type of a bool, number, entity or string, named as in scenes ("f32"). Null for the
// other kinds. It lasts for ever and suits every world.
QN_API const qn_type *qn_type_primitive(qn_kind kind);

// Checks, lays out and copies a description without registering it, so that values of it can be
// made. Destroy it before the world, and after its values.
QN_API const qn_type *qn_type_create(const qn_world *world, const qn_type *description);
QN_API void qn_type_destroy(const qn_world *world, const qn_type *type);

// Whether two built types have the same size, fields, offsets and enumerators. Defaults, hooks and
// other options are left aside.
QN_API bool qn_type_same_layout(const qn_type *a, const qn_type *b);

// Finds a struct's field. Null if it has none of that name, which is no failure.
QN_API const qn_field *qn_type_field(const qn_type *type, const char *name, size_t length);

// Writes the type as a scene would: `{hp: f32, path: [Vec2]}`. Returns the length, as snprintf.
QN_API size_t qn_type_format(const qn_type *type, char *buffer, size_t capacity);

QN_END_DECLARATIONS

#endif
