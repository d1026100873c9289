// The 8-bit matrix product for AMX, whose registers are tiles of 16 lines. One instruction multiplies a SPAN of channels
// of 16 rows by a panel. Applying the steps takes vector instructions, which run while the next sums are being made.
#include <sys/syscall.h>
#include <unistd.h>

#include "operators.h"
#include "strip_amd64.h"

// The instructions are spelt as bytes, since GCC before 11, which many clusters have, does not know them.
// An address is in rax, and the distance between a tile's lines in rdx.
#define AMX(prefix, rest, ...) __asm__ volatile(".byte 0xC4, 0xE2, " prefix ", " rest ::__VA_ARGS__)
#define LDTILECFG(from) AMX("0x78", "0x49, 0", "a"(from))
#define TILERELEASE() AMX("0x78", "0x49, 0xC0", )
#define TILEZERO(tile) AMX("0x7B", "0x49, 0xC0 + 8 * " #tile, )
#define MOVE(tile) "0x4B, 4 + 8 * " #tile ", 0x10"
#define TILELOADD(tile, from, stride) AMX("0x7B", MOVE(tile), "a"(from), "d"(stride))
#define TILELOADDT1(tile, from, stride) AMX("0x79", MOVE(tile), "a"(from), "d"(stride)) // spares the nearest cache
#define TILESTORED(tile, to, stride) AMX("0x7A", MOVE(tile), "a"(to), "d"(stride) : "memory")
#define TDPBUSD(sums, levels, weights) AMX("0x79 - 8 * " #weights, "0x5E, 0xC0 + 8 * " #sums " + " #levels, )

// A square of the result is two tiles by two. The other four tiles hold its rows and its panels.
enum { PANELS = 2, SIDE = 2 * TILE };

static const _Alignas(line) struct {
	uint8_t palette, reserved[15];
	uint16_t bytes[16];
	uint8_t lines[16];
} eight_tiles = {.palette = 1, .bytes = {64, 64, 64, 64, 64, 64, 64, 64}, .lines = {16, 16, 16, 16, 16, 16, 16, 16}};

// A backlog is the rows of a square whose sums have yet to be written out.
struct backlog {
	struct strip strip;
	size_t row, end;
	__m512i (*sums)[PANELS];
};

INLINE void write_rows(const struct product *p, struct backlog *b, size_t count) {
	for (; count && b->row < b->end; count--, b->row++, b->sums++) {
		for (int i = 0; i < PANELS; i++) {
			write_sums(p, &b->strip, i, b->row, _mm512_add_epi32((*b->sums)[i], b->strip.start[i]));
			__builtin_prefetch(p->out + b->row * p->columns + b->strip.first[i] + SIDE, 1, 2); // for the next strip
		}
	}
}

__attribute__((target("avx512f"))) void multiply_with_amx(const struct product *p, size_t first, size_t end) {
	const size_t depth = p->depth, spans = depth / SPAN, squares = (end - first + SIDE - 1) / SIDE;
	const size_t rows_a_span = (SIDE + spans - 1) / spans, lines_a_span = (SIDE + squares - 1) / squares;
	__m512i sums[SIDE][PANELS];
	struct backlog backlog = {0};
	LDTILECFG(&eight_tiles);
	for (size_t column = 0; column < p->columns; column += SIDE) {
		struct strip strip = strip_at(p, column, PANELS);
		for (size_t next = first; next < end; next += SIDE) {
			const size_t rows = end - next > TILE ? SIDE : TILE;
			const size_t top = next + rows < end ? next : end - rows; // where too few rows are left, some are done again
			const uint8_t *levels = p->levels + top * depth;
			TILEZERO(0);
			TILEZERO(1);
			TILEZERO(2);
			TILEZERO(3);
			for (size_t at = 0; at < depth; at += SPAN) {
				TILELOADDT1(4, levels + at, depth);
				TILELOADD(6, strip.weights[0] + at * PANEL, sizeof(line));
				TDPBUSD(0, 4, 6);
				TILELOADD(7, strip.weights[1] + at * PANEL, sizeof(line));
				TDPBUSD(1, 4, 7);
				if (rows == SIDE) {
					TILELOADDT1(5, levels + TILE * depth + at, depth);
					TDPBUSD(2, 5, 6);
					TDPBUSD(3, 5, 7);
				}
				for (size_t i = 0; i < lines_a_span; i++, strip.ahead += sizeof(line)) __builtin_prefetch(strip.ahead, 0, 2);
				write_rows(p, &backlog, rows_a_span);
			}
			TILESTORED(0, &sums[0][0], sizeof sums[0]);
			TILESTORED(1, &sums[0][1], sizeof sums[0]);
			TILESTORED(2, &sums[TILE][0], sizeof sums[0]);
			TILESTORED(3, &sums[TILE][1], sizeof sums[0]);
			backlog = (struct backlog){strip, next, top + rows, sums + (next - top)};
		}
	}
	write_rows(p, &backlog, SIDE);
	TILERELEASE();
}

// Linux lends the tiles only to a process that asks, and refuses where there are none.
int may_use_amx(void) {
#ifdef __linux__
	const int request = 0x1023, tile_data = 18; // ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA
	return syscall(SYS_arch_prctl, request, tile_data) == 0;
#else
	return 0;
#endif
}
