// The preprocessor machinery behind the typed macros. Nothing here is for direct use.
#ifndef QUOIN_DETAIL_MACROS_H
#define QUOIN_DETAIL_MACROS_H

#include "type_checks.h"

#define QN_JOIN_(a, b) QN_JOIN_NOW_(a, b)
#define QN_JOIN_NOW_(a, b) a##b
#define QN_SPREAD_(...) __VA_ARGS__
#define QN_SECOND_(a, b, ...) b
#define QN_THIRD_(...) QN_THIRD_NOW_(__VA_ARGS__)
#define QN_THIRD_NOW_(a, b, c, ...) c

// Picks `alone` if there is one argument and `more` otherwise, however many commas a braced value
// has: QN_MISSING_ stands in for an absent second argument, and shifts the list when it is called.
#define QN_MISSING_() ~, ~
#define QN_IF_ALONE_(alone, more, ...) \
    QN_THIRD_(QN_SECOND_(__VA_ARGS__, QN_MISSING_, ~)(), alone, more, ~)

// Expands m(t, a) for each of up to 32 arguments a.
#define QN_EACH_(m, t, ...) \
    QN_JOIN_(QN_JOIN_(QN_EACH_, QN_COUNT_(__VA_ARGS__)), _)(m, t, __VA_ARGS__)
#define QN_COUNT_(...)                                                                             \
    QN_COUNT_NOW_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, \
                  15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)
#define QN_COUNT_NOW_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
                      a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32,  \
                      n, ...)                                                                     \
    n
#define QN_EACH_1_(m, t, a) m(t, a)
#define QN_EACH_2_(m, t, a, ...) m(t, a) QN_EACH_1_(m, t, __VA_ARGS__)
#define QN_EACH_3_(m, t, a, ...) m(t, a) QN_EACH_2_(m, t, __VA_ARGS__)
#define QN_EACH_4_(m, t, a, ...) m(t, a) QN_EACH_3_(m, t, __VA_ARGS__)
#define QN_EACH_5_(m, t, a, ...) m(t, a) QN_EACH_4_(m, t, __VA_ARGS__)
#define QN_EACH_6_(m, t, a, ...) m(t, a) QN_EACH_5_(m, t, __VA_ARGS__)
#define QN_EACH_7_(m, t, a, ...) m(t, a) QN_EACH_6_(m, t, __VA_ARGS__)
#define QN_EACH_8_(m, t, a, ...) m(t, a) QN_EACH_7_(m, t, __VA_ARGS__)
#define QN_EACH_9_(m, t, a, ...) m(t, a) QN_EACH_8_(m, t, __VA_ARGS__)
#define QN_EACH_10_(m, t, a, ...) m(t, a) QN_EACH_9_(m, t, __VA_ARGS__)
#define QN_EACH_11_(m, t, a, ...) m(t, a) QN_EACH_10_(m, t, __VA_ARGS__)
#define QN_EACH_12_(m, t, a, ...) m(t, a) QN_EACH_11_(m, t, __VA_ARGS__)
#define QN_EACH_13_(m, t, a, ...) m(t, a) QN_EACH_12_(m, t, __VA_ARGS__)
#define QN_EACH_14_(m, t, a, ...) m(t, a) QN_EACH_13_(m, t, __VA_ARGS__)
#define QN_EACH_15_(m, t, a, ...) m(t, a) QN_EACH_14_(m, t, __VA_ARGS__)
#define QN_EACH_16_(m, t, a, ...) m(t, a) QN_EACH_15_(m, t, __VA_ARGS__)
#define QN_EACH_17_(m, t, a, ...) m(t, a) QN_EACH_16_(m, t, __VA_ARGS__)
#define QN_EACH_18_(m, t, a, ...) m(t, a) QN_EACH_17_(m, t, __VA_ARGS__)
#define QN_EACH_19_(m, t, a, ...) m(t, a) QN_EACH_18_(m, t, __VA_ARGS__)
#define QN_EACH_20_(m, t, a, ...) m(t, a) QN_EACH_19_(m, t, __VA_ARGS__)
#define QN_EACH_21_(m, t, a, ...) m(t, a) QN_EACH_20_(m, t, __VA_ARGS__)
#define QN_EACH_22_(m, t, a, ...) m(t, a) QN_EACH_21_(m, t, __VA_ARGS__)
#define QN_EACH_23_(m, t, a, ...) m(t, a) QN_EACH_22_(m, t, __VA_ARGS__)
#define QN_EACH_24_(m, t, a, ...) m(t, a) QN_EACH_23_(m, t, __VA_ARGS__)
#define QN_EACH_25_(m, t, a, ...) m(t, a) QN_EACH_24_(m, t, __VA_ARGS__)
#define QN_EACH_26_(m, t, a, ...) m(t, a) QN_EACH_25_(m, t, __VA_ARGS__)
#define QN_EACH_27_(m, t, a, ...) m(t, a) QN_EACH_26_(m, t, __VA_ARGS__)
#define QN_EACH_28_(m, t, a, ...) m(t, a) QN_EACH_27_(m, t, __VA_ARGS__)
#define QN_EACH_29_(m, t, a, ...) m(t, a) QN_EACH_28_(m, t, __VA_ARGS__)
#define QN_EACH_30_(m, t, a, ...) m(t, a) QN_EACH_29_(m, t, __VA_ARGS__)
#define QN_EACH_31_(m, t, a, ...) m(t, a) QN_EACH_30_(m, t, __VA_ARGS__)
#define QN_EACH_32_(m, t, a, ...) m(t, a) QN_EACH_31_(m, t, __VA_ARGS__)

#ifdef __cplusplus
extern "C++" {
constexpr uint64_t qn_hash_(const char *text, size_t length, uint64_t hash = 0xcbf29ce484222325U) {
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ static_cast<unsigned char>(text[i])) * 0x100000001b3U;
    }
    return hash;
}

// The argument by which <quoin/quoin.hpp> finds what macros say of a type. It is global, so that
// they may stand in the type's namespace or outside all.
struct qn_any_tag_ {};
template <class T> struct qn_tag_ : qn_any_tag_ {};

struct qn_declaration_ {
    const qn_type *type;
    const char *name;
    size_t size;
};
}
#define QN_HASH_(s) std::integral_constant<uint64_t, qn_hash_(s, sizeof s - 1)>::value

// The last parameter lets one type be declared under several names. C++ then uses none of them.
#define QN_DECLARE_TO_CPP_(T, size)                                                \
    extern "C++" {                                                                 \
    struct qn_name_##T##_;                                                         \
    QN_UNUSED static constexpr qn_declaration_                                     \
    qn_declaration_of_(qn_tag_<qn_c_type_##T>, const qn_name_##T##_ * = nullptr) { \
        return {&qn_type_of_##T, #T, size};                                        \
    }                                                                              \
    }
#else
#define QN_DECLARE_TO_CPP_(T, size)

// FNV-1a of a string literal of up to 64 bytes, which compilers fold even when not optimising.
//
// Every declaration expands this, so it is written to compile quickly. The 64 brackets are opened
// first and each step closes one, since nested macros would scan the inner steps again and again.
// A step's index is pasted into one octal number. Past the end of the string, it changes nothing.
// clang-format off
#define QN_OPEN_8_ ((((((((
#define QN_HASH_1_(s, i) \
    ^ (unsigned char)s[i < sizeof s ? i : sizeof s - 1]) * (i + 1 < sizeof s ? 0x100000001b3U : 1U)
#define QN_HASH_8_(s, i)                                                            \
    QN_HASH_1_(s, i##0) QN_HASH_1_(s, i##1) QN_HASH_1_(s, i##2) QN_HASH_1_(s, i##3) \
    QN_HASH_1_(s, i##4) QN_HASH_1_(s, i##5) QN_HASH_1_(s, i##6) QN_HASH_1_(s, i##7)
#define QN_HASH_(s)                                                                          \
    (QN_OPEN_8_ QN_OPEN_8_ QN_OPEN_8_ QN_OPEN_8_ QN_OPEN_8_ QN_OPEN_8_ QN_OPEN_8_ QN_OPEN_8_ \
     UINT64_C(0xcbf29ce484222325)                                                            \
     QN_HASH_8_(s, 00) QN_HASH_8_(s, 01) QN_HASH_8_(s, 02) QN_HASH_8_(s, 03)                 \
     QN_HASH_8_(s, 04) QN_HASH_8_(s, 05) QN_HASH_8_(s, 06) QN_HASH_8_(s, 07))
// clang-format on
#endif

#define QN_DESCRIPTION_(kind, name, size, align, count, fields, enumerators, element, needed) \
    {                                                                                         \
        kind, name, size, align, count, fields, enumerators, element,                         \
            {NULL, NULL, NULL, NULL, NULL}, 0, NULL, needed, NULL                             \
    }

// A field is (type, name), (type, name, length) or (type, name, QN_LIST). QN_FIELD_ calls
// step_PLAIN_, step_ARRAY_ or step_LIST_ with the struct's name and the field's parts.
#define QN_FIELD_(step, T, ...) QN_JOIN_(step, QN_FIELD_FORM_(__VA_ARGS__))(T, __VA_ARGS__)
#define QN_FIELD_FORM_(type, ...) \
    QN_THIRD_(__VA_ARGS__, QN_OTHER_FORM_, QN_PLAIN_FORM_, ~)(__VA_ARGS__)
#define QN_PLAIN_FORM_(name) PLAIN_
#define QN_OTHER_FORM_(name, length) QN_THIRD_(length(), LIST_, ARRAY_, ~)

#define QN_MEMBER_(T, field) QN_FIELD_(QN_MEMBER_, T, QN_SPREAD_ field)
#define QN_MEMBER_PLAIN_(T, type, name) type name;
#define QN_MEMBER_ARRAY_(T, type, name, length) type name[length];
#define QN_MEMBER_LIST_(T, type, name, list) \
    struct {                                 \
        type *items;                         \
        uint32_t count;                      \
        uint32_t capacity;                   \
    } name;

#define QN_MEMBER_OF_(T, name) ((qn_c_type_##T *)NULL)->name
#define QN_CHECK_(T, field) QN_FIELD_(QN_CHECK_, T, QN_SPREAD_ field)
#define QN_CHECK_MEMBER_(T, name, size, fits)                           \
    QN_STATIC_ASSERT_(sizeof(QN_MEMBER_OF_(T, name)) == (size) && fits, \
                      "the field " #name " of " #T " has another type");
#define QN_CHECK_PLAIN_(T, type, name) \
    QN_CHECK_MEMBER_(T, name, sizeof(type), QN_FITS_(type, QN_MEMBER_OF_(T, name)))
#define QN_CHECK_ARRAY_(T, type, name, length) \
    QN_CHECK_MEMBER_(T, name, sizeof(type) * (length), QN_FITS_ARRAY_(type, QN_MEMBER_OF_(T, name)))
#define QN_CHECK_LIST_(T, type, name, list) \
    QN_CHECK_MEMBER_(T, name, sizeof(qn_list), QN_FITS_LIST_(type, QN_MEMBER_OF_(T, name)))

#define QN_PART_(T, field) QN_FIELD_(QN_PART_, T, QN_SPREAD_ field)
#define QN_PART_PLAIN_(T, type, name)
#define QN_PART_ARRAY_(T, type, name, length)   \
    static const qn_type qn_part_##T##_##name = \
        QN_DESCRIPTION_(QN_KIND_ARRAY, NULL, 0, 0, length, NULL, NULL, &qn_type_of_##type, 0);
#define QN_PART_LIST_(T, type, name, list)      \
    static const qn_type qn_part_##T##_##name = \
        QN_DESCRIPTION_(QN_KIND_LIST, NULL, 0, 0, 0, NULL, NULL, &qn_type_of_##type, 0);

#define QN_ENTRY_(T, field) QN_FIELD_(QN_ENTRY_, T, QN_SPREAD_ field)
#define QN_ENTRY_OF_(T, name, type) \
    {#name, &(type), offsetof(qn_c_type_##T, name), NULL, 0, NULL, 0, false, false},
#define QN_ENTRY_PLAIN_(T, type, name) QN_ENTRY_OF_(T, name, qn_type_of_##type)
#define QN_ENTRY_ARRAY_(T, type, name, length) QN_ENTRY_OF_(T, name, qn_part_##T##_##name)
#define QN_ENTRY_LIST_(T, type, name, list) QN_ENTRY_OF_(T, name, qn_part_##T##_##name)

#define QN_ENUM_CONSTANT_(T, name) T##_##name,
#define QN_ENUM_ENTRY_(T, name) {#name, T##_##name},

// What every declaration gives the typed macros: qn_type_of_T, qn_size_of_T and qn_id_of_T.
#define QN_DESCRIBE_(T, size, count, fields)                                                       \
    QN_UNUSED static const qn_type qn_type_of_##T =                                                \
        QN_DESCRIPTION_(QN_KIND_STRUCT, #T, size, QN_ALIGNOF_(qn_c_type_##T), count, fields, NULL, \
                        NULL, QN_NEEDED_HOOKS_(qn_c_type_##T));                                    \
    enum {                                                                                         \
        qn_size_of_##T = (size)                                                                    \
    };                                                                                             \
    QN_INLINE qn_component qn_id_of_##T(void) {                                                    \
        qn_component component = {QN_HASH_(#T), #T};                                               \
        return component;                                                                          \
    }                                                                                              \
    QN_DECLARE_TO_CPP_(T, size)                                                                    \
    QN_STATIC_ASSERT_(sizeof(#T) <= QN_MAX_NAME + 1, "the name " #T " is too long")

#define QN_DESCRIBE_FIELDS_(T, ...)                                                   \
    QN_EACH_(QN_PART_, T, __VA_ARGS__)                                                \
    static const qn_field qn_fields_of_##T[] = {QN_EACH_(QN_ENTRY_, T, __VA_ARGS__)}; \
    QN_DESCRIBE_(T, sizeof(qn_c_type_##T), QN_COUNT_(__VA_ARGS__), qn_fields_of_##T)

// The arguments `component, size`, and the pointer types, for a type's name.
#define QN_SIZED_(T) qn_id_of_##T(), (size_t)qn_size_of_##T
#define QN_READS_(T, pointer) ((const qn_c_type_##T *)(pointer))
#define QN_WRITES_(T, pointer) ((qn_c_type_##T *)(pointer))

// The arguments `component, size, data` for `T` or `T, value`.
#define QN_GIVEN_(...) QN_IF_ALONE_(QN_GIVEN_NONE_, QN_GIVEN_VALUE_, __VA_ARGS__)(__VA_ARGS__)
#define QN_GIVEN_NONE_(T) QN_SIZED_(T), NULL
#define QN_GIVEN_VALUE_(T, ...) QN_SIZED_(T), QN_TEMPORARY_(qn_c_type_##T, __VA_ARGS__)

#ifdef __cplusplus
#include <initializer_list>
extern "C++" template <class T> inline const T *qn_temporary_(const T &value) {
    return &value;
}
#define QN_TEMPORARY_(type, ...) qn_temporary_<type>(__VA_ARGS__)
#define QN_LITERAL_(type, ...) (type{__VA_ARGS__})
#define QN_ITEMS_(type, ...) std::initializer_list<type>{__VA_ARGS__}.begin()
#define QN_ITEM_COUNT_(type, ...) (sizeof(qn_count_<type>({__VA_ARGS__})))
extern "C++" template <class T, size_t N> char (&qn_count_(const T (&)[N]))[N];
// C++17 has no designators, so each `.member = value` becomes an assignment.
#define QN_DESIGNATED_(type, ...)                   \
    qn_temporary_<type>([&] {                       \
        type qn_made_{};                            \
        QN_EACH_(QN_ASSIGN_, qn_made_, __VA_ARGS__) \
        return qn_made_;                            \
    }())
#define QN_ASSIGN_(object, designator) object designator;
#define QN_STATIC_ASSERT_ static_assert
#define QN_ALIGNOF_ alignof
#else
#define QN_TEMPORARY_(type, ...) ((const type[1]){__VA_ARGS__})
#define QN_LITERAL_(type, ...) ((type){__VA_ARGS__})
#define QN_ITEMS_(type, ...) ((const type[]){__VA_ARGS__})
#define QN_ITEM_COUNT_(type, ...) (sizeof((const type[]){__VA_ARGS__}) / sizeof(type))
#define QN_DESIGNATED_(type, ...) (&(type){__VA_ARGS__})
#define QN_STATIC_ASSERT_ _Static_assert
#define QN_ALIGNOF_ _Alignof
#endif

// The C types that a field may name. With a name and a size they also serve the calls that read a
// value without a world, and so cannot refuse a type that no world has built.
#define QN_PRIMITIVE_(variable, kind, name, type) \
    QN_UNUSED static const qn_type variable =     \
        QN_DESCRIPTION_(kind, name, sizeof(type), 0, 0, NULL, NULL, NULL, 0)
QN_PRIMITIVE_(qn_type_of_bool, QN_KIND_BOOL, "bool", bool);
#define qn_type_of__Bool qn_type_of_bool
QN_PRIMITIVE_(qn_type_of_int8_t, QN_KIND_I8, "i8", int8_t);
QN_PRIMITIVE_(qn_type_of_int16_t, QN_KIND_I16, "i16", int16_t);
QN_PRIMITIVE_(qn_type_of_int32_t, QN_KIND_I32, "i32", int32_t);
QN_PRIMITIVE_(qn_type_of_int64_t, QN_KIND_I64, "i64", int64_t);
QN_PRIMITIVE_(qn_type_of_uint8_t, QN_KIND_U8, "u8", uint8_t);
QN_PRIMITIVE_(qn_type_of_uint16_t, QN_KIND_U16, "u16", uint16_t);
QN_PRIMITIVE_(qn_type_of_uint32_t, QN_KIND_U32, "u32", uint32_t);
QN_PRIMITIVE_(qn_type_of_uint64_t, QN_KIND_U64, "u64", uint64_t);
QN_PRIMITIVE_(qn_type_of_int, QN_KIND_I32, "i32", int);
QN_PRIMITIVE_(qn_type_of_unsigned, QN_KIND_U32, "u32", unsigned);
QN_PRIMITIVE_(qn_type_of_float, QN_KIND_F32, "f32", float);
QN_PRIMITIVE_(qn_type_of_double, QN_KIND_F64, "f64", double);
QN_PRIMITIVE_(qn_type_of_qn_entity, QN_KIND_ENTITY, "entity", qn_entity);
QN_PRIMITIVE_(qn_type_of_qn_string, QN_KIND_STRING, "string", qn_string);

#endif
