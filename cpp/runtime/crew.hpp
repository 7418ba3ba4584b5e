// The helper threads of one call. A standing pool would hang in a process that Celery or
// multiprocessing forked, so they leave when the call ends. Between its loops they stay awake a
// moment, as waking a thread takes longer than many a loop.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <system_error>
#include <thread>

#include "runtime/buffer.hpp"

namespace lexiclique {

class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  ~Crew() {
    if (!board_) return;
    board_->dismissed = true;
    announce(board_->round);
  }

  size_t helpers() const { return helpers_; }

  void hire(size_t helpers) {
    if (helpers > helpers_ && !board_) board_ = std::make_shared<Board>();
    try {
      for (; helpers_ < helpers; ++helpers_) std::thread(serve, board_).detach();
    } catch (const std::system_error&) {
      // Work is claimed, never assigned, so the threads that did start will do all of it.
    }
  }

  // Calls work(0) here, and work(1) … work(helpers) on those that come before it has returned.
  // `work` must not throw.
  void run(size_t helpers, const std::function<void(size_t)>& work) {
    hire(helpers);
    board_->work = &work;
    board_->finished = 0;
    board_->seats = helpers;
    announce(board_->round);
    work(0);
    const size_t came = helpers - board_->seats.exchange(0);
    for (unsigned finished; (finished = board_->finished) != came;)
      await_change(board_->finished, finished);
  }

 private:
  // Shared, since a helper may start only after the call has ended.
  struct Board {
    const std::function<void(size_t)>* work = nullptr;
    std::atomic<unsigned> round = 0, seats = 0, finished = 0;
    std::atomic<bool> dismissed = false;
  };

  static void serve(const std::shared_ptr<Board>& board) {
    while (true) {
      const unsigned round = board->round;  // read first, so that no announcement is missed
      if (board->dismissed) return;
      unsigned seat = board->seats;
      while (seat > 0 && !board->seats.compare_exchange_weak(seat, seat - 1)) continue;
      if (seat > 0) {
        (*board->work)(seat);
        announce(board->finished);
      }
      await_change(board->round, round);
    }
  }

  static void announce(std::atomic<unsigned>& counter) {
    ++counter;
    counter.notify_all();
  }

  static void await_change(const std::atomic<unsigned>& counter, unsigned from) {
    const auto bedtime = std::chrono::steady_clock::now() + std::chrono::microseconds(150);
    while (counter == from && std::chrono::steady_clock::now() < bedtime) std::this_thread::yield();
    counter.wait(from);
  }

  std::shared_ptr<Board> board_;
  size_t helpers_ = 0;
};

}  // namespace lexiclique
