package copies

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/modality-bias-eval/modbias/analyzers/internal/synthetic"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/testkit"
)

func embedded(image, text []float32) Row { return Row{Embeddings: [2][]float32{image, text}} }

// groupsNear lists the groups of each row's links.
func groupsNear(x *Index, rows []Row) [][]int {
	all, _ := x.Near(rows)
	groups := make([][]int, len(rows))
	for i, links := range all {
		for _, link := range links {
			groups[i] = append(groups[i], x.Group[link.Row])
		}
	}
	return groups
}

func unrelated(source synthetic.Source, count int) []Row {
	rows := make([]Row, count)
	for i := range rows {
		rows[i] = embedded(source.Vector(), source.Vector())
	}
	return rows
}

// turned returns a vector of length 1 at exactly the given cosine to v.
func turned(source synthetic.Source, v []float32, cosine float64) []float32 {
	v = slices.Clone(v)
	linalg.Normalise(v)
	aside := source.Vector()
	linalg.AddScaled(aside, -linalg.Dot(aside, v), v)
	linalg.Normalise(aside)
	v = synthetic.Plus(aside, float32(cosine/math.Sqrt(1-cosine*cosine)), v)
	linalg.Normalise(v)
	return v
}

func wantGroup(t *testing.T, j *Joined, rows ...int) {
	t.Helper()
	var got []int
	for i, group := range j.Group {
		if group == j.Group[rows[0]] {
			got = append(got, i)
		}
	}
	if !slices.Equal(got, rows) {
		t.Errorf("the group of row %d is %v; want %v", rows[0], got, rows)
	}
}

func TestAlikeEmbeddingsJoinTheExactGroupsButMakeNoCopy(t *testing.T) {
	source := synthetic.New(1, 128)
	rows := unrelated(source, 300)
	rows[200].Embeddings[0] = turned(source, rows[1].Embeddings[0], 0.75)
	rows[250].Embeddings[1] = turned(source, rows[200].Embeddings[1], 0.75)
	rows[3].Embeddings[0] = turned(source, rows[2].Embeddings[0], 0.65)
	rows[5] = rows[4]
	exact := allRows(300)
	exact[5], exact[299] = exact[4], exact[1]

	j := testkit.Must(Join(t.Context(), rows, exact))(t)
	wantGroup(t, j, 1, 200, 250, 299)
	wantGroup(t, j, 2)
	wantGroup(t, j, 4, 5)
	if row := slices.Index(j.NearCopy, true); row >= 0 {
		t.Errorf("row %d is called a copy", row)
	}
}

func TestALongChainIsCutUnlessItIsTight(t *testing.T) {
	source := synthetic.New(2, 128)
	rows := unrelated(source, 600)
	for i := 1; i < 40; i++ {
		rows[i].Embeddings[0] = turned(source, rows[0].Embeddings[0], 0.9)
		rows[100+i].Embeddings[0] = turned(source, rows[99+i].Embeddings[0], 0.73)
	}
	rows[140].Embeddings[0] = turned(source, rows[139].Embeddings[0], 0.9)
	j := testkit.Must(Join(t.Context(), rows, allRows(600)))(t)
	wantGroup(t, j, allRows(40)...)
	wantGroup(t, j, 120)
	wantGroup(t, j, 139, 140)

	// Where the chain was cut, another row must come as near as its links had to.
	outside := unrelated(source, 3)
	outside[0].Embeddings[0] = turned(source, rows[120].Embeddings[0], 0.73)
	outside[1].Embeddings[0] = turned(source, rows[120].Embeddings[0], 0.85)
	outside[2].Embeddings[0] = turned(source, rows[300].Embeddings[0], 0.73)
	near := groupsNear(&j.Index, outside)
	if got, want := near, [][]int{nil, {j.Group[120]}, {j.Group[300]}}; !reflect.DeepEqual(got, want) {
		t.Errorf("the near groups are %v; want %v", got, want)
	}
}

func TestAPlaceholderLinksNothingAndHidesNoRepost(t *testing.T) {
	source := synthetic.New(3, 128)
	rows := unrelated(source, 100)
	for i := range 20 {
		rows[i].Embeddings[0] = rows[0].Embeddings[0]
	}
	rows[7].Embeddings[1] = turned(source, rows[6].Embeddings[1], 0.8)
	j := testkit.Must(Join(t.Context(), rows, allRows(100)))(t)
	wantGroup(t, j, 0)
	wantGroup(t, j, 6, 7)
	if got, _ := j.Index.Near([]Row{embedded(rows[0].Embeddings[0], source.Vector())}); got[0] != nil {
		t.Errorf("another row with the placeholder is near %v", got[0])
	}
}

func TestASavedIndexListsTheNearestFirstInAnyCompany(t *testing.T) {
	source := synthetic.New(4, 128)
	rows := unrelated(source, 200)
	j := testkit.Must(Join(t.Context(), rows, allRows(200)))(t)
	index := testkit.Saved(t, j.Index)
	outside := make([]Row, 50)
	for i := range outside {
		outside[i] = embedded(turned(source, rows[i].Embeddings[0], 0.8), turned(source, rows[100+i].Embeddings[1], 0.9))
	}
	near := groupsNear(&index, outside)
	for i, together := range near {
		alone := groupsNear(&index, outside[i:i+1])
		if want := []int{100 + i, i}; !slices.Equal(together, want) || !slices.Equal(alone[0], want) {
			t.Errorf("row %d is near %v, and alone %v; want %v", i, together, alone, want)
		}
	}
}

func TestSketchesMissPracticallyNoNearCopy(t *testing.T) {
	differing := distuv.Binomial{N: sketchBits, P: math.Acos(float64(cosines[0])) / math.Pi}
	if miss := differing.Survival(mostApart); miss > 1e-5 {
		t.Errorf("in theory, a pair is missed with probability %g", miss)
	}

	const pairs = 2000
	source := synthetic.New(5, 768)
	a, b := linalg.NewMatrix(pairs, 768), linalg.NewMatrix(pairs, 768)
	for i := range pairs {
		copy(a.Row(i), source.Vector())
		copy(b.Row(i), turned(source, a.Row(i), float64(cosines[0])))
	}
	planes := randomPlanes(768)
	others := sketch(b, planes)
	passed := 0
	for i, s := range sketch(a, planes) {
		alike := s.alike(others)
		passed += len(alike)
		if !slices.Contains(alike, i) {
			t.Errorf("pair %d is missed", i)
		}
	}
	if unrelated := passed - pairs; unrelated > pairs*pairs/1000 {
		t.Errorf("%d unrelated pairs pass", unrelated)
	}
}

// Each picture comes under four of twenty captions, so the two kinds of copy tie all rows together.
func TestCopiesOfAPictureStayTogetherInAWeb(t *testing.T) {
	source := synthetic.New(3, 256)
	var captions [][]float32
	for range 20 {
		captions = append(captions, source.Vector())
	}
	var rows []Row
	for picture := range 50 {
		original := source.Vector()
		for k := range 4 {
			rows = append(rows, embedded(synthetic.Plus(original, 0.1, source.Vector()), captions[(picture+k)%20]))
		}
	}
	joined := testkit.Must(Join(t.Context(), rows, allRows(len(rows))))(t)
	for row, group := range joined.Group {
		if group != row/4 || joined.Tangled != len(rows) {
			t.Fatalf("row %d is in group %d, and %d rows are tangled", row, group, joined.Tangled)
		}
	}
}

func TestTwoVersionsOfAViralPictureAreOneGroup(t *testing.T) {
	source := synthetic.New(4, 256)
	rows, exact := unrelated(source, 200), allRows(200)
	versions := [][]float32{rows[0].Embeddings[0], turned(source, rows[0].Embeddings[0], 0.9)}
	for i := range 50 {
		rows[i].Embeddings[0] = versions[i/25]
		exact[i] = i / 25
	}
	wantGroup(t, testkit.Must(Join(t.Context(), rows, exact))(t), allRows(50)...)
}

func TestCopiesOfRowsThatWereNotFittedOnAreKnown(t *testing.T) {
	source := synthetic.New(9, 128)
	rows := unrelated(source, 700)
	j := testkit.Must(Join(t.Context(), rows[:300], allRows(300)))(t)
	for i := 300; i < 400; i++ {
		rows[i].Embeddings[0] = rows[300].Embeddings[0] // a placeholder
	}
	_, unfitted := j.Index.Near(rows[300:600])
	j.Index.Remember(unfitted)

	screened := rows[600:]
	screened[0].Embeddings[0], screened[1].Embeddings[1], screened[2].Embeddings[0] = turned(source, rows[500].Embeddings[0], 0.97), rows[501].Embeddings[1], rows[300].Embeddings[0]
	screened[3].Embeddings[0] = turned(source, rows[502].Embeddings[0], 0.75) // only alike
	_, sketches := j.Index.Near(screened)
	for i, row := range sketches {
		if got := j.Index.CopiesUnfitted(row); got != (i < 2) {
			t.Errorf("row %d copies an unfitted row: %v", i, got)
		}
	}
}
