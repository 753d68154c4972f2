// 42 shows that the image's own `g` was used. The host's would give 137.
#include <omp.h>
#include <stdio.h>

#pragma omp declare target
int g = 5;
#pragma omp end declare target

int main(void) {
  int r = 0, host = 1;
  g = 100;
#pragma omp target map(tofrom : r, host)
  {
    r = g + 37;
    host = omp_is_initial_device();
  }
  printf("r=%d host=%d\n", r, host);
}
