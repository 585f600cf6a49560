// Random numbers that follow from the world's seed; see random.h.
#ifndef QUOIN_CPP_RANDOM_HPP
#define QUOIN_CPP_RANDOM_HPP

#include "world.hpp"

namespace quoin {

// A generator, which is a plain value. It also suits the algorithms and distributions of the
// standard library, though their results differ between platforms and these do not.
class generator {
  public:
    using result_type = uint64_t;

    // The next generator of a stream. Not for systems other than exclusive ones.
    static generator take(world_ref world, text stream) {
        generator made;
        detail::check(world, qn_random_take(world, stream.c_str(), &made.random_));
        return made;
    }
    // The stream's generator for this step, which any system may ask for.
    static generator of_step(world_ref world, text stream) {
        generator made;
        detail::check(world, qn_random_of_step(world, stream.c_str(), &made.random_));
        return made;
    }
    // An entity's own, which depends on no order, batch or thread.
    generator for_entity(world_ref world, entity who) const noexcept {
        generator made;
        made.random_ = qn_random_for(world, &random_, who);
        return made;
    }

    // Both ends are included.
    template <class Integer> Integer between(Integer low, Integer high) noexcept {
        static_assert(
            std::is_integral_v<Integer> && (std::is_signed_v<Integer> || sizeof low < 8),
            "quoin: `between` takes integers that fit an int64_t; for others, use `real`");
        return static_cast<Integer>(
            qn_random_int(&random_, static_cast<int64_t>(low), static_cast<int64_t>(high)));
    }
    // At least 0 and less than 1.
    double real() noexcept {
        return qn_random_float(&random_);
    }
    double normal(double mean = 0, double deviation = 1) noexcept {
        return qn_random_normal(&random_, mean, deviation);
    }
    bool chance(double probability) noexcept {
        return qn_random_chance(&random_, probability);
    }
    // For anything with size() and [].
    template <class Container> void shuffle(Container &&items) {
        using std::swap;
        for (std::size_t left = items.size(); left > 1; left--) {
            int64_t other = qn_random_int(&random_, 0, static_cast<int64_t>(left - 1));
            swap(items[left - 1], items[static_cast<std::size_t>(other)]);
        }
    }

    result_type operator()() noexcept {
        return qn_random_bits(&random_);
    }
    static constexpr result_type(min)() noexcept {
        return 0;
    }
    static constexpr result_type(max)() noexcept {
        return UINT64_MAX;
    }

    qn_random *c_ptr() noexcept {
        return &random_;
    }

  private:
    qn_random random_{};
};

// Starts every stream afresh.
inline bool set_seed(world_ref world, uint64_t seed) {
    return detail::check(world, qn_random_set_seed(world, seed));
}

} // namespace quoin

#endif
