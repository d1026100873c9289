// Layer normalisation, together with the residual sum that comes before it.
#include "operators.h"
#include "vector.h"

enum { LANES = 32 };

// mean_power is the mean of (x - centre), or of its square. Each lane has a sum of its own until the end.
INLINE float mean_power(const float *x, size_t n, float centre, int squared) {
	float sums[LANES] = {0};
	size_t whole = n / LANES * LANES;
	for (size_t at = 0; at < whole; at += LANES) {
		for (int lane = 0; lane < LANES; lane++) {
			float off = x[at + lane] - centre;
			sums[lane] += squared ? off * off : off;
		}
	}
	float sum = 0;
	for (int lane = 0; lane < LANES; lane++) sum += sums[lane];
	for (size_t i = whole; i < n; i++) sum += squared ? (x[i] - centre) * (x[i] - centre) : x[i] - centre;
	return sum / n;
}

INLINE void normalise_each(const struct norm *n, size_t first, size_t end) {
	const size_t width = n->width;
	for (size_t at = first * width; at < end * width; at += width) {
		const float *x = n->rows + at;
		if (n->skip) {
			for (size_t i = 0; i < width; i++) n->sums[at + i] = n->skip[at + i] + (x[i] + n->bias[i]);
			x = n->sums + at;
		}
		float mean = mean_power(x, width, 0, 0);
		float factor = 1 / sqrtf(mean_power(x, width, mean, 1) + n->epsilon);
		for (size_t i = 0; i < width; i++) n->out[at + i] = fmaf((x[i] - mean) * factor, n->scale[i], n->shift[i]);
	}
}

FOR_EACH_PROCESSOR(normalise_rows, (const struct norm *n, size_t first, size_t end), normalise_each(n, first, end))
