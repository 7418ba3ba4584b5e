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

template <class Out, class Items>
py::array_t<Out> to_array(const Items& items) {
  py::array_t<Out> array(items.size());
  std::copy(items.begin(), items.end(), array.mutable_data());
  return array;
}

// Runs work(runtime) without the GIL. Signals are handled meanwhile, and `should_stop`, unless it
// is None, is asked. Work that cannot finish raises what a handler raised, or else
// InterruptedError.
class Call {
 public:
  Call(size_t threads, py::object should_stop = py::none())
      : should_stop_(std::move(should_stop)), runtime_(threads, [this] { return poll(); }) {}

  template <class Work>
  auto run(Work work) {
    try {
      const py::gil_scoped_release released;
      return work(runtime_);
    } catch (const Stopped&) {
      if (failure_) throw *failure_;
      py::set_error(PyExc_InterruptedError, "the computation was stopped");
      throw py::error_already_set();
    }
  }

  // As run, for work that has no use for a result that an exception cut short.
  template <class Work>
  auto complete(Work work) {
    auto result = run(work);
    if (failure_) throw *failure_;
    return result;
  }

  // Runs Python code from within the work. An exception stops the work, and is kept.
  template <class Code>
  void call_python(Code code) {
    const py::gil_scoped_acquire acquired;
    try {
      if (!failure_) code();
    } catch (const py::error_already_set& error) {
      failure_ = error;
    }
  }

  py::object failure() const { return failure_ ? failure_->value() : py::none(); }

 private:
  bool poll() {
    bool stop = true;
    call_python([&] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      stop = !should_stop_.is_none() && py::bool_(should_stop_());
    });
    return stop;
  }

  py::object should_stop_;
  std::optional<py::error_already_set> failure_;
  Runtime runtime_;
};

}  // namespace lexiclique
