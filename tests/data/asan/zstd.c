#include "workload.h"
#include "zstd.h"

static int work(int size, const char *bug) {
  size_t length = size * 50000, room = ZSTD_compressBound(length);
  char *text = malloc(length), *packed = malloc(room), *unpacked = malloc(length);
  for (size_t at = 0; at < length; at++) text[at] = 'a' + at * at / 977 % 23;
  ZSTD_CCtx *context = ZSTD_createCCtx();
  for (int level = 1; level < 14; level += 4) {
    size_t packed_length = ZSTD_compressCCtx(context, packed, room, text, length, level);
    if (ZSTD_decompress(unpacked, length, packed, packed_length) != length || memcmp(text, unpacked, length)) return 2;
    printf("%d %zu\n", level, packed_length);
  }
  if (PLANTED("heap-buffer-overflow")) ZSTD_getFrameContentSize(text + length, 18); // heap-buffer-overflow
  free(text), free(packed), free(unpacked);
  ZSTD_freeCCtx(context);
  if (PLANTED("heap-use-after-free")) ZSTD_CCtx_reset(context, ZSTD_reset_session_only); // heap-use-after-free
  return 0;
}
