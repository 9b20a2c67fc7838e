#include <random>
#include <set>

#include <infolith/core.hpp>

#include "support/catch.hpp"

namespace infolith::test {

static_assert(std::uniform_random_bit_generator<Rng>);

TEST_CASE("the engine follows xoshiro256++ by hand from the state 1, 2, 3, 4") {
  Rng rng = Rng::from_state({1, 2, 3, 4});
  CHECK(rng() == (5ULL << 23U) + 1);
  CHECK(rng() == 58720359);
}

TEST_CASE("a saved state continues the sequence") {
  Rng rng{7};
  rng.normal();
  Rng resumed = Rng::from_state(rng.state());
  CHECK(resumed.normal() == rng.normal());
  CHECK_THROWS_AS(Rng::from_state({}), std::invalid_argument);
}

TEST_CASE("every bit of a seed, key and index selects another stream") {
  std::set<std::uint64_t> firsts;
  for (unsigned bit = 0; bit < 63; ++bit) {
    firsts.insert(Rng{1ULL << bit}());
    firsts.insert(Rng::stream(1ULL << bit, 0)());
    firsts.insert(Rng::stream(0, Index{1} << bit)());
  }
  CHECK(firsts.size() == 3 * 63);
}

TEST_CASE("first draws of neighbouring streams are uniform and uncorrelated") {
  constexpr Index count = 100'000;
  Eigen::ArrayXd draws(count);
  for (Index index = 0; index < count; ++index) {
    draws[index] = (Rng::stream(3, index).uniform() - 0.5) * std::sqrt(12.0);
  }
  const double error = 1 / std::sqrt(double{count});
  CHECK_THAT(draws.mean(), WithinAbs(0, 4 * error));
  CHECK_THAT(draws.square().mean(), WithinAbs(1, 4 * error));
  CHECK_THAT((draws.head(count - 1) * draws.tail(count - 1)).mean(), WithinAbs(0, 4 * error));
}

}  // namespace infolith::test
