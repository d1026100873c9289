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
#ifdef __x86_64__
#define FOR_EACH_PROCESSOR(name, parameters, body)                                                                     \
	__attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,fma"))) static void name##_avx512 parameters { body; }   \
	__attribute__((target("avx2,fma"))) static void name##_avx2 parameters { body; }                                   \
	static void name##_plain parameters { body; }                                                                      \
	void(*name) parameters;                                                                                            \
	__attribute__((constructor)) static void name##_choose(void) {                                                     \
		__builtin_cpu_init();                                                                                          \
		name = name##_plain;                                                                                           \
		if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) name = name##_avx2;                       \
		if (__builtin_cpu_supports("avx512bw")) name = name##_avx512;                                                  \
	}
#else
#define FOR_EACH_PROCESSOR(name, parameters, body)  \
	static void name##_plain parameters { body; }   \
	void(*name) parameters = name##_plain;
#endif

// power_of_two is 2^x, to within 4 parts in a million. Beyond ±100 it stays at that of ±100.
INLINE float power_of_two(float x) {
	// A clamp on the bits, since GCC keeps comparisons of floats out of vectors.
	const int32_t hundred = 0x42C80000;
	int32_t bits;
	memcpy(&bits, &x, sizeof bits);
	int32_t magnitude = bits & INT32_MAX;
	bits = (bits & INT32_MIN) | (magnitude < hundred ? magnitude : hundred);
	memcpy(&x, &bits, sizeof x);

	// Floats of this size have no fraction, so adding it rounds x to a whole number, which lands in the lowest bits.
	const float whole = 0x1.8p23f + 127;
	float rounded = x + whole;
	float f = x - (rounded - whole);
	uint32_t exponent;
	memcpy(&exponent, &rounded, sizeof exponent);
	exponent <<= 23;
	float power;
	memcpy(&power, &exponent, sizeof power);
	// 2^f, for f between -0.5 and 0.5, by the first terms of its series.
	float series = fmaf(f, 0.00133336f, 0.00961813f);
	series = fmaf(f, series, 0.05550411f);
	series = fmaf(f, series, 0.24022651f);
	series = fmaf(f, series, 0.69314718f);
	return power * fmaf(f, series, 1);
}
