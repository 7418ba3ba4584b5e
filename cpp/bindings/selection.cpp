#include "selection/selection.hpp"

#include "bindings/bindings.hpp"
#include "runtime/random.hpp"

namespace lexiclique {
namespace {

using Integers = py::array_t<std::int64_t>;

std::span<std::int64_t> contents(Integers& array) {
  return {array.mutable_data(), size_t(array.size())};
}

// Python passes a method as (filter, epsilon, weights, batch_size).
struct Method {
  explicit Method(const py::tuple& given)
      : epsilon(given[1]),
        weights(given[2]),
        lexicase{Filter(given[0].cast<int>()), epsilon, weights, given[3].cast<size_t>()} {}
  Numbers epsilon, weights;
  Lexicase lexicase;
};

// Python passes the rest as (errors, maximize, n, seed, threads, should_stop).
template <class Select>
Integers draw(const py::tuple& call, Select select) {
  const Matrix matrix = as_matrix(call[0].cast<py::array>(), call[1].cast<bool>());
  Integers parents(call[2].cast<size_t>());
  const Draws draws{call[3].cast<std::uint64_t>(), contents(parents)};
  Call(call[4].cast<size_t>(), call[5]).complete([&](Runtime& runtime) {
    select(matrix, draws, runtime);
    return true;
  });
  return parents;
}

}  // namespace

void bind_selection(py::module_& module) {
  module.def("lexicase", [](const py::tuple& call, const py::tuple& given) {
    const Method method(given);
    return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_lexicase(matrix, method.lexicase, draws, runtime);
    });
  });

  module.def("lexicase_events", [](const py::tuple& call, const py::tuple& given, bool distinct) {
    const Method method(given);
    Integers cases_used(call[2].cast<size_t>()), evaluations(cases_used.size());
    const EventCosts costs{distinct, contents(cases_used), contents(evaluations)};
    const Integers parents = draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_lexicase(matrix, method.lexicase, draws, runtime, &costs);
    });
    return py::make_tuple(parents, cases_used, evaluations);
  });

  module.def("plexicase", [](const py::tuple& call, double alpha) {
    return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_plexicase(matrix, alpha, draws, runtime);
    });
  });

  module.def("dalex", [](const py::tuple& call, double pressure, bool relaxed) {
    return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_dalex(matrix, pressure, relaxed, draws, runtime);
    });
  });

  module.def("tournament", [](const py::tuple& call, size_t size) {
    return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_tournament(matrix, size, draws, runtime);
    });
  });

  module.def("lazy_lexicase",
             [](const py::function& evaluate, size_t rows, size_t cases, bool maximize,
                const py::tuple& given, size_t n, std::uint64_t seed) {
               const Method method(given);
               Integers parents(n);
               const Draws draws{seed, contents(parents)};
               py::object answer;  // alive until the core has read it
               const Evaluate ask = [&](Indices of_rows, Index on_case) {
                 const py::gil_scoped_acquire acquired;
                 answer = evaluate(to_array<std::int64_t>(of_rows), on_case);
                 return as_matrix(answer, maximize);
               };
               const size_t evaluations = Call(1).complete([&](Runtime& runtime) {
                 return select_lazily(ask, rows, cases, method.lexicase, draws, runtime);
               });
               return py::make_tuple(parents, evaluations);
             });

  module.def("probabilities", [](const py::array& errors, bool maximize, const py::tuple& given,
                                 double time_limit, size_t max_bytes) {
    const Matrix matrix = as_matrix(errors, maximize);
    const Method method(given);
    return to_array<double>(Call(1).complete([&](Runtime& runtime) {
      runtime.limit_time(time_limit);
      return selection_probabilities(matrix, method.lexicase, max_bytes, runtime);
    }));
  });

  module.def("farthest_cases",
             [](const py::array& packed, size_t individuals, size_t count, std::uint64_t seed) {
               const BitMatrix solvers = as_bit_matrix(packed, individuals);
               return to_array<std::int64_t>(Call(1).complete([&](Runtime& runtime) {
                 return farthest_cases(solvers, count, seed, runtime);
               }));
             });

  module.def("permutation", [](size_t count, std::uint64_t seed) {
    std::vector<Index> order = all_indices(count);
    Random(seed).shuffle(order);
    return to_array<std::int64_t>(order);
  });

  module.def("derive_seed", [](std::uint64_t seed, std::uint64_t purpose) {
    return Random(~seed, purpose).bits();
  });
}

}  // namespace lexiclique
