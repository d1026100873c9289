package run

import (
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/preprocess/script"
)

// DistinctWords lists the words of a caption, in lower case and each once.
func DistinctWords(text string) []string {
	words := script.Words(strings.NewReplacer("'", "", "’", "").Replace(text), "")
	slices.Sort(words)
	return slices.Compact(words)
}
