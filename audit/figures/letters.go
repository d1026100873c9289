package figures

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

const longestName = 60

// CheckName says why a run's name cannot be drawn as it is written, if it cannot.
func CheckName(name string) error {
	if strings.TrimSpace(name) == "" {
		return errors.New("it is blank")
	}
	if utf8.RuneCountInString(name) > longestName {
		return fmt.Errorf("it has over %d characters", longestName)
	}
	face := font.DefaultCache.Lookup(typeface, typeface.Size).Face
	for _, r := range name {
		glyph, err := face.GlyphIndex(nil, r)
		// The font has Hebrew, but a PDF would set it from left to right.
		if err != nil || glyph == 0 || !unicode.IsGraphic(r) || unicode.Is(unicode.Hebrew, r) {
			return fmt.Errorf("the figures' font has Latin, Greek and Cyrillic letters, and cannot set %q", r)
		}
	}
	return nil
}

// wrap breaks a name into lines that fit a width, after a space or a mark where it can.
func wrap(name string, width vg.Length) (lines []string) {
	style := lettering(ink)
	current := ""
	for _, r := range name {
		if current != "" && style.Width(current+string(r)) > width {
			cut := strings.LastIndexAny(current, " -_/.") + 1
			if cut == 0 {
				cut = len(current)
			}
			lines = append(lines, current[:cut])
			current = current[cut:]
		}
		current += string(r)
	}
	return append(lines, current)
}
