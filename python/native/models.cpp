// Grids, and a space's pairs as arrays.
#include "arrays.hpp"
#include "bindings.hpp"
#include "queries.hpp"

// It never changes, so a call may read it without the GIL.
struct Grid {
    std::string fields[2];
    qn_grid grid = {};
};

// Memory of the library's that a call fills, and which is freed however the call ends.
template <typename T, void (*free_it)(const qn_world *, T *)> struct Filled {
    explicit Filled(const Call &call) : world(call.world()) {
    }
    Filled(const Filled &) = delete;
    ~Filled() {
        free_it(world, &value);
    }
    const qn_world *world;
    T value = {};
};

static Grid *create_grid(World &world, const Text &component, const nb::dict &options) {
    const Call call(world, Access::reads);
    auto made = std::make_unique<Grid>();
    made->fields[0] = chars_of(option<Text>(options, "x"));
    made->fields[1] = chars_of(option<Text>(options, "y"));
    made->grid.component = call.component(component).component;
    made->grid.fields[0] = made->fields[0].c_str();
    made->grid.fields[1] = made->fields[1].c_str();
    made->grid.width = option<uint32_t>(options, "width");
    made->grid.height = option<uint32_t>(options, "height");
    made->grid.wrap = option<bool>(options, "wrap");
    made->grid.orthogonal = option<bool>(options, "orthogonal");
    call.check(qn_grid_check(call.world(), &made->grid));
    return made.release();
}

static void sum_around(Grid &grid, uint32_t steps, bool own_cell, Query &query, Query &of,
                       const Text &field, const Text &into) {
    const QueryCall call(query, Access::updates);
    qn_query *others = call.another(of);
    const char *source = option_of(field);
    const char *target = chars_of(into);
    call.check(without_gil([&] {
        return qn_grid_sum(&grid.grid, {steps, own_cell}, others, source, call.query, target);
    }));
}

static void wander(Grid &grid, uint32_t steps, bool own_cell, Query &query) {
    const QueryCall call(query, Access::updates);
    call.check(without_gil([&] {
        return qn_grid_wander(&grid.grid, {steps, own_cell}, call.query, nullptr);
    }));
}

static size_t move_to_empty(Grid &grid, Query &query, Query &among) {
    const QueryCall call(query, Access::updates);
    qn_query *others = call.another(among);
    size_t moved = 0;
    call.check(without_gil(
        [&] { return qn_grid_move_to_empty(&grid.grid, call.query, others, nullptr, &moved); }));
    return moved;
}

static nb::tuple claim(Grid &grid, uint32_t steps, bool own_cell, Query &query, Query &targets) {
    const QueryCall call(query, Access::updates);
    qn_query *others = call.another(targets);
    Filled<qn_found, qn_found_free> claimers(call);
    Filled<qn_found, qn_found_free> claimed(call);
    call.check(without_gil([&] {
        return qn_grid_claim(&grid.grid, {steps, own_cell}, call.query, others, nullptr,
                             &claimers.value, &claimed.value);
    }));
    return nb::make_tuple(array_of_entities(claimers.value.entities, claimers.value.count).object,
                          array_of_entities(claimed.value.entities, claimed.value.count).object);
}

static nb::tuple list_pairs(World &world, const Text &name, double radius) {
    const Call call(world, Access::scans);
    const qn_component space = call.component(name).component;
    Filled<qn_pairs, qn_pairs_free> filled(call);
    qn_pairs &pairs = filled.value;
    call.check(without_gil([&] { return qn_space_pairs(call.world(), space, radius, &pairs); }));

    const size_t count = pairs.starts[pairs.count];
    const size_t axes = qn_space_axes(call.world(), space);
    const Array sources = new_array(NPY_INT64, count);
    const Array targets = new_array(NPY_INT64, count);
    const Array offsets = new_array(NPY_DOUBLE, axes, {static_cast<npy_intp>(count)});
    const Array distances = new_array(NPY_DOUBLE, count);
    qn_pair_arrays arrays = {
        sources.data<int64_t>(), targets.data<int64_t>(), {}, distances.data<double>()};
    for (size_t axis = 0; axis < axes; axis++) {
        arrays.offsets[axis] = offsets.data<double>() + axis * count;
    }
    without_gil([&] {
        qn_pairs_spell(&pairs, &arrays);
        return true;
    });
    return nb::make_tuple(array_of_entities(pairs.entities, pairs.count).object, sources.object,
                          targets.object, offsets.object, distances.object);
}

void bind_models(nb::module_ &m) {
    const nb::class_<Grid> bound(m, "Grid");
    define(m, "grid", create_grid);
    define(m, "sum_around", sum_around);
    define(m, "wander", wander);
    define(m, "move_to_empty", move_to_empty);
    define(m, "claim", claim);
    define(m, "pairs", list_pairs);
}
