package copies

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers/internal/synthetic"
	"github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

const side = 14

// scene is a picture's tokens. All share a subject.
type scene [side][side][]float32

func newScene(source synthetic.Source, subject []float32) (s scene) {
	for y := range side {
		for x := range side {
			s[y][x] = synthetic.Plus(source.Vector(), 0.5, subject)
		}
	}
	return s
}

// moved takes each patch from where from says.
func (s scene) moved(from func(x, y int) (int, int)) (changed scene) {
	for y := range side {
		for x := range side {
			fromX, fromY := from(x, y)
			changed[y][x] = s[fromY][fromX]
		}
	}
	return changed
}

// under lays the last three rows of another scene over this one.
func (s scene) under(banner scene) scene {
	copy(s[side-3:], banner[side-3:])
	return s
}

func (s scene) pictures(source synthetic.Source) []Picture {
	var vectors []float32
	for at := range side * side {
		vectors = append(vectors, synthetic.Plus(s[at/side][at%side], 0.3, source.Vector())...)
	}
	return []Picture{NewPicture(vectors)}
}

func wantCopies(t *testing.T, j *Joined, rows ...int) {
	t.Helper()
	if got := slices.DeleteFunc(allRows(len(j.Group)), func(row int) bool { return !j.NearCopy[row] }); !slices.Equal(got, rows) {
		t.Errorf("the copies are %v; want %v", got, rows)
	}
}

func TestChangedPicturesAreCopiesAndThoseWithOneBannerOrSubjectAreNot(t *testing.T) {
	source := synthetic.New(1, features.Components)
	rows := unrelated(synthetic.New(2, 256), 200)
	subject := source.Vector()
	banner := newScene(source, subject)
	scenes := make([]scene, len(rows))
	for i := range scenes {
		scenes[i] = newScene(source, source.Vector())
		if i < 15 {
			scenes[i] = newScene(source, subject).under(banner)
		}
	}
	mirror := func(x, y int) (int, int) { return side - 1 - x, y }
	zoom := func(x, y int) (int, int) { return 3 + x*7/10, 1 + y*7/10 }
	scenes[101], scenes[102], scenes[103] = scenes[100].moved(mirror), scenes[100].moved(zoom), scenes[100].under(banner)
	scenes[104] = scenes[100].moved(func(x, y int) (int, int) { return (5*x + y*y) % side, (3*y + x*x) % side }) // the same things, elsewhere
	for i := range rows {
		rows[i].Pictures = scenes[i].pictures(source)
	}
	rows[151].Pictures = slices.Concat(rows[151].Pictures, scenes[150].moved(zoom).moved(mirror).pictures(source))

	j := testkit.Must(Join(t.Context(), rows, allRows(len(rows))))(t)
	wantCopies(t, j, 100, 101, 102, 103, 150, 151)
	wantGroup(t, j, 100, 101, 102, 103)
	wantGroup(t, j, 0)

	outside := unrelated(synthetic.New(3, 256), 2)
	outside[0].Pictures = scenes[50].moved(mirror).under(banner).pictures(source)
	outside[1].Pictures = newScene(source, subject).under(banner).pictures(source)
	index := testkit.Saved(t, j.Index)
	if links, _ := index.Near(outside); !slices.Equal(links[0], []Link{{Row: 50, Modality: features.Image, IsCopy: true}}) || links[1] != nil {
		t.Errorf("new rows have the links %+v", links)
	}
}

func TestManyChangedCopiesAreOneGroup(t *testing.T) {
	source := synthetic.New(4, features.Components)
	rows := unrelated(synthetic.New(5, 256), 400)
	original := newScene(source, source.Vector())
	for i := range 30 {
		rows[i].Pictures = original.moved(func(x, y int) (int, int) { return i%5 + x*7/10, i/5%5 + y*7/10 }).pictures(source)
	}
	wantGroup(t, testkit.Must(Join(t.Context(), rows, allRows(len(rows))))(t), allRows(30)...)
}

func TestRepostsAreCopiesAndCaptionsWithOneFooterAreNot(t *testing.T) {
	source := synthetic.New(6, 256)
	rows := unrelated(source, 200)
	words := func(n int) string {
		var all []string
		for range n {
			all = append(all, fmt.Sprint("w", source.IntN(5000)))
		}
		return strings.Join(all, " ")
	}
	footer, article := words(20), words(1500)
	texts := make([]string, len(rows))
	for i := range texts {
		texts[i] = words(8)
		if i < 15 {
			texts[i] += " " + footer
		}
	}
	texts[101], texts[102] = "RT @someone: "+strings.ToUpper(texts[100])+"! https://example.org/a", texts[100]+" #wow so true"
	texts[150], texts[151] = words(60)+" "+article, article+" "+words(40)
	for i, text := range texts {
		rows[i].Wording = NewWording(text)
	}
	j := testkit.Must(Join(t.Context(), rows, allRows(len(rows))))(t)
	wantCopies(t, j, 100, 101, 102, 150, 151)
	wantGroup(t, j, 150, 151)
	wantGroup(t, j, 0)
}
