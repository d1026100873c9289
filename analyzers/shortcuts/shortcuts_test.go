package shortcuts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/internal/synthetic"
	"github.com/modality-bias-eval/modbias/internal/testkit"
)

// cue is planted in some rows of the last class. A look has no predicate.
type cue struct {
	predicate string
	plant     func(*detect.Row)
}

func inCaption(predicate string, change func(string) string) cue {
	return cue{predicate, func(r *detect.Row) { r.Caption = change(r.Caption) }}
}

func inPicture(part detect.Part, direction []float32) cue {
	return cue{"", func(r *detect.Row) { r.Vectors[part] = synthetic.Plus(r.Vectors[part], 0.9, direction) }}
}

// planted draws rows, and says which cue each has, or -1.
func planted(source synthetic.Source, classes int, planting []cue) ([]detect.Row, []int) {
	const each = 40
	rows := source.Rows(classes*each*(len(planting)+5), classes)
	has := slices.Repeat([]int{-1}, len(rows))
	for k := range each * len(planting) {
		i := classes*k + classes - 1
		has[i] = k % len(planting)
		planting[has[i]].plant(&rows[i])
	}
	return rows, has
}

func f1(s Shortcut, readings []detect.Reading, has []int, cue int) float64 {
	var both, either float64
	for i := range readings {
		carries, cued := s.Carries(&readings[i]), has[i] == cue
		if carries && cued {
			both++
		}
		if carries || cued {
			either++
		}
	}
	return 2 * both / (both + either)
}

// wantEachNamedOnce checks the shortcuts on the fit rows, and on new rows with the same cues.
func wantEachNamedOnce(t *testing.T, source synthetic.Source, classes int, planting ...cue) {
	t.Helper()
	rows, has := planted(source, classes, planting)
	a := analyse(t, rows, classes)
	if !slices.IsSortedFunc(a.shortcuts, func(a, b Shortcut) int { return cmp.Compare(b.G, a.G) }) {
		t.Error("the strongest shortcut is not first")
	}
	newRows, newHas := planted(source, classes, planting)
	newReadings := testkit.Must(a.fitted.Model.Read(synthetic.Samples(newRows)))(t)

	var found []string
	for _, s := range a.shortcuts {
		found = append(found, fmt.Sprint(s.Modality, " ", s.Class, " ", s.Predicate()))
	}
	if len(found) != len(planting) {
		t.Errorf("the shortcuts are %q; want %d", found, len(planting))
	}
	for k, c := range planting {
		matches := func(s Shortcut) bool {
			return s.Class == classes-1 && s.Predicate() == c.predicate &&
				f1(s, a.fitted.Readings, has, k) >= 0.9 && f1(s, newReadings, newHas, k) >= 0.85
		}
		if !slices.ContainsFunc(a.shortcuts, matches) {
			t.Errorf("cue %d, %q, has no shortcut with its rows among %q", k, c.predicate, found)
		}
	}
}

func TestLooksAreFoundInEitherPart(t *testing.T) {
	t.Parallel()
	source := synthetic.New(1, 96)
	wantEachNamedOnce(t, source, 3,
		inPicture(detect.Image, source.Vector()), inPicture(detect.Texture, source.Vector()), inPicture(detect.Texture, source.Vector()))
}

func TestPhrasesAreNamedWhole(t *testing.T) {
	t.Parallel()
	source := synthetic.New(2, 64)
	wantEachNamedOnce(t, source, 2,
		inCaption(`say "you wont believe this"`, func(s string) string { return s + " You wont believe this " + source.Caption() }),
		inCaption("are in capitals", strings.ToUpper),
		inCaption("have a number", func(s string) string { return fmt.Sprint(source.Caption(), " ", 10+source.IntN(900), " ", s) }))
}

func TestAShapeDoesNotSwallowSpecificCues(t *testing.T) {
	t.Parallel()
	source := synthetic.New(3, 64)
	wantEachNamedOnce(t, source, 2,
		inCaption(`end with "?"`, func(s string) string { return s + "?" }),
		inCaption(`end with "!"`, func(s string) string { return s + strings.Repeat("!", 1+source.IntN(3)) }),
		inCaption(`begin with "#"`, func(s string) string { return "#" + s }))
}

func TestWhatNoDetectorLearnedIsNotNamed(t *testing.T) {
	t.Parallel()
	rows, _ := planted(synthetic.New(4, 64), 2, []cue{inCaption("", strings.ToUpper)})
	a := analyse(t, rows, 2)
	undecided := slices.Repeat([][2]float64{{0.5, 0.5}}, len(rows))
	if found := testkit.Must(Find(t.Context(), a.fitted, undecided))(t); len(a.shortcuts) != 1 || len(found) != 0 {
		t.Errorf("%d shortcuts are named with the text detector, and %d without it", len(a.shortcuts), len(found))
	}
}

func TestTwoSpellingsAreOneShortcut(t *testing.T) {
	t.Parallel()
	for _, spellings := range [][2]string{{"won't", "wont"}, {"colorized", "colourised"}, {"...", "…"}} {
		source := synthetic.New(5, 64)
		rows := source.Rows(600, 2)
		for k := range 60 {
			rows[2*k].Caption += " " + spellings[k%2] + " " + source.Caption()
		}
		a := analyse(t, rows, 2)
		if len(a.shortcuts) != 1 {
			t.Fatalf("%q give %d shortcuts", spellings, len(a.shortcuts))
		}
		s := a.shortcuts[0]
		testkit.WantText(t, s.Predicate(), `"`+spellings[0]+`"`, `"`+spellings[1]+`"`)
		for i := range rows {
			if marked := len(s.Spans(&a.fitted.Readings[i].Caption)) == 1; marked != (i%2 == 0 && i < 120) || marked != s.Carries(&a.fitted.Readings[i]) {
				t.Errorf("%q is marked: %v", rows[i].Caption, marked)
			}
		}
	}
}

// Thirty of the word's 35 rows are in one class, which by itself is too few for a name.
func TestAFaintWordIsNamedIfItExplainsWhatIsSolved(t *testing.T) {
	t.Parallel()
	rows := synthetic.New(6, 64).Rows(1000, 2)
	own := slices.Repeat([][2]float64{{0.5, 0.5}}, len(rows))
	for i := range 60 {
		if i%2 == 0 || i < 10 {
			rows[i].Caption = "honestly " + rows[i].Caption
			own[i][1] = []float64{0.85, 0.15}[i%2]
		}
	}
	fitted := analyse(t, rows, 2).fitted
	found := testkit.Must(Find(t.Context(), fitted, own))(t)
	if len(found) != 1 || found[0].Name() != "honestly" || found[0].G >= named {
		t.Errorf("the shortcuts are %+v", found)
	}
	for i := 0; i < len(rows); i += 2 {
		own[i][1] = 0.85
	}
	if found := testkit.Must(Find(t.Context(), fitted, own))(t); len(found) != 0 {
		t.Errorf("where all of the class is solved, the shortcuts are %+v", found)
	}
}
