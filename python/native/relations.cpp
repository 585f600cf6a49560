// Links.
#include "bindings.hpp"
#include "entities.hpp"

extern "C" {
#include "sdk/edit.h"
}

static const qn_component_info &relation_of(const Call &call, const Text &name) {
    const qn_component_info &info = call.component(name);
    if (!info.is.relation) {
        raise_error("InvalidError", std::string(info.name) + " is not a relation");
    }
    return info;
}

// Null if there is no such link, or an end is yet to be spawned.
static const void *present_link(const Call &call, qn_entity source, const qn_component_info &info,
                                qn_entity target) {
    if (!qn_alive(call.world(), source) || !qn_alive(call.world(), target)) {
        return nullptr;
    }
    return qn_get_link_id(call.world(), source, info.component, target, info.type->size);
}

static void link_entities(World &world, nb::handle from, const Text &name, nb::handle to,
                          nb::handle given) {
    const Call call(world, Access::changes);
    const qn_component_info &info = relation_of(call, name);
    const qn_entity source = entity_of(from);
    const qn_entity target = entity_of(to);
    Values data(call, info.type, 1);
    if (!given.is_none()) {
        const void *present = present_link(call, source, info, target);
        if (present != nullptr) {
            data.copy_from(0, present);
        }
        data.note_writes();
        write_value(call, info.type, data.at(0), given, info.name, &data);
    }
    call.check(qn_link_fields_id(call.world(), source, info.component, target, info.type->size,
                                 given.is_none() ? nullptr : data.at(0), data.given(0)));
}

static void link_many(World &world, nb::handle from, const Text &name, nb::handle to,
                      const nb::dict &columns) {
    const Call call(world, Access::changes);
    const qn_component_info &info = relation_of(call, name);
    const std::vector<qn_entity> sources = entities_of(from);
    const std::vector<qn_entity> targets = entities_of(to);
    if (sources.size() != targets.size()) {
        raise_error("InvalidError", "there are " + std::to_string(sources.size()) +
                                        " sources, but " + std::to_string(targets.size()) +
                                        " targets");
    }
    need_entities(call, sources);
    need_entities(call, targets);
    const bool has_data = columns.size() > 0;
    Values data(call, info.type, has_data ? sources.size() : 0);
    for (size_t i = 0; has_data && i < sources.size(); i++) {
        const void *present = present_link(call, sources[i], info, targets[i]);
        if (present != nullptr) {
            data.copy_from(i, present);
        }
    }
    data.note_writes();
    write_columns(call, info, columns, data);

    call.check(without_gil([&] {
        // An edit makes all of the links or none, but cannot wait in a queue.
        const bool queues = qn_is_deferred(call.world());
        qn_edit *edit = queues ? nullptr : qn_edit_begin(call.world());
        qn_status status = queues || edit != nullptr ? QN_OK : call.failure();
        for (size_t i = 0; i < sources.size() && status == QN_OK; i++) {
            const qn_value value = {info.component, info.type->size,
                                    has_data ? data.at(i) : nullptr};
            status = queues ? qn_link_fields_id(call.world(), sources[i], value.component,
                                                targets[i], value.size, value.data, data.given(i))
                            : qn_edit_link_in_bulk(edit, sources[i], value, targets[i]);
        }
        if (edit != nullptr && status == QN_OK) {
            return qn_edit_commit(edit);
        }
        if (edit != nullptr) {
            qn_edit_cancel(edit);
        }
        return status;
    }));
}

// The links of these sources, as (index of the source, target, data).
static nb::tuple links_from(World &world, nb::handle array, const Text &name) {
    const Call call(world, Access::reads);
    const qn_component_info &info = relation_of(call, name);
    const std::vector<qn_entity> sources = entities_of(array);
    std::vector<npy_intp> rows;
    std::vector<qn_entity> targets;
    std::vector<void *> data;
    for (size_t i = 0; i < sources.size(); i++) {
        qn_walk walk = qn_targets_id(call.world(), sources[i], info.component);
        while (qn_walk_next(&walk)) {
            rows.push_back(static_cast<npy_intp>(i));
            targets.push_back(walk.entity);
            data.push_back(const_cast<void *>(walk.data));
        }
        call.check(walk.status);
    }
    const Array indices = new_array(NPY_INTP, rows.size());
    std::copy(rows.begin(), rows.end(), indices.data<npy_intp>());
    return nb::make_tuple(indices.object, array_of_entities(targets.data(), targets.size()).object,
                          read_columns(call, info.type, data));
}

template <qn_walk (*begin)(const qn_world *, qn_entity, qn_component)>
static nb::list walk_links(World &world, nb::handle entity, const Text &name) {
    const Call call(world, Access::reads);
    qn_walk walk = begin(call.world(), entity_of(entity), relation_of(call, name).component);
    nb::list reached;
    while (qn_walk_next(&walk)) {
        reached.append(entity_object(walk.entity));
    }
    call.check(walk.status);
    return reached;
}

void bind_relations(nb::module_ &m) {
    define(m, "link", link_entities);
    define(m, "link_many", link_many);
    define(m, "links_from", links_from);
    define(m, "targets", walk_links<qn_targets_id>);
    define(m, "sources", walk_links<qn_sources_id>);
    define(m, "ancestors", walk_links<qn_ancestors_id>);
    define(m, "descendants", walk_links<qn_descendants_id>);
    define(m, "unlink", [](World &world, nb::handle source, const Text &name, nb::handle target) {
        const Call call(world, Access::changes);
        call.check(qn_unlink_id(call.world(), entity_of(source), call.component(name).component,
                                entity_of(target)));
    });
    define(m, "unlink_all", [](World &world, nb::handle source, const Text &name) {
        const Call call(world, Access::changes);
        call.check(
            qn_unlink_all_id(call.world(), entity_of(source), call.component(name).component));
    });
    define(m, "target", [](World &world, nb::handle source, const Text &name) {
        const Call call(world, Access::reads);
        const qn_entity target =
            qn_target_id(call.world(), entity_of(source), call.component(name).component);
        call.check();
        return entity_object(target);
    });
    define(m, "link_data",
           [](World &world, nb::handle source, const Text &name, nb::handle target) {
               const Call call(world, Access::reads);
               const qn_component_info &info = relation_of(call, name);
               const void *data = qn_get_link_id(call.world(), entity_of(source), info.component,
                                                 entity_of(target), info.type->size);
               call.check();
               return data != nullptr ? read_value(call, info.type, data) : nb::none();
           });
}
