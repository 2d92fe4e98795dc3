/* What liboffload's CUDA plug-in needs beyond cuda.c, so that the real library can run over the fake H100.
 * The plug-in refuses a driver that lacks any function that it knows, so most of these do nothing.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WEAK __attribute__((weak)) int
#define IDLE(name) WEAK name(void) { return 0; }

int cuCtxCreate_v2(void **, unsigned, int), cuCtxDetach(void *), cuDeviceGetUuid_v2(char *, int);
int cuMemHostAlloc(char **, size_t, unsigned);

WEAK cuDevicePrimaryCtxRetain(void **out, int device) {
  FILE *log = getenv("FAKE_CONTEXT_LOG") ? fopen(getenv("FAKE_CONTEXT_LOG"), "a") : NULL;
  if (log) fprintf(log, "%d\n", device), fclose(log);
  return cuCtxCreate_v2(out, 0, device);
}
WEAK cuDevicePrimaryCtxRelease_v2(int device) { return cuCtxDetach(NULL); }
int cuGetErrorString(int code, const char **text) { *text = code == 46 ? "CUDA-capable device(s) is/are busy or unavailable" : "unknown error"; return 0; }
WEAK cuDeviceGetUuid(char *out, int device) { return cuDeviceGetUuid_v2(out, device); }
WEAK cuMemAllocHost_v2(char **out, size_t size) { return cuMemHostAlloc(out, size, 0); }
WEAK cuMemGetAllocationGranularity(size_t *out, void *properties, int option) { *out = 2 << 20; return 0; }
WEAK cuEventCreate(void **out, unsigned flags) { *out = malloc(1); return 0; }
WEAK cuFuncGetParamInfo(void) { return 1; } /* no further parameter */

/* The "cubin" is the PTX itself, which cuda.c takes. */
WEAK cuLinkCreate_v2(unsigned options, void *names, void *values, char ***out) { *out = malloc(sizeof(char *)); return 0; }
WEAK cuLinkAddData_v2(char **state, int type, const char *data, size_t size) { *state = strndup(data, size); return type != 1; }
WEAK cuLinkComplete(char **state, char **out, size_t *size) { *size = strlen(*out = *state) + 1; return 0; }

IDLE(cuLinkDestroy) IDLE(cuCtxEnablePeerAccess) IDLE(cuCtxSetCurrent) IDLE(cuCtxSetLimit)
IDLE(cuDevicePrimaryCtxGetState) IDLE(cuDevicePrimaryCtxSetFlags_v2) IDLE(cuEventDestroy) IDLE(cuEventQuery)
IDLE(cuEventRecord) IDLE(cuEventSynchronize) IDLE(cuLaunchHostFunc)
IDLE(cuMemAddressFree) IDLE(cuMemAddressReserve) IDLE(cuMemAllocAsync) IDLE(cuMemCreate) IDLE(cuMemFreeAsync)
IDLE(cuMemFreeHost) IDLE(cuMemFree_v2) IDLE(cuMemMap) IDLE(cuMemRelease) IDLE(cuMemSetAccess) IDLE(cuMemUnmap)
IDLE(cuMemGetInfo) IDLE(cuMemcpyDtoDAsync_v2) IDLE(cuMemcpyDtoHAsync_v2) IDLE(cuMemcpyHtoDAsync_v2)
IDLE(cuMemcpyPeerAsync) IDLE(cuMemsetD8Async) IDLE(cuMemsetD16Async) IDLE(cuMemsetD32Async)
IDLE(cuMemsetD2D8Async) IDLE(cuMemsetD2D16Async) IDLE(cuMemsetD2D32Async) IDLE(cuModuleUnload)
IDLE(cuOccupancyMaxPotentialBlockSize) IDLE(cuStreamAddCallback) IDLE(cuStreamDestroy_v2) IDLE(cuStreamQuery)
IDLE(cuStreamSynchronize) IDLE(cuStreamWaitEvent)
