/* A liboffload for tests, with a GPU and a host that both make objects. It has LLVM 22's ABI, or with -DNEWER
 * that of later releases: an argument to olInit, contexts, and NUM_LANES among the older ids.
 *
 * FAKE_OFFLOAD changes it, with words such as "gpu:NUM_COMPUTE_UNITS=0", "wide:VENDOR_ID" or "untraced".
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef NEWER
#define LATER(...) __VA_ARGS__
#else
#define LATER(...)
#endif

typedef struct { uint32_t code; const char *details; } Error;
typedef struct Object { struct Object *parent, *context; int kind; char *base; size_t size; const char *name; } Object;
typedef struct { const char *name; size_t size; uint64_t gpu, host; const char *gpu_text, *host_text; } Query;

static const char *errors[] = {
  "OL_ERRC_SUCCESS", "OL_ERRC_UNKNOWN", "OL_ERRC_HOST_IO", "OL_ERRC_INVALID_BINARY", "OL_ERRC_INVALID_NULL_POINTER",
  "OL_ERRC_INVALID_ARGUMENT", "OL_ERRC_NOT_FOUND", "OL_ERRC_OUT_OF_RESOURCES", "OL_ERRC_INVALID_SIZE",
  "OL_ERRC_INVALID_ENUMERATION", "OL_ERRC_HOST_TOOL_NOT_FOUND", "OL_ERRC_INVALID_VALUE", "OL_ERRC_UNIMPLEMENTED",
  "OL_ERRC_UNSUPPORTED", "OL_ERRC_ASSEMBLE_FAILURE", "OL_ERRC_COMPILE_FAILURE", "OL_ERRC_LINK_FAILURE",
  "OL_ERRC_BACKEND_FAILURE", "OL_ERRC_UNINITIALIZED", "OL_ERRC_INVALID_NULL_HANDLE", "OL_ERRC_INVALID_PLATFORM",
  "OL_ERRC_INVALID_DEVICE", "OL_ERRC_INVALID_QUEUE", "OL_ERRC_INVALID_EVENT", LATER("OL_ERRC_INVALID_CONTEXT",)
  "OL_ERRC_SYMBOL_KIND"};
enum { BAD_BINARY = 3, NULL_POINTER, BAD_ARGUMENT, NOT_FOUND, BAD_SIZE = 8, BAD_NAME, UNIMPLEMENTED = 12,
       BACKEND_FAILURE = 17, NULL_HANDLE = 19, SYMBOL_KIND = 24 LATER(+ 1) };

#define WIDTH(type, n) {"NATIVE_VECTOR_WIDTH_" type, 4, n, n}
static const Query of_device[] = {
  {"TYPE", 4, 2, 4}, {"PLATFORM", 8}, {"NAME", 0, 0, 0, "NVIDIA H100 80GB HBM3", "Host Offload Device"},
  {"PRODUCT_NAME", 0, 0, 0, "NVIDIA H100 80GB HBM3", "Host"}, {"UID", 0, 0, 0, "CUDA-" GPU_UUID, "HOST"},
  {"VENDOR", 0, 0, 0, "NVIDIA", "Unknown"}, {"DRIVER_VERSION", 0, 0, 0, "13000", "Unknown"},
  {"MAX_WORK_GROUP_SIZE", 4, 1024, 1}, {"MAX_WORK_GROUP_SIZE_PER_DIMENSION", 12, 64, 1},
  {"MAX_WORK_SIZE", 4, UINT32_MAX, UINT32_MAX}, {"MAX_WORK_SIZE_PER_DIMENSION", 12, 65535, 1},
  {"VENDOR_ID", 4, 4318, 1}, {"NUM_COMPUTE_UNITS", 4, 132, 1}, {"MAX_CLOCK_FREQUENCY", 4, 1980, 3000},
  {"MEMORY_CLOCK_RATE", 4, 2619, 3200}, {"ADDRESS_BITS", 4, 64, 64}, {"MAX_MEM_ALLOC_SIZE", 8, GPU_BYTES, 1},
  {"GLOBAL_MEM_SIZE", 8, GPU_BYTES, 1}, {"WORK_GROUP_LOCAL_MEM_SIZE", 8, 49152, 0}, LATER({"NUM_LANES", 4, 32, 1},)
  {"SINGLE_FP_CONFIG", 4, 127, 127}, {"DOUBLE_FP_CONFIG", 4, 127, 127}, {"HALF_FP_CONFIG", 4},
  WIDTH("CHAR", 1), WIDTH("SHORT", 1), WIDTH("INT", 1), WIDTH("LONG", 1), WIDTH("FLOAT", 1), WIDTH("DOUBLE", 1),
  WIDTH("HALF", 0),
  LATER({"SINGLE_FP_SUPPORT", 1, 1, 1}, {"DOUBLE_FP_SUPPORT", 1, 1, 1}, {"HALF_FP_SUPPORT", 1},
        {"COOPERATIVE_LAUNCH_SUPPORT", 1, 1}, {"DRIVER_ID", 4}, {"FUTURE_FEATURE", 2, 7, 7},) {0}};
static const Query of_platform[] = {
  {"NAME", 0, 0, 0, "CUDA", "Host"}, {"VENDOR_NAME", 0, 0, 0, "Unknown", "Unknown"},
  {"VERSION", 0, 0, 0, "v0.0.1", "v0.0.1"}, {"BACKEND", 4, 1, 4}, {0}};
static const Query of_queue[] = {{"DEVICE", 8}, LATER({"CONTEXT", 8},) {"EMPTY", 1, 1, 1}, {0}};
static const Query of_event[] = {{"QUEUE", 8}, {"IS_COMPLETE", 1, 1, 1}, {0}};
static const Query of_mem[] = {{"DEVICE", 8}, {"BASE", 8}, {"SIZE", 8}, {"TYPE", 4}, {0}};
static const Query of_symbol[] = {
  {"KIND", 4}, {"GLOBAL_VARIABLE_ADDRESS", 8}, {"GLOBAL_VARIABLE_SIZE", 8}, LATER({"NAME"},) {0}};
LATER(static const Query of_context[] = {{"NUM_DEVICES", 8, 1, 1}, {"DEVICES", 8}, {"PLATFORM", 8}, {0}};)
static const char *constants[][7] = {
  {"DEVICE_INFO_TYPE", "DEVICE_TYPE_DEFAULT", "DEVICE_TYPE_ALL", "DEVICE_TYPE_GPU", "DEVICE_TYPE_CPU", "DEVICE_TYPE_HOST"},
  {"PLATFORM_INFO_BACKEND", "PLATFORM_BACKEND_UNKNOWN", "PLATFORM_BACKEND_CUDA", "PLATFORM_BACKEND_AMDGPU",
   "PLATFORM_BACKEND_LEVEL_ZERO", "PLATFORM_BACKEND_HOST"},
  {"MEM_INFO_TYPE", "ALLOC_TYPE_HOST", "ALLOC_TYPE_DEVICE", "ALLOC_TYPE_MANAGED"},
  {"SYMBOL_INFO_KIND", "SYMBOL_KIND_KERNEL", "SYMBOL_KIND_GLOBAL_VARIABLE"}};

static Object platforms[2], devices[2] = {{&platforms[0]}, {&platforms[1]}}, allocations[16];
static int allocated;
static bool tracing;

/* What follows a word of FAKE_OFFLOAD, or null. */
static const char *word(const char *start, const char *name) {
  static char all[512];
  char wanted[128];
  snprintf(all, sizeof all, " %s ", getenv("FAKE_OFFLOAD") ?: "");
  int length = snprintf(wanted, sizeof wanted, " %s%s", start, name);
  for (char *at = strstr(all, wanted); at; at = strstr(at + 1, wanted))
    if (at[length] == ' ' || at[length] == '=') return at + length + 1;
  return NULL;
}

static const Error *result(const char *function, const char *parameters, int code) {
  static Error error;
  if (tracing) fprintf(stderr, "---> %s(%s)-> %s\n", function, parameters, code ? errors[code] : "OL_SUCCESS");
  error = (Error){code + (word("shifted_errors", "") != NULL), "the fake says no"};
  return code ? &error : NULL;
}
#define RETURN(parameters, code) return result(__func__, parameters, code)
#define CONTEXT LATER(Object *context,)
#define CONTEXT_TEXT LATER(".Context = nullptr, ")

static bool on_host(Object *object) { return object == &platforms[1] || (object && on_host(object->parent)); }

static int answer(const char *scope, const Query *query, Object *object, size_t room, void *out, size_t *size_out) {
  const char *name = query->name, *text = on_host(object) ? query->host_text : query->gpu_text;
  uint64_t value[2] = {on_host(object) ? query->host : query->gpu};
  size_t size = query->size;
  if (strstr("PLATFORM DEVICE DEVICES QUEUE", name)) value[0] = (uintptr_t)object->parent;
  if (!strcmp(scope, "CONTEXT") && *name == 'P') value[0] = (uintptr_t)object->parent->parent;
  if (!strcmp(name, "CONTEXT")) value[0] = (uintptr_t)object->context;
  if (!strcmp(scope, "MEM") || !strcmp(scope, "SYMBOL")) {
    if (strstr(name, "GLOBAL") && !object->kind && !word("any_kind", "")) return SYMBOL_KIND;
    if (strstr(name, "BASE") || strstr(name, "ADDRESS")) value[0] = (uintptr_t)object->base;
    if (strstr(name, "SIZE")) value[0] = object->size;
    if (strstr("KIND TYPE", name)) value[0] = object->kind;
    if (!size) text = object->name;
    LATER(if (*name == 'D' && !object->kind) return BAD_ARGUMENT;)
  }
  char qualified[64];
  snprintf(qualified, sizeof qualified, "%s%s%s", strcmp(scope, "DEVICE") ? scope : "", strcmp(scope, "DEVICE") ? "_" : "", name);
  const char *changed = word(on_host(object) ? "host:" : "gpu:", qualified);
  if (changed) value[0] = strtoull(changed, NULL, 10), text = text ? strndup(changed, strcspn(changed, " ")) : NULL;
  if (size == 12) value[1] = value[0], value[0] = 1024 + (1024ull << 32) - on_host(object) * (1023 + (1023ull << 32));
  if (word("wide:", qualified)) size += 4;
  if (word("missing:", qualified)) return UNIMPLEMENTED;
  if (word("crash:", qualified) && out) abort();
  if (text) size = strlen(text) + 1;
  if (size_out) return *size_out = size, 0;
  if (room < size && !word("lax:", qualified)) return BAD_SIZE;
  memcpy(out, text ?: (char *)value, size < room ? size : room);
  return 0;
}

static const Error *info(const char *function, const char *handle, const char *scope, const Query *queries,
                         Object *object, int refusal, uint32_t id, size_t room, void *out, size_t *size_out) {
  uint32_t count = 0;
  while (queries[count].name) count++;
  char name[80] = "unknown enumerator", constant[80] = "", parameters[300];
  if (id < count) snprintf(name, sizeof name, "OL_%s_INFO_%s", scope, queries[id].name);
  for (int n = 0; tracing && out && n < 4; n++)
    if (!strcmp(name + 3, constants[n][0]) && *(uint32_t *)out < 6 && constants[n][1 + *(uint32_t *)out])
      snprintf(constant, sizeof constant, " (OL_%s)", constants[n][1 + *(uint32_t *)out]);
  bool sizing = strstr(function, "Size");
  snprintf(parameters, sizeof parameters, "%s = nullptr, .PropName = %s, %s = 0x1%s", handle, name,
           sizing ? ".PropSizeRet" : ".PropSize = 4, .PropValue", constant);
  int code = !sizing && !room ? BAD_SIZE : !object ? refusal : !out && !size_out ? NULL_POINTER
           : id >= count ? BAD_NAME : answer(scope, &queries[id], object, room, out, size_out);
  return result(function, parameters, code);
}
#define INFO(Name, SCOPE, queries, parameters, handle, object, refusal) \
  const Error *olGet##Name##Info(parameters, uint32_t id, size_t room, void *out) { \
    return info(__func__, handle, SCOPE, queries, object, refusal, id, room, out, NULL); } \
  const Error *olGet##Name##InfoSize(parameters, uint32_t id, size_t *out) { \
    return info(__func__, handle, SCOPE, queries, object, refusal, id, 0, NULL, out); }
#define HANDLE_INFO(Name, SCOPE, queries) INFO(Name, SCOPE, queries, Object *object, "." #Name, object, NULL_HANDLE)

static Object *allocation_of(char *pointer) {
  for (Object *one = allocations; one < allocations + allocated; one++)
    if (pointer >= one->base && pointer < one->base + (word("only_base", "") ? 1 : one->size)) return one;
  return NULL;
}
HANDLE_INFO(Platform, "PLATFORM", of_platform) HANDLE_INFO(Device, "DEVICE", of_device)
HANDLE_INFO(Queue, "QUEUE", of_queue) HANDLE_INFO(Event, "EVENT", of_event) HANDLE_INFO(Symbol, "SYMBOL", of_symbol)
#define MEMORY CONTEXT char *pointer
INFO(Mem, "MEM", of_mem, MEMORY, CONTEXT_TEXT ".Ptr", allocation_of(pointer), pointer ? NOT_FOUND : NULL_POINTER)

const Error *olInit(LATER(void *arguments)) {
  tracing = getenv("OFFLOAD_TRACE") && !word("untraced", "");
  RETURN("", word("no_start", "") LATER(|| arguments) ? BACKEND_FAILURE : 0);
}
const Error *olShutDown(void) { RETURN("", 0); }
const Error *olIterateDevices(bool (*visit)(Object *, void *), void *data) {
  for (int n = word("no_gpu", "") != NULL; n < 2; n++) visit(&devices[n], data);
  RETURN(".Callback = nullptr, .UserData = nullptr", 0);
}

static int make(Object **out, Object made) { return !made.parent ? NULL_HANDLE : (*(*out = malloc(sizeof made)) = made, 0); }
static int allocate(Object *device, int type, size_t size, char **out) {
  if (!size || !device) return size ? NULL_HANDLE : BAD_SIZE;
  if (type == 2 && word("no_managed", "")) return BACKEND_FAILURE;
  allocations[allocated++] = (Object){device, NULL, type, *out = malloc(size), size};
  return 0;
}
const Error *olMemAlloc(CONTEXT Object *device, int type, size_t size, char **out) {
  RETURN(CONTEXT_TEXT ".Device = nullptr, .Type = 0, .Size = 0, .AllocationOut = nullptr",
         LATER(size && (!context || !type) ? BAD_ARGUMENT :) allocate(device, type, size, out));
}
const Error *olCreateQueue(CONTEXT Object *device, Object **out) {
  RETURN(word("new_parameter", "") ? ".Device = nullptr, .Priority = 0, .Queue = nullptr"
                                   : CONTEXT_TEXT ".Device = nullptr, .Queue = nullptr",
         make(out, (Object){device, LATER(context)}));
}
const Error *olCreateEvent(Object *queue, LATER(int flags,) Object **out) {
  RETURN(".Queue = nullptr, " LATER(".Flags = 0, ") ".Event = nullptr", make(out, (Object){queue}));
}

/* As in the real host plug-in, a program is a library that the system's loader must accept. */
static int load(Object *device, const char *image, size_t size, Object **out) {
  char path[32];
  int file = memfd_create("image", 0);
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  void *library = write(file, image, size) > 0 ? dlopen(path, RTLD_NOW) : NULL;
  return library ? make(out, (Object){device, NULL, 0, library}) : BAD_BINARY;
}
const Error *olCreateProgram(CONTEXT Object *device, const char *image, size_t size, Object **out) {
  RETURN(CONTEXT_TEXT ".Device = nullptr, .ProgData = nullptr, .ProgDataSize = 0, .Program = nullptr",
         device ? load(device, image, size, out) : NULL_HANDLE);
}
const Error *olGetSymbol(Object *program, const char *name, int kind, Object **out) {
  char *address = program ? dlsym(program->base, name) : NULL;
  RETURN(".Program = nullptr, .Name = nullptr, .Kind = 0, .Symbol = nullptr",
         program && !address ? NOT_FOUND : make(out, (Object){program, NULL, kind, address, 64, name}));
}

#define DESTROY(Name) const Error *olDestroy##Name(void *object) { RETURN("." #Name " = nullptr", object ? 0 : NULL_HANDLE); }
DESTROY(Queue) DESTROY(Event) DESTROY(Program)
const Error *olMemFree(CONTEXT void *address) { RETURN(CONTEXT_TEXT ".Address = nullptr", address ? 0 : NULL_POINTER); }

#ifdef NEWER
DESTROY(Context) HANDLE_INFO(Context, "CONTEXT", of_context)
const Error *olCreateContext(size_t count, Object **list, Object **out) {
  RETURN(".DevicesCount = 0, .Devices = nullptr, .Context = nullptr", count ? make(out, (Object){*list}) : BAD_SIZE);
}
const Error *olMemAllocHost(Object *context, size_t size, char **out) {
  RETURN(".Context = nullptr, .Size = 0, .AllocationOut = nullptr", allocate(context ? context->parent : NULL, 0, size, out));
}
#endif
