// No headers, so that every release of clang compiles it for every target.
namespace shapes {
enum class Kind : long long { Least = -5, Round = 1 };

struct Shape {
  virtual ~Shape();
  virtual double area() const = 0;
  unsigned sides : 3;
  Kind kind = Kind::Round;
};

template <class T, int N = 4> struct Polygon : Shape {
  T lengths[N];
  double area() const override {
    double sum = 0;
    for (T length : lengths) sum += length * length;
    return sum;
  }
};
} // namespace shapes

using namespace shapes;
typedef float Lanes __attribute__((vector_size(16)));

struct Large {
  Large(const Large &);
  long words[9];
};
struct Plain { long words[9]; };

extern int maybe __attribute__((weak));
thread_local int counter;
Plain pass(Plain, Large, ...);

Shape *make() { return new Polygon<float>(); }
Lanes turn(Lanes lanes) { return -__builtin_shufflevector(lanes, lanes, 3, 2, -1, 0); }
long odd() { return (long)&maybe * 3 + (&maybe != nullptr); }

int run(Plain plain, Large large, int *shared) {
  static void *targets[] = {&&first, &&second};
  try {
    plain = pass(plain, large, plain);
  } catch (Shape &shape) {
    return shape.area();
  }
  asm volatile("" : "+m"(*shared) : "r"(counter));
  goto *targets[__atomic_fetch_add(shared, 1, __ATOMIC_ACQUIRE) & 1];
first:
  asm goto("" : : "r"(shared) : : second);
  return __sync_val_compare_and_swap(shared, 1, 2);
second:
  return plain.words[counter];
}
