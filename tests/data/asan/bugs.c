// One bug for each argument. The comment on its line is that argument, by which tests find the line.
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

volatile int ten = 10;
char table[10];
char *volatile kept;

APART void keep(char *pointer) { kept = pointer; }

APART void keep_own_local(void) {
  char returned[10];
  keep(returned);
}

APART void overflow_array(int length) {
  char array[length];
  keep(array);
  ten = kept[ten]; // dynamic-stack-buffer-overflow
}

APART void leak(void) {
  keep(malloc(77)); // leak
  keep(0);
}

int main(int count, char **arguments) {
#define IS(bug) (count > 1 && !strcmp(arguments[1], bug))
  char local[10], *heap = calloc(10, 1), *other = calloc(10, 1);
  keep(local), keep(other), keep(heap);
  if (IS("heap-buffer-overflow")) kept[ten] = 1; // heap-buffer-overflow
  if (IS("stack-buffer-overflow")) local[ten] = 1; // stack-buffer-overflow
  if (IS("global-buffer-overflow")) table[ten] = 1; // global-buffer-overflow
  if (IS("dynamic-stack-buffer-overflow")) overflow_array(ten);
  if (IS("invalid-pointer-pair")) ten = kept < other; // invalid-pointer-pair
  free(heap), free(other);
  if (IS("heap-use-after-free")) ten = kept[1]; // heap-use-after-free
  keep_own_local();
  if (IS("stack-use-after-return")) ten = kept[2]; // stack-use-after-return
  {
    char scoped[10];
    keep(scoped);
  }
  if (IS("stack-use-after-scope")) ten = kept[3]; // stack-use-after-scope
  if (IS("leak")) for (int times = 0; times < ten; times++) leak();
  return 0;
}
