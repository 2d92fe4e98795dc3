/* A fake OpenCL driver. It answers from the file LIBRARY.table, which tests/fake_opencl.py writes:
 *
 *   STYLE START_FAULT ARGUMENT PLATFORMS DEVICES
 *   TARGET QUERY FAULT ARGUMENT KIND SIZE HEX      one line for each answer; target -1 is the platform
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEVICE_NOT_FOUND = -1, INVALID_OPERATION = -59, INVALID_VALUE = -30, INVALID_PLATFORM = -32,
       INVALID_DEVICE = -33, PLATFORM_NOT_FOUND = -1001, DEVICE_TYPE = 0x1000, CUSTOM = 1 << 4, SLOTS = 160 };

struct answer {
    unsigned query;
    char fault[32];
    long long argument;
    size_t size;
    char *bytes;
};

struct object {
    void **dispatch;
    void *dispatch_data;
    size_t count;
    struct answer *answers;
};

static void *dispatch[SLOTS];
static struct object platform, *devices;
static char style[16], start_fault[32];
static long long start_argument;
static int platform_count, device_count;

static int is(const char *word, const char *other) { return !strcmp(word, other); }

/* The faults that any call can have. Returns the error to give, or 0 to carry on. */
static int misbehave(const char *fault, long long argument) {
    if (is(fault, "crash")) raise(argument ? (int)argument : SIGSEGV);
    if (is(fault, "exit")) exit((int)argument);
    while (is(fault, "hang")) pause();
    if (is(fault, "print")) {
        puts("{\"chatter\": \"from the driver\"}");
        fputs("\033[31mchatter from the driver\n", stderr);
        fflush(stdout);
    }
    return is(fault, "fail") ? (argument ? (int)argument : INVALID_VALUE) : 0;
}

static struct answer *find(struct object *object, unsigned query) {
    for (size_t n = 0; n < object->count; n++)
        if (object->answers[n].query == query) return &object->answers[n];
    return NULL;
}

static int get_info(struct object *object, unsigned query, size_t room, char *value, size_t *size_out) {
    struct answer *answer = find(object, query);
    if (!answer) return INVALID_VALUE;
    const char *fault = answer->fault;
    size_t size = answer->size, amount = (size_t)answer->argument, written = size;
    int error = misbehave(fault, answer->argument);
    if (error) return error;

    if (is(fault, "no_terminator") && size && !answer->bytes[size - 1]) written = --size;
    if (is(fault, "size")) size = amount;
    if (is(fault, "write_little")) written = amount ? amount : 1;
    if (is(fault, "crash_null_size") && !size_out) raise(SIGSEGV);
    if (value && !size) return INVALID_VALUE; /* as NVIDIA's driver does */
    if (value && room < size && !is(fault, "accept_short")) {
        if (is(fault, "crash_short")) abort();
        return is(fault, "short_code") ? (int)answer->argument : INVALID_VALUE;
    }
    if (size_out && !is(fault, "no_size")) *size_out = size;
    if (!value) return 0;

    size_t fitting = room < size ? room : size;
    if (size > answer->size) memset(value, 0, fitting);
    if (written > answer->size) written = answer->size;
    memcpy(value, answer->bytes, written < fitting ? written : fitting);
    if (is(fault, "overrun")) memset(value + room, 1, amount ? amount : 8);
    return 0;
}

static int get_platform_info(struct object *object, unsigned query, size_t room, char *value, size_t *size) {
    return object == &platform ? get_info(object, query, room, value, size) : INVALID_PLATFORM;
}

static int get_device_info(struct object *object, unsigned query, size_t room, char *value, size_t *size) {
    return object ? get_info(object, query, room, value, size) : INVALID_DEVICE;
}

static int get_platform_ids(unsigned room, struct object **found, unsigned *count) {
    int error = misbehave(start_fault, start_argument);
    if (error) return error;
    if (count) *count = platform_count;
    if (found && room && platform_count) *found = &platform;
    return platform_count ? 0 : PLATFORM_NOT_FOUND;
}

static int get_device_ids(struct object *owner, uint64_t types, unsigned room, struct object **found,
                          unsigned *count) {
    unsigned matches = 0;
    if (owner != &platform) return INVALID_PLATFORM;
    if (types == 0xFFFFFFFF) types &= ~(uint64_t)CUSTOM;
    for (int n = 0; n < device_count; n++) {
        struct answer *type = find(&devices[n], DEVICE_TYPE);
        if (!(types & (type && type->bytes[0] ? (unsigned char)type->bytes[0] : 1))) continue;
        if (found && matches < room) found[matches] = &devices[n];
        matches++;
    }
    if (count) *count = matches;
    return matches ? 0 : DEVICE_NOT_FOUND;
}

static void *no_context(int *error) {
    if (error) *error = is(start_fault, "no_context") ? (int)start_argument : INVALID_OPERATION;
    return NULL;
}

static void *create_context(void *properties, unsigned count, void *list, void *notify, void *data, int *error) {
    return no_context(error);
}

static void *create_context_from_type(void *properties, uint64_t type, void *notify, void *data, int *error) {
    return no_context(error);
}

static void *function_for_platform(struct object *owner, const char *name);

static const struct { int slot; const char *name; void *address; } functions[] = {
    {0, "clIcdGetPlatformIDsKHR", get_platform_ids},
    {1, "clGetPlatformInfo", get_platform_info},
    {2, "clGetDeviceIDs", get_device_ids},
    {3, "clGetDeviceInfo", get_device_info},
    {4, "clCreateContext", create_context},
    {5, "clCreateContextFromType", create_context_from_type},
    {107, "clGetExtensionFunctionAddressForPlatform", function_for_platform},
};
#define FUNCTION_COUNT (sizeof functions / sizeof *functions)

static int set_dispatch_data(struct object *owner, void *data) {
    platform.dispatch_data = data;
    for (int n = 0; n < device_count; n++) devices[n].dispatch_data = data;
    return 0;
}

static void *function_for_platform(struct object *owner, const char *name) {
    if (is(style, "icd2") && is(name, "clIcdSetPlatformDispatchDataKHR")) return set_dispatch_data;
    if (is(style, "icd2") && is(name, "clIcdGetFunctionAddressForPlatformKHR")) return function_for_platform;
    for (size_t n = 0; n < FUNCTION_COUNT; n++)
        if (is(name, functions[n].name)) return functions[n].address;
    return NULL;
}

void *clGetExtensionFunctionAddress(const char *name) {
    return is(style, "plain") ? NULL : function_for_platform(NULL, name);
}

/* A library that is no ICD is reached by these names. */
__typeof__(get_platform_ids) clGetPlatformIDs __attribute__((alias("get_platform_ids")));
__typeof__(get_platform_info) clGetPlatformInfo __attribute__((alias("get_platform_info")));
__typeof__(get_device_ids) clGetDeviceIDs __attribute__((alias("get_device_ids")));
__typeof__(get_device_info) clGetDeviceInfo __attribute__((alias("get_device_info")));

/* Turns the table's bytes into the answer: "platform" is that handle, "strings" an array of pointers. */
static void give_pointers(struct answer *answer, const char *kind) {
    void **pointers = calloc(answer->size + 1, sizeof *pointers);
    size_t count = 0;
    if (is(kind, "platform"))
        pointers[count++] = &platform;
    else
        for (size_t at = 0; at < answer->size; at += strlen(answer->bytes + at) + 1)
            pointers[count++] = answer->bytes + at;
    answer->bytes = (char *)pointers;
    answer->size = count * sizeof *pointers;
}

static int read_answer(FILE *table) {
    struct answer answer;
    char kind[16], *hex;
    int target;
    if (fscanf(table, "%d %u %31s %lld %15s %zu %ms", &target, &answer.query, answer.fault, &answer.argument, kind,
               &answer.size, &hex) != 7)
        return 0;
    answer.bytes = calloc(answer.size + 1, 1);
    for (size_t n = 0; n < answer.size; n++)
        answer.bytes[n] = (char)strtol((char[]){hex[2 * n], hex[2 * n + 1], 0}, NULL, 16);
    free(hex);
    if (!is(kind, "bytes")) give_pointers(&answer, kind);
    struct object *object = target < 0 ? &platform : &devices[target];
    object->answers = realloc(object->answers, (object->count + 1) * sizeof answer);
    object->answers[object->count++] = answer;
    return 1;
}

__attribute__((constructor)) static void read_table(void) {
    Dl_info library;
    char *path;
    if (!dladdr(dispatch, &library) || asprintf(&path, "%s.table", library.dli_fname) < 0) abort();
    FILE *table = fopen(path, "r");
    if (!table || fscanf(table, "%15s %31s %lld %d %d", style, start_fault, &start_argument, &platform_count,
                         &device_count) != 5)
        abort();
    devices = calloc(device_count + 1, sizeof *devices);
    while (read_answer(table)) continue;
    fclose(table);

    platform.dispatch = dispatch;
    for (int n = 0; n < device_count; n++) devices[n].dispatch = dispatch;
    for (size_t n = 0; is(style, "icd") && n < FUNCTION_COUNT; n++) dispatch[functions[n].slot] = functions[n].address;
    if (is(style, "icd2")) dispatch[0] = dispatch[31] = (void *)0x4F50454E434C3331;
}
