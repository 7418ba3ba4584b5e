// A population from lines of text. Only plain numbers are read here; the caller knows the rest.
#pragma once

#include <string_view>

#include "runtime/buffer.hpp"

namespace lexiclique {

// Reads `cases` values. Adds to `unread` the places that hold no plain number of type T, and the
// last place if the line has too few or too many fields.
template <class T>
void read_numbers(std::string_view line, char separator, size_t cases, T* values,
                  std::vector<size_t>& unread);

}  // namespace lexiclique
