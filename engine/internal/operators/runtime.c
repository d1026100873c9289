#include "runtime.h"

#include <dlfcn.h>
#include <string.h>

static void *const *api;

// API gives one of the runtime's functions its type.
#define API(result, name, ...) ((result(*)(__VA_ARGS__))api[AT_##name])

int find_api(const char *library) {
	struct base {
		void *const *(*get_api)(uint32_t version);
	};
	void *loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
	if (!loaded) return 0;
	const struct base *(*get_base)(void) = dlsym(loaded, "OrtGetApiBase");
	if (!get_base) return 0;
	api = get_base()->get_api(ABI_VERSION);
	return api != NULL;
}

status failure(const char *message) { return API(status, CreateStatus, int, const char *)(CODE_FAIL, message); }

char *take_message(status s) {
	if (!s) return NULL;
	char *message = strdup(API(const char *, GetErrorMessage, status)(s));
	API(void, ReleaseStatus, status)(s);
	return message;
}

static status read_shape(void *info, struct tensor *t) {
	TRY(API(status, GetDimensionsCount, void *, size_t *)(info, &t->axes));
	if (t->axes < 1 || t->axes > MOST_AXES) return failure("an 8-bit operator takes tensors of 1 to 4 axes");
	TRY(API(status, GetDimensions, void *, int64_t *, size_t)(info, t->shape, t->axes));
	t->width = t->shape[t->axes - 1];
	t->rows = 1;
	for (size_t axis = 0; axis + 1 < t->axes; axis++) t->rows *= t->shape[axis];
	return NULL;
}

static status read_input(void *context, size_t index, struct tensor *t) {
	void *value, *info;
	TRY(API(status, KernelContext_GetInput, void *, size_t, void **)(context, index, &value));
	TRY(API(status, GetTensorMutableData, void *, void **)(value, &t->data));
	TRY(API(status, GetTensorTypeAndShape, void *, void **)(value, &info));
	status read = read_shape(info, t);
	API(void, ReleaseTensorTypeAndShapeInfo, void *)(info);
	return read;
}

status make_output(void *context, size_t index, const struct tensor *like, size_t width, void **data) {
	struct tensor t = *like;
	t.shape[t.axes - 1] = width;
	void *value;
	TRY(API(status, KernelContext_GetOutput, void *, size_t, int64_t *, size_t, void **)(context, index, t.shape, t.axes, &value));
	return API(status, GetTensorMutableData, void *, void **)(value, data);
}

status in_parallel(void *context, size_t tasks, void (*work)(void *, size_t), void *job) {
	const size_t unbatched = 0;
	return API(status, KernelContext_ParallelFor, void *, void (*)(void *, size_t), size_t, size_t, void *)(context, work, tasks, unbatched, job);
}

// The runtime learns of an operator by calling the functions below. Each finds its answer in the definition.

static const struct definition *defined(const struct custom_op *op) { return (const struct definition *)op; }

static size_t count_types(const int *types) {
	size_t n = 0;
	while (types[n]) n++;
	return n;
}

static const char *name_of(const struct custom_op *op) { return defined(op)->name; }
static const char *on_the_cpu(const struct custom_op *op) { return NULL; }
static size_t inputs_of(const struct custom_op *op) { return count_types(defined(op)->inputs); }
static size_t outputs_of(const struct custom_op *op) { return count_types(defined(op)->outputs); }
static int input_type(const struct custom_op *op, size_t i) { return defined(op)->inputs[i]; }
static int output_type(const struct custom_op *op, size_t i) { return defined(op)->outputs[i]; }

// ordinary says of a tensor that it is required, or that it lies in the usual memory.
static int ordinary(const struct custom_op *op, size_t i) { return 0; }

// A kernel has no state, so the definition stands for it.
static status create(const struct custom_op *op, const void *table, const void *info, void **kernel) {
	*kernel = (void *)op;
	return NULL;
}

static void destroy(void *kernel) {}

static status compute(void *kernel, void *context) {
	struct tensor inputs[MOST_TENSORS];
	for (size_t i = 0; i < inputs_of(kernel); i++) TRY(read_input(context, i, &inputs[i]));
	return defined(kernel)->compute(context, inputs);
}

status add_domain(const char *name, struct definition *operators, size_t count, void **domain) {
	TRY(API(status, CreateCustomOpDomain, const char *, void **)(name, domain));
	for (size_t i = 0; i < count; i++) {
		operators[i].abi = (struct custom_op){
			.version = ABI_VERSION, .name = name_of, .provider = on_the_cpu,
			.inputs = inputs_of, .input_type = input_type, .input_kind = ordinary, .input_memory = ordinary,
			.outputs = outputs_of, .output_type = output_type, .output_kind = ordinary,
			.create = create, .compute = compute, .destroy = destroy,
		};
		TRY(API(status, CustomOpDomain_Add, void *, struct custom_op *)(*domain, &operators[i].abi));
	}
	return NULL;
}

status offer_domain(void *session_options, void *domain) {
	return API(status, AddCustomOpDomain, void *, void *)(session_options, domain);
}
