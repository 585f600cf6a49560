// Describing a C++ type as a component: its name, its options, its fields and its hooks.
//
// All of that is one constant for each type, detail::type_of<T>, which the library reads when a
// world first meets the type. The macros here stand after the type, in its namespace or outside
// all, and before its first use.
#ifndef QUOIN_CPP_COMPONENT_HPP
#define QUOIN_CPP_COMPONENT_HPP

#include "copyable.hpp"
#include "error.hpp"
#include "spelling.hpp"

namespace quoin {

// As in qn_component_options. Join them with |. Each of a relation's makes it one.
enum component_options : unsigned {
    no_options = 0,
    sparse = QN_IS_SPARSE_,
    transient = QN_IS_TRANSIENT_,
    hides = QN_IS_HIDING_,
    relation = QN_IS_RELATION_,
    many = QN_IS_RELATION_ | QN_IS_MANY_,
    owned = QN_IS_RELATION_ | QN_IS_OWNED_,
    acyclic = QN_IS_RELATION_ | QN_IS_ACYCLIC_,
    symmetric = QN_IS_RELATION_ | QN_IS_SYMMETRIC_,
    // Only in QN_OPTIONS: for a class that claims a copy constructor which does not compile.
    move_only = QN_IS_MOVE_ONLY_,
};

constexpr component_options operator|(component_options a, component_options b) noexcept {
    return static_cast<component_options>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

// The built-in components.
using name = qn_name;
using child_of = qn_c_type_ChildOf;
using disabled = qn_c_type_Disabled;

namespace detail {

// What is known of a type's fields. To list them, declare qn_fields_of_(qn_tag_<T>) beside it.
struct reflection {
    // As in qn_native_type_. What it adds must last as long as its library is loaded.
    bool (*describe)(qn_type *type);
    // Changes with the fields, so that a reloaded library's other layout is noticed.
    uint64_t fingerprint;
};

} // namespace detail
} // namespace quoin

// QN_NAME(State, "AiState"); gives a type another name than its own, as a template needs.
#define QN_NAME(T, text)                                             \
    [[maybe_unused]] constexpr const char *qn_name_of_(qn_tag_<T>) { \
        return text;                                                 \
    }                                                                \
    static_assert(true, "")

// QN_OPTIONS(Burning, quoin::sparse); gives it options wherever it is first used.
#define QN_OPTIONS(T, options)                                                         \
    [[maybe_unused]] constexpr ::quoin::component_options qn_options_of_(qn_tag_<T>) { \
        return options;                                                                \
    }                                                                                  \
    static_assert(true, "")

// What holds for a type of which no macro speaks.
constexpr const char *qn_name_of_(qn_any_tag_) {
    return nullptr;
}
constexpr quoin::component_options qn_options_of_(qn_any_tag_) {
    return quoin::no_options;
}
constexpr quoin::detail::reflection qn_fields_of_(qn_any_tag_) {
    return {nullptr, 0};
}

namespace quoin::detail {

template <class T>
constexpr auto declaration_of(qn_tag_<T> tag) -> decltype(qn_declaration_of_(tag)) {
    return qn_declaration_of_(tag);
}
constexpr qn_declaration_ declaration_of(qn_any_tag_) {
    return {nullptr, nullptr, 0};
}

// A plain type is copied as bytes, and needs no hooks.
template <class T>
constexpr bool is_plain =
    std::is_trivially_copyable_v<T> &&std::is_trivially_copy_constructible_v<T>;

// The executable or shared library that this code lies in.
QN_LOCAL_ inline qn_native_library_ this_library = {nullptr};

template <class T> constexpr qn_native_type_ describe();

template <class T>
QN_LOCAL_ inline constexpr qn_native_type_ type_of = describe<std::remove_cv_t<T>>();

// Lists a type in its library as that is loaded, so that a world can turn to it for the hooks.
struct enrolment : qn_native_entry_ {
    enrolment(qn_native_library_ &library, const qn_native_type_ *enrolled) noexcept
        : qn_native_entry_{enrolled, library.first} {
        library.first = this;
    }
};
template <class T> QN_LOCAL_ inline const enrolment enrolment_of(this_library, &type_of<T>);

// The library cannot take back an `init` or a `move`, so an exception there ends the program.
// NOLINTNEXTLINE(bugprone-exception-escape)
template <class T> QN_LOCAL_ void init_hook(void *value, void *) noexcept {
    ::new (value) T();
}

template <class T> QN_LOCAL_ bool copy_hook(void *to, const void *from, void *) noexcept {
#if QN_EXCEPTIONS_
    try {
        ::new (to) T(*static_cast<const T *>(from));
    } catch (...) {
        return false;
    }
#else
    ::new (to) T(*static_cast<const T *>(from));
#endif
    return true;
}

template <class T> QN_LOCAL_ void move_hook(void *to, void *from, void *) noexcept {
    ::new (to) T(std::move(*static_cast<T *>(from)));
    static_cast<T *>(from)->~T();
}

template <class T> QN_LOCAL_ void free_hook(void *value, void *) noexcept {
    // Naming it is what makes it exist.
    (void)&enrolment_of<T>;
    static_cast<T *>(value)->~T();
}

template <class T> constexpr bool can_copy() {
    return (qn_options_of_(qn_tag_<T>()) & move_only) == 0 && is_copyable<T>();
}

template <class T> constexpr qn_hooks hooks_of() {
    qn_hooks hooks = {nullptr, nullptr, move_hook<T>, free_hook<T>, nullptr};
    if constexpr (std::is_default_constructible_v<T>) {
        hooks.init = init_hook<T>;
    }
    if constexpr (can_copy<T>()) {
        hooks.copy = copy_hook<T>;
    }
    return hooks;
}

enum class flaw {
    none,
    no_struct,
    immovable,
    over_aligned,
    too_large,
    nameless,
    long_name
};

// Its address stands in the description of a type that cannot be a component. Everything else goes
// on as if all were well, so the compiler has only this to say.
template <class T, flaw found> bool refuse_component(qn_type *) {
    static_assert(found != flaw::no_struct,
                  "quoin: a component must be a struct, a class or an enum; wrap this in a struct");
    static_assert(found != flaw::immovable,
                  "quoin: a component must be movable, since tables grow; hold what cannot move "
                  "in a std::unique_ptr");
    static_assert(found != flaw::over_aligned,
                  "quoin: a component can be aligned to at most 64 bytes");
    static_assert(found != flaw::too_large, "quoin: a component can have at most 16 MiB");
    static_assert(found != flaw::nameless,
                  "quoin: this type has no plain name, as a template has none; give it one with "
                  "QN_NAME(Type, \"Name\")");
    static_assert(found != flaw::long_name,
                  "quoin: a component's name can have at most 64 bytes; give it another with "
                  "QN_NAME(Type, \"Name\")");
    return false;
}

#if defined(__BASE_FILE__)
#define QN_THIS_UNIT_ __BASE_FILE__
#else
#define QN_THIS_UNIT_ ""
#endif

// Types in the unnamed namespaces of two files are spelled alike, so the file is part of those.
constexpr uint64_t identity_of(qn_native_name_ spelling, const char *unit) {
    uint64_t identity = qn_hash_(spelling.text, spelling.length);
    for (std::size_t i = 0; i < spelling.length; i++) {
        if (spelling.text[i] == '{' || spelling.text[i] == '(' || spelling.text[i] == '`') {
            return qn_hash_(unit, length_of(unit), identity);
        }
    }
    return identity;
}

// All that needs no template, and so is compiled once.
constexpr qn_native_type_ outline(qn_native_name_ spelling, const char *given_name,
                                  qn_declaration_ declaration, reflection fields, std::size_t size,
                                  std::size_t align, const char *unit) {
    qn_native_type_ type{};
    type.spelling = spelling;
    type.name = last_word(spelling);
    type.size = size;
    type.align = align;
    type.describe = fields.describe;
    if (declaration.name != nullptr) {
        type.name = {declaration.name, length_of(declaration.name)};
        type.spelling = type.name;
        type.size = declaration.size;
        type.declared = declaration.type;
    } else if (given_name != nullptr) {
        type.name = {given_name, length_of(given_name)};
    }
    type.id = qn_hash_(type.name.text, type.name.length);
    type.identity = identity_of(type.spelling, unit);
    uint64_t layout = (fields.fingerprint * 31 + type.size) * 131 + align;
    uint64_t mixed = type.identity ^ layout * 0x9e3779b97f4a7c15U;
    // Its low half is tested alone, and neither that nor its complement may be zero.
    type.signature = ((mixed ^ mixed >> 32) | 1U) & ~uint64_t{2};
    return type;
}

constexpr flaw find_flaw(const qn_native_type_ &type, bool is_struct, bool is_movable) {
    if (!is_struct) {
        return flaw::no_struct;
    }
    if (!is_movable) {
        return flaw::immovable;
    }
    if (type.align > QN_MAX_TYPE_ALIGN) {
        return flaw::over_aligned;
    }
    if (type.size > QN_MAX_TYPE_SIZE) {
        return flaw::too_large;
    }
    if (type.name.length == 0) {
        return flaw::nameless;
    }
    return type.name.length > QN_MAX_NAME ? flaw::long_name : flaw::none;
}

template <class T> constexpr bool is_movable() {
    if constexpr (is_plain<T>) {
        return true;
    } else {
        return std::is_move_constructible_v<T>;
    }
}

template <class T> constexpr qn_native_type_ describe() {
    constexpr qn_tag_<T> tag{};
    constexpr bool is_tag = std::is_empty_v<T> && is_plain<T>;
    constexpr qn_native_type_ outlined =
        outline(spelling_of<T>(), qn_name_of_(tag), declaration_of(tag), qn_fields_of_(tag),
                is_tag ? 0 : sizeof(T), is_tag ? 1 : alignof(T), QN_THIS_UNIT_);
    constexpr flaw found = find_flaw(
        outlined, std::is_class_v<T> || std::is_enum_v<T> || std::is_union_v<T>, is_movable<T>());
    qn_native_type_ type = outlined;
    type.options = qn_options_of_(tag);
    type.library = &this_library;
    if constexpr (found != flaw::none) {
        type.describe = refuse_component<T, found>;
    } else if constexpr (!is_plain<T>) {
        type.hooks = hooks_of<T>();
    } else if constexpr (!is_tag && !std::is_trivially_default_constructible_v<T> &&
                         std::is_default_constructible_v<T>) {
        type.construct = init_hook<T>;
    }
    return type;
}

template <class T>
QN_LOCAL_ inline constexpr terminated_name name_of = terminate_name(type_of<T>.name);

} // namespace quoin::detail

namespace quoin {

// The name by which C, scripts and query texts know a type, and its id.
template <class T> constexpr const char *component_name() noexcept {
    return detail::name_of<T>.text;
}
template <class T> constexpr qn_component component_id() noexcept {
    return {detail::type_of<T>.id, component_name<T>()};
}

} // namespace quoin

#endif
