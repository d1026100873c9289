// The little of ONNX Runtime's C interface that an operator needs. onnxruntime_go does not bind it, and cgo cannot
// include a header of another module. The runtime only ever appends to these tables, and a test compares them with
// the binding's header.
#include <stddef.h>
#include <stdint.h>

// The oldest version that has all of this.
#define ABI_VERSION 17

// Places in OrtApi, which is a table of functions.
enum {
	AT_CreateStatus = 0,
	AT_GetErrorMessage = 2,
	AT_CreateCustomOpDomain = 26,
	AT_CustomOpDomain_Add = 27,
	AT_AddCustomOpDomain = 28,
	AT_GetTensorMutableData = 51,
	AT_GetDimensionsCount = 61,
	AT_GetDimensions = 62,
	AT_GetTensorTypeAndShape = 65,
	AT_KernelContext_GetInput = 90,
	AT_KernelContext_GetOutput = 91,
	AT_ReleaseStatus = 93,
	AT_ReleaseTensorTypeAndShapeInfo = 99,
	AT_KernelContext_ParallelFor = 274,
};

enum { TYPE_FLOAT = 1, TYPE_UINT8 = 2, TYPE_INT8 = 3, TYPE_INT64 = 7, CODE_FAIL = 1 };

// A status is NULL for success.
typedef void *status;

// custom_op is laid out as OrtCustomOp. The runtime does without the unused functions.
struct custom_op {
	uint32_t version;
	void *unused_create;
	const char *(*name)(const struct custom_op *);
	const char *(*provider)(const struct custom_op *);
	int (*input_type)(const struct custom_op *, size_t);
	size_t (*inputs)(const struct custom_op *);
	int (*output_type)(const struct custom_op *, size_t);
	size_t (*outputs)(const struct custom_op *);
	void *unused_compute;
	void (*destroy)(void *kernel);
	int (*input_kind)(const struct custom_op *, size_t);
	int (*output_kind)(const struct custom_op *, size_t);
	int (*input_memory)(const struct custom_op *, size_t);
	void *unused_variadic[4];
	status (*create)(const struct custom_op *, const void *api, const void *info, void **kernel);
	status (*compute)(void *kernel, void *context);
	void *unused_rest[7];
};
