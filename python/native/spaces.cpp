// Spaces and indexes.
#include "bindings.hpp"
#include "values.hpp"

#include <array>

using Point = std::array<double, QN_MAX_AXES>;

static size_t axes_of(const Call &call, const qn_component_info &space) {
    const size_t axes = qn_space_axes(call.world(), space.component);
    if (axes == 0) {
        raise_error("NotFoundError",
                    std::string(space.name) + " is no space; declare it with `space`");
    }
    return axes;
}

static Point point_of(const Call &call, const qn_component_info &space, nb::handle given) {
    const auto numbers = nb::cast<nb::tuple>(given);
    const size_t axes = axes_of(call, space);
    if (numbers.size() != axes) {
        raise_error("InvalidError", std::string("a point in ") + space.name + " has " +
                                        std::to_string(axes) + " numbers, not " +
                                        std::to_string(numbers.size()));
    }
    Point point = {};
    for (size_t i = 0; i < axes; i++) {
        point[i] = nb::cast<double>(numbers[i]);
    }
    return point;
}

template <typename Search> static nb::object found_by(const Call &call, Search search) {
    qn_found found = {};
    const auto free_found = [&](qn_found *ended) { qn_found_free(call.world(), ended); };
    const std::unique_ptr<qn_found, decltype(free_found)> guard(&found, free_found);
    call.check(without_gil([&] { return search(&found); }));
    return array_of_entities(found.entities, found.count).object;
}

// The centre is a tuple of numbers, or an entity.
template <typename Reach, auto around_point, auto around_entity>
static nb::object search_around(World &world, const Text &name, Reach reach, nb::handle centre) {
    const Call call(world, Access::scans);
    const qn_component_info &space = call.component(name);
    if (PyTuple_Check(centre.ptr())) {
        const Point point = point_of(call, space, centre);
        return found_by(call, [&](qn_found *found) {
            return around_point(call.world(), space.component, point.data(), reach, found);
        });
    }
    const qn_entity entity = entity_of(centre);
    return found_by(call, [&](qn_found *found) {
        return around_entity(call.world(), space.component, entity, reach, found);
    });
}

static void create_space(World &world, const Text &name, const nb::tuple &fields,
                         const nb::tuple &wrap) {
    const Call call(world, Access::alone);
    if (fields.size() > QN_MAX_AXES || wrap.size() > QN_MAX_AXES) {
        raise_error("InvalidError", "a space has two or three axes");
    }
    Texts texts;
    qn_space_desc desc = {};
    desc.component = call.component(name).component;
    for (size_t i = 0; i < fields.size(); i++) {
        desc.fields[i] = texts.of(fields[i]);
    }
    for (size_t i = 0; i < wrap.size(); i++) {
        desc.wrap[i] = nb::cast<double>(wrap[i]);
    }
    call.check(qn_space_create(call.world(), &desc));
}

void bind_spaces(nb::module_ &m) {
    define(m, "space", create_space);
    define(m, "within", search_around<double, qn_space_within, qn_space_within_of>);
    define(m, "nearest", search_around<size_t, qn_space_nearest, qn_space_nearest_of>);
    define(m, "inside",
           [](World &world, const Text &name, const nb::tuple &from, const nb::tuple &to) {
               const Call call(world, Access::scans);
               const qn_component_info &space = call.component(name);
               const Point low = point_of(call, space, from);
               const Point high = point_of(call, space, to);
               return found_by(call, [&](qn_found *found) {
                   return qn_space_inside(call.world(), space.component, low.data(), high.data(),
                                          found);
               });
           });
    define(m, "offset", [](World &world, const Text &name, nb::handle from, nb::handle to) {
        const Call call(world, Access::scans);
        const qn_component_info &space = call.component(name);
        const size_t axes = axes_of(call, space);
        Point offset = {};
        call.check(qn_space_offset(call.world(), space.component, entity_of(from), entity_of(to),
                                   offset.data()));
        nb::list numbers;
        for (size_t i = 0; i < axes; i++) {
            numbers.append(offset[i]);
        }
        return nb::tuple(numbers);
    });
    define(m, "index", [](World &world, const Text &field) {
        const Call call(world, Access::alone);
        call.need(qn_index_create(call.world(), chars_of(field)));
    });
}
