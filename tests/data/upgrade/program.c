// A little of what makes older compilers emit something that has since changed.
typedef __builtin_va_list list;
struct record { long long id; char name[40]; };
void use(void *);

int sum(int count, ...) {
  list rest;
  __builtin_va_start(rest, count);
  int total = 0;
  while (count--) total += __builtin_va_arg(rest, int);
  __builtin_va_end(rest);
  return total;
}

__attribute__((pure)) unsigned long room(char *text) { return __builtin_object_size(text, 0) + __builtin_popcount(*text); }

void copy(struct record *to, const struct record *from, int count) {
  struct record scratch = *from;
  use(&scratch);
  for (int round = 0; round < 3; round++) {
    char line[count];
    __builtin_memset(line, round, count);
    use(line);
  }
  __builtin_prefetch(to);
  *to = scratch;
}

void keep_positive(int *restrict to, const int *restrict from, int count) {
  for (int index = 0; index < count; index++)
    if (from[index] > 0) to[index] = from[index];
}
