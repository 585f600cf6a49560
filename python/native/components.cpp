// Registering and describing components.
//
// A type crosses as (kind, name, count, parts), which quoin/_layout.py explains.
#include "bindings.hpp"
#include "values.hpp"

#include <quoin/scene.h>

#include <cstring>

namespace {

// Builds types, and keeps them for as long as it lasts.
class TypeBuilder {
  public:
    explicit TypeBuilder(const Call &in) : call(in) {
    }
    ~TypeBuilder() {
        defaults.clear();
        for (const qn_type *type : built) {
            qn_type_destroy(call.world(), type);
        }
    }

    const qn_type *from_text(const Text &name, const Text &fields) {
        return keep(qn_type_from_yaml(call.world(), chars_of(name), chars_of(fields)));
    }

    const qn_type *from_shape(nb::handle given, int depth = 0) {
        if (depth > QN_MAX_TYPE_DEPTH) {
            raise_error("LimitError", "a type is nested too deeply");
        }
        const auto kind = nb::cast<uint8_t>(given[0]);
        if (kind > QN_KIND_LIST) {
            raise_error("InvalidError", "there is no such kind of type");
        }
        qn_type type = {};
        type.kind = static_cast<qn_kind>(kind);
        if (qn_type_primitive(type.kind) != nullptr) {
            return qn_type_primitive(type.kind);
        }
        type.name = texts.of(given[1]);
        const auto parts = nb::cast<nb::tuple>(given[3]);
        std::vector<qn_field> fields;
        std::vector<qn_enumerator> enumerators;
        if (type.kind == QN_KIND_STRUCT) {
            for (const nb::handle part : parts) {
                fields.push_back(field_of(type.name, part, depth));
            }
            type.fields = fields.data();
            type.count = fields.size();
        } else if (type.kind == QN_KIND_ENUM) {
            for (const nb::handle part : parts) {
                enumerators.push_back({texts.of(part[0]), nb::cast<int32_t>(part[1])});
            }
            type.enumerators = enumerators.data();
            type.count = enumerators.size();
        } else {
            type.element = from_shape(nb::handle(parts)[0], depth + 1);
            type.count = nb::cast<size_t>(given[2]);
        }
        return keep(qn_type_create(call.world(), &type));
    }

  private:
    const qn_type *keep(const qn_type *type) {
        built.push_back(call.need(type));
        return type;
    }

    // From (name, type), which a default and then a former name may follow.
    qn_field field_of(const char *owner, nb::handle part, int depth) {
        qn_field field = {};
        field.name = texts.of(part[0]);
        field.type = from_shape(part[1], depth + 1);
        if (nb::len(part) > 2 && owner != nullptr && field.name != nullptr) {
            void *value = defaults.emplace_back(call, field.type, 1).at(0);
            write_value(call, field.type, value, part[2],
                        std::string("the default of ") + owner + "." + field.name);
            field.default_value = value;
        }
        if (nb::len(part) > 3) {
            field.was = texts.of(part[3]);
        }
        return field;
    }

    const Call &call;
    Texts texts;
    std::vector<const qn_type *> built;
    std::list<Values> defaults;
};

} // namespace

static const std::pair<const char *, bool qn_component_options::*> flags[] = {
    {"sparse", &qn_component_options::sparse},   {"transient", &qn_component_options::transient},
    {"hides", &qn_component_options::hides},     {"relation", &qn_component_options::relation},
    {"many", &qn_component_options::many},       {"owned", &qn_component_options::owned},
    {"acyclic", &qn_component_options::acyclic}, {"symmetric", &qn_component_options::symmetric},
};

static void register_component(World &world, const Text &name, nb::handle shape,
                               const nb::dict &options) {
    const Call call(world, Access::alone);
    TypeBuilder builder(call);
    Texts texts;
    qn_component_desc desc = {};
    desc.type = PyUnicode_Check(shape.ptr()) ? builder.from_text(name, nb::borrow<Text>(shape))
                                             : builder.from_shape(shape);
    desc.was = texts.of(options["was"]);
    size_t count = 0;
    for (const nb::handle required : option<nb::tuple>(options, "required")) {
        if (count == QN_MAX_REQUIRED) {
            raise_error("LimitError", "a component may require at most 16 others");
        }
        desc.required[count++] = call.component(nb::cast<Text>(required)).component;
    }
    if (option<bool>(options, "migrate")) {
        const qn_component_info &old = call.component(name);
        if (old.compiled) {
            raise_error("InvalidError",
                        std::string("cannot migrate ") + old.name + ", which is built in");
        }
        desc.is = old.is;
        call.check(without_gil([&] { return qn_component_migrate(call.world(), &desc); }));
        return;
    }
    for (const auto &[flag, member] : flags) {
        desc.is.*member = option<bool>(options, flag);
    }
    call.check(qn_component_register(call.world(), &desc).id != 0 ? QN_OK : call.failure());
}

// With a call, each field also has its default.
static nb::tuple shape_of(const qn_type *type, const Call *call) {
    nb::list parts;
    for (size_t i = 0; type->kind == QN_KIND_STRUCT && i < type->count; i++) {
        const qn_field &field = type->fields[i];
        nb::list part;
        part.append(field.name);
        part.append(shape_of(field.type, call));
        if (call != nullptr) {
            part.append(read_value(*call, field.type,
                                   static_cast<const char *>(type->defaults) + field.offset));
            part.append(field.was != nullptr ? field.was : "");
        }
        parts.append(nb::tuple(part));
    }
    for (size_t i = 0; type->kind == QN_KIND_ENUM && i < type->count; i++) {
        parts.append(nb::make_tuple(type->enumerators[i].name, type->enumerators[i].value));
    }
    if (type->element != nullptr) {
        parts.append(shape_of(type->element, call));
    }
    return nb::make_tuple(static_cast<int>(type->kind), type->name != nullptr ? type->name : "",
                          type->count, nb::tuple(parts));
}

// What register_component would take to make the same component in another world.
static nb::tuple describe_component(World &world, const Text &name) {
    const Call call(world, Access::reads);
    const qn_component_info &info = call.component(name);
    nb::list required;
    for (size_t i = 0; i < info.required_count; i++) {
        required.append(qn_component_get_info(call.world(), info.required[i])->name);
    }
    nb::dict options;
    options["was"] = info.was != nullptr ? info.was : "";
    options["required"] = nb::tuple(required);
    options["migrate"] = false;
    for (const auto &[flag, member] : flags) {
        options[flag] = info.is.*member;
    }
    return nb::make_tuple(shape_of(info.type, &call), options);
}

void bind_components(nb::module_ &m) {
    define(m, "register", register_component);
    define(m, "describe", describe_component);
    define(m, "shape", [](World &world, const Text &name) {
        const Call call(world, Access::reads);
        return shape_of(call.component(name).type, nullptr);
    });
    define(m, "revision", [](World &world) {
        const Call call(world, Access::reads);
        return qn_component_revision(call.world());
    });
    define(m, "components", [](World &world) {
        const Call call(world, Access::reads);
        nb::list names;
        for (size_t i = 0; qn_component_at(call.world(), i) != nullptr; i++) {
            names.append(qn_component_at(call.world(), i)->name);
        }
        return names;
    });
}
