#include "bindings/bindings.hpp"
#include "population/sums.hpp"
#include "population/survey.hpp"
#include "population/text.hpp"
#include "population/tolerance.hpp"

namespace lexiclique {

Matrix as_matrix(const py::array& errors, bool maximize) {
  const char kind = errors.dtype().kind();
  const int width = std::countr_zero(size_t(errors.itemsize()));
  const Type type =
      kind == 'f' ? (width == 2 ? Type::f32 : Type::f64) : Type(2 * width + (kind == 'i'));
  const size_t rows = errors.shape(0), cases = errors.shape(1);
  const bool by_case = (errors.flags() & py::array::f_style) && rows > 1;
  return {errors.data(), type, rows, cases, by_case, maximize, {}};
}

BitMatrix as_bit_matrix(const Array<std::uint8_t>& packed, size_t columns) {
  BitMatrix bits(packed.shape(0), columns);
  for (size_t row = 0; row < bits.rows(); ++row)
    std::memcpy(bits[row], packed.data(row), packed.shape(1));
  return bits;
}

// The values, and for each line that has any, its number and its unread places. Integers are given
// up at the first such line.
template <class T>
static py::tuple read_lines(const py::list& lines, char separator, size_t cases) {
  py::array_t<T> values({lines.size(), cases});
  py::list leftovers;
  std::vector<size_t> unread;
  for (size_t line = 0; line < lines.size(); ++line, unread.clear()) {
    read_numbers(lines[line].cast<std::string_view>(), separator, cases, values.mutable_data(line),
                 unread);
    if (unread.empty()) continue;
    leftovers.append(py::make_tuple(line, to_array<std::int64_t>(unread)));
    if (std::is_integral_v<T>) break;
  }
  return py::make_tuple(values, leftovers);
}

// Lists or tuples of equal length, of Python's floats and of integers that a double holds, as a
// matrix. None for anything else, which NumPy then converts, several times more slowly.
static py::object floats_of(const py::object& given) {
  const auto items_of = [](PyObject* sequence) {
    const bool is_plain = PyList_CheckExact(sequence) || PyTuple_CheckExact(sequence);
    return is_plain ? std::span(PySequence_Fast_ITEMS(sequence), Py_SIZE(sequence))
                    : std::span<PyObject*>();
  };
  const std::span<PyObject*> rows = items_of(given.ptr());
  const size_t cases = rows.empty() ? 0 : items_of(rows[0]).size();
  const auto is_whole = [&](PyObject* row) { return items_of(row).size() == cases; };
  if (cases == 0 || !std::ranges::all_of(rows, is_whole)) return py::none();

  py::array_t<double> matrix({rows.size(), cases});
  double* next = matrix.mutable_data();
  for (PyObject* row : rows) {
    for (PyObject* item : items_of(row)) {
      if (PyFloat_CheckExact(item) || (!PyLong_CheckExact(item) && PyFloat_Check(item))) {
        *next++ = PyFloat_AS_DOUBLE(item);
        continue;
      }
      if (!PyLong_Check(item)) return py::none();
      int overflow = 0;
      const double value = PyLong_AsLongLongAndOverflow(item, &overflow);
      if (overflow || std::abs(value) >= 0x1p53) return py::none();
      *next++ = value;
    }
  }
  return matrix;
}

void bind_population(py::module_& module) {
  module.def("floats_of", floats_of);
  module.def("read_integers", read_lines<std::int64_t>);
  module.def("read_doubles", read_lines<double>);

  py::class_<Survey>(module, "Survey", py::module_local())
      .def_readonly("is_whole", &Survey::is_whole)
      .def_readonly("fits_float", &Survey::fits_float)
      .def_readonly("lowest", &Survey::lowest)
      .def_readonly("highest", &Survey::highest);
  module.def("survey", [](const py::array& errors) {
    const Matrix matrix = as_matrix(errors, false);
    return Call(1).complete([&](Runtime&) { return survey(matrix); });
  });

  module.def("representatives", [](const py::array& errors, size_t threads) {
    const Matrix matrix = as_matrix(errors, false);
    const auto groups =
        Call(threads).complete([&](Runtime& runtime) { return Duplicates(matrix, runtime); });
    std::vector<Index> of_rows(matrix.rows);
    for (size_t row = 0; row < matrix.rows; ++row) of_rows[row] = groups.representative_of(row);
    return to_array<std::int64_t>(of_rows);
  });

  module.def("median_deviations", [](const py::array& errors, size_t threads) {
    const Matrix matrix = as_matrix(errors, false);
    return to_array<double>(Call(threads).complete(
        [&](Runtime& runtime) { return median_deviations(matrix, runtime); }));
  });

  module.def("rank_totals", [](const py::array& errors, bool maximize, size_t threads) {
    const Matrix matrix = as_matrix(errors, maximize);
    return to_array<std::int64_t>(
        Call(threads).complete([&](Runtime& runtime) { return rank_totals(matrix, runtime); }));
  });

  module.def("elite_cases", [](const py::array& errors, bool maximize, const py::object& tolerance,
                               size_t threads) {
    const Matrix matrix = as_matrix(errors, maximize);
    const Numbers tolerances(tolerance);
    const BitMatrix bits = Call(threads).complete(
        [&](Runtime& runtime) { return elite_cases(matrix, tolerances, runtime); });
    return py::array_t<Word>({bits.rows(), bits.words()}, bits[0]);
  });
}

}  // namespace lexiclique
