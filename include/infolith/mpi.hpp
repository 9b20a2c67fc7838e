#pragma once

// Opt-in: link infolith::mpi. Every rank makes the same calls, in the same order, with the same
// arguments and seeds, and gets the same results as one process would.

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <limits>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mpi.h>

#include <infolith/core/executor.hpp>

namespace infolith {
namespace detail {

/// What one rank did in one collective step.
struct RankReport {
  enum class Failure { none, cancelled, misuse, model_fault, other };

  std::vector<Index> indices{};
  std::vector<Bytes> results{};
  Failure failure = Failure::none;
  Index failed_index = 0;
  std::vector<char> message{};

  [[nodiscard]] auto tied() const {
    return std::tie(indices, results, failure, failed_index, message);
  }

  /// Notes the exception that is being handled.
  void fail_at(Index index) {
    failed_index = index;
    const auto note = [this](Failure kind, std::string_view text) {
      failure = kind;
      message.assign(text.begin(), text.end());
    };
    try {
      throw;
    } catch (const Cancelled&) {
      note(Failure::cancelled, "");
    } catch (const std::invalid_argument& error) {
      note(Failure::misuse, error.what());
    } catch (const std::domain_error& error) {
      note(Failure::model_fault, error.what());
    } catch (const std::exception& error) {
      note(Failure::other, error.what());
    } catch (...) {
      note(Failure::other, "infolith: another rank threw something that is not a std::exception");
    }
  }

  /// An exception of a user's own type cannot travel, so it arrives as a std::runtime_error.
  [[noreturn]] void throw_likeness() const {
    const std::string text(message.begin(), message.end());
    switch (failure) {
      case Failure::cancelled:
        throw Cancelled{};
      case Failure::misuse:
        throw std::invalid_argument(text);
      case Failure::model_fault:
        throw std::domain_error(text);
      default:
        throw std::runtime_error(text);
    }
  }
};

/// Ranks take the next index from a counter on rank 0 whenever they are free, which balances uneven
/// run times without setting a rank aside as manager. Each step ends in one exchange of reports.
class MpiCluster final : public Cluster {
 public:
  MpiCluster(MPI_Comm communicator, Index threads) : threads_(threads) {
    MPI_Comm_dup(communicator, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
    std::int64_t* counters = nullptr;
    MPI_Win_allocate(2 * sizeof(std::int64_t), sizeof(std::int64_t), MPI_INFO_NULL, communicator_,
                     &counters, &window_);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
    clear_idle_counter();
    MPI_Barrier(communicator_);
  }

  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;

  ~MpiCluster() override {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0) {
      MPI_Win_unlock_all(window_);
      MPI_Win_free(&window_);
      MPI_Comm_free(&communicator_);
    }
  }

  [[nodiscard]] Index rank() const override { return rank_; }
  [[nodiscard]] Index size() const override { return size_; }

  [[nodiscard]] std::vector<Bytes> share(Index count, IndexCall<Bytes> work, const Tick& tick,
                                         Team team) const override {
    return collect(count, [&](RankReport& report, Index& current) {
      counter_ = 1 - counter_;
      clear_idle_counter();
      try {
        while ((current = update(counter_, threads_, MPI_SUM)) < count) {
          const Index batch = std::min(threads_, count - current);
          const std::size_t done = report.results.size();
          report.results.resize(done + to_size(batch));
          report.indices.resize(done + to_size(batch));
          std::iota(report.indices.end() - batch, report.indices.end(), current);
          const auto fill = [&](Index k) { report.results[done + to_size(k)] = work(current + k); };
          team(batch, threads_, fill, [](Index) {});
          tick(current);
        }
        tick(count);
      } catch (...) {
        std::ignore = update(counter_, count, MPI_SUM);  // the other ranks take nothing more
        throw;
      }
    });
  }

  [[nodiscard]] std::vector<Bytes> gather(const std::function<Bytes()>& work) const override {
    return collect(size_, [&](RankReport& report, Index& /*current*/) {
      report.indices = {rank_};
      report.results.push_back(work());
    });
  }

 private:
  /// Applies `operation` to a counter on rank 0, and returns what it held before.
  [[nodiscard]] Index update(int counter, std::int64_t operand, MPI_Op operation) const {
    std::int64_t before = 0;
    MPI_Fetch_and_op(&operand, &before, MPI_INT64_T, 0, counter, operation, window_);
    MPI_Win_flush(0, window_);
    return before;
  }

  /// Steps use two counters in turn, so that one can be cleared while no rank looks at it.
  void clear_idle_counter() const {
    if (rank_ == 0) {
      std::ignore = update(1 - counter_, 0, MPI_REPLACE);
    }
  }

  /// Runs this rank's part of a step, and then throws the earliest failure of any rank or returns
  /// the `count` results of all.
  template <class Part>
  [[nodiscard]] std::vector<Bytes> collect(Index count, const Part& part) const {
    Checks{"mpi_executor"}.that(!busy_, "a work item must not use the executor that runs it");
    RankReport own;
    std::exception_ptr thrown;
    Index current = 0;
    busy_ = true;
    try {
      part(own, current);
    } catch (...) {
      thrown = std::current_exception();
      own = {};
      own.fail_at(current);
    }
    busy_ = false;

    std::vector<RankReport> reports = exchange(own);
    const auto earliest = std::min_element(reports.begin(), reports.end(), [](auto& a, auto& b) {
      return std::pair(a.failure == RankReport::Failure::none, a.failed_index) <
             std::pair(b.failure == RankReport::Failure::none, b.failed_index);
    });
    if (earliest->failure != RankReport::Failure::none) {
      if (thrown && own.failed_index == earliest->failed_index &&
          own.message == earliest->message) {
        std::rethrow_exception(thrown);
      }
      earliest->throw_likeness();
    }
    std::vector<Bytes> results(to_size(count));
    for (RankReport& report : reports) {
      for (std::size_t k = 0; k < report.indices.size(); ++k) {
        at(results, report.indices[k]) = std::move(report.results[k]);
      }
    }
    return results;
  }

  [[nodiscard]] std::vector<RankReport> exchange(const RankReport& own) const {
    const Bytes sent = to_bytes(own);
    const std::int64_t length = std::ssize(sent);
    std::vector<std::int64_t> lengths(to_size(size_));
    MPI_Allgather(&length, 1, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T, communicator_);
    const std::int64_t total = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
    Checks{"mpi_executor"}.at_most("the size in bytes of one step's results", total,
                                   std::numeric_limits<int>::max());

    const std::vector<int> counts(lengths.begin(), lengths.end());
    std::vector<int> offsets(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
    Bytes received(to_size(total));
    MPI_Allgatherv(sent.data(), at(counts, rank_), MPI_BYTE, received.data(), counts.data(),
                   offsets.data(), MPI_BYTE, communicator_);
    std::vector<RankReport> reports;
    for (ByteView rest = received; !rest.empty();) {
      reports.push_back(Wire<RankReport>::read(rest));
    }
    return reports;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  MPI_Win window_ = MPI_WIN_NULL;
  int rank_ = 0;
  int size_ = 1;
  Index threads_;
  mutable int counter_ = 0;
  mutable bool busy_ = false;
};

}  // namespace detail

struct MpiExecutorOptions {
  Index threads = 1;  ///< OpenMP threads in each rank. More than 1 needs MPI_THREAD_FUNNELED.
};

/// An executor that spreads work over the ranks of `communicator`. Creating it is collective, and
/// so is destroying its last copy before MPI_Finalize. An exception or a cancellation on one rank
/// ends the call on all.
/// @throws std::invalid_argument if MPI is not initialised or the communicator is null.
[[nodiscard]] inline Executor mpi_executor(MPI_Comm communicator,
                                           const MpiExecutorOptions& options = {}) {
  const detail::Checks check{"mpi_executor"};
  int initialised = 0;
  MPI_Initialized(&initialised);
  int finalized = 0;
  MPI_Finalized(&finalized);
  check.that(initialised != 0 && finalized == 0, "call it between MPI_Init and MPI_Finalize");
  int level = 0;
  MPI_Query_thread(&level);
  check.that(options.threads <= 1 || level >= MPI_THREAD_FUNNELED, "threads is ", options.threads,
             ", which needs MPI_Init_thread with MPI_THREAD_FUNNELED");
  check.that(communicator != MPI_COMM_NULL, "communicator must not be MPI_COMM_NULL");
  Executor local = Executor::threads(options.threads);
  return detail::ExecutorAccess::over(
      std::make_shared<const detail::MpiCluster>(communicator, options.threads), std::move(local));
}

}  // namespace infolith
