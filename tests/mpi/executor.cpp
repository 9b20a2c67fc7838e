#include <atomic>
#include <chrono>
#include <string>
#include <thread>

#include "mpi/world.hpp"
#include "support/catch.hpp"

namespace infolith::test {

TEST_CASE("each item runs on one rank, and every rank gets all results") {
  std::ignore = world();
  const Executor executor = mpi_executor(MPI_COMM_WORLD, {.threads = GENERATE(1, 3)});
  for (const Index count : {0, 1, 2, 100}) {
    std::atomic<int> calls = 0;
    const auto rows = executor.map(count, [&](Index i) -> Eigen::VectorXd {
      ++calls;
      return Eigen::VectorXd::Constant(i % 4, static_cast<double>(i));
    });
    CHECK(World::sum(calls) == count);
    REQUIRE(std::ssize(rows) == count);
    for (Index i = 0; i < count; ++i) {
      CHECK(detail::at(rows, i).sum() == static_cast<double>(i * (i % 4)));
    }
  }
}

TEST_CASE("a slow rank takes fewer items") {
  int calls = 0;
  const bool slow = world().rank == world().size - 1;
  std::ignore = world().executor.map(60, [&](Index i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(slow && world().size > 1 ? 200 : 1));
    ++calls;
    return i;
  });
  CHECK(World::sum(slow ? calls : 0) <= (world().size > 1 ? 15 : 60));
}

TEST_CASE("results that cannot travel are computed on every rank") {
  CHECK(*world().executor.map(3, [](Index i) { return std::make_shared<Index>(i); }).back() == 2);
}

TEST_CASE("an exception or a cancellation on one rank ends the call on all") {
  const Executor& executor = world().executor;
  const auto failing = [](Index i) {
    return i < 7 ? i : throw std::domain_error(std::to_string(i));
  };
  CHECK_THROWS_AS(executor.map(50, failing), std::domain_error);
  CHECK_THROWS_WITH(executor.map(50, failing), "7");

  const auto last_rank_cancels = [](const Progress&) { return world().rank + 1 < world().size; };
  CHECK_THROWS_AS(executor.map(
                      50, [](Index i) { return i; }, last_rank_cancels),
                  Cancelled);
  const auto local = [](Index) {
    return world().rank == 0 ? throw std::range_error("mine") : std::shared_ptr<Index>();
  };
  CHECK_THROWS_WITH(executor.map(5, local), "mine");

  const auto nested = [&](Index) { return executor.map(2, [](Index i) { return i; }); };
  CHECK_THROWS_WITH(executor.map(4, nested), mentions("must not use the executor"));
  CHECK(executor.map(5, [](Index i) { return i; }).back() == 4);
}

TEST_CASE("a standard exception keeps its type on every rank") {
  const auto throwing = [](const auto& error) {
    return world().executor.map(9, [&](Index i) { return i == 4 ? throw error : i; });
  };
  struct OwnError : std::overflow_error {
    using overflow_error::overflow_error;
  };
  CHECK_THROWS_AS(throwing(std::out_of_range("far")), std::out_of_range);
  CHECK_THROWS_AS(throwing(std::bad_alloc()), std::bad_alloc);
  CHECK_THROWS_AS(throwing(OwnError("large")), std::overflow_error);
}

TEST_CASE("both halves of a split communicator have executors at once") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world().rank % 2, 0, &half);
  const Executor executor = mpi_executor(half, {.threads = 2});
  MPI_Comm_free(&half);
  std::atomic<int> calls = 0;
  CHECK(executor.map(11, [&](Index i) { return ++calls, i; }) == detail::indices_of({0, 11}));
  CHECK(World::sum(calls) == 11 * std::min(world().size, 2));
}

TEST_CASE("an exception on one rank between calls reaches its handler") {
  bool handled = false;
  try {
    const Executor executor = mpi_executor(MPI_COMM_WORLD);
    if (world().rank == 0) {
      throw std::range_error("between calls");
    }
  } catch (const std::range_error&) {
    handled = true;
  }
  CHECK(World::sum(handled ? 1 : 0) == 1);
}

}  // namespace infolith::test
