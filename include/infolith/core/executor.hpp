#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/core/bytes.hpp>
#include <infolith/core/progress.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace infolith {
namespace detail {

/// Refers to a callable that takes an index. Unlike a std::function, it costs nothing to compile.
template <class Result>
class IndexCall {
 public:
  template <std::invocable<Index> Work>
  IndexCall(const Work& work)
      : work_(&work), call_([](const void* own, Index index) -> Result {
          return (*static_cast<const Work*>(own))(index);
        }) {}

  Result operator()(Index index) const { return call_(work_, index); }

 private:
  const void* work_;
  Result (*call_)(const void*, Index);
};

/// Told how many items are done. Runs on the calling thread and may throw.
using Tick = std::function<void(Index)>;

using IndexWork = IndexCall<void>;

/// Runs `work` for each of `count` indices on up to `threads` threads, or 0 for as many as there
/// are. Of several exceptions, the one that a serial loop would have met is thrown.
using Team = void (*)(Index count, Index threads, const IndexWork& work, const Tick& tick);

inline void run_serially(Index count, Index /*threads*/, const IndexWork& work, const Tick& tick) {
  for (Index index = 0; index < count; ++index) {
    work(index);
    tick(index + 1);
  }
}

#ifdef _OPENMP
inline void run_on_openmp(Index count, Index threads, const IndexWork& work, const Tick& tick) {
  const int team = static_cast<int>(threads > 0 ? threads : omp_get_max_threads());
  if (team == 1 || count <= 1 || omp_in_parallel() != 0) {
    return run_serially(count, threads, work, tick);
  }
  std::atomic<Index> next = 0;
  std::atomic<Index> done = 0;
  std::atomic<Index> first_failed = count;
  std::exception_ptr failure;
#pragma omp parallel num_threads(team)
  for (Index index = next++; index < first_failed; index = next++) {
    try {
      work(index);
      const Index now_done = ++done;
      if (omp_get_thread_num() == 0 && now_done < count) {
        tick(now_done);
      }
    } catch (...) {
#pragma omp critical(infolith_failure)
      if (index < first_failed) {
        first_failed = index;
        failure = std::current_exception();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  tick(count);
}

static constexpr Team this_files_team = run_on_openmp;
#else
static constexpr Team this_files_team = run_serially;
#endif

/// Processes that all make the same calls in the same order. Every member function but `rank` and
/// `size` is collective, and an exception in one process ends it in all.
class Cluster {
 public:
  Cluster() = default;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  virtual ~Cluster() = default;

  [[nodiscard]] virtual Index rank() const = 0;
  [[nodiscard]] virtual Index size() const = 0;

  /// Runs each item in one process and gives every process all results, in index order.
  [[nodiscard]] virtual std::vector<Bytes> share(Index count, IndexCall<Bytes> work,
                                                 const Tick& tick, Team team) const = 0;

  /// Runs `work` in every process and gives every process all results, in rank order.
  [[nodiscard]] virtual std::vector<Bytes> gather(const std::function<Bytes()>& work) const = 0;
};

namespace device {
class Device;
}

/// Where sums of Gaussian densities go, or null for the processor.
using SharedDevice = std::shared_ptr<const device::Device>;

struct ExecutorAccess;

}  // namespace detail

/// Where independent work items run. Results come back in index order, so no result of the library
/// depends on the threads or ranks.
class Executor {
 public:
  /// All OpenMP threads for a call from a file compiled with OpenMP, otherwise the calling thread.
  Executor() = default;

  /// The calling thread alone, for models that are not thread-safe.
  [[nodiscard]] static Executor serial() { return threads(1); }

  /// `count` OpenMP threads, or the calling thread in a file compiled without OpenMP.
  /// @throws std::invalid_argument unless 1 <= count <= 4096.
  [[nodiscard]] static Executor threads(Index count) {
    const detail::Checks check{"Executor::threads"};
    check.at_least("count", count, 1);
    check.at_most("count", count, 4096);
    Executor executor;
    executor.threads_ = count;
    return executor;
  }

  /// The results of `work(0)`, ..., `work(count - 1)`. An exception from `work` passes through.
  /// Under MPI each item runs on one rank if its result can travel, and otherwise on every rank.
  /// @throws Cancelled if `progress` returns false.
  template <std::invocable<Index> Work>
  [[nodiscard]] INFOLITH_FRONT auto map(Index count, const Work& work,
                                        const ProgressCallback& progress = {},
                                        std::string_view stage = {}) const {
    using Result = std::invoke_result_t<const Work&, Index>;
    detail::Checks{"Executor::map"}.at_least("count", count, 0);
    return collect<Result>(
        team_ != nullptr ? team_ : detail::this_files_team, count,
        [&work](Index index) -> Result { return work(index); }, ticker(progress, stage, count));
  }

 private:
  friend struct detail::ExecutorAccess;

  [[nodiscard]] static detail::Tick ticker(const ProgressCallback& progress, std::string_view stage,
                                           Index count) {
    return [&progress, stage, count](Index done) {
      detail::notify(progress, {stage, done, count});
    };
  }

  template <class Result>
  [[nodiscard]] std::vector<Result> collect(detail::Team team, Index count,
                                            detail::IndexCall<Result> work,
                                            const detail::Tick& tick) const {
    std::vector<Result> results;
    results.reserve(detail::to_size(count));
    if constexpr (detail::Travels<Result>) {
      if (cluster_) {
        const auto packed = [&](Index index) { return detail::to_bytes(work(index)); };
        for (const detail::Bytes& bytes : cluster_->share(count, packed, tick, team)) {
          results.push_back(detail::from_bytes<Result>(bytes));
        }
        return results;
      }
    }
    std::vector<std::optional<Result>> slots(detail::to_size(count));
    run(
        team, count, [&](Index index) { detail::at(slots, index).emplace(work(index)); }, tick);
    for (std::optional<Result>& slot : slots) {
      results.push_back(std::move(*slot));
    }
    return results;
  }

  void run(detail::Team team, Index count, detail::IndexWork work, const detail::Tick& tick) const {
    together([&] { team(count, threads_, work, tick); });
  }

  void together(const std::function<void()>& step) const {
    if (!cluster_) {
      step();
      return;
    }
    std::ignore = cluster_->gather([&] {
      step();
      return detail::Bytes{};
    });
  }

  Index threads_ = 0;
  detail::Team team_ = nullptr;  // set in the copy that a public call hands to the engine
  std::shared_ptr<const detail::Cluster> cluster_;
  detail::SharedDevice device_;
};

namespace detail {

struct ExecutorAccess {
  [[nodiscard]] static Executor over(std::shared_ptr<const Cluster> cluster, Executor local) {
    local.cluster_ = std::move(cluster);
    return local;
  }
  [[nodiscard]] static const Cluster* cluster(const Executor& executor) {
    return executor.cluster_.get();
  }
  [[nodiscard]] static Executor beside(SharedDevice device, Executor host) {
    host.device_ = std::move(device);
    return host;
  }
  [[nodiscard]] static const SharedDevice& device(const Executor& executor) {
    return executor.device_;
  }
  [[nodiscard]] static Index threads(const Executor& executor) { return executor.threads_; }
  [[nodiscard]] static Executor on(Team team, Executor executor) {
    executor.team_ = team;
    return executor;
  }
  static void run_locally(const Executor& executor, Index count, const IndexWork& work) {
    (executor.team_ != nullptr ? executor.team_ : run_serially)(count, executor.threads_, work,
                                                                [](Index) {});
  }
  static void together(const Executor& executor, const std::function<void()>& step) {
    executor.together(step);
  }
};

/// A copy of `options` whose executor has threads only if the calling file is compiled with OpenMP.
/// Every public call that takes an executor starts with this, and is itself an INFOLITH_FRONT.
template <class Options>
[[nodiscard]] INFOLITH_FRONT Options for_this_file(Options options) {
  options.executor = ExecutorAccess::on(this_files_team, std::move(options.executor));
  return options;
}

/// Runs `work` for each index on this process's threads, for loops that write their results in
/// place. Under MPI every rank runs every item, and nothing is communicated.
inline void for_each_local(const Executor& executor, Index count, const IndexWork& work) {
  ExecutorAccess::run_locally(executor, count, work);
}

/// Runs `step` in every process. If it throws in one, it throws in all. Calls to the user's code
/// outside `map` go through here, so that no rank is left waiting for one that has failed.
inline void together(const Executor& executor, const std::function<void()>& step) {
  ExecutorAccess::together(executor, step);
}

/// Reports progress between two maps. If one process cancels, all do.
inline void report(const Executor& executor, const ProgressCallback& callback,
                   const Progress& progress) {
  together(executor, [&] { notify(callback, progress); });
}

}  // namespace detail
}  // namespace infolith
