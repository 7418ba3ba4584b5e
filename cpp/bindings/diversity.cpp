#include "bindings/bindings.hpp"
#include "diversity/clusters.hpp"
#include "diversity/correlation.hpp"
#include "diversity/distances.hpp"

namespace lexiclique {
namespace {

py::array_t<std::int32_t> square_of_distances(const py::array& errors, bool maximize,
                                              const Array<Index>& rows, const py::object& tolerance,
                                              size_t threads) {
  const Matrix matrix = as_matrix(errors, maximize);
  const Numbers per_case(tolerance);
  const std::vector<Index> vertices = to_vector(rows);
  py::array_t<std::int32_t> square({vertices.size(), vertices.size()});
  Call(threads).complete([&, cells = square.mutable_data()](Runtime& runtime) {
    Distances(matrix, vertices, per_case, runtime).fill_square(cells);
    return true;
  });
  return square;
}

double measure_correlation(const py::array& errors, size_t threads) {
  const Matrix matrix = as_matrix(errors, false);
  return Call(threads).complete(
      [&](Runtime& runtime) { return correlation_diversity(matrix, runtime); });
}

py::array_t<std::int64_t> label_clusters(const py::array& errors, bool maximize,
                                         const py::object& tolerance, std::uint64_t numerator,
                                         std::uint64_t denominator, bool merge_at_limit,
                                         size_t threads, const py::object& should_stop) {
  const Matrix matrix = as_matrix(errors, maximize);
  const Numbers per_case(tolerance);
  const Cut cut{numerator, denominator, merge_at_limit};
  return to_array<std::int64_t>(Call(threads, should_stop).complete([&](Runtime& runtime) {
    return cluster_labels(elite_cases(matrix, per_case, runtime), cut, runtime);
  }));
}

}  // namespace

void bind_diversity(py::module_& module) {
  using namespace py::literals;

  module.def("distances", square_of_distances, "errors"_a, "maximize"_a, "rows"_a, "tolerance"_a,
             "threads"_a);
  module.def("correlation_diversity", measure_correlation, "errors"_a, "threads"_a);
  module.def("cluster_labels", label_clusters, "errors"_a, "maximize"_a, "tolerance"_a,
             "numerator"_a, "denominator"_a, "merge_at_limit"_a, "threads"_a, "should_stop"_a);
}

}  // namespace lexiclique
