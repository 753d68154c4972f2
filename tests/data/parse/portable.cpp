// Needs no headers, so that clang can compile it for any target.
using Lanes = float __attribute__((vector_size(16)));

struct Shape {
  virtual ~Shape();
  virtual long double area() const = 0;
  unsigned sides : 3;
};

template <int N> struct Regular : Shape {
  long double area() const override { return N * 0.1L; }
};

enum class Mode : signed char { Fast = -1, Exact };
void risky(Shape &, Mode, ...);

Lanes measure(Lanes scale, int *counter) {
  Regular<5> shape;
  try {
    risky(shape, Mode::Fast, 1.5, "größe");
  } catch (int code) {
    __atomic_fetch_add(counter, code, __ATOMIC_ACQ_REL);
  }
  for (int i = 0; i < *counter; ++i)
    scale *= __builtin_shufflevector(scale, scale, 3, 2, 1, 0);
  asm volatile("" ::: "memory");
  return scale;
}
