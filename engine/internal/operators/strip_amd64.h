// What the products for VNNI and for AMX share. Both take a matrix a strip of panels at a time.
#include <immintrin.h>

#define INLINE static inline __attribute__((always_inline, target("avx512f")))

enum { MOST_PANELS = 4 };

// A strip's columns, ready for the registers.
struct strip {
	const int8_t *weights[MOST_PANELS];
	size_t first[MOST_PANELS];
	__mmask16 inside[MOST_PANELS]; // the columns that the matrix has
	__m512 steps[MOST_PANELS];
	__m512i start[MOST_PANELS]; // takes out what the levels' offset of ZERO adds to a sum
	// The weights come from main memory. So that no strip waits for its own, the one before fetches them, from here on.
	const int8_t *ahead;
};

INLINE struct strip strip_at(const struct product *p, size_t column, int panels) {
	struct strip s;
	s.ahead = p->panels + (column + panels * PANEL) * p->depth;
	for (int i = 0; i < panels; i++) {
		size_t first = column + i * PANEL < p->columns ? column + i * PANEL : column; // past the end, the first is done again
		size_t left = p->columns - first;
		s.first[i] = first;
		s.weights[i] = p->panels + first * p->depth;
		s.inside[i] = left < PANEL ? (1 << left) - 1 : 0xFFFF;
		s.steps[i] = _mm512_maskz_loadu_ps(s.inside[i], p->column_steps + first);
		__m512i sums = _mm512_cvtps_epi32(_mm512_maskz_loadu_ps(s.inside[i], p->column_sums + first));
		s.start[i] = _mm512_mullo_epi32(sums, _mm512_set1_epi32(-ZERO));
	}
	return s;
}

// write_sums turns one row's sums for one of the strip's panels into values.
INLINE void write_sums(const struct product *p, const struct strip *s, int panel, size_t row, __m512i sums) {
	__m512 values = _mm512_mul_ps(_mm512_mul_ps(_mm512_cvtepi32_ps(sums), s->steps[panel]), _mm512_set1_ps(p->steps[row]));
	_mm512_mask_storeu_ps(p->out + row * p->columns + s->first[panel], s->inside[panel], values);
}
