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
    if (!shared_) return;
    shared_->is_over = true;
    announce(shared_->round);
  }

  size_t helpers() const { return helpers_; }

  void start_helpers(size_t helpers) {
    if (helpers > helpers_ && !shared_) shared_ = std::make_shared<Shared>();
    try {
      for (; helpers_ < helpers; ++helpers_) std::thread(serve, shared_).detach();
    } catch (const std::system_error&) {
      // Work is claimed, never assigned, so the threads that did start will do all of it.
    }
  }

  // Calls work(0) here, and work(1) … work(helpers) on those that come before it has returned.
  // `work` must not throw.
  void run(size_t helpers, const std::function<void(size_t)>& work) {
    start_helpers(helpers);
    shared_->work = &work;
    shared_->finished = 0;
    shared_->numbers_left = helpers;
    announce(shared_->round);
    work(0);
    const size_t came = helpers - shared_->numbers_left.exchange(0);
    for (unsigned finished = 0; finished != came; finished = shared_->finished)
      await_change(shared_->finished, finished);
  }

 private:
  // Shared, since a helper may start only after the call has ended.
  struct Shared {
    const std::function<void(size_t)>* work = nullptr;
    std::atomic<unsigned> round = 0, numbers_left = 0, finished = 0;
    std::atomic<bool> is_over = false;
  };

  static void serve(const std::shared_ptr<Shared>& shared) {
    while (true) {
      const unsigned round = shared->round;  // read first, so that no announcement is missed
      if (shared->is_over) return;
      const unsigned number = take_number(shared->numbers_left);
      if (number > 0) {
        (*shared->work)(number);
        announce(shared->finished);
      }
      await_change(shared->round, round);
    }
  }

  // 0 if none is left.
  static unsigned take_number(std::atomic<unsigned>& numbers_left) {
    unsigned number = numbers_left;
    while (number > 0 && !numbers_left.compare_exchange_weak(number, number - 1)) continue;
    return number;
  }

  static void announce(std::atomic<unsigned>& counter) {
    ++counter;
    counter.notify_all();
  }

  static void await_change(const std::atomic<unsigned>& counter, unsigned from) {
    constexpr std::chrono::microseconds kStayAwake(150);
    const auto spin_until = std::chrono::steady_clock::now() + kStayAwake;
    while (counter == from && std::chrono::steady_clock::now() < spin_until)
      std::this_thread::yield();
    counter.wait(from);
  }

  std::shared_ptr<Shared> shared_;
  size_t helpers_ = 0;
};

}  // namespace lexiclique
