// Queries, with their updates and summaries.
#include "queries.hpp"

#include "bindings.hpp"
#include "values.hpp"

static qn_query *usable_query(const Query &used) {
    if (used.own != nullptr) {
        return static_cast<qn_query *>(used.own->get("query"));
    }
    if (used.of_system == nullptr) {
        raise_error("StateError", "a system's query can be used only while that system runs");
    }
    return used.of_system;
}

QueryCall::QueryCall(const Query &used, Access access)
    : Call(used.core, access), query(usable_query(used)) {
}

qn_query *QueryCall::another(const Query &other) const {
    if (other.core.get() != &core) {
        raise_error("InvalidError", "the queries belong to different worlds");
    }
    return usable_query(other);
}

static Query *create_query(World &world, const Text &text, const nb::dict &options) {
    const Call call(world, Access::reads);
    Texts texts;
    qn_query_desc desc = {};
    desc.text = chars_of(text);
    desc.sort_by = texts.of(options["sort_by"]);
    desc.descending = option<bool>(options, "descending");
    desc.shuffled = option<bool>(options, "shuffled");
    desc.late = option<bool>(options, "late");
    if (texts.of(options["parents_first"]) != nullptr) {
        desc.parents_first = call.component(option<Text>(options, "parents_first")).component;
    }
    auto own = std::make_unique<Handle>(
        world.core, call.need(qn_query_create(call.world(), &desc)),
        [](void *query) { qn_query_destroy(static_cast<qn_query *>(query)); });
    auto *query = new Query;
    query->core = world.core;
    query->own = std::move(own);
    return query;
}

// An integer may stand for an entity, as one from an array does.
void bind_parameter(const Call &call, const Text &name, nb::handle object, const Bind &bind) {
    Scalar scalar = scalar_of(object, std::string("$") + chars_of(name));
    // A member of an IntEnum suits both enums and numbers by its number.
    if (scalar.value.kind == QN_SCALAR_STRING && PyLong_Check(object.ptr())) {
        scalar = scalar_of(nb::steal(PyNumber_Index(object.ptr())), "");
    }
    qn_status status = bind(chars_of(name), scalar.value);
    if (status != QN_OK && PyArray_IsScalar(object.ptr(), UInt64)) {
        status = bind(chars_of(name), qn_scalar_entity(scalar.value.as.natural));
    }
    call.check(status);
}

// Texts that are put together at run time would pile up without end.
template <typename T>
static void limit_cache(const Call &call, std::map<std::string, T *> &cache, void (*destroy)(T *)) {
    constexpr size_t most = 64;
    // An observer may have interrupted one of them.
    if (cache.size() < most || call.core.observers_running > 0) {
        return;
    }
    for (const auto &entry : cache) {
        destroy(entry.second);
    }
    cache.clear();
}

static size_t run_update(Query &query, const Text &text, const nb::dict &parameters) {
    const QueryCall call(query, Access::updates);
    limit_cache(call, query.updates, qn_update_destroy);
    const std::string key = chars_of(text);
    if (query.updates.count(key) == 0) {
        query.updates.emplace(key, call.need(qn_update_create(call.query, key.c_str())));
    }
    qn_update *update = query.updates[key];
    // Otherwise it would keep the value that some other caller gave.
    for (size_t i = 0; qn_update_parameter(update, i) != nullptr; i++) {
        const char *name = qn_update_parameter(update, i);
        if (!parameters.contains(name)) {
            raise_error("InvalidError", std::string("the update needs a value for $") + name);
        }
    }
    for (const auto &[name, value] : items_of(parameters)) {
        bind_parameter(call, name, value, [&](const char *chars, qn_scalar scalar) {
            return qn_update_bind(update, chars, scalar);
        });
    }
    size_t matches = 0;
    call.check(without_gil([&] { return qn_update_run(update, &matches); }));
    return matches;
}

static nb::list run_summary(Query &query, const Text &text, const Text &by, const Text &sort_by,
                            bool descending) {
    const QueryCall call(query, Access::scans);
    limit_cache(call, query.summaries, qn_summary_destroy);
    const qn_summary_desc desc = {chars_of(text), option_of(by), option_of(sort_by), descending};
    const std::string key = std::string(desc.text) + '\0' + chars_of(by) + '\0' +
                            chars_of(sort_by) + (descending ? '-' : '+');
    if (query.summaries.count(key) == 0) {
        query.summaries.emplace(key, call.need(qn_summary_create(call.query, &desc)));
    }
    qn_summary *summary = query.summaries[key];
    size_t row_count = 0;
    call.check(without_gil([&] { return qn_summary_run(summary, &row_count); }));

    size_t column_count = 0;
    const qn_summary_column *columns = qn_summary_columns(summary, &column_count);
    nb::list rows;
    for (size_t row = 0; row < row_count; row++) {
        nb::dict cells;
        for (size_t i = 0; i < column_count; i++) {
            cells[columns[i].label] = scalar_object(qn_summary_get(summary, row, i));
        }
        rows.append(cells);
    }
    return rows;
}

void bind_queries(nb::module_ &m) {
    const nb::class_<Query> bound(m, "Query");
    define(m, "query", create_query);
    define(m, "update", run_update);
    define(m, "summary", run_summary);
    define(m, "bind", [](Query &query, const Text &name, nb::handle value) {
        const QueryCall call(query, Access::reads);
        bind_parameter(call, name, value, [&](const char *chars, qn_scalar scalar) {
            return qn_query_bind(call.query, chars, scalar);
        });
    });
    define(m, "count", [](Query &query) {
        const QueryCall call(query, Access::scans);
        const size_t count = without_gil([&] { return qn_query_count(call.query); });
        call.check();
        return count;
    });
    define(m, "first", [](Query &query) {
        const QueryCall call(query, Access::scans);
        const qn_entity first = without_gil([&] { return qn_query_first(call.query); });
        call.check();
        return entity_object(first);
    });
    define(m, "matches", [](Query &query, nb::handle entity) {
        const QueryCall call(query, Access::scans);
        const qn_match match = qn_query_match(call.query, entity_of(entity), nullptr);
        call.check(match == QN_MATCH_FAILED ? call.failure() : QN_OK);
        return match == QN_MATCH_YES;
    });
    define(m, "explain", [](Query &query) {
        const QueryCall call(query, Access::scans);
        nb::str text =
            written([&](char *to, size_t room) { return qn_query_explain(call.query, to, room); });
        call.check();
        return text;
    });
}
