package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// unrelated makes a set with the given number of rows in classes c0, c1 and so on.
func unrelated(name string, sizes ...int) *dataset.Set {
	set := &dataset.Set{Sources: []dataset.Source{{Path: name}}}
	for class, size := range sizes {
		for range size {
			id := fmt.Sprint(name, len(set.Samples))
			set.Samples = append(set.Samples, dataset.Sample{ID: id, Class: fmt.Sprint("c", class), Text: id, Image: dataset.Image{Path: id}})
		}
	}
	return set
}

func TestSizeDecidesWarningsAndClasses(t *testing.T) {
	data := unrelated("data", 250, 249, 50, 49, 10, 9)
	p := kit.Must(New(data, nil, 0, 0))(t)
	want := "under 50 groups to learn from (c3 49, c4 10): the result for these classes is unreliable\n" +
		"under 250 groups to learn from (c1 249, c2 50): bias in these classes is under-reported"
	if got := strings.Join(p.Warnings(), "\n"); got != want || len(p.Classes) != 5 || len(data.Skipped) != 9 {
		t.Errorf("%d classes, %d rows skipped, and the warnings\n%s", len(p.Classes), len(data.Skipped), got)
	}

	// It is groups that count, not rows.
	data = unrelated("data", 100, 100)
	for i := range data.Samples[:100] {
		data.Samples[i].Group = fmt.Sprint(i % 9)
	}
	_, err := New(data, nil, 0, 0)
	kit.WantError(t, err, "c1 100, c0 9", "--train")
}

func TestALargeFitIsCappedAndKeepsRareClasses(t *testing.T) {
	p := kit.Must(New(unrelated("data", 40000, 20000, 60), nil, 300, 0))(t)
	counts := make([]int, 3)
	for _, row := range p.Fit {
		counts[p.Rows[row].Class]++
	}
	if len(p.Fit) != MaxFit || counts[2] != 60 || counts[1] < 6000 || len(p.Label) != 300 || len(p.Needed()) > MaxFit+300 {
		t.Errorf("fits on %v, labels %d and needs %d rows", counts, len(p.Label), len(p.Needed()))
	}
}

func TestAFitOnAlbumsAndArticlesIsCappedByTheirSize(t *testing.T) {
	data := unrelated("data", 6000, 6000)
	for i := range data.Samples {
		data.Samples[i].MoreImages = []dataset.Image{{Path: fmt.Sprint("second ", i)}}
		data.Samples[i].Text += strings.Repeat(" ", 3000)
	}
	if p := kit.Must(New(data, nil, 0, 0))(t); len(p.Fit) != 8000 || len(p.Label) != 12000 {
		t.Errorf("fits on %d rows, and labels %d", len(p.Fit), len(p.Label))
	}
}

func TestARowKnowsItsTwinInTheTrainingData(t *testing.T) {
	data, train := unrelated("data", 30), unrelated("train", 50, 50)
	for i := range data.Samples {
		data.Samples[i].Text = strings.ToUpper(train.Samples[3*i].Text) + "!"
	}
	p := kit.Must(New(data, train, 0, 0))(t)
	for _, row := range p.Label {
		if slices.Contains(p.Fit, row) || !slices.Equal(p.Rows[row].Twins, []int{p.Rows[30+3*row].Group}) {
			t.Fatalf("row %d is in the fit, or is scored by weights that saw its twin", row)
		}
	}
	if o := p.Overlap(); o.Captions != 30 || o.Images != 0 {
		t.Errorf("the overlap is %+v", o)
	}
}

func TestShortcutsForceLabels(t *testing.T) {
	data := unrelated("data", 100, 100)
	for i := range 30 {
		data.Samples[i].Image.Path, data.Samples[20+i].Text = "removed", "deleted"
	}
	p := kit.Must(New(data, nil, 0, 0))(t)
	if p.Forced[0] != analyzers.UI || p.Forced[25] != analyzers.MB || p.Forced[49] != analyzers.UT || len(p.Forced) != 50 || slices.Min(p.Fit) != 50 {
		t.Errorf("forced %v", p.Forced)
	}
}

func TestGivenScoresAreNeverForced(t *testing.T) {
	data := unrelated("data", 100, 100)
	for i := range 30 {
		data.Samples[i].Text = "deleted"
	}
	if p := Given(data, 0, 0); p.Repeats()[0].Shortcut || len(p.Forced) > 0 || p.GroupCounts["c0"] != 100 {
		t.Errorf("the repeats are %+v, and the groups %v", p.Repeats(), p.GroupCounts)
	}
}

func TestCopiesOfRowsOutsideACappedFitAreFlagged(t *testing.T) {
	known := kit.Must(New(unrelated("data", MaxFit, 1000), nil, 0, 0))(t).Known()
	screened := kit.Must(Against(unrelated("data", MaxFit, 1010), known, 0, 0))(t)
	if got := screened.WithPlaces(nil, make([]scoring.Result, len(screened.Label))).NearCopies(); got != MaxFit+1000 {
		t.Errorf("%d rows are flagged", got)
	}
}
