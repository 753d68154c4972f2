#include "shared.h"

static int at_start = ++calls();

int from_second(std::vector<int> items) {
  ++calls();
  return Counter<int>().add(items);
}
