// Single entities, and resources.
#include "entities.hpp"

#include "bindings.hpp"

#include <cstring>

bool is_own_record(const char *name) {
    return strncmp(name, "Quoin", strlen("Quoin")) == 0;
}

const qn_component_info &writable_component(const Call &call, const Text &name) {
    const qn_component_info &info = call.component(name);
    if (info.is.relation) {
        raise_error("InvalidError",
                    std::string(info.name) + " is a relation; use the calls for links");
    }
    if ((is_own_record(info.name) && info.type->size > 0) || strcmp(info.name, "IsResource") == 0) {
        raise_error("InvalidError", std::string("only the world writes ") + info.name);
    }
    return info;
}

void need_entities(const Call &call, const std::vector<qn_entity> &entities) {
    for (const qn_entity entity : entities) {
        // A queue takes one that is yet to be spawned, and drops a change to one that has died.
        if (!qn_alive(call.world(), entity)) {
            call.check(qn_modify(call.world(), entity, nullptr, 0, nullptr, 0));
        }
    }
}

void raise_lacking(qn_entity entity, const qn_component_info &info) {
    const std::string who = nb::repr(entity_object(entity)).c_str();
    raise_error("NotFoundError", who + " has no " + info.name);
}

// Null if the entity lacks it, or is yet to be spawned.
static const void *present_value(const Call &call, qn_entity entity,
                                 const qn_component_info &info) {
    if (!qn_alive(call.world(), entity)) {
        return nullptr;
    }
    return qn_get_id(call.world(), entity, info.component, info.type->size);
}

GivenValues::GivenValues(const Call &call, const nb::dict &given, qn_entity base)
    : GivenValues(call, given,
                  [&](const qn_component_info &info) { return present_value(call, base, info); }) {
}

GivenValues::GivenValues(const Call &call, const nb::dict &given, const Base &base) {
    for (const auto &[name, object] : items_of(given)) {
        const qn_component_info &info = writable_component(call, name);
        Values &value = kept.emplace_back(call, info.type, 1);
        const void *present = base(info);
        if (present != nullptr) {
            value.copy_from(0, present);
        }
        value.note_writes();
        write_value(call, info.type, value.at(0), object, info.name, &value);
        fields.push_back(value.given(0));
        values.push_back({info.component, info.type->size, value.at(0)});
    }
}

static nb::object spawn(World &world, const nb::dict &given) {
    const Call call(world, Access::changes);
    const GivenValues all(call, given, qn_entity{0});
    const qn_entity entity = qn_spawn_values(call.world(), all.values.data(), all.values.size());
    call.check();
    return entity_object(entity);
}

static void set_values(World &world, nb::handle object, const nb::dict &given) {
    const Call call(world, Access::changes);
    const qn_entity entity = entity_of(object);
    const GivenValues all(call, given, entity);
    if (all.values.size() != 1 && !qn_is_deferred(call.world())) {
        call.check(
            qn_modify(call.world(), entity, all.values.data(), all.values.size(), nullptr, 0));
        return;
    }
    for (size_t i = 0; i < all.values.size(); i++) {
        const qn_value &value = all.values[i];
        call.check(qn_set_fields_id(call.world(), entity, value.component, value.size, value.data,
                                    all.fields[i]));
    }
}

static nb::object get_value(World &world, nb::handle entity, const Text &name, const Text &path) {
    const Call call(world, Access::reads);
    const qn_component_info &info = call.component(name);
    const Part part = part_of(info, chars_of(path));
    const void *value = qn_get_id(call.world(), entity_of(entity), info.component, info.type->size);
    call.check();
    if (value == nullptr && *chars_of(path) != '\0') {
        raise_lacking(entity_of(entity), info);
    }
    if (value == nullptr) {
        return nb::none();
    }
    return read_value(call, part.type, static_cast<const char *>(value) + part.offset);
}

// Unlike a set, it never adds the component.
static void set_field(World &world, nb::handle object, const Text &name, const Text &path,
                      nb::handle given) {
    const Call call(world, Access::changes);
    const qn_entity entity = entity_of(object);
    const qn_component_info &info = writable_component(call, name);
    const Part part = part_of(info, chars_of(path));
    const void *present = qn_get_id(call.world(), entity, info.component, info.type->size);
    call.check();
    if (present == nullptr) {
        raise_lacking(entity, info);
    }
    Values value(call, info.type, 1);
    value.copy_from(0, present);
    write_value(call, part.type, value.at(0) + part.offset, given, part.name);
    call.check(
        qn_set_through_id(call.world(), entity, info.component, info.type->size, value.at(0)));
}

static void set_resources(World &world, const nb::dict &given) {
    const Call call(world, Access::changes);
    const GivenValues all(call, given, [&](const qn_component_info &info) {
        return present_value(call, qn_resource_entity_id(call.world(), info.component), info);
    });
    for (size_t i = 0; i < all.values.size(); i++) {
        const qn_value &value = all.values[i];
        call.check(qn_set_resource_fields_id(call.world(), value.component, value.size, value.data,
                                             all.fields[i]));
    }
}

static nb::list components_of(World &world, nb::handle object) {
    const Call call(world, Access::reads);
    const qn_entity entity = entity_of(object);
    std::vector<qn_component> components(qn_components_of(call.world(), entity, nullptr, 0));
    call.check();
    qn_components_of(call.world(), entity, components.data(), components.size());
    nb::list names;
    for (const qn_component component : components) {
        names.append(qn_component_get_info(call.world(), component)->name);
    }
    return names;
}

template <qn_status (*change)(qn_world *, qn_entity, qn_component)>
static void change_component(World &world, nb::handle entity, const Text &name) {
    const Call call(world, Access::changes);
    call.check(change(call.world(), entity_of(entity), writable_component(call, name).component));
}

template <bool (*ask)(const qn_world *, qn_entity, qn_component)>
static bool ask_about_component(World &world, nb::handle entity, const Text &name) {
    const Call call(world, Access::reads);
    return ask(call.world(), entity_of(entity), call.component(name).component);
}

void bind_entities(nb::module_ &m) {
    define(m, "spawn", spawn);
    define(m, "set", set_values);
    define(m, "set_field", set_field);
    define(m, "get", get_value);
    define(m, "add", change_component<qn_add_id>);
    define(m, "remove", change_component<qn_remove_id>);
    define(m, "has", ask_about_component<qn_has_id>);
    define(m, "is_on", ask_about_component<qn_is_on_id>);
    define(m, "components_of", components_of);
    define(m, "alive", [](World &world, nb::handle entity) {
        const Call call(world, Access::reads);
        return qn_alive(call.world(), entity_of(entity));
    });
    define(m, "despawn", [](World &world, nb::handle entity) {
        const Call call(world, Access::changes);
        call.check(qn_despawn(call.world(), entity_of(entity)));
    });
    define(m, "clear", [](World &world) {
        const Call call(world, Access::alone);
        call.check(without_gil([&] { return qn_world_clear(call.world()); }));
    });
    define(m, "clone", [](World &world, nb::handle entity) {
        const Call call(world, Access::changes);
        const qn_entity copy = qn_clone(call.world(), entity_of(entity));
        call.check();
        return entity_object(copy);
    });
    define(m, "enable", [](World &world, nb::handle entity, bool on) {
        const Call call(world, Access::changes);
        call.check(qn_enable(call.world(), entity_of(entity), on));
    });
    define(m, "toggle", [](World &world, nb::handle entity, const Text &name, bool on) {
        const Call call(world, Access::changes);
        call.check(
            qn_toggle_id(call.world(), entity_of(entity), call.component(name).component, on));
    });
    define(m, "lookup", [](World &world, const Text &path, nb::handle parent) {
        const Call call(world, Access::reads);
        const qn_entity found = qn_lookup(call.world(), entity_of(parent), chars_of(path));
        call.check();
        return entity_object(found);
    });
    define(m, "path", [](World &world, nb::handle object) {
        const Call call(world, Access::reads);
        const qn_entity entity = entity_of(object);
        return written(
            [&](char *to, size_t room) { return qn_path(call.world(), entity, to, room); });
    });

    define(m, "set_resources", set_resources);
    define(m, "remove_resource", [](World &world, const Text &name) {
        const Call call(world, Access::changes);
        call.check(qn_remove_resource_id(call.world(), writable_component(call, name).component));
    });
    define(m, "resource_entity", [](World &world, const Text &name) {
        const Call call(world, Access::reads);
        return entity_object(qn_resource_entity_id(call.world(), call.component(name).component));
    });
}
