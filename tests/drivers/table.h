/* The table beside a test driver. Each line is "KEY DEVICE VALUE"; text and bytes are in hex. */
#include <dlfcn.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ALL = -1, MOST_DEVICES = 128 };

static const char *table_path(void) {
  static char path[4096];
  Dl_info self;
  dladdr(table_path, &self);
  snprintf(path, sizeof path, "%s.table", realpath(self.dli_fname, NULL));
  return path;
}

static const char *lookup(const char *key, int device) {
  static struct hsearch_data table;
  char name[128], value[2048];
  ENTRY *found;
  if (!table.size) {
    hcreate_r(1 << 16, &table);
    FILE *file = fopen(table_path(), "r");
    for (int d; fscanf(file, "%100s %d %2047s", name, &d, value) == 3;) {
      sprintf(name + strlen(name), " %d", d);
      hsearch_r((ENTRY){strdup(name), strdup(value)}, ENTER, &found, &table);
    }
    fclose(file);
  }
  snprintf(name, sizeof name, "%s %d", key, device);
  if (hsearch_r((ENTRY){name, NULL}, FIND, &found, &table)) return strcmp(found->data, "none") ? found->data : NULL;
  return device == ALL ? NULL : lookup(key, ALL);
}

static long number(const char *key, int device, long otherwise) {
  const char *value = lookup(key, device);
  return value ? atol(value) : otherwise;
}

static const char *keyed(const char *stem, int id) {
  static char keys[4][64];
  static unsigned turn;
  char *key = keys[turn++ % 4];
  sprintf(key, "%s%d", stem, id);
  return key;
}

static int copy_bytes(char *out, int size, const char *key, int device) {
  const char *hex = lookup(key, device);
  int length = 0;
  while (length < size && sscanf(hex + 2 * length, "%2hhx", &out[length]) == 1) length++;
  return length;
}

static void copy_text(char *out, int size, const char *key, int device) { out[copy_bytes(out, size - 1, key, device)] = 0; }

/* Does what "fault_KEY" says: "crash", "hang", or an error code, which it returns. */
static int misbehave(const char *key, int device) {
  char name[128];
  snprintf(name, sizeof name, "fault_%s", key);
  const char *fault = lookup(name, device);
  if (!fault) return 0;
  if (!strcmp(fault, "crash")) raise(SIGSEGV);
  while (!strcmp(fault, "hang")) pause();
  return atoi(fault);
}
