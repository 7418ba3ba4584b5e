#include "clique/record.hpp"

namespace lexiclique {

void RecordWriter::amount(double value) {
  for (Index half : std::bit_cast<std::array<Index, 2>>(value)) record_.push_back(half);
}

void RecordWriter::list(Indices labels) {
  count(labels.size());
  record_.insert(record_.end(), labels.begin(), labels.end());
}

// The candidates keep their order, because a good one is costly to find again.
void RecordWriter::subproblem(const Subproblem& problem) {
  std::vector<Index> candidates, branches;
  const std::vector<Index>& labels = problem.graph->labels;
  for_each_member(problem.candidates.data(), problem.candidates.size(),
                  [&](Index v) { candidates.push_back(labels[v]); });
  if (problem.expanded)
    for (Index v : problem.branches) branches.push_back(labels[v]);
  list(problem.clique);
  list(candidates);
  list(branches);
  count(problem.expanded);
  count(problem.graph->ordered);
  amount(problem.share);
}

void RecordWriter::subproblems(std::span<const Subproblem> problems) {
  count(problems.size());
  for (const Subproblem& problem : problems) subproblem(problem);
}

size_t RecordReader::count() {
  if (rest_.empty()) throw DamagedRecord();
  const size_t value = rest_.front();
  rest_ = rest_.subspan(1);
  return value;
}

double RecordReader::amount() {
  const Index low = count();
  const Index high = count();
  const double value = std::bit_cast<double>(std::array{low, high});
  if (!(value >= 0)) throw DamagedRecord();
  return value;
}

std::vector<Index> RecordReader::list() {
  const size_t size = count();
  if (size > rest_.size()) throw DamagedRecord();
  std::vector<Index> labels(size);
  Buffer<Word> seen(whole_.words(), 0);
  for (Index& label : labels) {
    label = count();
    if (label >= whole_.rows() || has(seen.data(), label)) throw DamagedRecord();
    insert(seen.data(), label);
  }
  return labels;
}

std::vector<Index> RecordReader::clique() {
  std::vector<Index> members = list();
  Buffer<Word> set(whole_.words(), 0);
  for (Index v : members) insert(set.data(), v);
  for (Index v : members)
    if (meet(set.data(), whole_[v], set.size())) throw DamagedRecord();
  return members;
}

Subproblem RecordReader::subproblem() {
  Subproblem problem;
  problem.clique = clique();
  std::vector<Index> candidates = list();
  const Index no_place = candidates.size();
  std::vector<Index> places(whole_.rows(), no_place);
  for (size_t place = 0; place < candidates.size(); ++place) places[candidates[place]] = place;
  for (Index label : list()) {
    if (places[label] == no_place) throw DamagedRecord();
    problem.branches.push_back(places[label]);
  }
  problem.expanded = count();
  const bool ordered = count();
  problem.share = amount();

  BitMatrix conflicts = whole_.induced(candidates);
  problem.take_all_of(
      std::make_shared<Subgraph>(Subgraph{std::move(conflicts), std::move(candidates), ordered}));
  return problem;
}

std::vector<Subproblem> RecordReader::subproblems() {
  std::vector<Subproblem> problems;
  for (size_t left = count(); left > 0; --left) problems.push_back(subproblem());
  return problems;
}

}  // namespace lexiclique
