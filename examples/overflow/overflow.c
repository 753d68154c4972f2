// Writes one element past the end of a heap block. overflow.ll is this file as clang 22 hands it to AddressSanitizer:
//   clang-22 -O0 -g -fsanitize=address -Xclang -disable-llvm-passes -fdebug-compilation-dir=. -S -emit-llvm overflow.c
#include <stdio.h>
#include <stdlib.h>

static void fill(int *squares, int count) {
  for (int i = 0; i <= count; i++)
    squares[i] = i * i;
}

int main(void) {
  int *squares = malloc(8 * sizeof *squares);
  fill(squares, 8);
  printf("%d\n", squares[7]);
  free(squares);
  return 0;
}
