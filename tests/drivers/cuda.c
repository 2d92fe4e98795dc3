/* A CUDA driver for tests. Its answers come from LIBRARY.table, whose lines are "KEY DEVICE VALUE".
 *
 * Device memory is host memory, and each of xcheck's kernels is acted out by its name. A kernel obeys the
 * "real_" limits of the table, which can be lower than the attributes claim.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "table.h"

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, UNAVAILABLE = 46, INVALID_DEVICE = 101, INVALID_PTX = 218, NO_LIMIT = 215 };
typedef struct { char *base; size_t size; int type, managed; } Allocation;
typedef struct { char *source, *variable; size_t size; } Module;
typedef struct { Module *module; char name[64]; int dynamic_shared; } Function;

static int visible[MOST_DEVICES], count, current = -1, lock = -1, allocated;
static Allocation allocations[4096];

static long attribute(int id, long otherwise) { return number(keyed("attribute", id), current, otherwise); }
static long real(const char *key, int id) { return number(key, current, attribute(id, 0)); }
#define CONTEXT ((void *)&visible[current])
#define DEVICE(d) if (d < 0 || d >= count) return INVALID_DEVICE; d = visible[d]

int cuInit(unsigned flags) {
  int code = misbehave("cuInit", ALL);
  if (code) return code;
  char *only = getenv("CUDA_VISIBLE_DEVICES");
  int all = number("devices", ALL, 0);
  count = 0;
  if (!only) for (; count < all; count++) visible[count] = count;
  else for (char *at = strtok(strdup(only), ","); at && atoi(at) < all && atoi(at) >= 0; at = strtok(NULL, ","))
    visible[count++] = atoi(at);
  return count ? 0 : 100;
}
int cuDriverGetVersion(int *version) { return version ? (*version = number("version", ALL, 0), 0) : INVALID_VALUE; }
int cuGetErrorString(int code, const char **text) { return asprintf((char **)text, "error number %d", code) < 0; }
int cuDeviceGetCount(int *out) { *out = count; return 0; }
int cuDeviceGet(int *out, int ordinal) { *out = ordinal; return 0; }
int cuDeviceGetName(char *out, int size, int d) { DEVICE(d); copy_text(out, size, "name", d); return misbehave("name", d); }
int cuDeviceGetPCIBusId(char *out, int size, int d) { DEVICE(d); copy_text(out, size, "pci", d); return 0; }
int cuDeviceGetUuid_v2(char *out, int d) { DEVICE(d); copy_bytes(out, 16, "uuid", d); return 0; }
int cuDeviceTotalMem_v2(size_t *out, int d) { DEVICE(d); *out = number("memory", d, 0); return 0; }
int cuDeviceCanAccessPeer(int *out, int d, int peer) {
  DEVICE(d); DEVICE(peer);
  *out = number("peers", d, 1) && number("peers", peer, 1);
  return 0;
}
int cuDeviceGetAttribute(int *out, int id, int d) {
  DEVICE(d);
  const char *key = keyed("attribute", id);
  if (!lookup(key, d)) return INVALID_VALUE;
  int code = misbehave(key, d);
  if (code) return code;
  long value = number(key, d, 0);
  memcpy(out, &value, number(keyed("width", id), d, 4));
  return 0;
}

int cuCtxCreate_v2(void **out, unsigned flags, int d) {
  DEVICE(d);
  int code = misbehave("cuCtxCreate", d);
  if (code) return code;
  if (number("attribute20", d, 0) == 3) { /* exclusive mode, across processes */
    lock = open(table_path(), O_RDONLY);
    if (flock(lock, LOCK_EX | LOCK_NB)) return close(lock), lock = -1, UNAVAILABLE;
    usleep(300000);
  }
  current = d;
  *out = CONTEXT;
  return 0;
}
int cuCtxCreate_v4(void **out, void *parameters, unsigned flags, int d) { return cuCtxCreate_v2(out, flags, d); }
int cuCtxDetach(void *context) { close(lock); lock = -1; return 0; }
int cuCtxGetDevice(int *out) { for (*out = 0; visible[*out] != current;) ++*out; return 0; }
int cuCtxGetApiVersion(void *context, unsigned *out) { *out = 3020; return 0; }
int cuCtxGetStreamPriorityRange(int *least, int *greatest) { *greatest = -5; return 0; }
int cuCtxGetLimit(size_t *out, int id) {
  if (!lookup(keyed("limit", id), current)) return NO_LIMIT;
  *out = number(keyed("limit", id), current, 0);
  return 0;
}

int cuStreamCreate(unsigned **out, unsigned flags) { *(*out = malloc(4)) = flags; return 0; }
int cuStreamGetFlags(unsigned *stream, unsigned *out) { *out = number("stream_flags", current, *stream); return 0; }
int cuStreamGetPriority(void *stream, int *out) { *out = 0; return 0; }
int cuStreamGetCtx(void *stream, void **out) { *out = CONTEXT; return 0; }

static int allocate(char **out, size_t size, int type, int managed) {
  if (size > (size_t)number("real_allocation", current, INT64_MAX)) return OUT_OF_MEMORY;
  *out = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (*out == MAP_FAILED) return OUT_OF_MEMORY;
  allocations[allocated++ % 4096] = (Allocation){*out, size, type, managed};
  return 0;
}
int cuMemAlloc_v2(char **out, size_t size) { return allocate(out, size, 2, 0); }
int cuMemAllocManaged(char **out, size_t size, unsigned flags) { return allocate(out, size, 2, 1); }
int cuMemHostAlloc(char **out, size_t size, unsigned flags) { return allocate(out, size, 1, 0); }
int cuMemGetInfo_v2(size_t *free, size_t *total) { *free = number("free", current, *total = number("memory", current, 0)); return 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuPointerGetAttribute(void *out, int id, char *pointer) {
  Allocation *in = allocations;
  while (pointer < in->base || pointer >= in->base + in->size) in++;
  switch (id) {
    case 1: *(void **)out = CONTEXT; return 0;
    case 2: *(int *)out = in->type; return 0;
    case 3: case 4: *(void **)out = pointer; return 0;
    case 8: *(int *)out = in->managed; return 0;
    case 9: return cuCtxGetDevice(out);
    case 11: *(void **)out = in->base; return 0;
    case 12: *(size_t *)out = number("range_size", current, in->size); return 0;
  }
  return INVALID_VALUE;
}

int cuModuleLoadDataEx(Module **out, const char *source, unsigned options, int *names, void **values) {
  char refused[64] = "", *log = NULL;
  size_t *log_size = NULL, size = 96;
  if (lookup("refused_ptx", current)) copy_text(refused, sizeof refused, "refused_ptx", current);
  for (unsigned n = 0; n < options; n++) {
    if (names[n] == 4) values[n] = 0;
    if (names[n] == 5) log = values[n];
    if (names[n] == 6) *(log_size = (size_t *)&values[n]) = 0;
  }
  const char *constant = strstr(source, ".const .align 4 .b8 memory[");
  if (constant) size = atol(strchr(constant, '[') + 1);
  if ((*refused && strstr(source, refused)) || (constant && size > (size_t)real("real_constant", 9))) {
    *log_size = sprintf(log, "ptxas fatal: refused %s", refused);
    return INVALID_PTX;
  }
  *(*out = malloc(sizeof(Module))) = (Module){strdup(source), calloc(size, 1), size};
  return 0;
}
int cuModuleGetGlobal_v2(void **address, size_t *size, Module *module, const char *name) {
  if (address) *address = module->variable;
  if (size) *size = number("global_size", current, module->size);
  return 0;
}
int cuModuleGetFunction(Function **out, Module *module, const char *name) {
  (*out = calloc(1, sizeof(Function)))->module = module;
  strncpy((*out)->name, name, 63);
  (*out)->dynamic_shared = real("real_shared", 8);
  return 0;
}
int cuFuncGetAttribute(int *out, int id, Function *function) {
  *out = id == 0 ? number("kernel_threads", current, attribute(1, 0)) : id == 1 ? 256 : 0;
  return id > 15 ? INVALID_VALUE : 0;
}
int cuFuncSetAttribute(Function *function, int id, int value) {
  if (value > real("real_optin_shared", 97)) return INVALID_VALUE;
  function->dynamic_shared = value;
  return 0;
}

static void lay_out_types(const char *source, uint64_t *out) {
  for (const char *at = source; (at = strstr(at, "\n.shared .")); at++) {
    int lanes = 1, bits;
    if (sscanf(at, "\n.shared .v%d .%*c%d", &lanes, &bits) < 2 && sscanf(at, "\n.shared .%*[suf]%d", &bits) < 1) continue;
    memset(out, 0xff, lanes * bits / 8);
    out[3] = 1024 + number("misalignment", current, 0);
    out += 4;
  }
}

static void calculate(char *slots) {
  int fused = number("fused", current, 1), denormals = number("denormals", current, 1);
  for (int n = 0; n < 6; n++, slots += 32) {
    float *f = (float *)slots;
    double *d = (double *)slots;
    if (n < 3) f[6] = fused ? fmaf(f[0], f[2], f[4]) : (float)(f[0] * f[2]) + f[4];
    else d[3] = fma(d[0], d[1], d[2]);
    if (n < 3 && !denormals && fpclassify(f[6]) == FP_SUBNORMAL) f[6] = 0;
  }
}

int cuLaunchKernel(Function *function, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y, unsigned z,
                   unsigned shared, void *stream, void **parameters, void **extra) {
  uint64_t *arguments = extra[1], n = arguments[1];
  uint32_t *out = (uint32_t *)arguments[0];
  if (x * y * z > real("real_threads", 1) || z > real("real_z", 4) || (int)shared > function->dynamic_shared)
    return INVALID_VALUE;
#define IS(kernel) !strcmp(function->name, kernel)
  if (IS("count_threads")) *out = x * y * z;
  if (IS("count_lanes")) *out = real("real_warp", 10);
  if (IS("echo_pointer")) *(uint64_t *)out = n >> (64 - number("pointer_bits", current, 64));
  if (IS("first_byte")) *out = number("first_byte", current, 4);
  if (IS("fill_shared")) *out = n;
  if (IS("read_constant")) for (uint32_t at = 0; at < n; at += 4) *out += 4 * (*(uint32_t *)(function->module->variable + at) == at);
  if (IS("type_layout")) lay_out_types(function->module->source, (uint64_t *)out);
  if (IS("floating_point")) calculate((char *)out);
  return 0;
}
