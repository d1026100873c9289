// The 8-bit matrix product for AVX-512 with VNNI, in which one instruction adds four channels to a whole panel's sums.
// The runtime's own kernel multiplies as fast, but needs two more passes over the result to apply the steps.
#include <string.h>

#include "operators.h"
#include "strip_amd64.h"

#define VNNI __attribute__((target("avx512f,avx512vnni")))
#define UNROLLED _Pragma("GCC unroll 8")

// A tile of the result fills three quarters of the registers: ROWS rows, by a strip of PANELS panels.
enum { ROWS = 6, PANELS = 4 };

// Each tile fetches as many bytes of the next strip as this many columns have.
enum { AHEAD = 2 };

INLINE void sum_tile(const uint8_t *const rows[ROWS], const struct strip *s, size_t depth, __m512i sums[ROWS][PANELS]) {
	for (size_t at = 0; at < depth; at += 4) {
		__builtin_prefetch(s->ahead + at * AHEAD, 0, 2);
		__m512i weights[PANELS];
		UNROLLED for (int i = 0; i < PANELS; i++) weights[i] = _mm512_loadu_si512(s->weights[i] + at * PANEL);
		UNROLLED for (int row = 0; row < ROWS; row++) {
			int32_t four;
			memcpy(&four, rows[row] + at, sizeof four);
			__m512i levels = _mm512_set1_epi32(four);
			// Given the intrinsic, GCC copies each sum to another register and back.
			UNROLLED for (int i = 0; i < PANELS; i++) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[row][i]) : "v"(levels), "v"(weights[i]));
		}
	}
}

INLINE void multiply_tile(const struct product *p, const struct strip *s, size_t top, size_t end) {
	size_t row[ROWS];
	const uint8_t *levels[ROWS];
	__m512i sums[ROWS][PANELS];
	UNROLLED for (int r = 0; r < ROWS; r++) {
		row[r] = top + r < end ? top + r : end - 1; // where too few rows are left, the last is done again
		levels[r] = p->levels + row[r] * p->depth;
		UNROLLED for (int i = 0; i < PANELS; i++) {
			__builtin_prefetch(p->out + row[r] * p->columns + s->first[i], 1);
			sums[r][i] = s->start[i];
		}
	}
	sum_tile(levels, s, p->depth, sums);
	UNROLLED for (int r = 0; r < ROWS; r++) {
		UNROLLED for (int i = 0; i < PANELS; i++) write_sums(p, s, i, row[r], sums[r][i]);
	}
}

VNNI void multiply_with_vnni(const struct product *p, size_t first, size_t end) {
	for (size_t column = 0; column < p->columns; column += PANELS * PANEL) {
		struct strip strip = strip_at(p, column, PANELS);
		for (size_t top = first; top < end; top += ROWS, strip.ahead += AHEAD * p->depth) multiply_tile(p, &strip, top, end);
	}
}
