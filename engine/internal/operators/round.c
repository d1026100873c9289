// Smooths, turns and rounds a row in one go, while it is in the nearest cache. This is plain C with the vector types of
// GCC and Clang, so it serves every processor.
#include "operators.h"
#include "vector.h"

// Rows are fetched into the cache this many channels before they are needed.
enum { AHEAD = 768 };

typedef float narrow __attribute__((vector_size(8 * sizeof(float)), may_alias));
typedef float wide __attribute__((vector_size(16 * sizeof(float)), may_alias));

// These give each lane of x the value of the lane whose number differs from its own in the given bit.
#define EIGHT(x, bit, from) x[(from + 0) ^ (bit)], x[(from + 1) ^ (bit)], x[(from + 2) ^ (bit)], x[(from + 3) ^ (bit)], \
                            x[(from + 4) ^ (bit)], x[(from + 5) ^ (bit)], x[(from + 6) ^ (bit)], x[(from + 7) ^ (bit)]
#define SWAP_narrow(x, bit) ((narrow){EIGHT(x, bit, 0)})
#define SWAP_wide(x, bit) ((wide){EIGHT(x, bit, 0), EIGHT(x, bit, 8)})

// A lane's sign in each of the first four stages is that of one bit of its number.
static const _Alignas(wide) float signs[4][16] = {
	{1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1},
	{1, 1, -1, -1, 1, 1, -1, -1, 1, 1, -1, -1, 1, 1, -1, -1},
	{1, 1, 1, 1, -1, -1, -1, -1, 1, 1, 1, 1, -1, -1, -1, -1},
	{1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1, -1},
};

// TURN is the Walsh-Hadamard transform of one block, unscaled: each stage replaces pairs by their sum and difference.
// The first stages' pairs lie within a vector. Either kind of vector gives the same bits.
#define TURN(vector, block)                                                                  \
	do {                                                                                     \
		enum { LANES = sizeof(vector) / sizeof(float), VECTORS = BLOCK / LANES };            \
		vector *v = (vector *)block;                                                         \
		UNROLLED for (int i = 0; i < VECTORS; i++) {                                         \
			vector x = v[i];                                                                 \
			x = SWAP_##vector(x, 1) + x * *(vector *)signs[0];                               \
			x = SWAP_##vector(x, 2) + x * *(vector *)signs[1];                               \
			x = SWAP_##vector(x, 4) + x * *(vector *)signs[2];                               \
			if (LANES > 8) x = SWAP_##vector(x, 8 % LANES) + x * *(vector *)signs[3];        \
			v[i] = x;                                                                        \
		}                                                                                    \
		UNROLLED for (int apart = 1; apart < VECTORS; apart *= 2) {                          \
			UNROLLED for (int i = 0; i < VECTORS; i++) {                                     \
				if (i & apart) continue;                                                     \
				vector a = v[i], b = v[i + apart];                                           \
				v[i] = a + b;                                                                \
				v[i + apart] = a - b;                                                        \
			}                                                                                \
		}                                                                                    \
	} while (0)

// gelu is the tanh form, written as a sigmoid.
INLINE float gelu(float x) {
	const float linear = -2.3022082f; // -2 √(2/π) / ln 2
	const float cubic = 0.044715f * linear;
	return x / (1 + power_of_two(x * fmaf(cubic, x * x, linear)));
}

// smooth fills a block with n channels of a row, from a given one on, and then with zeros.
INLINE void smooth(const struct rounding *r, const float *x, size_t from, size_t n, float *restrict block) {
	if (r->gelu_bias) {
		for (size_t i = 0; i < n; i++) block[i] = gelu(x[from + i] + r->gelu_bias[from + i]) * r->factors[from + i];
	} else {
		for (size_t i = 0; i < n; i++) block[i] = x[from + i] * r->factors[from + i];
	}
	for (size_t i = n; i < BLOCK; i++) block[i] = 0;
}

// step_for is the finest step at which a row's levels fit 8 bits, and none of their groups is too long. Each span has
// two groups, which take turns at pairs of channels.
INLINE float step_for(const float *row, size_t n) {
	int32_t peaks[16] = {0}, peak = 0;
	float most = 0;
	for (const float *span = row; span < row + n; span += SPAN) {
		_Alignas(wide) float squares[16];
		ROLLED for (int i = 0; i < 16; i++) {
			int32_t early = larger(magnitude_of(span[i]), magnitude_of(span[i + 16]));
			int32_t late = larger(magnitude_of(span[i + 32]), magnitude_of(span[i + 48]));
			peaks[i] = larger(peaks[i], larger(early, late));
			squares[i] = fmaf(span[i], span[i], span[i + 16] * span[i + 16]) + fmaf(span[i + 32], span[i + 32], span[i + 48] * span[i + 48]);
		}
		narrow groups = *(narrow *)squares + *(narrow *)(squares + 8);
		groups += SWAP_narrow(groups, 4);
		groups += SWAP_narrow(groups, 1);
		float longer = groups[0] > groups[2] ? groups[0] : groups[2];
		most = longer > most ? longer : most;
	}
	ROLLED for (int i = 0; i < 16; i++) peak = larger(peak, peaks[i]);
	const float least_step = 1e-20f;            // for a row of zeros
	const float rounding = sqrtf(SPAN / 2) / 2; // each of a group's levels may be rounded up by a half
	float by_peak = float_of(peak) / (ZERO - 1);
	float by_group = sqrtf(most) / (LONGEST_INPUT - rounding);
	return (by_group > by_peak ? by_group : by_peak) + least_step;
}

INLINE void to_levels(const float *restrict row, size_t n, float inverse_step, uint8_t *restrict levels) {
	for (size_t i = 0; i < n; i++) levels[i] = bits_of(fmaf(row[i], inverse_step, WHOLE + ZERO));
}

INLINE void round_each(const struct rounding *r, size_t first, size_t end, float *restrict turned, int has_wide) {
	const size_t width = r->width, depth = r->depth;
	for (size_t row = first; row < end; row++) {
		const float *x = r->rows + row * width;
		for (size_t at = 0; at < depth; at += BLOCK) {
			float *block = turned + at;
			UNROLLED for (int i = 0; i < BLOCK; i += 16) __builtin_prefetch(x + at + i + AHEAD);
			if (at + BLOCK <= width) { // a case of its own, so that it is compiled with no loop
				smooth(r, x, at, BLOCK, block);
			} else {
				smooth(r, x, at, width - at, block);
			}
			if (has_wide) {
				TURN(wide, block);
			} else {
				TURN(narrow, block);
			}
		}
		float step = step_for(turned, depth);
		to_levels(turned, depth, 1 / step, r->levels + row * depth);
		r->steps[row] = step;
	}
}

FOR_EACH_PROCESSOR(round_rows, (const struct rounding *r, size_t first, size_t end, float *turned), round_each(r, first, end, turned, WIDE))
