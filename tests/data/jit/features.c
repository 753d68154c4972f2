// What C compilers emit, a line of output for each kind.
#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

typedef struct { float x, y, z; } Point;
typedef struct { double weight; int count; } Mixed;
typedef struct { char text[37]; } Large;
typedef int Ints __attribute__((vector_size(16)));

APART Point scale(Point p, float by) { return (Point){p.x * by, p.y * by, p.z * by}; }
APART Mixed merge(Mixed a, Mixed b) { return (Mixed){a.weight + b.weight, a.count + b.count}; }
APART Large shout(Large copy, signed char at) { copy.text[-at] = '!'; return copy; }
APART Ints spread(Ints v, int by) { return v * by + __builtin_shufflevector(v, v, 3, 2, 1, 0); }

APART double total(const char *kinds, ...) {
  va_list list, again;
  va_start(list, kinds);
  va_copy(again, list);
  double sum = 0;
  for (; *kinds; kinds++) {
    if (*kinds == 'i') sum = sum * 2 + va_arg(list, int);
    if (*kinds == 'd') sum = sum * 2 + va_arg(list, double);
    if (*kinds == 'm') sum = sum * 2 + va_arg(list, Mixed).weight;
    if (*kinds == 'l') sum = sum * 2 + va_arg(list, Large).text[36];
  }
  sum += va_arg(again, int);
  va_end(list), va_end(again);
  return sum;
}

APART void say(const char *format, ...) {
  va_list list;
  va_start(list, format);
  vprintf(format, list);
  va_end(list);
}

static int descending(const void *a, const void *b) { return *(int *)b - *(int *)a; }
static int twice(int n) { return 2 * n; }
int doubled(int) __attribute__((alias("twice")));
extern int absent(void) __attribute__((weak));

int numbers[40] = {3, 1, 4, 1, 5};
struct Node { struct Node *next; int *inside; int (*apply)(int); int (*print)(const char *, ...); intptr_t beyond; };
struct Node ring = {&ring, &numbers[2], twice, printf, (intptr_t)twice + 3};

APART const char *spell(int n) {
  switch (n) {
  case 0: return "zero";
  case 1: return "one";
  case 2: return "two";
  case 3: return "three";
  default: return "many";
  }
}

APART int interpret(const char *code) {
  static void *steps[] = {&&stop, &&add, &&shift};
  int value = 1;
  goto *steps[*code++];
add:
  value += 3;
  goto *steps[*code++];
shift:
  value <<= 2;
  goto *steps[*code++];
stop:
  return value;
}

APART int deep(int n) {
  _Alignas(256) volatile char frame[70000];
  frame[n] = n;
  return (uintptr_t)frame % 256 + (n ? deep(n - 1) : 0) + frame[n];
}

__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor(101))) static void first(void) { puts("first"); }
__attribute__((destructor(101))) static void last(void) { puts("last"); }
__attribute__((destructor(200))) static void late(void) { puts("late"); }
static void leaving(void) { puts("leaving"); }

int main(int count, char **arguments) {
  int n = atoi(arguments[count - 1]);
  double x = n + 0.625;
  atexit(leaving);

  Point p = scale((Point){1, x, 3}, n);
  Mixed m = merge((Mixed){x, n}, (Mixed){0.5, 4});
  Large quiet = {"thirty-six characters and one more.."}, loud = shout(quiet, -n);
  Ints v = spread((Ints){1, 2, 3, n}, n);
  printf("%g %g %g %g %d %s %s %d %d\n", p.x, p.y, p.z, m.weight, m.count, quiet.text, loud.text, v[0], v[n]);
  printf("%g\n", total("iddddddddmiiiiiildm", n, x, 2., 3., 4., 5., 6., 7., 8., m, 1, 2, 3, 4, 5, 6, loud, 9., m));
  say("%d %g %s %g %g %g %g %g %g %g %g %g %ld\n", n, x, "text", 1., 2., 3., 4., 5., 6., 7., 8., 9., -1L);

  ring.next->print("%d %d %d %d %g\n", *ring.inside, ring.apply(n), doubled(n), absent ? absent() : -1, x);
  volatile intptr_t beyond = (intptr_t)twice + 3;
  printf("%d %s %d %d\n", beyond == ring.beyond, spell(n), interpret("\1\2\1\2"), deep(n));
  for (int i = 5; i < 38 + n; i++) numbers[i] = numbers[i % 5] * i % 17;
  qsort(numbers, 40, sizeof *numbers, descending);
  int sum = 0, most = 0;
  for (int i = 0; i < 38 + n; i++) sum += numbers[i] * i, most = most > numbers[i] * i ? most : numbers[i] * i;
  lldiv_t division = lldiv(sum, n + 5);
  fprintf(stdout, "%d %d %lld %lld\n", sum, most, division.quot, division.rem);

  unsigned __int128 wide = ((unsigned __int128)n << 100) / 12345 * sum;
  _BitInt(37) odd = (_BitInt(37))-n * 1000000007 / 3;
  struct { int low : 5, high : 19; } fields = {-n, sum};
  long product;
  int wrapped = __builtin_mul_overflow((long)n << 61, 3L, &product);
  printf("%lx %lx %g %ld %d %d\n", (long)(wide >> 64), (long)wide, (double)wide, (long)odd, fields.low + fields.high, wrapped);

  int exponent;
  double whole, fraction = modf(x, &whole), mantissa = frexp(x, &exponent);
  printf("%a %a %a %a %a %a %a\n", sin(x), cos(x), pow(x, 1.5), expf(x), log10(x), atan2(x, 2), __builtin_powi(x, n));
  printf("%g %g %g %d %ld %g %g %d\n", whole, fraction, mantissa, exponent, lround(x), ldexp(x, n), fmin(x, 1), isnormal(x));
  printf("%g\n", cimag(csqrt(-x)));

  unsigned vendor[4] = {0}, leaf = 0;
  __asm__("cpuid" : "+a"(leaf), "=b"(vendor[0]), "=d"(vendor[1]), "=c"(vendor[2]));
  __asm__ volatile("" ::: "memory");
  printf("%u %s\n", leaf, (char *)vendor);

  static _Atomic int counter = 5;
  static _Atomic double level = 1.5;
  int expected = 5 + n, before = atomic_fetch_add(&counter, n), swapped = atomic_compare_exchange_strong(&counter, &expected, 9);
  level += x;
  atomic_thread_fence(memory_order_seq_cst);
  printf("%d %d %d %g\n", before, swapped, counter, level);
}
