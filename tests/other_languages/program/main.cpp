// Reads a shape and its errors, and prints one line for each of the header's answers.
#include <iostream>
#include <lexiclique.hpp>
#include <stdexcept>

namespace lq = lexiclique;

void print(const std::vector<std::int64_t>& numbers) {
  for (const std::int64_t number : numbers) std::cout << number << ' ';
  std::cout << '\n';
}

int main() {
  std::size_t individuals, cases;
  std::cin >> individuals >> cases;
  std::vector<double> values(individuals * cases);
  for (double& value : values) std::cin >> value;
  const lq::Errors errors{values.data(), individuals, cases};

  lq::SelectOptions options;
  options.batch_size = 4;
  options.threads = 2;
  for (int method = 0; method <= int(lq::Method::tournament); ++method) {
    options.method = lq::Method(method);
    print(lq::select(errors, 50, 7, options));
  }

  lq::LazySelector lazy(individuals, cases, 50, 7);
  while (!lazy.done()) {
    std::vector<double> told;
    for (const auto& cell : lazy.ask()) told.push_back(values[cell.row * cases + cell.on_case]);
    lazy.tell(told);
  }
  print(lazy.parents());

  const lq::Similarity similarity = lq::cluster_similarity(errors, {3, 5});
  std::cout << similarity.k << ' ' << similarity.k_upper << ' '
            << lq::count_clusters(errors, {2, 5}) << '\n';
  try {
    lq::select({values.data(), 0, cases}, 1, 7);
  } catch (const std::invalid_argument& error) {
    std::cerr << error.what();
  }
}
