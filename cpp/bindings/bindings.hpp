// Conversions that all the bindings share. Arguments were checked in Python.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <optional>

#include "bits/bit_matrix.hpp"
#include "population/matrix.hpp"

namespace lexiclique {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

void bind_population(py::module_& module);
void bind_selection(py::module_& module);
void bind_diversity(py::module_& module);
void bind_cliques(py::module_& module);

// Takes a contiguous, aligned array in the machine's byte order.
Matrix as_matrix(const py::array& errors, bool maximize);

// Takes rows of bytes, as numpy.packbits(..., bitorder="little") makes them.
BitMatrix as_bit_matrix(const Array<std::uint8_t>& packed, size_t columns);

// Holds an optional array of doubles; None gives an empty span.
class Numbers {
 public:
  explicit Numbers(const py::object& given) {
    if (given.is_none()) return;
    array_.emplace(given);
    span_ = {array_->data(), size_t(array_->size())};
  }
  operator std::span<const double>() const { return span_; }

 private:
  std::optional<Array<double>> array_;
  std::span<const double> span_;
};

template <class T>
std::vector<T> to_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class Out, class Items>
py::array_t<Out> to_array(const Items& items) {
  py::array_t<Out> array(items.size());
  std::copy(items.begin(), items.end(), array.mutable_data());
  return array;
}

// When Python exits, it ends a daemon thread that asks for the GIL by unwinding its stack. That
// would free Python's objects without the GIL, so such a thread sleeps until the process ends.
template <class Code>
[[gnu::noinline]] void unless_python_exits(Code code) {
  try {
    code();
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

// Runs work(runtime) without the GIL. Signals are handled meanwhile, and `should_stop`, unless it
// is None, is asked. Raises what either of them raised; or InterruptedError, if the work was
// stopped and has no partial result.
class Call {
 public:
  Call(size_t threads, py::object should_stop = py::none())
      : should_stop_(std::move(should_stop)), runtime_(threads, [this] { return poll(); }) {}

  template <class Work>
  auto complete(Work work) {
    std::optional<decltype(work(runtime_))> result;
    std::exception_ptr thrown;
    release_gil();
    try {
      result.emplace(work(runtime_));
    } catch (const Stopped&) {
      // It is reported below, with the GIL.
    } catch (...) {
      thrown = std::current_exception();
    }
    regain_gil();
    if (failure_) throw *failure_;
    if (thrown) std::rethrow_exception(thrown);
    if (result) return std::move(*result);
    py::set_error(PyExc_InterruptedError, "the computation was stopped");
    throw py::error_already_set();
  }

 private:
  void release_gil() { thread_ = PyEval_SaveThread(); }
  void regain_gil() {
    unless_python_exits([&] { PyEval_RestoreThread(thread_); });
  }

  // Uses Python's own functions, which leave nothing to unwind.
  bool poll() {
    regain_gil();
    int verdict = 0;  // 1 to stop, and −1 after an exception
    unless_python_exits([&] {
      verdict = PyErr_CheckSignals();
      if (verdict != 0 || should_stop_.is_none()) return;
      PyObject* answer = PyObject_CallNoArgs(should_stop_.ptr());
      verdict = answer ? PyObject_IsTrue(answer) : -1;
      Py_XDECREF(answer);
    });
    if (verdict < 0) failure_.emplace();
    release_gil();
    return verdict != 0;
  }

  py::object should_stop_;
  PyThreadState* thread_ = nullptr;
  std::optional<py::error_already_set> failure_;
  Runtime runtime_;
};

}  // namespace lexiclique
