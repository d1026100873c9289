// Attention for one head. Each query has a lane of the vectors to itself, so that no sum runs across lanes, and both
// matrix products and the softmax work on whole vectors.
#include <stdlib.h>

#include "operators.h"
#include "vector.h"

// A tile of a product is ROWS rows of LANES queries.
enum { LANES = 16, ROWS = 6 };

typedef float lanes[LANES];

// multiply sets out[row] to the sum over i of matrix[row × down + i × along] × in[i]. It goes on to the end of a tile,
// so matrix and out need room for ROWS more rows.
INLINE void multiply(const float *matrix, size_t rows, size_t down, size_t along, lanes *in, size_t depth, lanes *out) {
	for (size_t top = 0; top < rows; top += ROWS) {
		lanes sums[ROWS] = {{0}};
		for (size_t i = 0; i < depth; i++) {
			UNROLLED for (int row = 0; row < ROWS; row++) {
				float factor = matrix[(top + row) * down + i * along];
				ROLLED for (int lane = 0; lane < LANES; lane++) sums[row][lane] = fmaf(factor, in[i][lane], sums[row][lane]);
			}
		}
		UNROLLED for (int row = 0; row < ROWS; row++) {
			ROLLED for (int lane = 0; lane < LANES; lane++) out[top + row][lane] = sums[row][lane];
		}
	}
}

// exponentiate is a softmax in base 2 of each lane, but for the division by the totals, which it leaves to the caller.
INLINE void exponentiate(lanes *restrict scores, size_t keys, float *restrict totals) {
	lanes highest;
	memcpy(highest, scores[0], sizeof highest);
	for (size_t key = 1; key < keys; key++) {
		ROLLED for (int lane = 0; lane < LANES; lane++) highest[lane] = scores[key][lane] > highest[lane] ? scores[key][lane] : highest[lane];
	}
	memset(totals, 0, sizeof(lanes));
	for (size_t key = 0; key < keys; key++) {
		ROLLED for (int lane = 0; lane < LANES; lane++) {
			scores[key][lane] = power_of_two(scores[key][lane] - highest[lane]);
			totals[lane] += scores[key][lane];
		}
	}
}

// A workspace holds a head's keys and values side by side, where the caches keep them, and what LANES queries need.
struct workspace {
	lanes *channels; // first the queries', and then those of what they gather
	lanes *scores;
	float *keys, *values;
};

// attend_from does the queries from first on, as far as the lanes reach.
INLINE void attend_from(const struct head *h, const struct workspace *w, size_t first) {
	const float scale = 1.44269504f / sqrtf(h->width); // with log₂ e
	const size_t count = h->queries - first < LANES ? h->queries - first : LANES;
	for (size_t lane = 0; lane < LANES; lane++) {
		const float *query = h->query + (first + lane % count) * h->stride;
		for (size_t i = 0; i < h->width; i++) w->channels[i][lane] = (query[i] + h->query_bias[i]) * scale;
	}
	lanes totals;
	multiply(w->keys, h->keys, h->width, 1, w->channels, h->width, w->scores);
	exponentiate(w->scores, h->keys, totals);
	multiply(w->values, h->width, 1, h->width, w->scores, h->keys, w->channels);
	for (size_t lane = 0; lane < count; lane++) {
		float *out = h->out + (first + lane) * h->stride;
		float share = 1 / totals[lane];
		for (size_t i = 0; i < h->width; i++) out[i] = fmaf(w->channels[i][lane], share, h->value_bias[i]);
	}
}

INLINE int attend_all(const struct head *h) {
	const size_t keys = h->keys + ROWS, width = h->width;
	const size_t matrix = keys * width, vectors = width + ROWS + keys;
	lanes *room = aligned_alloc(sizeof(lanes), (vectors + 2 * matrix / LANES + 1) * sizeof(lanes));
	if (!room) return 0;
	struct workspace w = {room, room + width + ROWS, (float *)(room + vectors), (float *)(room + vectors) + matrix};
	for (size_t key = 0; key < keys; key++) {
		size_t from = key % h->keys * h->stride;
		memcpy(w.keys + key * width, h->key + from, width * sizeof(float));
		memcpy(w.values + key * width, h->value + from, width * sizeof(float));
	}
	for (size_t first = 0; first < h->queries; first += LANES) attend_from(h, &w, first);
	free(room);
	return 1;
}

FOR_EACH_PROCESSOR(attend, (const struct head *h, int *done), *done = attend_all(h))
