#include <string>
#include <thread>

#include <infolith/core.hpp>

#include "support/catch.hpp"

namespace infolith::test {

TEST_CASE("map returns results in index order") {
  const auto squares = Executor::threads(GENERATE(1, 2, 7)).map(100, [](Index i) { return i * i; });
  REQUIRE(squares.size() == 100);
  for (Index i = 0; i < 100; ++i) {
    CHECK(detail::at(squares, i) == i * i);
  }
}

TEST_CASE("the exception of the lowest index passes through") {
  const auto work = [](Index i) { return i < 40 ? i : throw std::range_error(std::to_string(i)); };
  CHECK_THROWS_WITH(Executor::threads(GENERATE(1, 2, 7)).map(100, work), "40");
}

TEST_CASE("progress runs on the calling thread, reaches the total and can cancel") {
  const Executor executor = Executor::threads(GENERATE(1, 7));
  const auto work = [](Index i) { return i; };
  Index last = 0;
  const auto watch = [&, caller = std::this_thread::get_id()](const Progress& progress) {
    last = progress.done;
    return std::this_thread::get_id() == caller;
  };
  CHECK(executor.map(50, work, watch).size() == 50);
  CHECK(last == 50);
  CHECK_THROWS_AS(executor.map(50, work, [](const Progress&) { return false; }), Cancelled);
}

namespace {

struct Label {
  std::byte letter{};
  [[nodiscard]] std::vector<std::byte> pack() const { return {letter}; }
  static Label unpack(std::span<const std::byte> bytes) { return {bytes.front()}; }
};

struct Parcel {
  Eigen::MatrixXf matrix;
  std::vector<Label> labels;
  std::optional<double> absent;
  [[nodiscard]] auto tied() const { return std::tie(matrix, labels, absent); }
};

}  // namespace

TEST_CASE("numbers, Eigen types and packable types survive the trip as bytes") {
  static_assert(!detail::Travels<std::vector<int*>>);
  const Parcel sent{Eigen::MatrixXf{{1, 2, 3}, {4, 5, 6}}, {{std::byte{9}}}, std::nullopt};
  const auto received = detail::from_bytes<Parcel>(detail::to_bytes(sent));
  CHECK(received.matrix == sent.matrix);
  CHECK(received.labels.at(0).letter == std::byte{9});
  CHECK_FALSE(received.absent);
}

}  // namespace infolith::test
