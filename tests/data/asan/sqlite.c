#include "sqlite3.h"
#include "workload.h"

static int print_row(void *unused, int count, char **values, char **names) {
  for (int column = 0; column < count; column++) printf("%s%c", values[column], column + 1 < count ? ' ' : '\n');
  return 0;
}

static int work(int size, const char *bug) {
  char *script = sqlite3_mprintf(
      "create table t(id integer primary key, class, label);"
      "with recursive n(i) as (select 1 union all select i + 1 from n where i < %d)"
      "  insert into t select i, i * 7919 %% 101, printf('row %%08x', i * 2654435761 %% 4294967296) from n;"
      "create index by_label on t(label);"
      "update t set class = class + 1 where id %% 3 = 0;"
      "delete from t where label like '%%7';"
      "select count(*), sum(class), min(label), max(label) from t;"
      "select a.class, count(*) from t a join t b on b.label = a.label group by 1 order by 2 desc, 1 limit 3;",
      size * 1000);
  sqlite3 *database;
  if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, script, print_row, 0, 0)) return 2;
  char *unterminated = memset(malloc(4), 'x', 4);
  if (PLANTED("heap-buffer-overflow")) sqlite3_stricmp(unterminated, "xxxxx"); // heap-buffer-overflow
  free(unterminated);
  sqlite3_free(script);
  sqlite3_close(database);
  if (PLANTED("heap-use-after-free")) sqlite3_get_autocommit(database); // heap-use-after-free
  return 0;
}
