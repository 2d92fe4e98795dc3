/* A Unified Runtime loader with one adapter, platform and device. conftest.py writes the table that it reads. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { INVALID_NULL_HANDLE = 101, INVALID_NULL_POINTER, INVALID_ENUMERATION, INVALID_SIZE, UNSUPPORTED_ENUMERATION };
enum { ADAPTER = 0x10, PLATFORM = 0x20, DEVICE = 0x30, CONTEXT = 0x40, QUEUE = 0x50, BUFFER = 0x60, DEVICE_QUEUE = 0x70 };
enum { ALL_DEVICES = 7, ON_DEVICE = 4 };

static struct line {
    char table[64], text[256], fault[16];
    unsigned key;
    int argument;
} lines[512];
static int line_count;

__attribute__((constructor)) static void read_table(void) {
    Dl_info own;
    char path[4096];
    dladdr(read_table, &own);
    snprintf(path, sizeof path, "%s.table", own.dli_fname);
    FILE *file = fopen(path, "r");
    for (struct line *l = lines; file && fscanf(file, "%63s %u %255s %15s %d", l->table, &l->key, l->text, l->fault,
                                                &l->argument) == 5; l++)
        line_count++;
}

static struct line *find(const char *table, unsigned key) {
    for (struct line *l = lines; l < lines + line_count; l++)
        if (l->key == key && !strcmp(l->table, table)) return l;
    return NULL;
}

static int has(struct line *l, const char *fault) { return l && !strcmp(l->fault, fault); }

static int failure(const char *function) {
    struct line *l = find(function, 0);
    if (has(l, "crash")) raise(SIGSEGV);
    return has(l, "fail") ? l->argument : 0;
}

#define PRINTER(name)                                                    \
    int urPrint##name(unsigned value, char *text, size_t room, size_t *size) { \
        struct line *l = find(#name, value);                             \
        snprintf(text, room, "%s", l ? l->text : "unknown enumerator");  \
        return 0;                                                        \
    }
PRINTER(Result) PRINTER(StructureType) PRINTER(Backend) PRINTER(DeviceType) PRINTER(QueueFlags) PRINTER(MemFlags)
PRINTER(AdapterInfo) PRINTER(PlatformInfo) PRINTER(DeviceInfo) PRINTER(ContextInfo) PRINTER(QueueInfo) PRINTER(MemInfo)

int urPrintPlatformGetParams(void *parameters, char *text, size_t room, size_t *size) {
    snprintf(text, room, ".%s = 0, .NumEntries = 0, .phPlatforms = 0, .pNumPlatforms = 0", find("first", 0)->text);
    return 0;
}

static int answer(const char *table, const char *function, uintptr_t handle, unsigned name, size_t room,
                  unsigned char *value, size_t *size_out) {
    if (!has(find(function, 0), "unchecked")) {
        if (!value && (room || !size_out)) return INVALID_NULL_POINTER;
        if (!handle) return INVALID_NULL_HANDLE;
        if (name == 0x7fffffff) return INVALID_ENUMERATION;
        if (value && !room) return INVALID_SIZE;
    } else if (!value && !size_out) return 0;
    struct line *l = find(table, name);
    if (!l) return UNSUPPORTED_ENUMERATION;
    if (has(l, "crash")) raise(SIGSEGV);
    if (has(l, "fail")) return l->argument;
    size_t size = strlen(l->text) / 2;
    if (value && room < size && !has(l, "ignore_room")) return INVALID_SIZE;
    if (size_out) *size_out = size;
    for (size_t i = 0; value && i < (has(l, "write_little") ? (size_t)l->argument : size); i++)
        sscanf(l->text + 2 * i, "%2hhx", value + i);
    return 0;
}

#define INFO(name, table)                                                                           \
    int ur##name##GetInfo(uintptr_t handle, unsigned query, size_t room, void *value, size_t *size) { \
        return answer(table, __func__, handle, query, room, value, size);                           \
    }
INFO(Adapter, "adapter") INFO(Platform, "platform") INFO(Device, "device") INFO(Context, "context") INFO(Mem, "buffer")
INFO(Queue, handle == DEVICE_QUEUE ? "device_queue" : "queue")

static int give(const char *function, uintptr_t handle, uintptr_t *handles, uint32_t *count) {
    if (count) *count = 1;
    if (handles) *handles = handle;
    return failure(function);
}

int urLoaderInit(void) { return failure(__func__); }
int urAdapterGet(uint32_t room, void *out, void *count) { return give(__func__, ADAPTER, out, count); }
int urPlatformGet(void *adapter, uint32_t room, void *out, void *count) { return give(__func__, PLATFORM, out, count); }
int urDeviceGet(void *platform, unsigned type, uint32_t room, void *out, void *count) {
    return type == ALL_DEVICES ? give(__func__, DEVICE, out, count) : INVALID_ENUMERATION;
}
int urContextCreate(uint32_t count, void *devices, void *properties, void *out) {
    return give(__func__, CONTEXT, out, NULL);
}
int urQueueCreate(void *context, void *device, struct { int type; void *next; unsigned flags; } *wanted, void *out) {
    return give(__func__, wanted->flags & ON_DEVICE ? DEVICE_QUEUE : QUEUE, out, NULL);
}
int urMemBufferCreate(void *context, unsigned flags, size_t size, void *properties, void *out) {
    return give(__func__, BUFFER, out, NULL);
}

#define NOTHING(name) int name(void) { return 0; }
NOTHING(urContextRelease) NOTHING(urQueueRelease) NOTHING(urMemRelease) NOTHING(urUSMFree) NOTHING(urUSMHostAlloc)
NOTHING(urUSMDeviceAlloc) NOTHING(urUSMSharedAlloc) NOTHING(urUSMGetMemAllocInfo)
