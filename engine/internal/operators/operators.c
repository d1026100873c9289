// The operators as the runtime sees them. Each checks its inputs' shapes, makes its outputs and shares out the rows.
#include "operators.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

// A task's rounded rows stay in a core's own cache while all of a matrix passes by.
enum { TASK_ROWS = 198 };

static size_t round_up(size_t n, size_t multiple) { return (n + multiple - 1) / multiple * multiple; }

static size_t count_tasks(size_t rows) { return round_up(rows, TASK_ROWS) / TASK_ROWS; }

// task_start shares the rows out evenly, since a short last task would read all the weights for little.
// All but the last get whole tiles.
static size_t task_start(size_t task, size_t rows) {
	const size_t tasks = count_tasks(rows);
	return task < tasks ? task * rows / tasks / TILE * TILE : rows;
}

static size_t elements(const struct tensor *t) { return t->rows * t->width; }

struct rounding_job {
	struct rounding rounding;
	size_t rows;
	atomic_bool out_of_memory;
};

static void rounding_task(void *data, size_t task) {
	struct rounding_job *job = data;
	float *turned = aligned_alloc(sizeof(line), job->rounding.depth * sizeof(float));
	if (!turned) {
		job->out_of_memory = 1;
		return;
	}
	round_rows(&job->rounding, task_start(task, job->rows), task_start(task + 1, job->rows), turned);
	free(turned);
}

static status round_tensor(void *context, const struct tensor *x, const struct tensor *factors, const float *gelu_bias) {
	if (elements(factors) != x->width) return failure("RoundRows needs a factor for each channel");
	struct rounding_job job = {{x->data, factors->data, gelu_bias, x->width, round_up(x->width, BLOCK)}, x->rows};
	TRY(make_output(context, 0, x, job.rounding.depth, (void **)&job.rounding.levels));
	TRY(make_output(context, 1, x, 1, (void **)&job.rounding.steps));
	TRY(in_parallel(context, count_tasks(x->rows), rounding_task, &job));
	return job.out_of_memory ? failure("out of memory") : NULL;
}

static status compute_rounding(void *context, const struct tensor *inputs) {
	return round_tensor(context, &inputs[0], &inputs[1], NULL);
}

static status compute_gelu_rounding(void *context, const struct tensor *inputs) {
	const struct tensor *x = &inputs[0], *factors = &inputs[1], *bias = &inputs[2];
	if (elements(bias) != x->width) return failure("RoundGELU needs a bias for each channel");
	return round_tensor(context, x, factors, bias->data);
}

struct norm_job {
	struct norm norm;
	size_t rows;
};

static void norm_task(void *data, size_t task) {
	struct norm_job *job = data;
	normalise_rows(&job->norm, task_start(task, job->rows), task_start(task + 1, job->rows));
}

static status normalise(void *context, const struct tensor *inputs, struct norm n) {
	const struct tensor *x = &inputs[0], *scale = &inputs[1], *shift = &inputs[2], *epsilon = &inputs[3];
	if (elements(scale) != x->width || elements(shift) != x->width || elements(epsilon) != 1) {
		return failure("a Norm needs a scale and a shift for each channel, and one epsilon");
	}
	struct norm_job job = {{x->data, scale->data, shift->data, n.bias, n.skip, *(float *)epsilon->data, x->width, NULL, n.sums}, x->rows};
	TRY(make_output(context, 0, x, x->width, (void **)&job.norm.out));
	return in_parallel(context, count_tasks(x->rows), norm_task, &job);
}

static status compute_norm(void *context, const struct tensor *inputs) { return normalise(context, inputs, (struct norm){0}); }

static status compute_skip_norm(void *context, const struct tensor *inputs) {
	const struct tensor *x = &inputs[0], *bias = &inputs[4], *skip = &inputs[5];
	if (elements(bias) != x->width || elements(skip) != elements(x)) return failure("the terms of a SkipNorm do not fit each other");
	struct norm terms = {.bias = bias->data, .skip = skip->data};
	TRY(make_output(context, 1, x, x->width, (void **)&terms.sums));
	return normalise(context, inputs, terms);
}

struct attention_job {
	struct head first; // of the first item
	size_t heads;
	size_t query_at, key_at; // where an item's second sequence begins
	atomic_bool out_of_memory;
};

// attend_within does one sequence of a head: the queries and the keys from the given rows on.
static int attend_within(struct head h, size_t query_at, size_t queries, size_t key_at, size_t keys) {
	h.query += query_at * h.stride;
	h.out += query_at * h.stride;
	h.key += key_at * h.stride;
	h.value += key_at * h.stride;
	h.queries = queries;
	h.keys = keys;
	int done = 1;
	if (queries) attend(&h, &done);
	return done;
}

static void attention_task(void *data, size_t task) {
	struct attention_job *job = data;
	struct head h = job->first;
	size_t item = task / job->heads, channel = task % job->heads * h.width;
	h.query += item * h.queries * h.stride + channel;
	h.out += item * h.queries * h.stride + channel;
	h.key += item * h.keys * h.stride + channel;
	h.value += item * h.keys * h.stride + channel;
	h.query_bias += channel;
	h.value_bias += channel;
	int first = attend_within(h, 0, job->query_at, 0, job->key_at);
	int second = attend_within(h, job->query_at, h.queries - job->query_at, job->key_at, h.keys - job->key_at);
	if (!first || !second) job->out_of_memory = 1;
}

static status compute_attention(void *context, const struct tensor *inputs) {
	const struct tensor *query = &inputs[0], *key = &inputs[1], *value = &inputs[2], *biases = &inputs[3];
	size_t hidden = query->width;
	int batches_fit = query->axes == 3 && key->axes == 3 && query->shape[0] == key->shape[0] && key->shape[1] > 0;
	int widths_fit = key->width == hidden && elements(value) == elements(key) && elements(biases) == 3 * hidden;
	if (!batches_fit || !widths_fit || hidden % biases->width != 0) return failure("the inputs of an Attend do not fit each other");
	const uint64_t *at = inputs[4].data;
	if (elements(&inputs[4]) != 2 || at[0] > (uint64_t)query->shape[1] || at[1] >= (uint64_t)key->shape[1] || (at[0] && !at[1])) {
		return failure("each sequence of an Attend needs a key");
	}
	const float *bias = biases->data;
	struct attention_job job = {
		{query->data, key->data, value->data, bias, bias + 2 * hidden, query->shape[1], key->shape[1], biases->width, hidden},
		hidden / biases->width, at[0], at[1],
	};
	TRY(make_output(context, 0, query, hidden, (void **)&job.first.out));
	TRY(in_parallel(context, query->shape[0] * job.heads, attention_task, &job));
	return job.out_of_memory ? failure("out of memory") : NULL;
}

#ifdef __x86_64__
struct product_job {
	struct product product;
	size_t rows;
};

static int has_amx;

static void product_task(void *data, size_t task) {
	struct product_job *job = data;
	size_t first = task_start(task, job->rows), end = task_start(task + 1, job->rows);
	if (has_amx && end - first >= 2 * TILE) {
		multiply_with_amx(&job->product, first, end);
	} else if (__builtin_cpu_supports("avx512vnni")) {
		multiply_with_vnni(&job->product, first, end);
	} else {
		multiply_with_avx2(&job->product, first, end);
	}
}

static status compute_product(void *context, const struct tensor *inputs) {
	const struct tensor *levels = &inputs[0], *steps = &inputs[1], *panels = &inputs[2];
	const struct tensor *column_steps = &inputs[3], *column_sums = &inputs[4];
	size_t depth = levels->width;
	size_t columns = elements(column_steps);
	int rows_fit = depth % BLOCK == 0 && elements(steps) == levels->rows;
	int columns_fit = elements(column_sums) == columns && elements(panels) == depth * round_up(columns, PANEL);
	if (!rows_fit || !columns_fit) return failure("the rows and the matrix of a PanelMatMul do not fit each other");
	if (!__builtin_cpu_supports("avx2")) return failure("PanelMatMul needs AVX2");
	struct product_job job = {
		{levels->data, steps->data, panels->data, column_steps->data, column_sums->data, depth, columns},
		levels->rows,
	};
	TRY(make_output(context, 0, levels, columns, (void **)&job.product.out));
	return in_parallel(context, count_tasks(job.rows), product_task, &job);
}
#endif

static struct definition definitions[] = {
	{.name = "RoundRows", .inputs = {TYPE_FLOAT, TYPE_FLOAT}, .outputs = {TYPE_UINT8, TYPE_FLOAT}, .compute = compute_rounding},
	{.name = "RoundGELU", .inputs = {TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT}, .outputs = {TYPE_UINT8, TYPE_FLOAT}, .compute = compute_gelu_rounding},
	{.name = "Norm", .inputs = {TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT}, .outputs = {TYPE_FLOAT}, .compute = compute_norm},
	{.name = "SkipNorm", .inputs = {TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT}, .outputs = {TYPE_FLOAT, TYPE_FLOAT}, .compute = compute_skip_norm},
	{.name = "Attend", .inputs = {TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT, TYPE_FLOAT, TYPE_INT64}, .outputs = {TYPE_FLOAT}, .compute = compute_attention},
#ifdef __x86_64__
	{.name = "PanelMatMul", .inputs = {TYPE_UINT8, TYPE_FLOAT, TYPE_INT8, TYPE_FLOAT, TYPE_FLOAT}, .outputs = {TYPE_FLOAT}, .compute = compute_product},
#endif
};

static void *domain;

char *register_operators(const char *library) {
	if (!find_api(library)) return strdup("the library has no interface for operators");
#ifdef __x86_64__
	has_amx = may_use_amx();
#endif
	return take_message(add_domain("modbias", definitions, sizeof definitions / sizeof *definitions, &domain));
}

char *offer_operators(void *session_options) { return take_message(offer_domain(session_options, domain)); }
