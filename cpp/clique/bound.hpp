// Finds a large set of vertices that holds no clique larger than a given size; only the vertices
// outside it need branching on.
//
// A colour class is a set of mutually conflicting vertices, so a clique has at most one of each.
// Three stages absorb ever more: greedy colouring, recolouring (Tomita et al. 2010), and unit
// propagation, which shows that a clique cannot take a vertex from each of a group of classes, so
// that the group has room for one class more (Li & Quan 2010; San Segundo et al. 2015).
#pragma once

#include "clique/subproblem.hpp"

namespace lexiclique {

// Takes one colour class out of `uncoloured`, greedily, and visits its members.
template <size_t W, class Visit>
void take_colour_class(const BitMatrix& conflicts, Bitset<W>& uncoloured, Visit visit) {
  Bitset<W> open = uncoloured;
  open.take_greedily([&](Index v) {
    uncoloured.erase(v);
    visit(v);
    return conflicts[v];
  });
}

// Scratch space that lasts from one subproblem to the next.
struct BoundScratch {
  Buffer<Word> classes;
  Buffer<Index> class_of, killer, units, involved;
  Buffer<std::int32_t> sizes, alive_counts;
};

template <size_t W>
class Bound {
 public:
  Bound(const Subproblem& problem, BoundScratch& scratch, Runtime& runtime)
      : conflicts_(problem.graph->conflicts),
        scratch_(scratch),
        runtime_(runtime),
        rest_(problem.candidate_set<W>()),
        usable_(rest_),
        alive_(words()),
        killed_(words()) {}

  // Returns the candidates that could not be absorbed into a set with no clique above `room`.
  Bitset<W> unabsorbed(size_t room) {
    colour(room);
    if (room < 2 || !rest_.any()) return rest_;
    recolour();
    usable_.drop(rest_);
    propagate_by_class();
    return rest_;
  }

 private:
  static constexpr std::int32_t kTraced = -1;  // in place of a count

  size_t words() const { return rest_.words(); }
  Word* members(size_t colour) { return &scratch_.classes[colour * words()]; }
  bool must_hurry() { return W == 0 && runtime_.should_stop(); }

  void paint(Index v, Index colour) {
    insert(members(colour), v);
    scratch_.class_of[v] = colour;
    ++scratch_.sizes[colour];
  }

  void colour(size_t room) {
    room = std::min(room, conflicts_.rows());
    scratch_.classes.assign(room * words(), 0);
    scratch_.sizes.assign(room, 0);
    scratch_.class_of.resize(conflicts_.rows());
    for (; colours_ < room && rest_.any(); ++colours_)
      take_colour_class(conflicts_, rest_, [&](Index v) { paint(v, colours_); });
  }

  // Finds a class, other than its own, that the vertex could join; colours_ if there is none.
  size_t other_home(Index v) {
    const Bitset<W> rivals(conflicts_[v], words());
    size_t colour = scratch_.class_of[v] + 1;
    while (colour < colours_ && !rivals.covers(members(colour))) ++colour;
    return colour;
  }

  // A vertex with one neighbour in a class can take that neighbour's place, if it can move on.
  void recolour() {
    Bitset<W> stuck(words()), neighbours(words());
    Bitset<W>(rest_).for_each([&](Index v) {
      if (must_hurry()) return;
      for (size_t colour = 0; colour < colours_; ++colour) {
        neighbours.assign(members(colour));
        neighbours.drop(conflicts_[v]);
        const size_t count = neighbours.count();
        if (count > 1 || neighbours.meets(stuck)) continue;
        if (count == 1) {
          const Index neighbour = neighbours.first();
          const size_t home = other_home(neighbour);
          if (home == colours_) {
            stuck.insert(neighbour);
            continue;
          }
          erase(members(colour), neighbour);
          --scratch_.sizes[colour];
          paint(neighbour, home);
        }
        paint(v, colour);
        return rest_.erase(v);
      }
    });
  }

  // Forms further classes from the rest. The vertices of one class can share the classes that
  // refute them, since a clique holds only one; after that, those classes are spent.
  void propagate_by_class() {
    scratch_.killer.resize(conflicts_.rows());
    scratch_.units.resize(colours_ + 1);
    Bitset<W> untried = rest_, open(words()), spent(words());
    while (untried.any() && usable_.any()) {
      spent.clear();
      (open = untried).take_greedily([&](Index v) {
        untried.erase(v);
        const bool absorbed = !must_hurry() && refute(v, spent);
        if (absorbed) rest_.erase(v);
        return absorbed ? conflicts_[v] : static_cast<const Word*>(untried);
      });
      usable_.drop(spent);
    }
  }

  // Puts v in the clique, and then each vertex that is the last of its class. If a class runs
  // empty, adds the classes that led to it to `spent` and returns true.
  bool refute(Index v, Bitset<W>& spent) {
    scratch_.alive_counts = scratch_.sizes;
    std::int32_t* counts = scratch_.alive_counts.data();
    const Index* class_of = scratch_.class_of.data();
    Index *units = scratch_.units.data(), *killer = scratch_.killer.data();
    alive_ = usable_;
    size_t queued = 0;
    for (Index colour = 0; colour < colours_; ++colour) {
      units[queued] = colour;
      queued += counts[colour] == 1;
    }
    for (size_t next = 0, reason = colours_;;) {
      killed_.assign_common(alive_, conflicts_[v]);
      alive_.drop(killed_);
      Index emptied = colours_;
      killed_.for_each([&](Index victim) {
        const Index colour = class_of[victim];
        killer[victim] = reason;
        const std::int32_t count = --counts[colour];
        units[queued] = colour;
        queued += count == 1;
        emptied = count == 0 ? colour : emptied;
      });
      if (emptied != colours_) return trace(emptied, spent), true;
      do {
        if (next == queued) return false;
        reason = units[next++];
      } while (!alive_.meets(members(reason)));  // a class that was spent
      v = alive_.first_in(members(reason));
    }
  }

  // Follows the killers back from an empty class.
  void trace(Index emptied, Bitset<W>& spent) {
    scratch_.involved.assign(1, emptied);
    scratch_.alive_counts[emptied] = kTraced;
    for (size_t next = 0; next < scratch_.involved.size(); ++next) {
      killed_.assign(members(scratch_.involved[next]));
      spent.add(killed_);
      killed_.drop(alive_);
      killed_.for_each([&](Index victim) {
        const Index reason = scratch_.killer[victim];
        if (reason == colours_ || scratch_.alive_counts[reason] == kTraced) return;
        scratch_.alive_counts[reason] = kTraced;
        scratch_.involved.push_back(reason);
      });
    }
  }

  const BitMatrix& conflicts_;
  BoundScratch& scratch_;
  Runtime& runtime_;
  Bitset<W> rest_;    // not absorbed yet
  Bitset<W> usable_;  // the members of the classes that are not spent
  Bitset<W> alive_, killed_;
  size_t colours_ = 0;
};

}  // namespace lexiclique
