#include "selection/selection.hpp"

#include "bindings/bindings.hpp"
#include "runtime/random.hpp"
#include "selection/lazy.hpp"

namespace lexiclique {
namespace {

using Integers = py::array_t<std::int64_t>;

std::span<std::int64_t> contents(Integers& array) {
  return {array.mutable_data(), size_t(array.size())};
}

// From Python's Narrowing.
struct Method {
  explicit Method(const py::object& given)
      : epsilon(given.attr("epsilon")), weights(given.attr("weights")) {
    lexicase.filter = Filter(given.attr("filter").cast<int>());
    lexicase.epsilon = epsilon;
    lexicase.weights = weights;
    lexicase.batch_size = given.attr("batch_size").cast<size_t>();
    const py::object threshold = given.attr("threshold");
    if (!threshold.is_none()) lexicase.threshold = threshold.cast<double>();
  }
  Numbers epsilon, weights;
  Lexicase lexicase;
};

// `call` is Python's Draw.
template <class Select>
Integers draw(const py::object& call, Select select) {
  const Matrix matrix = as_matrix(call.attr("errors"), call.attr("maximize").cast<bool>());
  Integers parents(call.attr("n").cast<size_t>());
  const Draws draws{call.attr("seed").cast<std::uint64_t>(), contents(parents)};
  Call(call.attr("threads").cast<size_t>(), call.attr("should_stop"))
      .complete([&](Runtime& runtime) {
        select(matrix, draws, runtime);
        return true;
      });
  return parents;
}

// Prepares at its first draw. Python passes it the same errors every time, and keeps them alive.
struct Repeated {
  explicit Repeated(const py::object& narrowing) : method(narrowing) {}
  Method method;
  std::optional<Prepared> prepared;
};

struct Rounds {
  Rounds(size_t rows, size_t cases, const py::object& narrowing, size_t n, std::uint64_t seed)
      : method(narrowing), rounds(rows, cases, method.lexicase, n, seed) {}
  Method method;
  LazyRounds rounds;
};

// From a row of costs and a row of remainders.
std::vector<Exact> as_exact(const Array<double>& parts) {
  const auto values = parts.unchecked<2>();
  std::vector<Exact> errors(values.shape(1));
  for (size_t i = 0; i < errors.size(); ++i) errors[i] = {values(0, i), values(1, i)};
  return errors;
}

void bind_methods(py::module_& module) {
  module.def("lexicase", [](const py::object& call, const py::object& narrowing) {
    const Method method(narrowing);
    return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_lexicase(matrix, method.lexicase, draws, runtime);
    });
  });

  py::class_<Repeated>(module, "RepeatedLexicase", py::module_local())
      .def(py::init<py::object>())
      .def("draw", [](Repeated& self, const py::object& call) {
        return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
          if (!self.prepared) self.prepared.emplace(matrix, self.method.lexicase, runtime);
          self.prepared->draw(draws, runtime);
        });
      });

  module.def("lexicase_events", [](const py::object& call, const py::object& narrowing,
                                   bool distinct) {
    const Method method(narrowing);
    const size_t count = call.attr("n").cast<size_t>();
    Integers cases_used(count), evaluations(count), deciding_case(count);
    const EventCosts costs{distinct, contents(cases_used), contents(evaluations),
                           contents(deciding_case)};
    const Integers parents = draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_lexicase(matrix, method.lexicase, draws, runtime, &costs);
    });
    return py::dict(py::arg("parents") = parents, py::arg("cases_used") = cases_used,
                    py::arg("evaluations") = evaluations, py::arg("deciding_case") = deciding_case);
  });

  module.def("plexicase", [](const py::object& call, double alpha) {
    return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_plexicase(matrix, alpha, draws, runtime);
    });
  });

  module.def("dalex", [](const py::object& call, double pressure, bool relaxed) {
    return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_dalex(matrix, pressure, relaxed, draws, runtime);
    });
  });

  module.def("tournament", [](const py::object& call, size_t size) {
    return draw(call, [&](const Matrix& matrix, Draws draws, Runtime& runtime) {
      select_tournament(matrix, size, draws, runtime);
    });
  });
}

void bind_lazy(py::module_& module) {
  module.def("lazy_lexicase", [](const py::function& evaluate, size_t rows, size_t cases,
                                 const py::object& narrowing, size_t n, std::uint64_t seed) {
    const Method method(narrowing);
    Integers parents(n);
    const Draws draws{seed, contents(parents)};
    const Evaluate ask = [&](Indices of_rows, Index on_case) {
      const py::gil_scoped_acquire acquired;
      return as_exact(evaluate(to_array<std::int64_t>(of_rows), on_case));
    };
    const size_t evaluations = Call(1).complete([&](Runtime& runtime) {
      return select_lazily(ask, rows, cases, method.lexicase, draws, runtime);
    });
    return py::make_tuple(parents, evaluations);
  });

  py::class_<Rounds>(module, "LazyRounds", py::module_local())
      .def(py::init<size_t, size_t, py::object, size_t, std::uint64_t>())
      .def("learn",
           [](Rounds& self, const Array<Index>& rows, const Array<Index>& cases,
              const Array<double>& parts) {
             const std::vector<Exact> errors = as_exact(parts);
             for (size_t i = 0; i < errors.size(); ++i)
               self.rounds.learn({rows.data()[i], cases.data()[i]}, errors[i]);
           })
      .def("advance",
           [](Rounds& self, size_t round, size_t threads, const py::object& should_stop) {
             const auto cells = Call(threads, should_stop).complete([&](Runtime& runtime) {
               return self.rounds.advance(round, runtime);
             });
             Integers rows(cells.size()), cases(cells.size());
             std::ranges::transform(cells, rows.mutable_data(), &LazyRounds::Cell::row);
             std::ranges::transform(cells, cases.mutable_data(), &LazyRounds::Cell::on_case);
             return py::make_tuple(rows, cases);
           })
      .def("parents",
           [](const Rounds& self) { return to_array<std::int64_t>(self.rounds.parents()); });
}

}  // namespace

void bind_selection(py::module_& module) {
  bind_methods(module);
  bind_lazy(module);

  module.def("probabilities", [](const py::array& errors, bool maximize,
                                 const py::object& narrowing, double time_limit, size_t max_bytes) {
    const Matrix matrix = as_matrix(errors, maximize);
    const Method method(narrowing);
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
