// One run of a query, by callback or in a range-for loop.
#ifndef QUOIN_CPP_ROWS_HPP
#define QUOIN_CPP_ROWS_HPP

#include "defer.hpp"

namespace quoin::detail {

// While it lasts, the world queues its changes, so a loop may change it through any reference. It
// cannot be moved, since the world that it hands out lives in its iterator.
class run {
  public:
    QN_OUT_OF_LINE_ run(qn_world *world, qn_query *query) noexcept
        : world_(world), queueing_(world), it_(qn_query_iter(query)) {
    }
    // A run of one entity, if that matches.
    QN_OUT_OF_LINE_ run(qn_world *world, qn_query *query, qn_entity entity,
                        qn_match &match) noexcept
        : world_(world), queueing_(world), it_() {
        match = qn_query_match(query, entity, &it_);
        is_open_ = match == QN_MATCH_YES;
    }
    QN_OUT_OF_LINE_ ~run() {
        if (is_open_) {
            qn_iter_end(&it_);
        }
    }

    QN_OUT_OF_LINE_ bool next() noexcept {
        return qn_next(&it_);
    }
    qn_iter *batch() noexcept {
        return &it_;
    }

    // Applies what was queued, and raises any failure.
    QN_OUT_OF_LINE_ bool finish() {
        is_open_ = false;
        return check(world_, qn_iter_end(&it_)) && check(world_, queueing_.end());
    }

  private:
    qn_world *world_;
    deferral queueing_;
    qn_iter it_;
    bool is_open_ = true;
};

template <class Columns, class Function>
bool run_over(qn_world *world, qn_query *query, Function &function) {
    run batches(world, query);
    while (batches.next()) {
        Columns::call(function, batches.batch());
    }
    return batches.finish();
}

template <std::size_t position, class Column> struct slot { Column column; };

template <std::size_t position, class Column>
const Column &column_at(const slot<position, Column> &held) noexcept {
    return held.column;
}

template <class Positions, class... Columns> struct slots;

template <std::size_t... positions, class... Columns>
struct slots<std::index_sequence<positions...>, Columns...> : slot<positions, Columns>... {
    void fetch([[maybe_unused]] qn_iter *it) noexcept {
        (static_cast<slot<positions, Columns> &>(*this).column.fetch(it), ...);
    }
};

// What a range-for loop gives, for a structured binding to take apart. Filters have no part in it.
template <class... Columns> struct row {
    static constexpr std::size_t size = (!Columns::is_filter + ... + 0);

    slots<std::index_sequence_for<Columns...>, Columns...> held;
    std::size_t index;

    static constexpr std::size_t position_of(std::size_t part) {
        const bool is_filter[] = {Columns::is_filter..., false};
        std::size_t position = 0;
        for (; is_filter[position] || part > 0; position++) {
            part -= !is_filter[position];
        }
        return position;
    }

    template <std::size_t part> decltype(auto) get() const noexcept {
        return column_at<position_of(part)>(held).at(index);
    }
};

struct rows_end {};

template <class... Columns> class row_iterator {
  public:
    row_iterator(qn_world *world, qn_query *query) : batches_(world, query) {
        next_batch();
    }

    QN_HOT_ const row<Columns...> &operator*() const noexcept {
        return row_;
    }
    QN_HOT_ row_iterator &operator++() {
        if (!QN_LIKELY(++row_.index < count_)) {
            next_batch();
        }
        return *this;
    }
    QN_HOT_ bool operator!=(rows_end) const noexcept {
        return count_ > 0;
    }

  private:
    void next_batch() {
        row_.index = 0;
        count_ = 0;
        while (count_ == 0 && batches_.next()) {
            row_.held.fetch(batches_.batch());
            count_ = batches_.batch()->count;
        }
        if (count_ == 0) {
            batches_.finish();
        } else if (columns<Columns...>::by_batch) {
            count_ = 1;
        }
    }

    row<Columns...> row_{};
    std::size_t count_ = 0;
    run batches_;
};

} // namespace quoin::detail

template <class... Columns>
struct std::tuple_size<quoin::detail::row<Columns...>>
    : std::integral_constant<std::size_t, quoin::detail::row<Columns...>::size> {};

template <std::size_t part, class... Columns>
struct std::tuple_element<part, quoin::detail::row<Columns...>> {
    using type = decltype(std::declval<quoin::detail::row<Columns...>>().template get<part>());
};

#endif
