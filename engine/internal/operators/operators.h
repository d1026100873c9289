#include <stddef.h>
#include <stdint.h>

// These two return NULL, or a message that the caller frees.
char *register_operators(const char *library);
char *offer_operators(void *session_options);

// engine/graph/rounding.go has the same numbers, and says what they mean.
enum { BLOCK = 128, PANEL = 16, ZERO = 128, SPAN = 64, LONGEST_INPUT = 192 };

// A rounding turns rows of width floats into rows of depth levels, each with a step. depth is a multiple of BLOCK.
struct rounding {
	const float *rows, *factors;
	const float *gelu_bias; // unless NULL, what is rounded is the GELU of each row plus this
	size_t width, depth;
	uint8_t *levels;
	float *steps;
};

// round_rows does the rows from first up to end. turned has room for depth floats, and is aligned as a line.
extern void (*round_rows)(const struct rounding *r, size_t first, size_t end, float *turned);

// A product multiplies rounded rows by a matrix in panels.
struct product {
	const uint8_t *levels;
	const float *steps;
	const int8_t *panels;
	const float *column_steps, *column_sums;
	size_t depth, columns;
	float *out;
};

// These do the rows from first up to end, with the same result. They exist only on x86-64.
void multiply_with_avx2(const struct product *p, size_t first, size_t end);
void multiply_with_vnni(const struct product *p, size_t first, size_t end);
void multiply_with_amx(const struct product *p, size_t first, size_t end); // for two tiles of rows or more

// may_use_amx must have said yes before multiply_with_amx is called.
int may_use_amx(void);

// A norm standardises rows of width floats, and then scales and shifts them.
struct norm {
	const float *rows, *scale, *shift;
	const float *bias, *skip; // unless NULL, these are added to the rows first, and the result is left in sums
	float epsilon;
	size_t width;
	float *out, *sums;
};

extern void (*normalise_rows)(const struct norm *n, size_t first, size_t end);

// A head is one item's part in one head of attention. Its rows have width floats, and lie stride floats apart.
struct head {
	const float *query, *key, *value, *query_bias, *value_bias;
	size_t queries, keys, width, stride;
	float *out;
};

// attend sets done unless memory runs out.
extern void (*attend)(const struct head *h, int *done);

// A line has TILE lanes, and starts at a multiple of its size. Each lane holds a pair of 16-bit levels, or one sum.
enum { TILE = 16 };
typedef int32_t line[TILE];

// multiply_pairs fills TILE lines: lane i of line r is the dot product of down's lane r and across's lane i.
extern void (*multiply_pairs)(line *down, line *across, size_t depth, line *out);
