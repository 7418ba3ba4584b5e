#include "population/text.hpp"

#include <algorithm>
#include <charconv>

namespace lexiclique {

template <class T>
void read_numbers(std::string_view line, char separator, size_t cases, T* values,
                  std::vector<size_t>& unread) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  const char *next = line.data(), *end = next + line.size();
  for (size_t c = 0; c < cases; ++c) {
    // Most errors are a digit or two, and these need no branch to tell which.
    if (end - next > 2 && c + 1 < cases) {
      const unsigned first = next[0] - '0';
      const unsigned second = next[1] - '0';
      const unsigned has_second = second < 10;
      if ((first < 10) & (next[1 + has_second] == separator)) {
        values[c] = first + has_second * (9 * first + second);
        next += 2 + has_second;
        continue;
      }
    }
    if (next != end && *next == ' ') ++next;
    std::from_chars_result read{next, std::errc::invalid_argument};
    // Not every standard library can read doubles this way.
    if constexpr (requires { std::from_chars(next, end, values[c]); })
      read = std::from_chars(next, end, values[c]);
    const bool is_last = c + 1 == cases;
    const bool ends_field = is_last ? read.ptr == end : read.ptr != end && *read.ptr == separator;
    if (read.ec == std::errc() && ends_field) {
      next = read.ptr + !is_last;
    } else {
      unread.push_back(c);
      next = std::find(next, end, separator);
      next += next != end;
    }
  }
}

template void read_numbers(std::string_view, char, size_t, std::int64_t*, std::vector<size_t>&);
template void read_numbers(std::string_view, char, size_t, double*, std::vector<size_t>&);

}  // namespace lexiclique
