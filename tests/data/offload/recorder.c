// A CUDA or HIP runtime that prints its calls. PREFIX is `__cuda` or `__hip`, and every address is that of a string.
#include <stdio.h>

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define API(name) JOIN(PREFIX, name)
typedef const char *Text;
struct Wrapper { int magic, version; Text image, unused; };

Text API(RegisterFatBinary)(struct Wrapper *w) {
  printf("binary %x %d %s\n", w->magic, w->version, w->image);
  return "handle";
}
void __cudaRegisterFatBinaryEnd(Text handle) { printf("end %s\n", handle); }
void API(UnregisterFatBinary)(Text handle) { printf("unregister %s\n", handle); }
int API(RegisterFunction)(Text handle, Text host, Text device, Text name, int limit, Text a, Text b, Text c, Text d, Text e) {
  return printf("kernel %s %s %s %s limit=%d extras=%d\n", handle, host, device, name, limit, a || b || c || d || e);
}
void API(RegisterVar)(Text handle, Text host, Text device, Text name, int external, size_t size, int constant, int global) {
  printf("variable %s %s %s %s extern=%d size=%zu constant=%d %d\n", handle, host, device, name, external, size, constant, global);
}
void API(RegisterManagedVar)(Text handle, Text pointer, Text initial, Text name, size_t size, int align) {
  printf("managed %s %s %s %s size=%zu align=%d\n", handle, pointer, initial, name, size, align);
}
void API(RegisterSurface)(Text handle, Text host, Text device, Text name, int dim, int external) {
  printf("surface %s %s %s %s dim=%d extern=%d\n", handle, host, device, name, dim, external);
}
void API(RegisterTexture)(Text handle, Text host, Text device, Text name, int dim, int normalized, int external) {
  printf("texture %s %s %s %s dim=%d normalized=%d extern=%d\n", handle, host, device, name, dim, normalized, external);
}

int main(void) { puts("main"); }
