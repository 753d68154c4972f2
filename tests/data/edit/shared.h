// Templates, inline functions, a virtual table and guarded statics that both files instantiate.
#include <stdexcept>
#include <vector>

template <class T> struct Counter {
  static inline T total = T(100);
  virtual ~Counter() = default;
  virtual T add(const std::vector<T> &items) {
    if (items.empty()) throw std::invalid_argument("empty");
    for (T item : items) total += item;
    return total;
  }
};

inline int &calls() {
  static std::vector<int> count{0};
  return count[0];
}

int from_second(std::vector<int> items);
