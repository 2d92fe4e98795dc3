/* A driver that lies. It is the real driver in LIAR_DRIVER, with some functions of its dispatch table replaced.
 * tests/lying_opencl.py says what each LIE_ variable does.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALLOCATION_FAILURE = -4, OUT_OF_RESOURCES = -5, INVALID_VALUE = -30, INVALID_DEVICE = -33,
       INVALID_WORK_GROUP_SIZE = -54, READ_ONLY = 4, CONTEXT_REFERENCE_COUNT = 0x1080, MEM_SIZE = 0x1102 };
enum { PLATFORM_INFO = 1, DEVICE_INFO = 3, CREATE_CONTEXT = 4, RELEASE_CONTEXT = 7, CONTEXT_INFO = 8, QUEUE_INFO = 12,
       CREATE_BUFFER = 14, RELEASE_MEM = 18, IMAGE_FORMATS = 19, MEM_INFO = 20, CREATE_PROGRAM = 26, BUILD = 30,
       KERNEL_INFO = 39, SET_ARGUMENT = 38, WRITE = 49, LAUNCH = 59, CREATE_QUEUE = 123, SUB_GROUP_INFO = 142,
       SLOTS = 143 };

static void *real[SLOTS];
static int lock = -1, reads_constants;
static size_t allocated;

#define REAL(slot, like) ((__typeof__(like) *)real[slot])

static const char *text(const char *name) { return getenv(name) ? getenv(name) : ""; }

static long long number(const char *name) { return atoll(text(name)); }

static int exceeds(size_t amount, const char *name) { return number(name) && amount > (size_t)number(name); }

static void *refuse(int code, int *error) {
    if (error) *error = code;
    return NULL;
}

static void note(const char *event) {
    FILE *log = fopen(text("LIE_LOG"), "a");
    if (log) fprintf(log, "%s\n", event), fclose(log);
}

/* Returns 1 if there is no lie for this query. */
static int lie(unsigned query, size_t room, char *value, size_t *size_out) {
    char name[32];
    snprintf(name, sizeof name, "LIE_ANSWER_%u", query);
    const char *hex = getenv(name);
    if (!hex) return 1;
    size_t size = strlen(hex) / 2;
    if (value && room < size) return INVALID_VALUE;
    for (size_t n = 0; value && n < size; n++) sscanf(hex + 2 * n, "%2hhx", value + n);
    if (size_out) *size_out = size;
    return 0;
}

#define INFO(name, slot)                                                                    \
    static int name(void *object, unsigned query, size_t room, void *value, size_t *size) { \
        int result = object ? lie(query, room, value, size) : 1;                            \
        return result == 1 ? REAL(slot, name)(object, query, room, value, size) : result;   \
    }
INFO(platform_info, PLATFORM_INFO)
INFO(device_info, DEVICE_INFO)
INFO(context_info, CONTEXT_INFO)
INFO(queue_info, QUEUE_INFO)
INFO(mem_info, MEM_INFO)
INFO(kernel_info, KERNEL_INFO)

static int sub_group_info(void *kernel, void *device, unsigned query, size_t input_size, void *input, size_t room,
                          void *value, size_t *size) {
    int result = lie(query, room, value, size);
    return result == 1 ? INVALID_VALUE : result;
}

static void *create_context(void *properties, unsigned count, void *devices, void *notify, void *data, int *error) {
    if (number("LIE_CONTEXT_ERROR")) return refuse(number("LIE_CONTEXT_ERROR"), error);
    if (*text("LIE_EXCLUSIVE")) {
        if (lock < 0) lock = open(text("LIE_EXCLUSIVE"), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
        if (flock(lock, LOCK_EX | LOCK_NB)) return note("refused"), refuse(INVALID_DEVICE, error);
        usleep(500000); /* so that another worker comes while it is held */
    }
    note("made");
    return REAL(CREATE_CONTEXT, create_context)(properties, count, devices, notify, data, error);
}

static int release_context(void *context) {
    unsigned references = 0;
    context_info(context, CONTEXT_REFERENCE_COUNT, sizeof references, &references, NULL);
    if (references == 1) note("freed"), flock(lock, LOCK_UN); /* each of its objects holds one */
    return REAL(RELEASE_CONTEXT, release_context)(context);
}

static void *create_queue(void *context, void *device, void *properties, int *error) {
    if (number("LIE_QUEUE_ERROR")) return refuse(number("LIE_QUEUE_ERROR"), error);
    return REAL(CREATE_QUEUE, create_queue)(context, device, properties, error);
}

static void *create_buffer(void *context, uint64_t flags, size_t size, void *pointer, int *error) {
    if (exceeds(size, "LIE_MOST_BUFFER") || exceeds(allocated + size, "LIE_MOST_MEMORY") ||
        (reads_constants && flags == READ_ONLY && exceeds(size, "LIE_MOST_CONSTANT")))
        return refuse(ALLOCATION_FAILURE, error);
    void *buffer = REAL(CREATE_BUFFER, create_buffer)(context, flags, size, pointer, error);
    if (buffer) allocated += size;
    return buffer;
}

static int release_mem(void *memory) {
    size_t size = 0;
    REAL(MEM_INFO, mem_info)(memory, MEM_SIZE, sizeof size, &size, NULL);
    allocated -= size < allocated ? size : allocated;
    return REAL(RELEASE_MEM, release_mem)(memory);
}

static int write_buffer(void *queue, void *buffer, unsigned block, size_t offset, size_t size, void *data,
                        unsigned count, void *events, void *event) {
    if (number("LIE_WRAP_AT")) offset %= number("LIE_WRAP_AT");
    return REAL(WRITE, write_buffer)(queue, buffer, block, offset, size, data, count, events, event);
}

static int image_formats(void *context, uint64_t flags, unsigned type, unsigned room, uint64_t *formats,
                         unsigned *count) {
    uint64_t all[1024];
    unsigned found = 0, kept = 0;
    int error = REAL(IMAGE_FORMATS, image_formats)(context, flags, type, 1024, all, &found);
    for (unsigned n = 0; n < found; n++)
        if (all[n] != (uint64_t)number("LIE_LOST_FORMAT") && ++kept <= room && formats) formats[kept - 1] = all[n];
    if (count) *count = kept;
    return error;
}

static void *create_program(void *context, unsigned count, const char **sources, size_t *lengths, int *error) {
    const char *both[] = {text("LIE_SOURCE"), sources[0]};
    reads_constants = strstr(sources[0], "__constant") != NULL;
    if (!strstr(sources[0], text("LIE_SOURCE_WITH"))) both[0] = "";
    return REAL(CREATE_PROGRAM, create_program)(context, 1 + !!*both[0], both + !*both[0], NULL, error);
}

static int build(void *program, unsigned count, void *devices, const char *options, void *notify, void *data) {
    return REAL(BUILD, build)(program, count, devices, *options ? options : text("LIE_OPTIONS"), notify, data);
}

static int set_argument(void *kernel, unsigned index, size_t size, void *value) {
    if (!value && exceeds(size, "LIE_MOST_LOCAL")) return OUT_OF_RESOURCES;
    return REAL(SET_ARGUMENT, set_argument)(kernel, index, size, value);
}

static int launch(void *queue, void *kernel, unsigned axes, size_t *offset, size_t *global, size_t *local,
                  unsigned count, void *events, void *event) {
    size_t items = 1;
    for (unsigned axis = 0; local && axis < axes; axis++) items *= local[axis];
    if (number("LIE_LAUNCH_ERROR")) return number("LIE_LAUNCH_ERROR");
    if (exceeds(items, "LIE_MOST_GROUP") || (local && axes == 3 && exceeds(local[2], "LIE_MOST_DEPTH")))
        return INVALID_WORK_GROUP_SIZE;
    return REAL(LAUNCH, launch)(queue, kernel, axes, offset, global, local, count, events, event);
}

static void *const replacements[SLOTS] = {
    [PLATFORM_INFO] = platform_info,   [DEVICE_INFO] = device_info,         [CONTEXT_INFO] = context_info,
    [QUEUE_INFO] = queue_info,         [MEM_INFO] = mem_info,               [KERNEL_INFO] = kernel_info,
    [CREATE_CONTEXT] = create_context, [RELEASE_CONTEXT] = release_context, [CREATE_QUEUE] = create_queue,
    [CREATE_BUFFER] = create_buffer,   [RELEASE_MEM] = release_mem,         [WRITE] = write_buffer,
    [IMAGE_FORMATS] = image_formats,   [CREATE_PROGRAM] = create_program,   [SET_ARGUMENT] = set_argument,
    [LAUNCH] = launch,                 [SUB_GROUP_INFO] = sub_group_info,   [BUILD] = build,
};

static void take_over(void **table) {
    uintptr_t page = (uintptr_t)table & -(uintptr_t)getpagesize();
    if (mprotect((void *)page, (uintptr_t)(table + SLOTS) - page, PROT_READ | PROT_WRITE)) abort();
    memcpy(real, table, sizeof real);
    for (int slot = 0; slot < SLOTS; slot++)
        if (replacements[slot]) table[slot] = replacements[slot];
    if (number("LIE_NULL_SLOT")) table[number("LIE_NULL_SLOT")] = NULL;
}

void *clGetExtensionFunctionAddress(const char *name) {
    void *(*lookup)(const char *) = dlsym(dlopen(text("LIAR_DRIVER"), RTLD_NOW), "clGetExtensionFunctionAddress");
    if (!real[PLATFORM_INFO]) {
        int (*platforms)(unsigned, void ***[], unsigned *) = lookup("clIcdGetPlatformIDsKHR");
        void ***platform;
        if (platforms(1, &platform, NULL)) abort();
        take_over(*platform);
    }
    return lookup(name);
}
