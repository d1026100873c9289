package scoring

import (
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers/phrases"
)

func TestHighlightsAreWholeInOrderAndApart(t *testing.T) {
	t.Parallel()
	const caption = "you wont #größe2 see!! @"
	got := merged(caption, []phrases.Span{{Start: 9, End: 10}, {Start: 4, End: 8}, {Start: 0, End: 8}, {Start: 22, End: 24}, {Start: 25, End: 26}})
	var texts []string
	for _, mark := range got {
		texts = append(texts, caption[mark[0]:mark[1]])
	}
	if !slices.Equal(texts, []string{"you wont", "#größe2", "!!", "@"}) {
		t.Errorf("got %q", texts)
	}
}
