// A rule is what tells the lexicase methods apart: whom one step keeps.
#pragma once

#include "population/duplicates.hpp"
#include "selection/case_order.hpp"
#include "selection/pool.hpp"
#include "selection/selection.hpp"

namespace lexiclique {

// Shared by all threads. Pools hold the representatives of `duplicates`.
class Rule {
 public:
  virtual ~Rule() = default;

  // Draws the cases of the next step. It may first draw any that would surely keep the pool whole.
  virtual void draw_cases(Pool&, CaseOrder& order, Random& random) const { order.next(random); }

  // Fills a set with all the cases that can split the pool or a part of it, and perhaps some more.
  // Returns false if that is unlikely to pay, going by the latest idle case.
  virtual bool find_splitting_cases(Pool&, Index, Word*) const { return false; }

  // Applies one step. `cases` has one case, but for the batch rule.
  virtual void narrow(Pool& pool, Indices cases) const = 0;

  // Where passing or failing is all there is to know: who passes what.
  virtual const Elite* passes() const { return nullptr; }

  // A rough time for one event, which decides whether threads pay.
  virtual double event_nanoseconds() const = 0;
};

std::unique_ptr<Rule> make_rule(const Matrix& matrix, const Duplicates& duplicates,
                                const Lexicase& method, Runtime& runtime);

std::unique_ptr<Rule> make_epsilon_rule(const Matrix& matrix, const Duplicates& duplicates,
                                        const Lexicase& method, Runtime& runtime);

std::unique_ptr<Rule> make_batch_rule(const Matrix& matrix, const Lexicase& method,
                                      Runtime& runtime);

void run_events(const Rule& rule, const Duplicates& duplicates, size_t cases,
                const Lexicase& method, Draws draws, Runtime& runtime,
                const EventCosts* costs = nullptr);

}  // namespace lexiclique
