#include "shared.h"
#include <cstdio>

int main() {
  ++calls();
  int own = Counter<int>().add({1, 2});
  int other = from_second({30});
  try {
    from_second({});
  } catch (const std::exception &error) {
    std::printf("%d %d %d %s\n", own, other, calls(), error.what());
  }
}
