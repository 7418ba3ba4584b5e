#include "population/survey.hpp"

namespace lexiclique {
namespace {

template <class T>
Survey survey_values(const T* values, size_t count) {
  constexpr size_t kBlock = 4096;  // values between chances to leave early
  Survey found;
  for (size_t begin = 0; begin < count && (found.is_whole || found.fits_float); begin += kBlock) {
    const size_t end = std::min(count, begin + kBlock);
    double lowest = found.lowest, highest = found.highest;
    std::int64_t has_fraction = 0, is_rounded = 0;
#pragma omp simd reduction(min : lowest) reduction(max : highest) \
    reduction(| : has_fraction, is_rounded)
    for (size_t i = begin; i < end; ++i) {
      const double value = values[i];
      lowest = value < lowest ? value : lowest;
      highest = value > highest ? value : highest;
      has_fraction |= std::trunc(value) != value;
      is_rounded |= (static_cast<float>(value) != value) & (value == value);
    }
    found = {found.is_whole && !has_fraction, found.fits_float && !is_rounded, lowest, highest};
  }
  return found;
}

}  // namespace

Survey survey(const Matrix& matrix) {
  const size_t count = matrix.rows * matrix.cases;
  return matrix.type == Type::f32 ? survey_values(static_cast<const float*>(matrix.values), count)
                                  : survey_values(static_cast<const double*>(matrix.values), count);
}

}  // namespace lexiclique
