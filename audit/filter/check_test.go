package filter

import (
	"slices"
	"strconv"
	"testing"

	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestANamedShortcutIsReversedOnlyIfItsRowsFavourAnotherClass(t *testing.T) {
	r := &run.Run{Summary: run.Summary{
		Classes:   map[string]int{"fake": 100, "real": 100},
		Shortcuts: []run.Shortcut{{ID: "phrase-1", Class: "fake"}, {ID: "phrase-2", Class: "real"}, {ID: "look-1", Class: "fake"}, {ID: "look-2", Class: "fake"}},
	}}
	var kept selection
	for i := range 200 {
		s := &run.Sample{ID: strconv.Itoa(i), Group: i, Class: []string{"fake", "real"}[i/100]}
		if i >= 95 && i < 125 { // 5 fake and 25 real
			s.Shortcuts = []string{"phrase-1", "phrase-2"}
		}
		if i >= 99 && i < 103 { // as lopsided, but too few to tell
			s.Shortcuts = append(s.Shortcuts, "look-1")
		}
		kept.samples = append(kept.samples, s)
	}
	var result Result
	kit.OK(t, (&job{Options: Options{Out: "out.csv"}, run: r}).warnOfReversals(t.Context(), kept, &result))
	want := `the shortcut phrase-1 is reversed in out.csv: 17% of its 30 rows there are "fake", against 50% of all; --match or --weights would even it out`
	if !slices.Equal(result.Warnings, []string{want}) {
		t.Errorf("got %q", result.Warnings)
	}
}
