// What a call may spend: its threads and its time. One flag serves Ctrl-C, limits and cancellation.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "runtime/crew.hpp"

namespace lexiclique {

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Thrown by work that has no partial result to give.
struct Stopped : std::exception {};

class Runtime {
 public:
  // `poll` is called every few hundredths of a second on the calling thread; true means stop.
  explicit Runtime(size_t threads = 1, std::function<bool()> poll = {})
      : threads_(threads), poll_(std::move(poll)) {}

  size_t threads() const { return threads_; }
  void limit_time(double seconds) { deadline_ = seconds_now() + seconds; }
  bool cancelled() const { return cancelled_.load(std::memory_order_relaxed); }

  bool should_stop() {
    const double now = seconds_now();
    if (poll_ && std::this_thread::get_id() == caller_ && now >= next_poll_ && !cancelled()) {
      if (poll_()) cancelled_ = true;
      next_poll_ = now + kPollInterval;
    }
    return now >= deadline_ || cancelled();
  }

  void throw_if_stopped() {
    if (should_stop()) throw Stopped();
  }

  // Starts threads now, if all the work to come repays them. Even short loops then use them.
  void expect(double nanoseconds) {
    crew_.start_helpers(threads_for(nanoseconds, kStartingNanoseconds) - 1);
  }

  // Calls work(thread) on up to `count` threads, this one among them, and passes on the first
  // exception.
  template <class Work>
  void on_threads(size_t count, Work work) {
    if (count <= 1) return work(size_t{0});
    std::exception_ptr failure;
    std::once_flag failed;
    const auto guarded = [&](size_t thread) {
      try {
        work(thread);
      } catch (...) {
        std::call_once(failed, [&] { failure = std::current_exception(); });
        cancelled_ = true;
      }
    };
    crew_.run(count - 1, std::ref(guarded));
    if (failure) std::rethrow_exception(failure);
  }

  // Visits the items 0 … count − 1, each costing about `nanoseconds`. Every thread calls
  // make_visitor() once, so that a visitor can own scratch space.
  template <class MakeVisitor>
  void share(size_t count, double nanoseconds, MakeVisitor make_visitor) {
    const size_t chunk = std::max<size_t>(1, kChunkNanoseconds / nanoseconds);
    const double total = count * nanoseconds;
    const size_t at_hand = std::min(crew_.helpers() + 1, threads_for(total, kChunkNanoseconds));
    const size_t threads = std::max(at_hand, threads_for(total, kStartingNanoseconds));
    std::atomic<size_t> next = 0;
    on_threads(std::min(threads, count), [&](size_t) {
      auto visit = make_visitor();
      for (size_t begin = next.fetch_add(chunk); begin < count; begin = next.fetch_add(chunk)) {
        if (begin > 0) throw_if_stopped();
        for (size_t item = begin; item < std::min(count, begin + chunk); ++item) visit(item);
      }
    });
  }

  template <class Visit>
  void for_each(size_t count, double nanoseconds, Visit visit) {
    share(count, nanoseconds, [&] { return visit; });
  }

 private:
  static constexpr double kPollInterval = 0.02;
  static constexpr double kChunkNanoseconds = 10e3;      // the work that a thread claims at a time
  static constexpr double kStartingNanoseconds = 120e3;  // the work that repays starting a thread

  size_t threads_for(double nanoseconds, double least_for_each) const {
    return std::clamp<double>(nanoseconds / least_for_each, 1, threads_);
  }

  size_t threads_;
  std::function<bool()> poll_;
  std::thread::id caller_ = std::this_thread::get_id();
  double next_poll_ = seconds_now() + kPollInterval;
  double deadline_ = kInfinity;
  std::atomic<bool> cancelled_ = false;
  Crew crew_;
};

}  // namespace lexiclique
