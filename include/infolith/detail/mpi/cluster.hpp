#pragma once

#include <algorithm>
#include <limits>
#include <numeric>

#include <infolith/detail/mpi/report.hpp>
#include <infolith/detail/mpi/session.hpp>

namespace infolith::detail {

/// Ranks take the next index from a counter on rank 0 whenever they are free, which balances uneven
/// run times without setting a rank aside as manager. Without counters they take turns. Each step
/// ends in one exchange of reports.
class MpiCluster final : public Cluster {
 public:
  MpiCluster(MPI_Comm communicator, Index threads)
      : session_(MpiSession::open(communicator)), threads_(threads) {}
  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;
  ~MpiCluster() override { session_->close(); }

  [[nodiscard]] Index rank() const override { return session_->rank(); }
  [[nodiscard]] Index size() const override { return session_->size(); }

  [[nodiscard]] std::vector<Bytes> share(Index count, IndexCall<Bytes> work, const Tick& tick,
                                         Team team) const override {
    return collect(count, [&](RankReport& report, Index& current) {
      switch_counters();
      try {
        for (Index turn = 0; (current = claim(turn)) < count; ++turn) {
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
        if (session_->has_counters()) {
          session_->update(session_->counter, count, MPI_SUM);  // the other ranks take nothing more
        }
        throw;
      }
    });
  }

  [[nodiscard]] std::vector<Bytes> gather(const std::function<Bytes()>& work) const override {
    return collect(size(), [&](RankReport& report, Index& /*current*/) {
      report.indices = {rank()};
      report.results.push_back(work());
    });
  }

 private:
  /// Steps use two counters in turn, so that one can be cleared while no rank looks at it.
  void switch_counters() const {
    if (session_->has_counters() && rank() == 0) {
      session_->update(session_->counter, 0, MPI_REPLACE);
    }
    session_->counter = 1 - session_->counter;
  }

  /// The first index of this rank's batch number `turn`.
  [[nodiscard]] Index claim(Index turn) const {
    return session_->has_counters() ? session_->update(session_->counter, threads_, MPI_SUM)
                                    : (turn * size() + rank()) * threads_;
  }

  /// Runs this rank's part of a step, and then throws the earliest failure of any rank or returns
  /// the `count` results of all.
  template <class Part>
  [[nodiscard]] std::vector<Bytes> collect(Index count, const Part& part) const {
    Checks{"mpi_executor"}.that(session_->is_open(), "it must not be used after MPI_Finalize");
    Checks{"mpi_executor"}.that(!session_->busy,
                                "a work item must not use the executor that runs it");
    RankReport own;
    std::exception_ptr thrown;
    Index current = 0;
    session_->busy = true;
    try {
      part(own, current);
    } catch (...) {
      thrown = std::current_exception();
      own = {};
      own.fail_at(current);
    }
    session_->busy = false;

    std::vector<RankReport> reports = exchange(own);
    const auto earliest = std::min_element(reports.begin(), reports.end(), [](auto& a, auto& b) {
      return std::pair(a.succeeded(), a.failed_index) < std::pair(b.succeeded(), b.failed_index);
    });
    if (!earliest->succeeded()) {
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
    std::vector<std::int64_t> lengths(to_size(size()));
    MPI_Allgather(&length, 1, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T,
                  session_->communicator());
    const std::int64_t total = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
    Checks{"mpi_executor"}.at_most("the size in bytes of one step's results", total,
                                   std::numeric_limits<int>::max());

    const std::vector<int> counts(lengths.begin(), lengths.end());
    std::vector<int> offsets(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
    Bytes received(to_size(total));
    MPI_Allgatherv(sent.data(), at(counts, rank()), MPI_BYTE, received.data(), counts.data(),
                   offsets.data(), MPI_BYTE, session_->communicator());
    std::vector<RankReport> reports;
    for (ByteView rest = received; !rest.empty();) {
      reports.push_back(Wire<RankReport>::read(rest));
    }
    return reports;
  }

  std::shared_ptr<MpiSession> session_;
  Index threads_;
};

}  // namespace infolith::detail
