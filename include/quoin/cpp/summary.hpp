// Counts, sums, means and extremes of a query's matches, as a whole or in groups; see summary.h.
#ifndef QUOIN_CPP_SUMMARY_HPP
#define QUOIN_CPP_SUMMARY_HPP

#include "query.hpp"

namespace quoin {

// As in qn_summary_desc. It borrows its texts.
class summary_options {
  public:
    summary_options &filter(text matches) noexcept {
        filter_ = matches;
        return *this;
    }
    summary_options &by(text keys) noexcept {
        desc_.by = keys.c_str();
        return *this;
    }
    summary_options &sort_by(text column) noexcept {
        desc_.sort_by = column.c_str();
        return *this;
    }
    summary_options &descending() noexcept {
        desc_.descending = true;
        return *this;
    }

  private:
    template <class...> friend class summary;

    text filter_;
    qn_summary_desc desc_{};
};

// It has a query of its own, which must fetch what it reads:
//
//     quoin::summary<const Health &> health(world, "count, mean(Health.hp)");
template <class... Parameters> class summary {
  public:
    summary() noexcept = default;
    summary(world_ref world, text measures, const summary_options &options = {})
        : query_(world, options.filter_) {
        qn_summary_desc desc = options.desc_;
        desc.text = measures.c_str();
        if (query_) {
            summary_ = detail::checked(world, qn_summary_create(query_.c_ptr(), &desc));
        }
    }
    explicit operator bool() const noexcept {
        return query_ && summary_ != nullptr;
    }

    view<Parameters...> matches() const noexcept {
        return query_;
    }

    // Reads every match, and returns the number of rows.
    std::size_t run() const {
        std::size_t rows = 0;
        detail::check(query_.world(), qn_summary_run(summary_, &rows));
        return rows;
    }

    // The keys, and then the measures.
    span<const qn_summary_column> columns() const noexcept {
        std::size_t count = 0;
        const qn_summary_column *first = qn_summary_columns(summary_, &count);
        return {first, count};
    }

    // A cell of the last run.
    scalar at(std::size_t row, std::size_t column) const {
        detail::failure_watch watch(query_.world());
        scalar cell = qn_summary_get(summary_, row, column);
        watch.raise_any();
        return cell;
    }

  private:
    query<Parameters...> query_;
    qn_summary *summary_ = nullptr; // the query destroys it
};

} // namespace quoin

#endif
