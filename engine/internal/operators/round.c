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
	UNROLLED for (int apart = 1; apart < VECTORS; apart *= 2) {
		UNROLLED for (int i = 0; i < VECTORS; i++) {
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
	return x / (1 + power_of_two(x * fmaf(cubic, x * x, linear)));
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

// longest_group is the greatest length among a row's groups. Each span has two, which take turns at pairs of channels.
INLINE float longest_group(const float *row, size_t n) {
	float most = 0;
	for (const vector *v = (const vector *)row; v < (const vector *)(row + n); v += SPAN / LANES) {
		vector squares = {0};
		UNROLLED for (int i = 0; i < SPAN / LANES; i++) squares += v[i] * v[i];
		UNROLLED for (int i = 0; i < 4; i += 2) {
			float group = (squares[i] + squares[i + 4]) + (squares[i + 1] + squares[i + 5]);
			most = group > most ? group : most;
		}
	}
	return sqrtf(most);
}

// step_for is the finest step at which a row's levels fit 8 bits, and none of their groups is too long.
INLINE float step_for(const float *row, size_t n) {
	const float least_step = 1e-20f;            // for a row of zeros
	const float rounding = sqrtf(SPAN / 2) / 2; // each of a group's levels may be rounded up by a half
	float by_peak = peak_of(row, n) / (ZERO - 1);
	float by_group = longest_group(row, n) / (LONGEST_INPUT - rounding);
	return (by_group > by_peak ? by_group : by_peak) + least_step;
}

INLINE void to_levels(const float *restrict row, size_t n, float inverse_step, uint8_t *restrict levels) {
	// Floats of this size have no fraction, so adding it rounds to a whole number, which lands in the lowest bits.
	const float whole = 0x1.8p23f + ZERO;
	for (size_t i = 0; i < n; i++) {
		float rounded = fmaf(row[i], inverse_step, whole);
		uint32_t bits;
		memcpy(&bits, &rounded, sizeof bits);
		levels[i] = (uint8_t)bits;
	}
}

INLINE void round_each(const struct rounding *r, size_t first, size_t end, float *restrict turned) {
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
		float step = step_for(turned, depth);
		to_levels(turned, depth, 1 / step, r->levels + row * depth);
		r->steps[row] = step;
	}
}

FOR_EACH_PROCESSOR(round_rows, (const struct rounding *r, size_t first, size_t end, float *turned), round_each(r, first, end, turned))
