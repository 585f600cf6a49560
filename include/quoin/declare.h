// Declaring types in C. Each declaration stands at file scope, and may stand in a header.
//
// A world refuses a C++ type that cannot be moved as bytes until it has hooks; see qn_needed_hook.
#ifndef QUOIN_DECLARE_H
#define QUOIN_DECLARE_H

#include "detail/macros.h"

// Declares the struct T and its description, with 1 to 32 fields:
//
//     QN_COMPONENT(Route, (float, speed), (float, history, 8), (Vec2, points, QN_LIST));
//
// A field's type is bool, int8_t to uint64_t, int, unsigned, float, double, qn_entity, qn_string,
// or any type declared with these macros, registered or not. A list is laid out as qn_list.
#define QN_COMPONENT(T, ...)                 \
    typedef struct T {                       \
        QN_EACH_(QN_MEMBER_, T, __VA_ARGS__) \
    } T;                                     \
    typedef T qn_c_type_##T;                 \
    QN_DESCRIBE_FIELDS_(T, __VA_ARGS__)
#define QN_LIST() ~, ~

// Describes some or all fields of a struct type that is declared elsewhere. A field that is
// described with another type than it has does not compile. Integers of one size and sign count as
// one type, and an enum as an integer of its size. A list has the members of qn_list.
#define QN_REFLECT(T, ...)              \
    typedef T qn_c_type_##T;            \
    QN_EACH_(QN_CHECK_, T, __VA_ARGS__) \
    QN_DESCRIBE_FIELDS_(T, __VA_ARGS__)

// Describes a type that is declared elsewhere as bytes: it can be stored, but not looked into.
#define QN_OPAQUE(T)         \
    typedef T qn_c_type_##T; \
    QN_DESCRIBE_(T, sizeof(T), 0, NULL)

// Declares a component, or a relation, that has no data.
#define QN_TAG(T)                               \
    typedef struct qn_c_type_##T qn_c_type_##T; \
    struct qn_c_type_##T {                      \
        char unused;                            \
    };                                          \
    QN_DESCRIBE_(T, 0, 0, NULL)

// QN_ENUM(Mood, calm, angry) declares the enum Mood, with the constants Mood_calm and Mood_angry.
#define QN_ENUM(T, ...)                                                               \
    typedef enum T {                                                                  \
        QN_EACH_(QN_ENUM_CONSTANT_, T, __VA_ARGS__)                                   \
    } T;                                                                              \
    static const qn_enumerator qn_enumerators_of_##T[] = {                            \
        QN_EACH_(QN_ENUM_ENTRY_, T, __VA_ARGS__)};                                    \
    QN_UNUSED static const qn_type qn_type_of_##T =                                   \
        QN_DESCRIPTION_(QN_KIND_ENUM, #T, sizeof(T), 0, QN_COUNT_(__VA_ARGS__), NULL, \
                        qn_enumerators_of_##T, NULL, 0)

// A declared type's qn_component, and its description.
#define QN_ID(T) (qn_id_of_##T)()
#define QN_TYPE(T) (&qn_type_of_##T)

// A qn_value: QN(Position, {1, 2}), QN(Position, expression), or QN(Position) for the defaults.
// Fields left out of the braces are zero. It lasts until the end of the statement.
#define QN(...) QN_LITERAL_(qn_value, QN_GIVEN_(__VA_ARGS__))

// The built-in components. The typed macros know them as Name, ChildOf, IsResource and Disabled.
typedef struct qn_name {
    qn_string value;
} qn_name;
typedef qn_name qn_c_type_Name;
QN_DESCRIBE_FIELDS_(Name, (qn_string, value));
QN_TAG(ChildOf);    // a relation with one target, owned and acyclic
QN_TAG(IsResource); // on the entity of each resource; only the world adds or removes it
QN_TAG(Disabled);   // hides an entity from queries that do not name it

#endif
