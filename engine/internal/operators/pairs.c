// The 16-bit matrix product of attention, one tile at a time. Every version gives the same sums.
#include "operators.h"
#include "vector.h"

static void multiply_plainly(line *down, line *across, size_t depth, line *out) {
	memset(out, 0, TILE * sizeof(line));
	for (size_t at = 0; at < depth; at++) {
		for (int row = 0; row < TILE; row++) {
			int16_t low = down[at][row], high = down[at][row] >> 16;
			for (int i = 0; i < TILE; i++) out[row][i] += low * (int16_t)across[at][i] + high * (across[at][i] >> 16);
		}
	}
}

void (*multiply_pairs)(line *down, line *across, size_t depth, line *out) = multiply_plainly;

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) static void multiply_by_avx2(line *down, line *across, size_t depth, line *out) {
	enum { ROWS = 4, HALVES = 2 }; // as much of the tile as the registers hold
	for (int top = 0; top < TILE; top += ROWS) {
		__m256i sums[ROWS * HALVES];
		UNROLLED for (int i = 0; i < ROWS * HALVES; i++) sums[i] = _mm256_setzero_si256();
		for (size_t at = 0; at < depth; at++) {
			UNROLLED for (int i = 0; i < ROWS * HALVES; i++) {
				__m256i products = _mm256_madd_epi16(_mm256_set1_epi32(down[at][top + i / HALVES]), ((__m256i *)across[at])[i % HALVES]);
				__asm__("vpaddd %1, %0, %0" : "+x"(sums[i]) : "x"(products)); // given the intrinsic, GCC copies each sum
			}
		}
		UNROLLED for (int i = 0; i < ROWS * HALVES; i++) ((__m256i *)out[top])[i] = sums[i];
	}
}

__attribute__((target("avx512f,avx512vnni"))) static void multiply_by_vnni(line *down, line *across, size_t depth, line *out) {
	__m512i sums[TILE];
	UNROLLED for (int row = 0; row < TILE; row++) sums[row] = _mm512_setzero_si512();
	for (size_t at = 0; at < depth; at++) {
		__m512i lanes = _mm512_load_si512(across[at]);
		UNROLLED for (int row = 0; row < TILE; row++) __asm__("vpdpwssd %2%{1to16%}, %1, %0" : "+v"(sums[row]) : "v"(lanes), "m"(down[at][row]));
	}
	UNROLLED for (int row = 0; row < TILE; row++) _mm512_store_si512(out[row], sums[row]);
}

__attribute__((constructor)) static void choose(void) {
	__builtin_cpu_init();
	if (__builtin_cpu_supports("avx2")) multiply_pairs = multiply_by_avx2;
	if (__builtin_cpu_supports("avx512vnni")) multiply_pairs = multiply_by_vnni;
}
#endif
