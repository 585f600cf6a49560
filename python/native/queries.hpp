// A query, of its own or of a system.
#ifndef QUOIN_PYTHON_QUERIES_HPP
#define QUOIN_PYTHON_QUERIES_HPP

#include "core.hpp"

#include <functional>
#include <map>

struct Query {
    std::shared_ptr<Core> core;
    std::unique_ptr<Handle> own; // null for a system's, which has the next only while that runs
    qn_query *of_system = nullptr;

    // By their texts. The library destroys them with the query.
    std::map<std::string, qn_update *> updates;
    std::map<std::string, qn_summary *> summaries;
};

// A call on a query. It raises unless that can be used now.
struct QueryCall : Call {
    QueryCall(const Query &used, Access access);
    qn_query *another(const Query &other) const; // that the same call uses
    qn_query *query;
};

// Converts a parameter's value, and has `bind` give it to a query, an update or a system.
using Bind = std::function<qn_status(const char *name, qn_scalar value)>;
void bind_parameter(const Call &call, const Text &name, nb::handle object, const Bind &bind);

#endif
