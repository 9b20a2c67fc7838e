#pragma once

#include <cstdint>
#include <exception>
#include <memory>

#include <mpi.h>

#include <infolith/core/errors.hpp>

namespace infolith::detail {

/// MPI's objects for one executor: its own communicator, and two counters on rank 0 if they can be
/// had. Freeing them is collective, so an attribute of MPI_COMM_SELF holds them, which MPI_Finalize
/// deletes.
class MpiSession {
 public:
  /// All executors on MPI_COMM_WORLD share one session, which lasts until MPI_Finalize.
  [[nodiscard]] static std::shared_ptr<MpiSession> open(MPI_Comm communicator) {
    static std::weak_ptr<MpiSession> of_world;
    const bool is_world = communicator == MPI_COMM_WORLD;
    if (is_world && !of_world.expired()) {
      return of_world.lock();
    }
    auto session = std::make_shared<MpiSession>();
    session->lasts_ = is_world;
    of_world = is_world ? session : of_world;
    MPI_Comm_dup(communicator, &session->communicator_);
    MPI_Comm_rank(session->communicator_, &session->rank_);
    MPI_Comm_size(session->communicator_, &session->size_);
    session->open_counters();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &session->key_, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, session->key_, new std::shared_ptr(session));
    return session;
  }

  /// Collective. While an exception unwinds, the other ranks may be anywhere, so it leaves all to
  /// MPI_Finalize.
  void close() {
    if (!lasts_ && is_open() && std::uncaught_exceptions() == exceptions_at_start_) {
      MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
      MPI_Comm_free_keyval(&key_);
    }
  }

  [[nodiscard]] bool is_open() const { return communicator_ != MPI_COMM_NULL; }
  [[nodiscard]] bool has_counters() const { return window_ != MPI_WIN_NULL; }
  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Applies `operation` to a counter, and returns what it held before.
  Index update(int which, std::int64_t operand, MPI_Op operation) const {
    std::int64_t before = 0;
    MPI_Fetch_and_op(&operand, &before, MPI_INT64_T, 0, which, operation, window_);
    MPI_Win_flush(0, window_);
    return before;
  }

  int counter = 0;    ///< The one that the present step uses.
  bool busy = false;  ///< A step is running.

 private:
  /// Open MPI 4.1 has no windows over TCP, and mixes up those that two parts of the world make at
  /// once. So only the whole world tries for one, and it may fail.
  void open_counters() {
    int world_size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN);
    std::int64_t* counters = nullptr;
    int opened =
        size_ == world_size && size_ > 1 &&
                MPI_Win_allocate(2 * sizeof(std::int64_t), sizeof(std::int64_t), MPI_INFO_NULL,
                                 communicator_, &counters, &window_) == MPI_SUCCESS
            ? 1
            : 0;
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Allreduce(MPI_IN_PLACE, &opened, 1, MPI_INT, MPI_MIN, communicator_);
    if (opened == 0) {
      window_ = MPI_WIN_NULL;
      return;
    }
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
    for (int which = 0; rank_ == 0 && which < 2; ++which) {
      update(which, 0, MPI_REPLACE);
    }
    MPI_Barrier(communicator_);
  }

  static int on_delete(MPI_Comm /*self*/, int /*key*/, void* attribute, void* /*extra*/) {
    const std::unique_ptr<std::shared_ptr<MpiSession>> holder(
        static_cast<std::shared_ptr<MpiSession>*>(attribute));
    MpiSession& session = **holder;
    if (session.has_counters()) {
      MPI_Win_unlock_all(session.window_);
      MPI_Win_free(&session.window_);
    }
    return MPI_Comm_free(&session.communicator_);
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  MPI_Win window_ = MPI_WIN_NULL;
  int rank_ = 0;
  int size_ = 1;
  bool lasts_ = false;
  int key_ = MPI_KEYVAL_INVALID;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace infolith::detail
