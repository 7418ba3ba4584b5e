#include <pybind11/stl.h>

#include <cstring>

#include "bindings/bindings.hpp"
#include "clique/nested.hpp"
#include "diversity/distances.hpp"

namespace lexiclique {
namespace {

py::bytes to_bytes(const Record& record) {
  return {reinterpret_cast<const char*>(record.data()), record.size() * sizeof(Index)};
}

Record to_record(std::string_view bytes) {
  Record record(bytes.size() / sizeof(Index));
  if (!record.empty()) std::memcpy(record.data(), bytes.data(), record.size() * sizeof(Index));
  return record;
}

// The graphs of a population, one for each cutoff; or one graph, whatever the cutoff.
struct Graphs {
  size_t vertices;
  std::function<BitMatrix(Index cutoff)> conflicts;
};

// Takes an adjacency matrix. Gives nothing if it is not symmetric.
std::optional<Graphs> single_graph(const py::array& packed) {
  const auto conflicts = std::make_shared<BitMatrix>(as_bit_matrix(packed, packed.shape(0)));
  if (*conflicts != conflicts->transposed()) return {};
  conflicts->complement_off_diagonal();
  return Graphs{conflicts->rows(), [conflicts](Index) { return *conflicts; }};
}

Graphs similarity_graphs(const py::array& errors, bool maximize, const Array<Index>& rows,
                         const py::object& tolerance, size_t threads,
                         const py::object& should_stop) {
  const Matrix matrix = as_matrix(errors, maximize);
  const Numbers per_case(tolerance);
  const std::vector<Index> vertices = to_vector(rows);
  const auto distances = Call(threads, should_stop).complete([&](Runtime& runtime) {
    return std::make_shared<Distances>(matrix, vertices, per_case, runtime);
  });
  return {vertices.size(), [distances](Index cutoff) { return distances->at_least(cutoff); }};
}

py::bytes work_on_piece(const Graphs& graphs, Index cutoff, std::string_view piece, double seconds,
                        size_t threads, const py::object& should_stop) {
  return to_bytes(Call(threads, should_stop).complete([&](Runtime& runtime) {
    const BitMatrix conflicts = graphs.conflicts(cutoff);
    runtime.limit_time(seconds);
    return work_on(conflicts, to_record(piece), runtime);
  }));
}

NestedSearch begin_search(const Graphs& graphs, std::vector<Index> cutoffs,
                          std::vector<double> offsets, const std::vector<std::string>& saved) {
  std::vector<Record> records;
  for (const std::string& bytes : saved) records.push_back(to_record(bytes));
  const auto conflicts = [graphs, cutoffs](size_t i) { return graphs.conflicts(cutoffs[i]); };
  return NestedSearch({graphs.vertices, conflicts, std::move(offsets)}, std::move(records));
}

void advance(NestedSearch& search, double seconds, double time_left, size_t threads,
             size_t threads_in_all, const py::object& should_stop) {
  Call(threads, should_stop).complete([&](Runtime& runtime) {
    runtime.limit_time(time_left);
    search.advance(std::min(seconds, time_left), threads_in_all * time_left, runtime);
    return true;
  });
}

}  // namespace

void bind_cliques(py::module_& module) {
  using namespace py::literals;

  py::class_<Graphs>(module, "Graphs", py::module_local())
      .def("work_on", work_on_piece, "cutoff"_a, "piece"_a, "seconds"_a, "threads"_a,
           "should_stop"_a);
  module.def("single_graph", single_graph, "packed"_a);
  module.def("similarity_graphs", similarity_graphs, "errors"_a, "maximize"_a, "rows"_a,
             "tolerance"_a, "threads"_a, "should_stop"_a);

  py::class_<Loan>(module, "Loan", py::module_local())
      .def_readonly("number", &Loan::number)
      .def_readonly("graph", &Loan::graph)
      .def_property_readonly("piece", [](const Loan& loan) { return to_bytes(loan.piece); });

  py::class_<NestedSearch>(module, "Search", py::module_local())
      .def(py::init(&begin_search), "graphs"_a, "cutoffs"_a, "offsets"_a, "saved"_a)
      .def("advance", advance, "seconds"_a, "time_left"_a, "threads"_a, "threads_in_all"_a,
           "should_stop"_a)
      .def("exact", &NestedSearch::exact)
      .def("is_waiting", &NestedSearch::is_waiting)
      .def("lend", &NestedSearch::lend, "seconds"_a, "budget"_a)
      .def("take_back",
           [](NestedSearch& search, size_t number, std::string_view report) {
             search.take_back(number, to_record(report));
           })
      .def("cliques",
           [](const NestedSearch& search) {
             py::list cliques;
             for (const Clique& clique : search.cliques())
               cliques.append(
                   py::make_tuple(to_array<std::int64_t>(clique.members), clique.upper_bound));
             return cliques;
           })
      .def("save", [](const NestedSearch& search) {
        py::list records;
        for (const Record& record : search.save()) records.append(to_bytes(record));
        return records;
      });
}

}  // namespace lexiclique
