#include <stdio.h>

static int triangle(int n) {
  return n * (n + 1) / 2;
}

int main(int argc, char **argv) {
  printf("%s: %d\n", argv[0], triangle(argc));
  return 0;
}
