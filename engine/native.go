package engine

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

// probe_driver returns -1 without a driver, and otherwise the driver's own status.
static int probe_driver(int *version, int *devices) {
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
	if (!driver) return -1;
	int (*start)(unsigned) = dlsym(driver, "cuInit");
	int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
	int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
	if (!start || !get_version || !get_count) return -1;
	int status = start(0);
	if (!status) status = get_version(version);
	if (!status) status = get_count(devices);
	return status;
}

// capability returns 10 × major + minor of a GPU's compute capability, or 0 if the driver does not tell.
static int capability(int ordinal) {
	enum { MAJOR = 75, MINOR = 76 };
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
	if (!driver) return 0;
	int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
	int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
	int device, major, minor;
	if (!get_device || !get_attribute || get_device(&device, ordinal)) return 0;
	if (get_attribute(&major, MAJOR, device) || get_attribute(&minor, MINOR, device)) return 0;
	return 10 * major + minor;
}

// block_on_sync sets a flag of the GPU's primary context, which is the one that every library in the process uses.
static int block_on_sync(int ordinal) {
	enum { SCHED_BLOCKING_SYNC = 4 };
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
	if (!driver) return -1;
	int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
	int (*set_flags)(int, unsigned) = dlsym(driver, "cuDevicePrimaryCtxSetFlags_v2");
	if (!get_device || !set_flags) return -1;
	int device, status = get_device(&device, ordinal);
	return status ? status : set_flags(device, SCHED_BLOCKING_SYNC);
}

static int can_load(const char *name) { return dlopen(name, RTLD_LAZY) != NULL; }

#ifdef __GLIBC__
#include <malloc.h>
static void trim_heap(void) { malloc_trim(0); }
#else
static void trim_heap(void) {}
#endif

typedef struct { struct sigaction of[32]; } handlers;

static void save_handlers(handlers *h) { for (int s = 1; s < 32; s++) sigaction(s, NULL, &h->of[s]); }

static void restore_handlers(handlers *h) { for (int s = 1; s < 32; s++) sigaction(s, &h->of[s], NULL); }
*/
import "C"

import (
	"os"
	"unsafe"
)

// keepSignals returns a function that puts the signal handlers back as they are now.
// Starting CUDA may replace Go's, after which Ctrl-C would crash the process.
func keepSignals() (restore func()) {
	saved := new(C.handlers)
	C.save_handlers(saved)
	return func() { C.restore_handlers(saved) }
}

// trimHeap gives the memory that the runtime has freed back to the system. Go's own heap could not use it.
func trimHeap() { C.trim_heap() }

func probeDriver() cudaState {
	defer keepSignals()()
	var version, devices C.int
	status := int(C.probe_driver(&version, &devices))
	_, err := os.Stat("/dev/nvidiactl")
	state := cudaState{
		present: err == nil || devices > 0, driver: status >= 0,
		status: status, version: int(version), devices: int(devices),
	}
	for ordinal := range devices {
		state.capabilities = append(state.capabilities, capability(C.capability(ordinal)))
	}
	return state
}

// sleepWhileWaiting makes threads sleep until a GPU is done, and returns the driver's status. By default they spin,
// on the cores that must decode the next batch.
func sleepWhileWaiting(ordinal int) int {
	defer keepSignals()()
	return int(C.block_on_sync(C.int(ordinal)))
}

// loadLibrary opens a shared library for good. Whatever links it later, by its name alone, gets this copy.
func loadLibrary(nameOrPath string) bool {
	defer keepSignals()()
	name := C.CString(nameOrPath)
	defer C.free(unsafe.Pointer(name))
	return C.can_load(name) != 0
}
