// The baseline: lexicase as one would first write it in C++, with a list of indices for the pool.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

static double median(std::vector<double>& values) {
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

// `errors` is cases × rows, and holds no NaN.
extern "C" void plain_select(const double* errors, int rows, int cases, bool use_epsilon, int n,
                             std::int64_t* parents) {
  std::vector<double> epsilon(cases, 0), column;
  for (int c = 0; use_epsilon && c < cases; ++c) {
    column.assign(errors + size_t(c) * rows, errors + size_t(c + 1) * rows);
    const double centre = median(column);
    for (double& value : column) value = std::abs(value - centre);
    epsilon[c] = median(column);
  }
  std::mt19937_64 random(1);
  std::vector<int> order(cases), pool;
  std::iota(order.begin(), order.end(), 0);
  for (int event = 0; event < n; ++event) {
    std::shuffle(order.begin(), order.end(), random);
    pool.resize(rows);
    std::iota(pool.begin(), pool.end(), 0);
    for (int step = 0; step < cases && pool.size() > 1; ++step) {
      const double* error = errors + size_t(order[step]) * rows;
      double best = error[pool[0]];
      for (int row : pool) best = std::min(best, error[row]);
      std::erase_if(pool, [&](int row) { return error[row] > best + epsilon[order[step]]; });
    }
    parents[event] = pool[random() % pool.size()];
  }
}
