// The 8-bit matrix product for AVX2, whose multipliers are the bottleneck. One multiplication gives sums of two
// products in 16 bits, and it takes a second one to widen them to 32. Our rows and weights are rounded so that the
// sums over a whole SPAN of channels fit 16 bits, which saves nearly all of the widening.
#include <immintrin.h>
#include <string.h>

#include "operators.h"

#define AVX2 __attribute__((target("avx2")))
#define INLINE static inline __attribute__((always_inline)) AVX2
#define UNROLLED _Pragma("GCC unroll 16")

// A tile of the result fills three quarters of the registers: ROWS rows, by a panel's two vectors of columns.
enum { ROWS = 6, LANES = 8, HALVES = PANEL / LANES, STEPS = SPAN / 4 };

// A panel's columns, ready for the registers. Those past the matrix's last are zero.
struct panel {
	const __m256i *weights;
	size_t first, columns;
	float steps[PANEL];
	// For each span, what takes the levels' offset of ZERO out of its sums. These may wrap around on the way, since
	// only what is left must fit.
	__m256i (*starts)[HALVES];
};

INLINE void load_panel(struct panel *panel, const struct product *p, size_t first) {
	panel->weights = (const __m256i *)(p->panels + first * p->depth);
	panel->first = first;
	panel->columns = p->columns - first < PANEL ? p->columns - first : PANEL;
	for (size_t i = 0; i < PANEL; i++) panel->steps[i] = i < panel->columns ? p->column_steps[first + i] : 0;
	const __m256i zeros = _mm256_set1_epi8((char)ZERO);
	for (size_t span = 0; span < p->depth / SPAN; span++) {
		UNROLLED for (int half = 0; half < HALVES; half++) {
			__m256i start = _mm256_setzero_si256();
			UNROLLED for (int step = 0; step < STEPS; step++) {
				__m256i weights = _mm256_loadu_si256(panel->weights + (span * STEPS + step) * HALVES + half);
				start = _mm256_sub_epi16(start, _mm256_maddubs_epi16(zeros, weights));
			}
			panel->starts[span][half] = start;
		}
	}
}

// add_step adds four channels of a row to its sums. Given intrinsics, GCC reorders them and runs out of registers.
INLINE void add_step(const uint8_t *levels, const __m256i weights[HALVES], __m256i sums[HALVES]) {
	__m256i four, products;
	__asm__("vbroadcastss %4, %2\n\t"
	        "vpmaddubsw %5, %2, %3\n\t"
	        "vpaddw %3, %0, %0\n\t"
	        "vpmaddubsw %6, %2, %3\n\t"
	        "vpaddw %3, %1, %1"
	        : "+x"(sums[0]), "+x"(sums[1]), "=&x"(four), "=&x"(products)
	        : "m"(*(const uint8_t(*)[4])levels), "x"(weights[0]), "x"(weights[1]));
}

INLINE void add_span(const uint8_t *const rows[ROWS], const struct panel *panel, size_t span, __m256i wide[ROWS][HALVES]) {
	__m256i narrow[ROWS][HALVES];
	UNROLLED for (int row = 0; row < ROWS; row++) {
		UNROLLED for (int half = 0; half < HALVES; half++) narrow[row][half] = panel->starts[span][half];
	}
	UNROLLED for (int step = 0; step < STEPS; step++) {
		const __m256i *at = panel->weights + (span * STEPS + step) * HALVES;
		__m256i weights[HALVES] = {_mm256_loadu_si256(at), _mm256_loadu_si256(at + 1)};
		UNROLLED for (int row = 0; row < ROWS; row++) add_step(rows[row] + span * SPAN + 4 * step, weights, narrow[row]);
	}
	const __m256i ones = _mm256_set1_epi16(1);
	UNROLLED for (int row = 0; row < ROWS; row++) {
		UNROLLED for (int half = 0; half < HALVES; half++) {
			wide[row][half] = _mm256_add_epi32(wide[row][half], _mm256_madd_epi16(narrow[row][half], ones));
			__asm__("" : "+m"(wide[row][half])); // there is no register left for it
		}
	}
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
		UNROLLED for (int half = 0; half < HALVES; half++) sums[i][half] = _mm256_setzero_si256();
	}
	for (size_t span = 0; span < p->depth / SPAN; span++) add_span(levels, panel, span, sums);
	UNROLLED for (int i = 0; i < ROWS; i++) write_row(panel, sums[i], p->steps[row[i]], p->out + row[i] * p->columns + panel->first);
}

AVX2 void multiply_with_avx2(const struct product *p, size_t first, size_t end) {
	__m256i starts[p->depth / SPAN][HALVES];
	struct panel panel = {.starts = starts};
	for (size_t column = 0; column < p->columns; column += PANEL) {
		load_panel(&panel, p, column);
		for (size_t top = first; top < end; top += ROWS) multiply_tile(p, &panel, top, end);
	}
}
