// What an operator asks of ONNX Runtime.
#include "abi.h"

// TRY returns a failure to the caller.
#define TRY(call)                  \
	do {                           \
		status failed = (call);    \
		if (failed) return failed; \
	} while (0)

enum { MOST_AXES = 4, MOST_TENSORS = 6 };

// A tensor is seen as a matrix: its last axis is the width, and all others count rows.
struct tensor {
	void *data;
	int64_t shape[MOST_AXES];
	size_t axes, rows, width;
};

// A definition describes an operator for the CPU. Its lists of types end with 0.
struct definition {
	struct custom_op abi; // filled in by add_domain
	const char *name;
	int inputs[MOST_TENSORS + 1], outputs[MOST_TENSORS + 1];
	status (*compute)(void *context, const struct tensor *inputs);
};

// find_api reports whether the library is loaded and new enough. Everything below needs it to have succeeded.
int find_api(const char *library);

// add_domain makes a domain of operators, which lasts as long as the process.
status add_domain(const char *name, struct definition *operators, size_t count, void **domain);
status offer_domain(void *session_options, void *domain);

// make_output allocates an output that has the shape of a tensor, but for its width.
status make_output(void *context, size_t index, const struct tensor *like, size_t width, void **data);

// in_parallel calls work for each task, on the session's threads.
status in_parallel(void *context, size_t tasks, void (*work)(void *job, size_t task), void *job);

status failure(const char *message);

// take_message frees a status, and returns a copy of its message. It returns NULL for success.
char *take_message(status s);
