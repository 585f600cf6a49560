// Reading a lambda's parameters, and calling it for a batch.
#ifndef QUOIN_CPP_CALLBACK_HPP
#define QUOIN_CPP_CALLBACK_HPP

#include "columns.hpp"

namespace quoin::detail {

// These are only declared. A noexcept function converts to the form without it.
template <class Result, class... Parameters>
list<Parameters...> parameters_in(Result (*)(Parameters...));
template <class Result, class Class, class... Parameters>
list<Parameters...> parameters_in(Result (Class::*)(Parameters...));
template <class Result, class Class, class... Parameters>
list<Parameters...> parameters_in(Result (Class::*)(Parameters...) const);

struct unreadable {};

template <class Function>
auto read_parameters(int) -> decltype(parameters_in(&Function::operator()));
template <class Function>
auto read_parameters(long) -> decltype(parameters_in(std::declval<Function>()));
template <class Function> unreadable read_parameters(...);

// A list, or `unreadable`.
template <class Function>
using parameters_of = decltype(read_parameters<std::decay_t<Function>>(0));

template <class Function> void refuse_function() {
    static_assert(never<Function>, "quoin: this must be a lambda or a function whose parameters "
                                   "have types, since those say what it gets; `auto` does not");
}

template <class Column> void refuse_if_wrong() {
    if constexpr (Column::is_wrong) {
        Column::refuse();
    }
}

enum class caller {
    loop,
    system
};

// All the columns of one lambda.
template <class... Columns> struct columns {
    static constexpr bool has_wrong = (Columns::is_wrong || ...);
    static constexpr bool by_batch = ((Columns::varies == pace::batch) || ...);
    static constexpr bool by_row = ((Columns::varies == pace::row) || ...);
    static constexpr bool needs_system = (Columns::needs_system || ...);
    static constexpr std::size_t view_count = (Columns::is_view + ... + 0);

    template <caller from>
    static constexpr bool suits =
        !has_wrong && !(by_batch && by_row) && view_count < QN_MAX_SYSTEM_QUERIES &&
        (from == caller::system || !needs_system);

    template <caller from> static void refuse() {
        (refuse_if_wrong<Columns>(), ...);
        static_assert(!(by_batch && by_row),
                      "quoin: take either spans, for a whole batch, or the values of one entity, "
                      "but not both; for the entities, take quoin::span<const quoin::entity>");
        static_assert(view_count < QN_MAX_SYSTEM_QUERIES,
                      "quoin: a system can have at most 15 views");
        static_assert(from == caller::system || !needs_system,
                      "quoin: only a system can take a delta_time, a view or a space; elsewhere, "
                      "capture what you need");
    }

    // Views are a system's queries from number 1 on.
    template <class View> static constexpr std::size_t number_of() {
        const bool is_view[] = {Columns::is_view...};
        const bool is_wanted[] = {std::is_same_v<Columns, View>...};
        std::size_t number = 1;
        for (std::size_t i = 0; !is_wanted[i]; i++) {
            number += is_view[i];
        }
        return number;
    }

    template <class Column> QN_HOT_ static void fetch(Column &column, qn_iter *it) noexcept {
        if constexpr (Column::is_view) {
            column.fetch(it, number_of<Column>());
        } else {
            column.fetch(it);
        }
    }

    // The columns are parameters, so that they stay in registers whatever the function writes.
    template <class Function>
    QN_HOT_ static void call_with(Function &function, qn_iter *it, Columns... each) {
        (fetch(each, it), ...);
        // A fetch that fails makes the count zero. A system that has no query is called once.
        std::size_t count = it->count;
        if (!by_row && it->cursor_.matcher == nullptr) {
            count = 1;
        }
        if (by_batch && count > 1) {
            count = 1;
        }
        for (std::size_t row = 0; row < count; row++) {
            function(each.at(row)...);
        }
    }

    template <class Function> QN_HOT_ static void call(Function &function, qn_iter *it) {
        call_with(function, it, Columns()...);
    }

    template <class... Filters> static constexpr const qn_native_term_ *const *terms() {
        return terms_of<Columns..., as_filter<Filters>...>;
    }
};

// Stands in for the columns of a function whose parameters cannot be read.
template <class Function> struct no_columns {
    template <caller> static constexpr bool suits = false;

    template <caller> static void refuse() {
        refuse_function<Function>();
    }
};

template <class Function, class... Parameters>
columns<column<Parameters>...> columns_for(list<Parameters...>);
template <class Function> no_columns<Function> columns_for(unreadable);

template <class Function>
using columns_of = decltype(columns_for<Function>(parameters_of<Function>()));

// A function that the library keeps, and the call by which it lets go of it.
template <class Function> struct closure {
    Function function;

    static void release(void *context) noexcept {
        delete static_cast<closure *>(context);
    }
};

// Owns a callback's context until the library has taken it over.
class pending_context {
  public:
    pending_context(void *context, void (*release)(void *)) noexcept
        : context_(context), release_(release) {
    }
    pending_context(const pending_context &) = delete;
    pending_context &operator=(const pending_context &) = delete;
    ~pending_context() {
        if (context_ != nullptr) {
            release_(context_);
        }
    }

    // For the status of the call that was given it.
    bool hand_over(const qn_world *world, qn_status status) {
        if (status == QN_OK) {
            context_ = nullptr;
        }
        return check(world, status);
    }

  private:
    void *context_;
    void (*release_)(void *);
};

} // namespace quoin::detail

#endif
