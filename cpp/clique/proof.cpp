#include "clique/proof.hpp"

#include <cmath>

namespace lexiclique {

// These only keep divisors above zero.
constexpr double kLeastSeconds = 1e-9, kLeastShare = 1e-30;

Proof::Proof(Subproblem root, Incumbent& best, size_t floor) {
  tree_.emplace(std::vector{std::move(root)}, best, floor);
}

Proof::Proof(RecordReader& reader, Incumbent& best) {
  const size_t floor = reader.count();
  tree_.emplace(reader.subproblems(), best, floor);
  for (double* value : {&spent_, &recent_share_, &recent_seconds_}) *value = reader.amount();
}

void Proof::write(RecordWriter& writer) const {
  writer.count(floor());
  writer.count(lent_.size() + tree_->open().size());
  for (const auto& [number, problem] : lent_) writer.subproblem(problem);
  for (const Subproblem& problem : tree_->open()) writer.subproblem(problem);
  for (double value : {spent_, recent_share_, recent_seconds_}) writer.amount(value);
}

void Proof::explore(const Slice& slice, size_t threads, size_t max_nodes) {
  const double start = seconds_now(), before = share_left();
  slice.runtime.on_threads(threads, [&](size_t) { tree_->explore(slice, max_nodes); });
  note_progress(before - share_left(), threads * (seconds_now() - start));
}

void Proof::raise_floor(size_t floor) {
  tree_->raise_floor(floor);
  // The pace under the old floor says little about the new one.
  recent_share_ = 0;
  recent_seconds_ = 0;
}

double Proof::share_left() const {
  double share = tree_->share_left();
  for (const auto& [number, problem] : lent_) share += problem.share;
  return share;
}

void Proof::note_progress(double share, double seconds) {
  constexpr double kMemory = 0.3;  // the part of all time spent that the pace is taken over
  spent_ += seconds;
  const double kept = std::exp(-seconds / (kMemory * spent_ + kLeastSeconds));
  recent_share_ = kept * recent_share_ + std::max(0.0, share);
  recent_seconds_ = kept * recent_seconds_ + seconds;
}

double Proof::seconds_left() const {
  return share_left() * recent_seconds_ / std::max(recent_share_, kLeastShare);
}

const Subproblem* Proof::lend(size_t number, double seconds) {
  // Enough stays that the lender need not wait for the piece.
  constexpr double kMostOfOwn = 0.4;
  const double wanted = recent_share_ * seconds / std::max(recent_seconds_, kLeastSeconds);
  std::optional<Subproblem> piece =
      tree_->split_off(std::min(wanted, kMostOfOwn * tree_->share_left()));
  if (!piece) return nullptr;
  lent_.emplace(number, std::move(*piece));
  return &lent_.at(number);
}

void Proof::take_back_unsearched(size_t number) {
  tree_->add(std::move(lent_.extract(number).mapped()));
}

void Proof::take_back(size_t number, std::vector<Subproblem> remainder, double seconds) {
  const double before = share_left();
  lent_.erase(number);
  for (Subproblem& problem : remainder) tree_->add(std::move(problem));
  note_progress(before - share_left(), seconds);
}

}  // namespace lexiclique
