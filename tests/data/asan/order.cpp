// Compiled twice, with OWN and OTHER swapped: whichever is initialised first reads the other too early.
extern int OTHER;
__attribute__((noinline)) static int peek() {
  return OTHER + 1; // initialization-order-fiasco
}
int OWN = peek();
__attribute__((weak)) int main() {}
