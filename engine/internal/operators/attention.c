// Attention for one head, with both matrix products in 16-bit whole numbers. Processors multiply those twice as fast
// as floats, and their sums are exact, so the order in which a processor adds them does not show.
//
// Each query has a lane of the vectors to itself, so that the softmax has no sum across lanes.
#include <stdlib.h>

#include "operators.h"
#include "vector.h"

// FULL is the level of a value's peak, or of a query's whole attention. The product of two leaves a bit to spare in 32.
enum { FULL = 32000 };

typedef int16_t level __attribute__((may_alias));

// A workspace holds a head's keys and values as levels, in strips of TILE lanes, and what TILE queries at a time need.
struct workspace {
	size_t channel_pairs, key_pairs;
	float peak_level; // of a key's channel, or of a query: the most at which no score can overflow
	line *keys;       // a key in each lane, and a line for each pair of channels
	line *queries;    // likewise
	line *values;     // a channel in each lane, and a line for each pair of keys
	line *scores;     // a query in each lane, and a line for each key
	line *shares;     // the same after the softmax, with a line for each pair of keys
	// These are by channel. A factor turns a float into a level, and a step turns a level, or a sum of them, back.
	float *key_factors, *key_steps, *value_factors, *value_steps;
	float *zeros;
	level *rows;    // TILE keys or queries, before they are put in lanes
	int32_t *spare; // of the same size
};

INLINE size_t strips(size_t n) { return (n + TILE - 1) / TILE; }

// level_of rounds x × factor to a whole number, which is in the lowest 16 bits of the result.
INLINE uint32_t level_of(float x, float factor) { return bits_of(fmaf(x, factor, WHOLE)); }

INLINE int32_t pair_of(uint32_t first, uint32_t second) { return (first & 0xFFFF) | second << 16; }

// LEAST stands in for the peak of what is all zeros.
#define LEAST 1e-12f

// find_peaks gives each channel's largest magnitude among the keys or the values.
INLINE void find_peaks(const struct head *h, const float *rows, float *restrict peaks) {
	for (size_t i = 0; i < h->width; i++) peaks[i] = LEAST;
	for (const float *row = rows; row < rows + h->keys * h->stride; row += h->stride) {
		for (size_t i = 0; i < h->width; i++) peaks[i] = float_of(larger(bits_of(peaks[i]), magnitude_of(row[i])));
	}
}

INLINE void choose_steps(const struct head *h, const struct workspace *w) {
	find_peaks(h, h->key, w->key_steps);
	find_peaks(h, h->value, w->value_steps);
	for (size_t i = 0; i < h->width; i++) {
		w->key_factors[i] = w->peak_level / w->key_steps[i];
		w->key_steps[i] /= w->peak_level;
		w->value_factors[i] = FULL / w->value_steps[i];
		w->value_steps[i] /= FULL * FULL;
	}
}

// put_in_lanes turns the workspace's rows into a strip. Four perfect shuffles transpose 16 rows of any length.
INLINE void put_in_lanes(const struct workspace *w, line *strip) {
	const size_t half = TILE / 2 * w->channel_pairs;
	const int32_t *from = (int32_t *)w->rows;
	for (int pass = 0; pass < 4; pass++) {
		int32_t *restrict to = pass % 2 ? *strip : w->spare;
		for (size_t i = 0; i < half; i++) {
			to[2 * i] = from[i];
			to[2 * i + 1] = from[half + i];
		}
		from = to;
	}
}

INLINE level *row_of(const struct workspace *w, size_t lane) { return w->rows + lane * 2 * w->channel_pairs; }

INLINE void round_keys(const struct head *h, const struct workspace *w) {
	for (size_t key = 0; key < h->keys; key++) {
		const float *x = h->key + key * h->stride;
		level *restrict row = row_of(w, key % TILE);
		for (size_t i = 0; i < h->width; i++) row[i] = level_of(x[i], w->key_factors[i]);
		if (key % TILE == TILE - 1 || key == h->keys - 1) put_in_lanes(w, w->keys + key / TILE * w->channel_pairs);
	}
}

// round_queries takes in the keys' steps, and gives each query a step of its own, so that none depends on the others.
INLINE void round_queries(const struct head *h, const struct workspace *w, const float *rows, size_t count, float steps[TILE]) {
	for (size_t lane = 0; lane < count; lane++) {
		const float *x = rows + lane * h->stride;
		int32_t peak = bits_of(LEAST);
		for (size_t i = 0; i < h->width; i++) peak = larger(peak, magnitude_of((x[i] + h->query_bias[i]) * w->key_steps[i]));
		steps[lane] = float_of(peak) / w->peak_level;
	}
	for (size_t lane = 0; lane < count; lane++) {
		const float *x = rows + lane * h->stride, factor = 1 / steps[lane];
		level *restrict row = row_of(w, lane);
		for (size_t i = 0; i < h->width; i++) row[i] = level_of((x[i] + h->query_bias[i]) * w->key_steps[i], factor);
	}
	put_in_lanes(w, w->queries);
}

INLINE void round_values(const struct head *h, const struct workspace *w) {
	for (size_t key = 0; key < h->keys; key += 2) {
		const float *first = h->value + key * h->stride, *second = key + 1 < h->keys ? first + h->stride : w->zeros;
		for (size_t left = 0; left < h->width; left += TILE) {
			int32_t *restrict out = w->values[left / TILE * w->key_pairs + key / 2];
			const float *factors = w->value_factors + left;
			FOR_LANES(i, h->width - left, out[i] = pair_of(level_of(first[left + i], factors[i]), level_of(second[left + i], factors[i])));
		}
	}
}

// next_heads_line is the line of each row that a strip of queries fetches for the next head, whose rows lie too far apart
// for the processor to guess. A head of 64 channels has four lines in each input.
INLINE const float *next_heads_line(const struct head *h, size_t strip) {
	const float *inputs[] = {h->key, h->value, h->query};
	return inputs[strip % 3] + h->width + strip / 3 * TILE;
}

// soften turns a strip's scores into shares, which add up to FULL in each lane.
INLINE void soften(const struct head *h, const struct workspace *w, size_t strip, const float query_steps[TILE]) {
	line *restrict scores = w->scores, *restrict shares = w->shares;
	const size_t keys = h->keys;
	const float scale = 1.44269504f / sqrtf(h->width); // with log₂ e
	float steps[TILE];
	for (int i = 0; i < TILE; i++) steps[i] = query_steps[i] * scale;
	line highest;
	memcpy(highest, scores[0], sizeof highest);
	for (size_t key = 1; key < keys; key++) {
		ROLLED for (int i = 0; i < TILE; i++) highest[i] = larger(highest[i], scores[key][i]);
	}
	float totals[TILE] = {0};
	const float *ahead = next_heads_line(h, strip);
	ROLLED for (size_t key = 0; key < keys; key++) {
		__builtin_prefetch(ahead + key * h->stride, 0, 2);
		ROLLED for (int i = 0; i < TILE; i++) {
			float weight = power_of_two((scores[key][i] - highest[i]) * steps[i]);
			totals[i] += weight;
			scores[key][i] = bits_of(weight);
		}
	}
	for (int i = 0; i < TILE; i++) totals[i] = FULL / totals[i];
	for (size_t pair = 0; pair < w->key_pairs; pair++) {
		ROLLED for (int i = 0; i < TILE; i++) {
			shares[pair][i] = pair_of(level_of(float_of(scores[2 * pair][i]), totals[i]), level_of(float_of(scores[2 * pair + 1][i]), totals[i]));
		}
	}
}

// attend_from does the queries from first on, as far as the lanes reach.
INLINE void attend_from(const struct head *h, const struct workspace *w, size_t first) {
	const size_t count = h->queries - first < TILE ? h->queries - first : TILE;
	float steps[TILE] = {0};
	round_queries(h, w, h->query + first * h->stride, count, steps);
	for (size_t key = 0; key < h->keys; key += TILE) {
		multiply_pairs(w->keys + key / TILE * w->channel_pairs, w->queries, w->channel_pairs, w->scores + key);
	}
	soften(h, w, first / TILE, steps);
	for (size_t left = 0; left < h->width; left += TILE) {
		_Alignas(sizeof(line)) line sums[TILE];
		multiply_pairs(w->shares, w->values + left / TILE * w->key_pairs, w->key_pairs, sums);
		for (size_t row = 0; row < count; row++) {
			float *restrict out = h->out + (first + row) * h->stride + left;
			const float spoilt = 0 * steps[row]; // levels cannot be NaN, so this passes on one from a query or a key
			FOR_LANES(i, h->width - left, out[i] = fmaf(sums[row][i], w->value_steps[left + i], h->value_bias[left + i]) + spoilt);
		}
	}
}

// take hands out the next lines of some room.
INLINE void *take(line **room, size_t lines) { return (*room += lines) - lines; }

INLINE int attend_all(const struct head *h) {
	struct workspace w = {.channel_pairs = (h->width + 1) / 2, .key_pairs = (h->keys + 1) / 2, .peak_level = FULL / sqrtf(h->width)};
	const size_t keys = strips(h->keys) * w.channel_pairs;
	const size_t channels = strips(h->width), values = channels * w.key_pairs, scores = strips(h->keys) * TILE;
	const size_t bytes = (3 * w.channel_pairs + keys + values + scores + w.key_pairs + 5 * channels) * sizeof(line);
	line *all = aligned_alloc(sizeof(line), bytes), *room = all;
	if (!all) return 0;
	memset(all, 0, bytes); // for the lanes that are left over
	w.queries = take(&room, w.channel_pairs);
	w.keys = take(&room, keys);
	w.values = take(&room, values);
	w.scores = take(&room, scores);
	w.shares = take(&room, w.key_pairs);
	w.key_steps = take(&room, channels);
	w.key_factors = take(&room, channels);
	w.value_factors = take(&room, channels);
	w.value_steps = take(&room, channels);
	w.zeros = take(&room, channels);
	w.rows = take(&room, w.channel_pairs);
	w.spare = take(&room, w.channel_pairs);

	choose_steps(h, &w);
	round_keys(h, &w);
	round_values(h, &w);
	for (size_t first = 0; first < h->queries; first += TILE) attend_from(h, &w, first);
	free(all);
	return 1;
}

FOR_EACH_PROCESSOR(attend, (const struct head *h, int *done), *done = attend_all(h))
