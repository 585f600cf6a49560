// Runs of a query. Each is made to its end at once, and notes where the values lie, so no iterator
// of the library is ever open while Python code runs.
#include "bindings.hpp"
#include "entities.hpp"
#include "loans.hpp"
#include "queries.hpp"

#include <algorithm>

namespace {

// The same as in quoin/batch.py.
enum class Source {
    own,
    resource,
    link,
    elsewhere, // a target's, or a variable's
    presence,
    variable,
};

// What a run keeps.
enum class Mode {
    entities,
    batches, // where the values of the matches and of resources lie, and copies of the rest
    copies,  // copies of everything
    rows,    // whether the matches have each component, and the rest as objects
};

// A fetch, or one of the components that `*` stands for.
struct Item {
    std::string label;
    Source source = Source::own;
    const qn_component_info *info = nullptr; // null for a variable, and for a late component
    size_t fetch = 0;
    bool mut = false;
    bool through_all = false;
    std::vector<Rows> batches;
    std::vector<void *> values;
    std::vector<qn_entity> entities; // a variable's, or a link's first target
};

struct Run {
    std::shared_ptr<Core> core;
    uint64_t generation = 0;
    uint64_t scans = 0;
    std::vector<Item> items;
    std::vector<qn_entity> entities;
    std::vector<size_t> ends; // of the batches, among the rows
    bool interrupted = false;
};

} // namespace

static Item item_of(const Call &call, const qn_fetch &fetch, size_t index) {
    Item item;
    item.fetch = index;
    item.mut = fetch.mut && fetch.name != nullptr && !is_own_record(fetch.name);
    if (fetch.kind == QN_FETCH_ENTITY) {
        item.label = std::string("@") + fetch.variable;
        item.source = Source::variable;
        return item;
    }
    item.label = fetch.name;
    item.info = qn_component_get_info(call.world(), fetch.component);
    if (fetch.kind == QN_FETCH_HAS) {
        item.label = "has(" + item.label + ")";
        item.source = Source::presence;
    } else if (fetch.variable != nullptr) {
        item.label = std::string("@") + fetch.variable + ":" + item.label;
        item.source = Source::elsewhere;
    } else if (fetch.relation_name != nullptr) {
        std::string way = fetch.relation_name;
        if (fetch.inherited || fetch.ancestor) {
            way += fetch.inherited ? '*' : '+';
        }
        item.label = way + ":" + item.label;
        item.source = Source::elsewhere;
    } else if (fetch.resource) {
        item.label = "res " + item.label;
        item.source = Source::resource;
    } else if (item.info != nullptr && item.info->is.relation) {
        item.source = Source::link;
    }
    return item;
}

static void add_all_components(const Call &call, const qn_fetch &all, std::vector<Item> &items) {
    for (size_t i = 0; qn_component_at(call.world(), i) != nullptr; i++) {
        const qn_component_info *info = qn_component_at(call.world(), i);
        const auto excepts = [&](const qn_fetch &one) {
            return one.component.id == info->component.id;
        };
        const auto repeats = [&](const Item &one) { return one.label == info->name; };
        if (info->is.relation || is_own_record(info->name) ||
            std::any_of(all.items, all.items + all.count, excepts) ||
            std::any_of(items.begin(), items.end(), repeats)) {
            continue;
        }
        Item &item = items.emplace_back();
        item.label = info->name;
        item.info = info;
        item.mut = all.mut;
        item.through_all = true;
    }
}

static std::vector<Item> items_of_query(const QueryCall &call) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(call.query, &count);
    std::vector<Item> items;
    const qn_fetch *all = nullptr;
    for (size_t i = 0; i < count; i++) {
        const qn_fetch &fetch = fetches[i];
        if (fetch.kind == QN_FETCH_ALL) {
            all = &fetch;
        } else if (fetch.kind != QN_FETCH_ENTITY || fetch.variable != nullptr) {
            items.push_back(item_of(call, fetch, i));
        }
    }
    if (all != nullptr) {
        add_all_components(call, *all, items);
    }
    return items;
}

static bool is_lent(const Item &item, Mode mode) {
    return mode == Mode::batches && (item.source == Source::own || item.source == Source::resource);
}

// Asking for the values of a `mut` fetch marks them as changed.
static Rows rows_to_lend(qn_iter &it, const Item &item) {
    if (item.info == nullptr) {
        return {};
    }
    const qn_component component = item.info->component;
    const size_t size = item.info->type->size;
    if (item.source == Source::resource) {
        const void *data = item.mut ? qn_write_resource_id(&it, component, size)
                                    : qn_read_resource_id(&it, component, size);
        return {qn_resource_entity_id(it.world, component),
                static_cast<char *>(const_cast<void *>(data)), 1};
    }
    const void *data =
        item.mut ? qn_write_id(&it, component, size) : qn_read_id(&it, component, size);
    return {it.entities[0], static_cast<char *>(const_cast<void *>(data)), it.count};
}

static void note_values(qn_iter &it, Item &item) {
    const size_t start = item.values.size();
    item.values.resize(start + it.count);
    void **values = &item.values[start];
    if (item.source == Source::own) {
        const size_t size = item.info != nullptr ? item.info->type->size : 0;
        const void *first =
            item.info != nullptr ? qn_read_id(&it, item.info->component, size) : nullptr;
        for (size_t row = 0; first != nullptr && row < it.count; row++) {
            values[row] = static_cast<char *>(const_cast<void *>(first)) + row * size;
        }
        return;
    }
    for (size_t row = 0; row < it.count; row++) {
        values[row] = const_cast<void *>(qn_iter_item(&it, item.fetch, row));
        if (item.source == Source::variable) {
            item.entities.push_back(values[row] != nullptr ? *static_cast<qn_entity *>(values[row])
                                                           : 0);
        } else if (item.source == Source::link) {
            item.entities.push_back(qn_target_id(it.world, it.entities[row], item.info->component));
        }
    }
}

// Goes on for a while, and returns false at the end. It runs without the GIL.
static bool note_batches(qn_iter &it, Run &run, Mode mode) noexcept {
    constexpr size_t rows_between_signals = 1 << 18;
    const size_t pause = run.entities.size() + rows_between_signals;
    try {
        while (run.entities.size() < pause) {
            if (!qn_next(&it)) {
                return false;
            }
            run.entities.insert(run.entities.end(), it.entities, it.entities + it.count);
            run.ends.push_back(run.entities.size());
            for (Item &item : run.items) {
                if (is_lent(item, mode)) {
                    item.batches.push_back(rows_to_lend(it, item));
                } else {
                    note_values(it, item);
                }
            }
        }
    } catch (const std::bad_alloc &) {
        run.interrupted = true;
        return false;
    }
    return true;
}

static void make_run(const QueryCall &call, Run &run, Mode mode) {
    qn_iter it = without_gil([&] { return qn_query_iter(call.query); });
    while (without_gil([&] { return note_batches(it, run, mode); })) {
        if (PyErr_CheckSignals() != 0) {
            qn_iter_end(&it);
            throw nb::python_error();
        }
    }
    call.check(qn_iter_end(&it));
    if (run.interrupted) {
        throw std::bad_alloc();
    }
}

// None if all of the rows have the value.
static nb::object presence_of(const Item &item) {
    const auto &values = item.values;
    if (item.source != Source::presence && std::count(values.begin(), values.end(), nullptr) == 0) {
        return nb::none();
    }
    const Array present = new_array(NPY_BOOL, values.size());
    std::transform(values.begin(), values.end(), present.data<bool>(),
                   [](void *value) { return value != nullptr; });
    return present.object;
}

static nb::object copies_of(const Call &call, const Item &item, Mode mode) {
    if (item.info == nullptr || item.source == Source::presence) {
        return nb::none();
    }
    if (mode != Mode::rows) {
        return read_columns(call, item.info->type, item.values);
    }
    if (item.source != Source::elsewhere) {
        return nb::none();
    }
    nb::list objects;
    for (const void *value : item.values) {
        objects.append(value != nullptr ? read_value(call, item.info->type, value) : nb::none());
    }
    return objects;
}

// As quoin/batch.py's Fetched.
static nb::tuple describe_item(const Call &call, const Item &item, Mode mode) {
    const bool has_entities = item.source == Source::variable || item.source == Source::link;
    const bool lent = is_lent(item, mode);
    return nb::make_tuple(item.label.c_str(), static_cast<int>(item.source),
                          item.info != nullptr ? item.info->name : "", item.mut, item.through_all,
                          lent ? nb::none() : presence_of(item),
                          has_entities
                              ? array_of_entities(item.entities.data(), item.entities.size()).object
                              : nb::none(),
                          lent ? nb::none() : copies_of(call, item, mode));
}

static nb::tuple run_query(Query &query, int mode_number) {
    const auto mode = static_cast<Mode>(std::clamp(mode_number, 0, static_cast<int>(Mode::rows)));
    const QueryCall call(query, Access::scans);
    if (mode == Mode::batches && call.core.observers_running > 0) {
        raise_error("StateError", "an observer cannot have batches; use `arrays` for copies");
    }
    Run run;
    run.core = query.core;
    run.generation = call.core.generation;
    run.scans = call.core.scans;
    if (mode != Mode::entities) {
        run.items = items_of_query(call);
    }
    make_run(call, run, mode);

    nb::list items;
    for (Item &item : run.items) {
        items.append(describe_item(call, item, mode));
        // Batches keep the run, but need none of this.
        item.values = std::vector<void *>();
        item.entities = std::vector<qn_entity>();
    }
    nb::list ends;
    for (size_t i = 0; mode == Mode::batches && i < run.ends.size(); i++) {
        ends.append(run.ends[i]);
    }
    const Array entities = array_of_entities(std::move(run.entities));
    return nb::make_tuple(nb::cast(std::move(run)), entities.object, ends, items);
}

static const Rows &rows_of(const Call &call, const Run &run, size_t item, size_t batch) {
    if (run.generation != call.core.generation) {
        raise_error("StaleBatchError", "the batch has ended, since its system has returned or the "
                                       "world has been used after its loop; run the query again");
    }
    return run.items.at(item).batches.at(batch);
}

// An array over the world's memory, or a read-only copy of what is not numbers.
static nb::object view_part(Run &run, size_t index, size_t batch, const Text &path) {
    const Call call(run.core, Access::reads);
    const Rows &rows = rows_of(call, run, index, batch);
    const Item &item = run.items[index];
    if (rows.data == nullptr) {
        raise_error("NotFoundError", "the batch has no " + item.label);
    }
    const Part part = part_of(*item.info, chars_of(path));
    if (row_shape_of(part.type).type == NPY_OBJECT || part.type->size == 0) {
        std::vector<void *> values(rows.count);
        for (size_t row = 0; row < rows.count; row++) {
            values[row] = rows.data + row * item.info->type->size;
        }
        const Array copies{read_column(call, part, values)};
        PyArray_CLEARFLAGS(copies.get(), NPY_ARRAY_WRITEABLE);
        return copies.object;
    }

    // A loop that asks for the same values again and again needs only one loan.
    auto &loans = call.core.loans;
    constexpr ptrdiff_t recent = 16;
    const auto last = loans.rbegin() + std::min(recent, static_cast<ptrdiff_t>(loans.size()));
    const auto same = std::find_if(loans.rbegin(), last, [&](const std::shared_ptr<Loan> &loan) {
        return loan->rows.data == rows.data && loan->rows.count == rows.count &&
               loan->writable == item.mut;
    });
    if (same != last) {
        return lend(*same, part.type, part.offset);
    }
    const auto loan = std::make_shared<Loan>();
    loan->rows = rows;
    loan->component = item.info->component;
    loan->name = item.info->name;
    loan->value_size = item.info->type->size;
    loan->writable = item.mut;
    loan->marked = run.scans;
    loans.push_back(loan);
    return lend(loan, part.type, part.offset);
}

// Whether an object is just the array that view_part gives.
static bool is_view(Run &run, size_t index, size_t batch, const Text &path, nb::handle object) {
    const Call call(run.core, Access::reads);
    const Rows &rows = rows_of(call, run, index, batch);
    if (rows.data == nullptr || !PyArray_CheckExact(object.ptr())) {
        return false;
    }
    const qn_component_info &info = *run.items[index].info;
    const Part part = part_of(info, chars_of(path));
    auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
    return PyArray_BYTES(array) == rows.data + part.offset && PyArray_BASE(array) != nullptr &&
           PyCapsule_CheckExact(PyArray_BASE(array)) &&
           static_cast<size_t>(PyArray_NBYTES(array)) == rows.count * part.type->size;
}

void bind_runs(nb::module_ &m) {
    const nb::class_<Run> bound(m, "Run");
    define(m, "run", run_query);
    define(m, "view", view_part);
    define(m, "batch_has", [](Run &run, size_t item, size_t batch) {
        return run.items.at(item).batches.at(batch).data != nullptr;
    });
    define(m, "is_view", is_view);
    define(m, "first_holder", [](Run &run, size_t item, size_t batch) {
        return run.items.at(item).batches.at(batch).first;
    });
}
