// The qn_type of a struct with QN_FIELDS, and of each type within it.
//
// A description is made when it is first needed, and lasts as long as its library. So does one
// default value of each type, which gives the offsets and the defaults. A type that is not plain is
// described as foreign.
#ifndef QUOIN_CPP_FIELD_DESCRIPTION_HPP
#define QUOIN_CPP_FIELD_DESCRIPTION_HPP

#include "field_kinds.hpp"
#include "foreign.hpp"

namespace quoin::detail {

// A C array has no constructors, but a struct around it does.
template <class T> struct boxed_array { T items; };
template <class T> using as_object = std::conditional_t<std::is_array_v<T>, boxed_array<T>, T>;

template <class T> QN_LOCAL_ const as_object<T> &default_value() {
    static const as_object<T> value = as_object<T>();
    return value;
}

// The name for a struct or an enum within another. A template may go without.
template <class T> constexpr terminated_name find_part_name() {
    constexpr const char *given = qn_name_of_(qn_tag_<T>());
    if constexpr (given != nullptr) {
        return terminate_name({given, length_of(given)});
    } else {
        return terminate_name(last_word(spelling_of<T>()));
    }
}
template <class T> QN_LOCAL_ inline constexpr terminated_name part_name = find_part_name<T>();

template <class T> constexpr bool can_copy_part() {
    if constexpr (form_of<T>() == form::list || form_of<T>() == form::array) {
        return can_copy_part<element<T>>();
    } else {
        return can_copy<T>();
    }
}

template <class T> QN_LOCAL_ const qn_type *description_of();

// All but the fields, enumerators and element.
template <class T, qn_kind kind> QN_LOCAL_ qn_type outline_part() {
    qn_type type = {};
    type.kind = kind;
    type.size = sizeof(T);
    type.align = alignof(T);
    type.defaults = address_of(default_value<T>());
    if constexpr (kind == QN_KIND_STRUCT || kind == QN_KIND_ENUM) {
        type.name = part_name<T>.text[0] != '\0' ? part_name<T>.text : nullptr;
    }
    if constexpr (!is_plain<as_object<T>>) {
        type.foreign = &foreign_of<as_object<T>, kind, can_copy_part<T>()>;
    }
    return type;
}

// A default is given only where it may differ from that of the field's type.
inline bool needs_default(const qn_type &type, const char *value) noexcept {
    if (type.kind == QN_KIND_STRUCT || type.kind == QN_KIND_ARRAY || type.enumerators != nullptr) {
        return true;
    }
    for (std::size_t i = 0; i < type.size; i++) {
        if (value[i] != 0) {
            return true;
        }
    }
    return false;
}

// `place` is where the member lies in the struct's default value.
QN_OUT_OF_LINE_ inline void add_field(qn_type &owner, qn_field *fields,
                                      const member_options &options, bool is_saved,
                                      const qn_type *type, const void *place) noexcept {
    const char *value = static_cast<const char *>(place);
    qn_field field = {};
    field.name = options.name;
    field.type = type;
    field.offset = static_cast<std::size_t>(value - static_cast<const char *>(owner.defaults));
    field.was = options.was;
    field.step = options.step;
    field.not_saved = !is_saved;
    field.not_replicated = options.not_replicated;
    if (owner.foreign == nullptr && needs_default(*type, value)) {
        field.default_value = value;
    }
    fields[owner.count++] = field;
}

template <class T, class Listed>
QN_LOCAL_ void describe_member(qn_type &owner, qn_field *fields, const member_options &options) {
    using Member = typename Listed::type;
    constexpr bool is_known = form_of<Member>() != form::unknown;
    constexpr bool needs_names = std::is_enum_v<Member> && !std::is_const_v<Member>;
    static_assert(is_known || !Listed::is_saved || !needs_names,
                  "quoin: the values of this enum are unknown; make it an enum class, or list them "
                  "with QN_ENUMERATORS(Type, names...)");
    static_assert(is_known || !Listed::is_saved || needs_names,
                  "quoin: this member's type cannot be saved; if it is a struct, give it QN_FIELDS "
                  "too, or else list the member as (name, not_saved)");
    if constexpr (is_known) {
        add_field(owner, fields, options, Listed::is_saved, description_of<Member>(),
                  address_of(Listed::in(default_value<T>())));
    }
}

template <class T, class... Listed>
QN_LOCAL_ qn_type describe_members(const member_list<Listed...> &list) {
    static qn_field fields[sizeof...(Listed)];
    qn_type type = outline_part<T, QN_KIND_STRUCT>();
    type.fields = fields;
    const member_options *options = list.options;
    (describe_member<T, Listed>(type, fields, *options++), ...);
    return type;
}

template <class T> QN_LOCAL_ qn_type describe_struct() {
    constexpr auto list = qn_field_list_(qn_tag_<T>());
    static_assert(!leaves_member_out<T>(list),
                  "quoin: QN_FIELDS leaves a member out; list them all, in their order, and write "
                  "(name, not_saved) for one that is not to be saved");
    static_assert(std::is_default_constructible_v<T>,
                  "quoin: a type with QN_FIELDS needs a default constructor, to be loaded");
    if constexpr (std::is_default_constructible_v<T>) {
        return describe_members<T>(list);
    } else {
        return {};
    }
}

template <class E> QN_LOCAL_ qn_type describe_enum() {
    constexpr std::size_t count = found_enumerators<E>.count();
    if constexpr (count == 0) {
        return *qn_type_primitive(scalar_kind<E>());
    } else {
        static constexpr enumerator_table<count> table = tabulate_enumerators<E>();
        static qn_enumerator enumerators[count];
        for (std::size_t i = 0; i < count; i++) {
            enumerators[i] = {table.names[i].text, table.values[i]};
        }
        qn_type type = outline_part<E, QN_KIND_ENUM>();
        if constexpr (sizeof(E) < sizeof(int32_t)) {
            type.kind = scalar_kind<E>();
        }
        type.count = count;
        type.enumerators = enumerators;
        return type;
    }
}

template <class T> QN_LOCAL_ qn_type describe_part() {
    constexpr form found = form_of<T>();
    if constexpr (found == form::listed) {
        return describe_struct<T>();
    } else if constexpr (found == form::enumeration) {
        return describe_enum<T>();
    } else if constexpr (found == form::string) {
        return outline_part<T, QN_KIND_STRING>();
    } else {
        constexpr qn_kind kind = found == form::list ? QN_KIND_LIST : QN_KIND_ARRAY;
        qn_type type = outline_part<T, kind>();
        type.element = description_of<element<T>>();
        type.count = found == form::array ? sizeof(T) / sizeof(element<T>) : 0;
        return type;
    }
}

// It throws what a default constructor does, and then starts over the next time.
template <class T> QN_LOCAL_ const qn_type *description_of() {
    if constexpr (form_of<T>() == form::scalar) {
        return qn_type_primitive(scalar_kind<T>());
    } else if constexpr (form_of<T>() == form::declared) {
        return declaration_of(qn_tag_<T>()).type;
    } else {
        static const qn_type description = describe_part<T>();
        return &description;
    }
}

// The constructors and the destructor of a foreign type take the place of its hooks.
template <class T> QN_LOCAL_ bool describe_fields(qn_type *type) noexcept {
    return succeeds([&] {
        const char *name = type->name;
        *type = *description_of<T>();
        type->name = name;
    });
}

template <class T> bool refuse_recursion(qn_type *) {
    static_assert(never<T>, "quoin: a type with QN_FIELDS cannot hold itself, or nest over 32 "
                            "deep; make the parts of a tree entities");
    return false;
}

template <class T> constexpr reflection reflect() {
    if constexpr (fingerprint<T, 0> == 0) {
        return {refuse_recursion<T>, 0};
    } else {
        return {describe_fields<T>, fingerprint<T, 0>};
    }
}

} // namespace quoin::detail

#endif
