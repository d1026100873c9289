// The 8-bit matrix product for AVX2, whose multipliers are the bottleneck. One multiplication gives sums of two
// products in 16 bits, and a second one widens them to 32. The runtime's own kernel widens after each of the first
// kind. Our weights are rounded so that four products fit 16 bits, which saves every other widening.
#include <immintrin.h>
#include <string.h>

#include "operators.h"

#define AVX2 __attribute__((target("avx2")))
#define INLINE static inline __attribute__((always_inline)) AVX2
#define UNROLLED _Pragma("GCC unroll 4")

// A tile of the result fills half of the registers: ROWS rows, by a panel's two vectors of columns.
enum { ROWS = 4, LANES = 8, HALVES = PANEL / LANES };

// broadcast repeats four of a row's levels, once for each column of a vector.
INLINE __m256i broadcast(const uint8_t *levels) {
	int32_t four;
	memcpy(&four, levels, sizeof four);
	return _mm256_set1_epi32(four);
}

INLINE void sum_tile(const uint8_t *const rows[ROWS], const __m256i *weights, size_t depth, __m256i sums[ROWS][HALVES]) {
	const __m256i ones = _mm256_set1_epi16(1);
	for (size_t at = 0; at < depth; at += 8, weights += 2 * HALVES) {
		UNROLLED for (int row = 0; row < ROWS; row++) {
			__m256i early = broadcast(rows[row] + at);
			__m256i late = broadcast(rows[row] + at + 4);
			UNROLLED for (int half = 0; half < HALVES; half++) {
				__m256i a = _mm256_maddubs_epi16(early, _mm256_loadu_si256(weights + half));
				__m256i b = _mm256_maddubs_epi16(late, _mm256_loadu_si256(weights + HALVES + half));
				__m256i wide = _mm256_madd_epi16(_mm256_add_epi16(a, b), ones);
				sums[row][half] = _mm256_add_epi32(sums[row][half], wide);
				__asm__("" : "+x"(sums[row][half])); // or GCC puts the additions off, and runs out of registers
			}
		}
	}
}

// A panel's columns, ready for the registers. Those past the matrix's last are zero.
struct panel {
	const __m256i *weights;
	size_t first, columns;
	float steps[PANEL];
	int32_t start[PANEL]; // takes out what the levels' offset of ZERO adds to a sum
};

INLINE struct panel panel_at(const struct product *p, size_t first) {
	size_t left = p->columns - first;
	struct panel panel = {(const __m256i *)(p->panels + first * p->depth), first, left < PANEL ? left : PANEL};
	for (size_t i = 0; i < panel.columns; i++) {
		panel.steps[i] = p->column_steps[first + i];
		panel.start[i] = -ZERO * (int32_t)p->column_sums[first + i];
	}
	return panel;
}

INLINE void write_row(const struct panel *panel, const __m256i sums[HALVES], float step, float *out) {
	float partial[PANEL];
	float *to = panel->columns == PANEL ? out : partial;
	UNROLLED for (int half = 0; half < HALVES; half++) {
		__m256 values = _mm256_mul_ps(_mm256_cvtepi32_ps(sums[half]), _mm256_loadu_ps(panel->steps + half * LANES));
		_mm256_storeu_ps(to + half * LANES, _mm256_mul_ps(values, _mm256_set1_ps(step)));
	}
	if (to == partial) memcpy(out, partial, panel->columns * sizeof(float));
}

INLINE void multiply_tile(const struct product *p, const struct panel *panel, size_t top, size_t end) {
	size_t row[ROWS];
	const uint8_t *levels[ROWS];
	__m256i sums[ROWS][HALVES];
	UNROLLED for (int i = 0; i < ROWS; i++) {
		row[i] = top + i < end ? top + i : end - 1; // where too few rows are left, the last is done again
		levels[i] = p->levels + row[i] * p->depth;
		__builtin_prefetch(p->out + row[i] * p->columns + panel->first, 1);
		UNROLLED for (int half = 0; half < HALVES; half++) sums[i][half] = _mm256_loadu_si256((const __m256i *)panel->start + half);
	}
	sum_tile(levels, panel->weights, p->depth, sums);
	UNROLLED for (int i = 0; i < ROWS; i++) write_row(panel, sums[i], p->steps[row[i]], p->out + row[i] * p->columns + panel->first);
}

AVX2 void multiply_with_avx2(const struct product *p, size_t first, size_t end) {
	for (size_t column = 0; column < p->columns; column += PANEL) {
		struct panel panel = panel_at(p, column);
		for (size_t top = first; top < end; top += ROWS) multiply_tile(p, &panel, top, end);
	}
}
