// Finds a large set of vertices that holds no clique larger than a given size; only the vertices
// outside it need branching on.
//
// A colour class is a set of mutually conflicting vertices, so a clique has at most one of each.
// Greedy colouring absorbs most vertices. Unit propagation then shows that a clique cannot take a
// vertex from each of a group of classes, so that the group has room for one class more (Li & Quan
// 2010; San Segundo et al. 2015). Recolouring between the two costs more than it saves.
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
  Buffer<Word> classes;               // the members of each class, one set after another
  Buffer<std::int16_t> sizes;         // of each class
  Buffer<std::int16_t> alive_counts;  // of each class, in one propagation
  Buffer<Index> class_of;             // each vertex
  Buffer<Index> killer;               // for each vertex, the class whose last member ruled it out
  Buffer<Index> units;                // a queue of the classes that have one member alive
  Buffer<Index> involved;             // the classes that led to an empty one
  Buffer<Index> victims;              // the vertices that one step of propagation rules out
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

  // Returns the candidates that could not be absorbed into a set with no clique above `room`. It
  // tries no further once it is clear that they will be more than `enough`.
  const Bitset<W>& unabsorbed(size_t room, size_t enough = ~size_t{0}) {
    colour(room);
    if (room < 2 || !rest_.any()) return rest_;
    usable_.drop(rest_);
    propagate_by_class(enough);
    return rest_;
  }

 private:
  static constexpr std::int16_t kTraced = -1;  // in place of a count

  size_t words() const { return rest_.words(); }
  size_t no_class() const { return colours_; }
  Word* members(size_t colour) { return &scratch_.classes[colour * words()]; }

  // Only in the widest graphs does one bound take long enough to delay a stop.
  bool must_stop() {
    constexpr size_t kRefutationsPerCheck = 16;
    if (W != 0) return false;
    ++refutations_;
    return refutations_ % kRefutationsPerCheck == 0 && runtime_.should_stop();
  }

  void colour(size_t room) {
    room = std::min(room, conflicts_.rows());
    scratch_.classes.resize(room * words());
    scratch_.sizes.resize(room);
    scratch_.class_of.resize(conflicts_.rows());
    std::memset(scratch_.classes.data(), 0, room * words() * sizeof(Word));
    Index* class_of = scratch_.class_of.data();
    for (; colours_ < room && rest_.any(); ++colours_) {
      std::int16_t size = 0;
      take_colour_class(conflicts_, rest_,
                        [&, own = members(colours_), colour = Index(colours_)](Index v) {
                          insert(own, v);
                          class_of[v] = colour;
                          ++size;
                        });
      scratch_.sizes[colours_] = size;
    }
  }

  // Forms further classes from the rest. The vertices of one class can share the classes that
  // refute them, since a clique holds only one; after that, those classes are spent.
  void propagate_by_class(size_t enough) {
    scratch_.killer.resize(conflicts_.rows());
    scratch_.victims.resize(conflicts_.rows() + kListOverrun);
    scratch_.units.resize(colours_ + 1);
    for (Index colour = 0; colour < colours_; ++colour) {
      scratch_.units[singles_] = colour;
      singles_ += scratch_.sizes[colour] == 1;
    }
    Bitset<W> untried = rest_, open(words()), spent(words());
    size_t failures = 0;
    bool goes_on = true;
    while (goes_on && untried.any() && usable_.any()) {
      spent.clear();
      open = untried;
      open.take_greedily([&](Index v) -> const Word* {
        untried.erase(v);
        if (goes_on && refute(v, spent)) {
          rest_.erase(v);
          goes_on = !must_stop();
          return conflicts_[v];
        }
        // In one expression, because GCC makes slower code of this loop from separate steps.
        goes_on = goes_on && ++failures <= enough && !must_stop();
        return untried;
      });
      usable_.drop(spent);
    }
  }

  // Puts v in the clique, and then each vertex that is the last of its class. If a class runs
  // empty, adds the classes that led to it to `spent` and returns true.
  bool refute(Index v, Bitset<W>& spent) {
    scratch_.alive_counts = scratch_.sizes;
    std::int16_t* counts = scratch_.alive_counts.data();
    const Index* class_of = scratch_.class_of.data();
    Index* units = scratch_.units.data();  // begins with the classes of one member
    Index* killer = scratch_.killer.data();
    Index* victims = scratch_.victims.data();
    alive_ = usable_;
    size_t queued = singles_, next = 0;
    Index reason = no_class();  // the class that v is the last of
    while (true) {
      killed_.assign_common(alive_, conflicts_[v]);
      alive_.drop(killed_);
      Index emptied = no_class();
      const size_t killed = list_members(killed_, words(), victims);
      // Without branches, which would be mispredicted: every class is written to the queue, but
      // only a unit stays there.
      for (const Index victim : std::span(victims, killed)) {
        const Index colour = class_of[victim];
        killer[victim] = reason;
        const std::int16_t count = --counts[colour];
        units[queued] = colour;
        queued += count == 1;
        emptied = count == 0 ? colour : emptied;
      }
      if (emptied != no_class()) {
        trace(emptied, spent);
        return true;
      }
      do {
        if (next == queued) return false;
        reason = units[next++];
      } while (!alive_.meets(members(reason)));  // passes over classes that are spent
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
        if (reason == no_class() || scratch_.alive_counts[reason] == kTraced) return;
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
  Bitset<W> alive_;   // the usable vertices that one propagation has not ruled out
  Bitset<W> killed_;
  size_t colours_ = 0, singles_ = 0, refutations_ = 0;
};

}  // namespace lexiclique
