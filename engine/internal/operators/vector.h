// What the operators in plain C share. The compiler turns their loops into vector instructions.
//
// Rounding to 8 bits blows a difference in the last bit up into one of a whole level. So these operators give the same
// bits on every processor: sums have a fixed order, and a product is fused with a sum only where fmaf says so.
#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF // GCC is told so by -std=c11
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define ROLLED _Pragma("GCC unroll 4") // a loop over 16 lanes is made vectors first, and unrolled afterwards

// FOR_EACH_PROCESSOR defines a function whose body is compiled for each width of registers, and runs in the widest.
// There, WIDE says whether a register holds 16 floats.
#define VERSION(name, parameters, body, wide) static void name parameters { enum { WIDE = wide }; body; }
#ifdef __x86_64__
#define FOR_EACH_PROCESSOR(name, parameters, body)                                                                     \
	__attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,fma"))) VERSION(name##_avx512, parameters, body, 1)      \
	__attribute__((target("avx2,fma"))) VERSION(name##_avx2, parameters, body, 0)                                      \
	VERSION(name##_plain, parameters, body, 0)                                                                         \
	void(*name) parameters;                                                                                            \
	__attribute__((constructor)) static void name##_choose(void) {                                                     \
		__builtin_cpu_init();                                                                                          \
		name = name##_plain;                                                                                           \
		if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) name = name##_avx2;                       \
		if (__builtin_cpu_supports("avx512bw")) name = name##_avx512;                                                  \
	}
#else
#define FOR_EACH_PROCESSOR(name, parameters, body) \
	VERSION(name##_plain, parameters, body, 0)     \
	void(*name) parameters = name##_plain;
#endif

// FOR_LANES does a step for each i below n, or below 16 if that is less. The full count is a case of its own, so that it
// is compiled to one vector with no loop around it.
#define FOR_LANES(i, n, step)                        \
	if ((n) >= 16) {                                 \
		ROLLED for (int i = 0; i < 16; i++) step;    \
	} else {                                         \
		for (size_t i = 0; i < (n); i++) step;       \
	}

// Floats of this size have no fraction, so adding it rounds to a whole number, which lands in the lowest bits.
#define WHOLE 0x1.8p23f

INLINE uint32_t bits_of(float x) {
	uint32_t bits;
	memcpy(&bits, &x, sizeof bits);
	return bits;
}

INLINE float float_of(uint32_t bits) {
	float x;
	memcpy(&x, &bits, sizeof x);
	return x;
}

// magnitude_of is the bits of |x|. In their order a NaN is largest, so a search for a peak never loses one.
INLINE int32_t magnitude_of(float x) { return bits_of(x) & INT32_MAX; }

INLINE int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }

// power_of_two is 2^x, to within 4 parts in a million. Beyond ±100 it stays at that of ±100.
INLINE float power_of_two(float x) {
	// A clamp on the bits, since GCC keeps comparisons of floats out of vectors.
	const int32_t hundred = bits_of(100), magnitude = magnitude_of(x);
	x = float_of((bits_of(x) & INT32_MIN) | (magnitude < hundred ? magnitude : hundred));

	const float whole = WHOLE + 127;
	float rounded = x + whole;
	float f = x - (rounded - whole);
	float power = float_of(bits_of(rounded) << 23);
	// 2^f, for f between -0.5 and 0.5, by the first terms of its series.
	float series = fmaf(f, 0.00133336f, 0.00961813f);
	series = fmaf(f, series, 0.05550411f);
	series = fmaf(f, series, 0.24022651f);
	series = fmaf(f, series, 0.69314718f);
	return power * fmaf(f, series, 1);
}
