#include "bindings/bindings.hpp"
#include "clique/nested.hpp"
#include "diversity/clusters.hpp"
#include "diversity/correlation.hpp"
#include "diversity/distances.hpp"

namespace lexiclique {
namespace {

template <class T>
std::vector<T> to_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

py::list to_python(const std::vector<Clique>& cliques) {
  py::list list;
  for (const Clique& clique : cliques)
    list.append(py::make_tuple(to_array<std::int64_t>(clique.members), clique.upper_bound));
  return list;
}

// Python passes (time_limit, threads, should_stop, progress). Returns the cliques, and the
// exception that stopped the search, if one did.
template <class MakeGraphs>
py::tuple search(const py::tuple& control, MakeGraphs make_graphs) {
  const double time_limit = control[0].cast<double>();
  Call call(control[1].cast<size_t>(), control[2]);
  const py::object listener = control[3];
  const Progress progress = [&](const std::vector<Clique>& cliques) {
    if (!listener.is_none()) call.call_python([&] { listener(to_python(cliques)); });
  };
  const std::vector<Clique> cliques = call.run([&](Runtime& runtime) {
    return max_cliques(make_graphs(runtime), time_limit, progress, runtime);
  });
  return py::make_tuple(to_python(cliques), call.failure());
}

}  // namespace

void bind_diversity(py::module_& module) {
  module.def("max_clique", [](const py::array& packed, const py::tuple& control) -> py::object {
    BitMatrix conflicts = as_bit_matrix(packed, packed.shape(0));
    if (conflicts != conflicts.transposed()) return py::none();
    conflicts.complement_off_diagonal();
    return search(control, [&](Runtime&) {
      return NestedGraphs{conflicts.rows(), [&](size_t) { return std::move(conflicts); }, {0}};
    });
  });

  module.def("similarity_cliques",
             [](const py::array& errors, bool maximize, const Array<Index>& rows,
                const py::object& tolerance, const Array<Index>& cutoffs,
                const Array<double>& offsets, const py::tuple& control) {
               const Matrix matrix = as_matrix(errors, maximize);
               const Numbers slack(tolerance);
               std::optional<Distances> distances;
               const auto conflicts = [&, cuts = to_vector(cutoffs)](size_t i) {
                 return distances->at_least(cuts[i]);
               };
               const std::vector<Index> vertices = to_vector(rows);
               const NestedGraphs graphs{vertices.size(), conflicts, to_vector(offsets)};
               return search(control, [&](Runtime& runtime) {
                 distances.emplace(matrix, vertices, slack, runtime);
                 return graphs;
               });
             });

  module.def("distances", [](const py::array& errors, bool maximize, const Array<Index>& rows,
                             const py::object& tolerance, size_t threads) {
    const Matrix matrix = as_matrix(errors, maximize);
    const Numbers slack(tolerance);
    const std::vector<Index> vertices = to_vector(rows);
    py::array_t<std::int32_t> square({vertices.size(), vertices.size()});
    Call(threads).complete([&, cells = square.mutable_data()](Runtime& runtime) {
      Distances(matrix, vertices, slack, runtime).fill_square(cells);
      return true;
    });
    return square;
  });

  module.def("correlation_diversity", [](const py::array& errors, size_t threads) {
    const Matrix matrix = as_matrix(errors, false);
    return Call(threads).complete(
        [&](Runtime& runtime) { return correlation_diversity(matrix, runtime); });
  });

  module.def(
      "cluster_labels", [](const py::array& errors, bool maximize, const py::object& tolerance,
                           std::uint64_t numerator, std::uint64_t denominator, bool merge_at_limit,
                           size_t threads, const py::object& should_stop) {
        const Matrix matrix = as_matrix(errors, maximize);
        const Numbers slack(tolerance);
        const Cut cut{numerator, denominator, merge_at_limit};
        return to_array<std::int64_t>(Call(threads, should_stop).complete([&](Runtime& runtime) {
          return cluster_labels(elite_cases(matrix, slack, runtime), cut, runtime);
        }));
      });
}

}  // namespace lexiclique
