// What the drivers share. The first argument is the size of the work, and a second one names a bug to plant.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int work(int size, const char *bug);

#define PLANTED(name) (!strcmp(bug, name))

int main(int count, char **arguments) { return work(count > 1 ? atoi(arguments[1]) : 1, count > 2 ? arguments[2] : ""); }
