#include "bindings/bindings.hpp"
#include "diversity/clusters.hpp"
#include "diversity/correlation.hpp"
#include "diversity/distances.hpp"

namespace lexiclique {

void bind_diversity(py::module_& module) {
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
