package tokens

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// compose gives Unicode's normal form C. Package norm cuts a run of over 30 combining marks with a joiner, as the
// reference does not, and "glitch" text has such runs.
func compose(s string) string {
	if plain := norm.NFC.String(s); !strings.Contains(plain, norm.GraphemeJoiner) {
		return plain
	}
	class := func(r rune) uint8 { return norm.NFD.PropertiesString(string(r)).CCC() }
	var runes []rune
	for _, r := range s {
		runes = append(runes, []rune(norm.NFD.String(string(r)))...)
	}
	for from, to := 0, 0; from < len(runes); from = to + 1 {
		for to = from; to < len(runes) && class(runes[to]) > 0; {
			to++
		}
		slices.SortStableFunc(runes[from:to], func(a, b rune) int { return cmp.Compare(class(a), class(b)) })
	}
	var out []rune
	base := -1
	for _, r := range runes {
		// A mark reaches its base unless one of its own class lies between.
		if last := len(out) - 1; base >= 0 && (base == last || class(out[last]) < class(r)) {
			if joined := []rune(norm.NFC.String(string([]rune{out[base], r}))); len(joined) == 1 {
				out[base] = joined[0]
				continue
			}
		}
		if class(r) == 0 {
			base = len(out)
		}
		out = append(out, r)
	}
	return string(out)
}
