// One extension module is built from these sources for each instruction set.
#include "bindings/bindings.hpp"

namespace py = pybind11;

// The instruction sets that this processor can run, the best last. Keep in step with
// CMakeLists.txt.
static py::list instruction_sets() {
  py::list names;
  names.append("portable");
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
  if (avx2) names.append("avx2");
  if (avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vpopcntdq"))
    names.append("avx512");
#endif
  return names;
}

PYBIND11_MODULE(LEXICLIQUE_MODULE, module) {
  module.def("instruction_sets", instruction_sets);
  lexiclique::bind_population(module);
  lexiclique::bind_selection(module);
  lexiclique::bind_diversity(module);
  lexiclique::bind_cliques(module);
}
