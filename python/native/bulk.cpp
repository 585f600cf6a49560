// Many entities at once, by arrays.
#include "bindings.hpp"
#include "entities.hpp"

#include <algorithm>

namespace {

// Entities to be spawned with the same components.
struct Spawn {
    size_t count = 0;
    std::list<Values> kept;
    std::vector<qn_value> arrays;
};

} // namespace

static void stage_spawn(const Call &call, Spawn &spawn, const nb::dict &given) {
    if (spawn.count > UINT32_MAX) {
        raise_error("LimitError",
                    "a world cannot have " + std::to_string(spawn.count) + " entities");
    }
    for (const auto &[name, object] : items_of(given)) {
        const qn_component_info &info = writable_component(call, name);
        const auto columns = nb::cast<nb::dict>(object);
        const void *data = nullptr;
        if (columns.size() > 0) {
            Values &values = spawn.kept.emplace_back(call, info.type, spawn.count);
            write_columns(call, info, columns, values);
            data = values.at(0);
        }
        spawn.arrays.push_back({info.component, info.type->size, data});
    }
}

// Each group is (count, arrays by path by component). All are converted before any is spawned.
static nb::object spawn_groups(World &world, const nb::tuple &groups) {
    const Call call(world, Access::changes);
    std::list<Spawn> spawns;
    size_t total = 0;
    for (const nb::handle group : groups) {
        Spawn &spawn = spawns.emplace_back();
        spawn.count = nb::cast<size_t>(group[0]);
        stage_spawn(call, spawn, nb::cast<nb::dict>(group[1]));
        total += spawn.count;
    }
    const Array entities = new_array(NPY_UINT64, total);
    auto *handles = entities.data<qn_entity>();
    for (const Spawn &spawn : spawns) {
        call.check(without_gil([&] {
            return qn_spawn_arrays(call.world(), spawn.count, handles, spawn.arrays.data(),
                                   spawn.arrays.size());
        }));
        handles += spawn.count;
    }
    return entities.object;
}

// Null where an entity lacks the component. Raises if one is dead.
static std::vector<void *> values_of(const Call &call, const std::vector<qn_entity> &entities,
                                     const qn_component_info &info) {
    std::vector<void *> values(entities.size());
    const qn_accessor accessor = qn_accessor_of_id(call.world(), info.component);
    const size_t size = info.type->size;
    for (size_t i = 0; i < entities.size(); i++) {
        const void *value = call.core.is_spread
                                ? qn_get_id(call.world(), entities[i], info.component, size)
                                : qn_access_(accessor, entities[i], info.component, size);
        values[i] = const_cast<void *>(value);
        if (values[i] == nullptr) {
            call.check();
        }
    }
    return values;
}

static nb::object get_many(World &world, nb::handle array, const Text &name, const Text &path) {
    const Call call(world, Access::reads);
    const qn_component_info &info = call.component(name);
    const Part part = part_of(info, chars_of(path));
    const std::vector<qn_entity> entities = entities_of(array);
    const std::vector<void *> values = values_of(call, entities, info);
    const auto lacking = std::find(values.begin(), values.end(), nullptr);
    if (lacking != values.end()) {
        raise_lacking(entities[static_cast<size_t>(lacking - values.begin())], info);
    }
    if (part.type->kind == QN_KIND_STRUCT) {
        return read_columns(call, info.type, values);
    }
    return read_column(call, part, values);
}

static bool is_observed(const Core &core, qn_component component) {
    return std::any_of(core.callbacks.begin(), core.callbacks.end(),
                       [&](const Callback *one) { return one->hears_sets_of.id == component.id; });
}

// Queues the changes of `work`, so that no observer runs between them.
template <typename Work> static void as_one_change(const Call &call, Work work) {
    qn_defer_begin(call.world());
    const qn_status status = work();
    const qn_status applied = without_gil([&] { return qn_defer_end(call.world()); });
    call.check(status != QN_OK ? status : applied);
}

namespace {

// The new values of one component, converted in full before any is written.
struct Staged {
    const qn_component_info *info;
    std::vector<qn_entity> entities;
    std::vector<std::pair<Part, nb::object>> numbers; // to be written in place
    std::unique_ptr<Values> values;                   // or else whole values, to be set
};

} // namespace

static Staged stage(const Call &call, nb::handle holders, const Text &name,
                    const nb::dict &columns) {
    const qn_component_info &info = writable_component(call, name);
    Staged staged{&info, entities_of(holders), {}, nullptr};
    const std::vector<qn_entity> &entities = staged.entities;
    const auto present = [&](qn_entity entity) {
        return qn_get_inline_(qn_get_id, call.world(), entity, info.component, info.type->size);
    };
    bool in_place = !is_observed(call.core, info.component) &&
                    std::all_of(entities.begin(), entities.end(), present);
    if (!in_place) {
        need_entities(call, entities);
    }
    for (const auto &[path, array] : items_of(columns)) {
        const Part part = part_of(info, chars_of(path));
        in_place &= check_column(part, array, entities.size());
        if (in_place) {
            // A view may be of the very values that are to be written.
            const bool is_view = PyArray_BASE(Array{array}.get()) != nullptr;
            staged.numbers.emplace_back(part, is_view ? array.attr("copy")() : array);
        }
    }
    if (in_place) {
        return staged;
    }
    staged.values = std::make_unique<Values>(call, info.type, entities.size());
    for (size_t i = 0; i < entities.size(); i++) {
        const void *value = qn_alive(call.world(), entities[i]) ? present(entities[i]) : nullptr;
        if (value != nullptr) {
            staged.values->copy_from(i, value);
        }
    }
    staged.values->note_writes();
    write_columns(call, info, columns, *staged.values);
    return staged;
}

static void write_in_place(const Call &call, const Staged &staged) {
    const std::vector<qn_entity> &entities = staged.entities;
    const qn_component component = staged.info->component;
    const size_t size = staged.info->type->size;
    std::vector<void *> values(entities.size());
    for (size_t i = 0; i < entities.size(); i++) {
        if (!call.core.is_spread) {
            values[i] = qn_get_mut_once_inline_(call.world(), entities[i], component, size);
        }
        if (values[i] == nullptr) {
            values[i] = call.need(qn_get_mut_once_(call.world(), entities[i], component, size));
        }
    }
    for (const auto &[part, array] : staged.numbers) {
        write_column(call, part, array, values);
    }
}

static qn_status set_each(qn_world *world, const Staged &staged) {
    const std::vector<qn_entity> &entities = staged.entities;
    for (size_t i = 0; staged.values != nullptr && i < entities.size(); i++) {
        const qn_status status =
            qn_set_fields_id(world, entities[i], staged.info->component, staged.info->type->size,
                             staged.values->at(i), staged.values->given(i));
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

// Each group is (entities, component, arrays by path).
static void set_groups(World &world, const nb::tuple &groups) {
    const Call call(world, Access::changes);
    std::vector<Staged> all;
    for (const nb::handle group : groups) {
        all.push_back(
            stage(call, group[0], nb::cast<Text>(group[1]), nb::cast<nb::dict>(group[2])));
    }
    for (const Staged &staged : all) {
        if (staged.values == nullptr) {
            write_in_place(call, staged);
        }
    }
    as_one_change(call, [&] {
        qn_status status = QN_OK;
        for (size_t i = 0; i < all.size() && status == QN_OK; i++) {
            status = set_each(call.world(), all[i]);
        }
        return status;
    });
}

template <qn_status (*change)(qn_world *, qn_entity, qn_component)>
static void change_many(World &world, nb::handle array, const Text &name) {
    const Call call(world, Access::changes);
    const qn_component_info &info = writable_component(call, name);
    const std::vector<qn_entity> entities = entities_of(array);
    need_entities(call, entities);
    as_one_change(call, [&] {
        for (const qn_entity entity : entities) {
            const qn_status status = change(call.world(), entity, info.component);
            if (status != QN_OK) {
                return status;
            }
        }
        return QN_OK;
    });
}

// Without a name, whether each is alive.
static nb::object has_many(World &world, nb::handle array, const Text &name) {
    const Call call(world, Access::reads);
    const qn_component_info *info = option_of(name) != nullptr ? &call.component(name) : nullptr;
    const std::vector<qn_entity> entities = entities_of(array);
    const Array answers = new_array(NPY_BOOL, entities.size());
    bool *answer = answers.data<bool>();
    for (const qn_entity entity : entities) {
        *answer++ = info != nullptr ? qn_has_id(call.world(), entity, info->component)
                                    : qn_alive(call.world(), entity);
    }
    return answers.object;
}

static nb::object random_for(World &world, const Text &stream, nb::handle array) {
    const Call call(world, Access::changes);
    const std::vector<qn_entity> entities = entities_of(array);
    qn_random parent;
    call.check(qn_random_of_step(call.world(), chars_of(stream), &parent));
    const Array numbers = new_array(NPY_FLOAT64, entities.size());
    without_gil([&, number = numbers.data<double>()]() mutable {
        for (const qn_entity entity : entities) {
            qn_random own = qn_random_for(call.world(), &parent, entity);
            *number++ = qn_random_float(&own);
        }
        return true;
    });
    return numbers.object;
}

void bind_bulk(nb::module_ &m) {
    define(m, "spawn_groups", spawn_groups);
    define(m, "get_many", get_many);
    define(m, "set_groups", set_groups);
    define(m, "add_many", change_many<qn_add_id>);
    define(m, "remove_many", change_many<qn_remove_id>);
    define(m, "has_many", has_many);
    define(m, "despawn_many", [](World &world, nb::handle array) {
        const Call call(world, Access::changes);
        const std::vector<qn_entity> entities = entities_of(array);
        call.check(without_gil(
            [&] { return qn_despawn_many(call.world(), entities.data(), entities.size()); }));
    });

    define(m, "random_for", random_for);
    define(m, "random_bits", [](World &world, const Text &stream) {
        const Call call(world, Access::changes);
        qn_random random;
        call.check(qn_random_take(call.world(), chars_of(stream), &random));
        const uint64_t first = qn_random_bits(&random);
        return nb::make_tuple(first, qn_random_bits(&random));
    });
    define(m, "seed", [](World &world) {
        const Call call(world, Access::reads);
        return qn_random_seed(call.world());
    });
    define(m, "set_seed", [](World &world, uint64_t seed) {
        const Call call(world, Access::alone);
        call.check(qn_random_set_seed(call.world(), seed));
    });
}
