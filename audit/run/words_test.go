package run

import (
	"slices"
	"testing"
)

func TestDistinctWordsSplitsScriptsWithoutSpaces(t *testing.T) {
	got := DistinctWords("Don't 扩散，扩散iPhone!")
	if want := []string{"dont", "iphone", "扩", "散"}; !slices.Equal(got, want) {
		t.Errorf("words %q, want %q", got, want)
	}
}
