// Smooths, turns and rounds a row in one go, while it is in the nearest cache. This is plain C with the vector types of
// GCC and Clang, so it serves every processor.
#include <string.h>

#include "operators.h"
#include "vector.h"

enum { LANES = 8, VECTORS = BLOCK / LANES };

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));

// turn is the Walsh-Hadamard transform of one block, unscaled: each stage replaces pairs by their sum and difference.
INLINE void turn(float *block) {
	vector *v = (vector *)block;
	for (int i = 0; i < VECTORS; i++) { // pairs that lie within one vector
		vector x = v[i];
		x = (vector){x[1], x[0], x[3], x[2], x[5], x[4], x[7], x[6]} + x * (vector){1, -1, 1, -1, 1, -1, 1, -1};
		x = (vector){x[2], x[3], x[0], x[1], x[6], x[7], x[4], x[5]} + x * (vector){1, 1, -1, -1, 1, 1, -1, -1};
		x = (vector){x[4], x[5], x[6], x[7], x[0], x[1], x[2], x[3]} + x * (vector){1, 1, 1, 1, -1, -1, -1, -1};
		v[i] = x;
	}
#pragma GCC unroll 4
	for (int apart = 1; apart < VECTORS; apart *= 2) {
#pragma GCC unroll 16
		for (int i = 0; i < VECTORS; i++) {
			if (i & apart) continue;
			vector a = v[i], b = v[i + apart];
			v[i] = a + b;
			v[i + apart] = a - b;
		}
	}
}

// gelu is the tanh form, written as a sigmoid.
INLINE float gelu(float x) {
	const float linear = -2.3022082f; // -2 √(2/π) / ln 2
	const float cubic = 0.044715f * linear;
	return x / (1 + power_of_two(x * (linear + cubic * x * x)));
}

// peak_of is the largest magnitude. It compares bits, in whose order a NaN is largest, so that one is never lost.
INLINE float peak_of(const float *row, size_t n) {
	int32_t largest = 0;
	for (size_t i = 0; i < n; i++) {
		int32_t bits;
		memcpy(&bits, &row[i], sizeof bits);
		bits &= INT32_MAX;
		largest = bits > largest ? bits : largest;
	}
	float peak;
	memcpy(&peak, &largest, sizeof peak);
	return peak;
}

INLINE void to_levels(const float *restrict row, size_t n, float inverse_step, uint8_t *restrict levels) {
	// Floats of this size have no fraction, so adding it rounds to a whole number, which lands in the lowest bits.
	const float whole = 0x1.8p23f + ZERO;
	for (size_t i = 0; i < n; i++) {
		float rounded = row[i] * inverse_step + whole;
		uint32_t bits;
		memcpy(&bits, &rounded, sizeof bits);
		levels[i] = (uint8_t)bits;
	}
}

INLINE void round_each(const struct rounding *r, size_t first, size_t end, float *restrict turned) {
	const float least_step = 1e-20f; // for a row of zeros
	const size_t width = r->width, depth = r->depth;
	for (size_t row = first; row < end; row++) {
		const float *x = r->rows + row * width;
		if (r->gelu_bias) {
			for (size_t i = 0; i < width; i++) turned[i] = gelu(x[i] + r->gelu_bias[i]) * r->factors[i];
		} else {
			for (size_t i = 0; i < width; i++) turned[i] = x[i] * r->factors[i];
		}
		for (size_t i = width; i < depth; i++) turned[i] = 0;
		for (size_t at = 0; at < depth; at += BLOCK) turn(turned + at);
		float step = peak_of(turned, depth) / (ZERO - 1) + least_step;
		to_levels(turned, depth, 1 / step, r->levels + row * depth);
		r->steps[row] = step;
	}
}

FOR_EACH_PROCESSOR(round_rows, (const struct rounding *r, size_t first, size_t end, float *turned), round_each(r, first, end, turned))
