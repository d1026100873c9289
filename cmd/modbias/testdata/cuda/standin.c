// A stand-in for NVIDIA's driver and libraries: two GPUs that accept every call and compute nothing. On it the real
// CUDA provider loads graphs, picks a kernel for each node, and checks every kernel's inputs.
// The test adds a function that returns success for each one that the provider needs and that is not here.
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICES 2
#define OUT_OF_MEMORY 2
#ifndef CUDA // the version that the libraries are built as
#define CUDA 13000
#endif
static __thread int current;

// Starting CUDA may take over signals, so that is done here too.
int cuInit(unsigned flags) { signal(SIGINT, SIG_IGN); return 0; }
int cuDriverGetVersion(int *version) { *version = CUDA; return 0; }
int cuDeviceGetCount(int *count) { *count = DEVICES; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cudaDriverGetVersion(int *version) { *version = CUDA; return 0; }
int cudaRuntimeGetVersion(int *version) { *version = CUDA; return 0; }
int cudaGetDeviceCount(int *count) { *count = DEVICES; return 0; }
int cudaGetDevice(int *device) { *device = current; return 0; }
int cudaSetDevice(int device) { current = device; return 0; }
int cudaMemGetInfo(size_t *available, size_t *total) { *available = *total = 1ul << 34; return 0; }
const char *cudaGetErrorString(int error) { return error == OUT_OF_MEMORY ? "out of memory" : "no error"; }
const char *cudaGetErrorName(int error) { return cudaGetErrorString(error); }

// The start of cudaDeviceProp, of which CUDA 13 has dropped two fields.
struct properties {
	char name[256], ids[32];
	size_t memory, shared_memory;
	int registers, warp;
	size_t pitch;
	int threads, block[3], grid[3];
#if CUDA < 13000
	int clock;
#endif
	size_t constant_memory;
	int major, minor;
	size_t alignments[2];
#if CUDA < 13000
	int overlap;
#endif
	int processors;
};

int cudaGetDeviceProperties(struct properties *p, int device) {
	signal(SIGINT, SIG_IGN);
	memset(p, 0, 1000);
	*p = (struct properties){"stand-in", "", 1ul << 34, 48 << 10, 65536, 32, 1ul << 31,
		1024, {1024, 1024, 64}, {INT32_MAX, 65535, 65535}, .constant_memory = 65536, 8, 0, {512, 32}, .processors = 108};
	return 0;
}

int cudaGetDeviceProperties_v2(struct properties *p, int device) { return cudaGetDeviceProperties(p, device); }

enum { WARP = 10, MAJOR = 75, MINOR = 76 };

int cudaDeviceGetAttribute(int *value, int attribute, int device) {
	*value = attribute == WARP ? 32 : attribute == MAJOR ? 8 : attribute == MINOR ? 0 : 1024;
	return 0;
}

// With STANDIN_OLD, the driver takes GPU 0 for a V100.
int cuDeviceGetAttribute(int *value, int attribute, int device) {
	cudaDeviceGetAttribute(value, attribute, device);
	if (attribute == MAJOR && device == 0 && getenv("STANDIN_OLD")) *value = 7;
	return 0;
}

// A stream belongs to the GPU that was current when it was made.
struct stream {
	int device, used;
};

int cudaStreamCreateWithFlags(struct stream **stream) {
	*stream = malloc(sizeof **stream);
	**stream = (struct stream){current};
	return 0;
}

int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks) { *blocks = 1; return 0; }
int cudaStreamIsCapturing(void *stream, int *status) { *status = 0; return 0; }
int cudaMallocHost(void **memory, size_t size) { return posix_memalign(memory, 256, size); }

// As in CUDA, a thread's last error stays until it is asked for, however many calls succeed meanwhile.
static __thread int last_error;
int cudaPeekAtLastError(void) { return last_error; }
int cudaGetLastError(void) { return __sync_lock_test_and_set(&last_error, 0); }

// Each block of a GPU's memory has this before it.
struct block {
	_Alignas(256) size_t size;
	int device;
};
static size_t taken[DEVICES];

static int exceeds(size_t size, const char *limit) { return getenv(limit) && size > atol(getenv(limit)); }

// STANDIN_LARGEST is the most that one allocation may take, and STANDIN_TOTAL the most that all on one GPU may.
int cudaMalloc(void **memory, size_t size) {
	size_t total = __sync_add_and_fetch(&taken[current], size);
	struct block *block;
	if (exceeds(size, "STANDIN_LARGEST") || exceeds(total, "STANDIN_TOTAL") || cudaMallocHost((void **)&block, sizeof *block + size)) {
		__sync_sub_and_fetch(&taken[current], size);
		return last_error = OUT_OF_MEMORY;
	}
	*block = (struct block){size, current};
	*memory = block + 1;
	return 0;
}

int cudaFree(void *memory) {
	if (!memory) return 0;
	struct block *block = (struct block *)memory - 1;
	__sync_sub_and_fetch(&taken[block->device], block->size);
	free(block);
	return 0;
}

// The driver keeps each GPU's flags. It is another copy of this file, so the others must ask it for them.
static unsigned context_flags[DEVICES];
int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) { context_flags[device] = flags; return 0; }
unsigned flags_of(int device) { return context_flags[device]; }

// The first wait for each GPU says whether a real one would sleep or spin. With STANDIN_SLOW, each takes 50 ms.
int cudaStreamSynchronize(void *stream) {
	enum { SCHEDULE = 7, BLOCKING_SYNC = 4 };
	static int seen[DEVICES];
	if (getenv("STANDIN_SLOW")) usleep(50000);
	if (__sync_lock_test_and_set(&seen[current], 1)) return 0;
	unsigned (*ask)(int) = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "flags_of");
	fprintf(stderr, "stand-in: a thread %s for GPU %d\n", (ask(current) & SCHEDULE) == BLOCKING_SYNC ? "slept" : "spun", current);
	return 0;
}

// What comes back from a GPU reads as a valid index, and as a float that is not zero. With STANDIN_ZEROS it is zero.
int cudaMemcpy(void *to, const void *from, size_t size, int kind) {
	enum { TO_HOST = 2 };
	if (kind != TO_HOST) return 0;
	memset(to, 0, size);
	for (size_t at = 0; at + 8 <= size && !getenv("STANDIN_ZEROS"); at += 8) ((char *)to)[at] = 1;
	return 0;
}

int cudaMemcpyAsync(void *to, const void *from, size_t size, int kind) { return cudaMemcpy(to, from, size, kind); }

// The provider names each kernel when it loads. Those in this list say so on stderr when they first run.
static struct watched {
	const char *name;
	const void *kernels[4096];
	int count, seen;
} watched[] = {{"flash_fwd"}, {"SkipLayerNorm"}};

#define EACH_WATCHED(w) for (struct watched *w = watched; w < watched + sizeof watched / sizeof *watched; w++)

void __cudaRegisterFunction(void *module, const void *kernel, const char *name) {
	EACH_WATCHED(w) if (strstr(name, w->name) && w->count < 4096) w->kernels[w->count++] = kernel;
}

int __cudaGetKernel(const void **handle, const void *kernel) { *handle = kernel; return 0; }

static void note_watched(const void *kernel) {
	EACH_WATCHED(w) {
		for (int i = 0; i < w->count && !w->seen; i++) {
			if (w->kernels[i] == kernel && !__sync_lock_test_and_set(&w->seen, 1)) fprintf(stderr, "stand-in: %s ran\n", w->name);
		}
	}
}

// A launch is configured by one call, and made by a later one on the same thread.
struct dim3 {
	unsigned x, y, z;
};
static __thread struct stream *configured;

int __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block, size_t shared, struct stream *stream) {
	configured = stream;
	return 0;
}

// check_stream does as a real GPU, which refuses another's stream. It says when a GPU gets work on one more stream.
// With STANDIN_STREAMS, each waits up to half a minute for so many to be busy at once.
static void check_stream(struct stream *stream) {
	static volatile int streams[DEVICES];
	if (!stream) return;
	if (stream->device != current) {
		fprintf(stderr, "stand-in: GPU %d was given a stream of GPU %d\n", current, stream->device);
		_exit(1);
	}
	if (__sync_lock_test_and_set(&stream->used, 1)) return;
	fprintf(stderr, "stand-in: GPU %d has used %d streams\n", current, __sync_add_and_fetch(&streams[current], 1));
	const char *awaited = getenv("STANDIN_STREAMS");
	for (int tries = 0; awaited && streams[current] < atoi(awaited) && tries < 3000; tries++) usleep(10000);
}

// The first kernel on each GPU says so on stderr. With STANDIN_INTERRUPT, it is as if Ctrl-C came during it, and with
// STANDIN_CRASH it crashes.
int __cudaLaunchKernel(const void *kernel) {
	static int seen[DEVICES];
	note_watched(kernel);
	check_stream(configured);
	if (__sync_lock_test_and_set(&seen[current], 1)) return 0;
	fprintf(stderr, "stand-in: a kernel ran on GPU %d\n", current);
	if (getenv("STANDIN_CRASH")) *(volatile int *)0 = 0;
	if (getenv("STANDIN_INTERRUPT")) {
		kill(getpid(), SIGINT);
		for (unsigned left = 2; left > 0;) left = sleep(left);
	}
	return 0;
}

// CUDA 12 launches in one call.
int cudaLaunchKernel(const void *kernel) { return __cudaLaunchKernel(kernel); }
