/* An NVML library for tests. Its answers come from LIBRARY.table. */
#define _GNU_SOURCE
#include "table.h"

enum { NOT_SUPPORTED = 3, NOT_FOUND = 6 };

/* A handle is 1 + the device's index; a slice's also has 1 + its own index in the bits above. */
#define DEVICE(handle) ((int)((handle) & 0xff) - 1)
#define ASK(key) int d = DEVICE(handle), code = misbehave(key, d); if (code || (code = misbehave("all", d))) return code; \
  if (!lookup(key, d)) return NOT_SUPPORTED
#define NUMBER(name, key) int name(long handle, unsigned *out) { ASK(key); *out = number(key, d, 0); return 0; }
#define TEXT(name, key) int name(long handle, char *out, unsigned size) { ASK(key); copy_text(out, size, key, d); return 0; }
#define PAIR(name, first, second) int name(long handle, unsigned *a, unsigned *b) { \
  ASK(first); *a = number(first, d, 0); *b = number(second, d, *a); return 0; }

int nvmlInitWithFlags(unsigned flags) { return misbehave("init", ALL); }
int nvmlSystemGetDriverVersion(char *out, unsigned size) { copy_text(out, size, "driver", ALL); return 0; }
int nvmlSystemGetNVMLVersion(char *out, unsigned size) { copy_text(out + sprintf(out, "13."), size - 3, "driver", ALL); return 0; }
int nvmlDeviceGetCount_v2(unsigned *out) { *out = number("devices", ALL, 0); return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *out) { *out = index + 1; return misbehave("handle", index); }

TEXT(nvmlDeviceGetUUID, "uuid")
TEXT(nvmlDeviceGetVbiosVersion, "vbios")
NUMBER(nvmlDeviceGetComputeMode, "compute_mode")
NUMBER(nvmlDeviceGetMemoryBusWidth, "bus_width")
NUMBER(nvmlDeviceGetNumGpuCores, "cores")
NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, "pcie_generation")
NUMBER(nvmlDeviceGetMaxPcieLinkWidth, "pcie_width")
NUMBER(nvmlDeviceGetPowerManagementDefaultLimit, "power")
PAIR(nvmlDeviceGetEccMode, "ecc", "pending_ecc")
PAIR(nvmlDeviceGetMigMode, "mig", "pending_mig")
PAIR(nvmlDeviceGetCudaComputeCapability, "major", "minor")

int nvmlDeviceGetName(long handle, char *out, unsigned size) {
  ASK("name");
  copy_text(out, size, handle >> 8 ? keyed("slice", (handle >> 8) - 1) : "name", d);
  return 0;
}
int nvmlDeviceGetMaxMigDeviceCount(long handle, unsigned *out) { *out = 7; return 0; }
int nvmlDeviceGetMigDeviceHandleByIndex(long handle, unsigned index, long *out) {
  *out = handle | (index + 1) << 8;
  return lookup(keyed("slice", index), DEVICE(handle)) ? 0 : NOT_FOUND;
}
int nvmlDeviceGetMaxClockInfo(long handle, int clock, unsigned *out) {
  ASK(keyed("clock", clock));
  *out = number(keyed("clock", clock), d, 0);
  return 0;
}
int nvmlDeviceGetMemoryInfo(long handle, unsigned long long *out) { ASK("total"); *out = number("total", d, 0); return 0; }
int nvmlDeviceGetBAR1MemoryInfo(long handle, unsigned long long *out) { ASK("bar1"); *out = number("bar1", d, 0); return 0; }
int nvmlDeviceGetMemoryInfo_v2(long handle, unsigned long long *out) {
  ASK("reserved");
  out[1] = number("total", d, 0), out[2] = number("reserved", d, 0);
  return 0;
}
typedef struct { char legacy[16]; unsigned place[3], device, subsystem; char id[32]; } PciInfo;
int nvmlDeviceGetPciInfo_v3(long handle, PciInfo *out) {
  ASK("pci");
  out->device = number("pci_device", d, 0), out->subsystem = number("pci_subsystem", d, 0);
  copy_text(out->id, sizeof out->id, "pci", d);
  return 0;
}
