package copies

import (
	"cmp"
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Index holds what is needed of the fit rows to find near copies among them. It is plain data.
type Index struct {
	Sides [2]Side // image, then text
	Group []int   // by fit row
	// Least is the cosine that links another row to each fit row. It is stricter where a chain was cut.
	Least    []float32
	Pictures Pictures
	Texts    Texts
}

// Side is one modality of an Index.
type Side struct {
	Centring detect.Centring
	Units    linalg.Matrix // each fit row's centred direction
	Planes   linalg.Matrix // what the sketches were made with
	Sketches []Sketch      // by fit row
	Unfitted []Sketch      // of the rows that Remember was given
}

func newSide(centring detect.Centring, units linalg.Matrix) Side {
	planes := randomPlanes(units.Cols)
	return Side{Centring: centring, Units: units, Planes: planes, Sketches: sketch(units, planes)}
}

// Link ties a row outside the fit to a fit row.
type Link struct {
	Row      int // among the fit rows
	Modality features.Modality
	IsCopy   bool // its patches or its words say so, and not only its embedding
	cosine   float32
}

// Near gives each row's links, the copies and then the nearest first, and its sketches. A row's answer owes nothing
// to the other rows. Several goroutines may call it at once.
func (x *Index) Near(rows []Row) (links [][]Link, sketches []Sketches) {
	sketches = make([]Sketches, len(rows))
	links = make([][]Link, len(rows))
	for m, side := range x.Sides {
		units := side.Centring.Directions(modality(rows, m))
		for i, s := range sketch(units, side.Planes) {
			sketches[i][m] = s
			links[i] = append(links[i], x.alike(features.Modality(m), units.Row(i), s)...)
		}
	}
	copies := x.copies(rows)
	for i := range rows {
		slices.SortFunc(links[i], func(a, b Link) int { return cmp.Or(cmp.Compare(b.cosine, a.cosine), x.Group[a.Row]-x.Group[b.Row]) })
		links[i] = append(copies[i], links[i]...)
	}
	return links, sketches
}

func (x *Index) alike(m features.Modality, unit []float32, s Sketch) (links []Link) {
	if linalg.Dot(unit, unit) == 0 { // it has no direction, so it is near nothing
		return nil
	}
	side := &x.Sides[m]
	for _, row := range s.alike(side.Sketches) {
		cosine := linalg.Dot(unit, side.Units.Row(row))
		if cosine >= x.Least[row] {
			links = append(links, Link{Row: row, Modality: m, cosine: cosine})
		}
	}
	return links
}

// copies gives each row's links by patches, and then those by words.
func (x *Index) copies(rows []Row) [][]Link {
	gists := linalg.Matrix{Cols: features.Components}
	for i := range rows {
		for _, picture := range rows[i].Pictures {
			gists.Data = append(gists.Data, picture.Gist...)
			gists.Rows++
		}
	}
	neighbours := x.Pictures.neighbours(gists, leastGist)
	links := make([][]Link, len(rows))
	for i := range rows {
		for _, picture := range rows[i].Pictures {
			links[i] = append(links[i], x.Pictures.links(features.Image, pictureTest, x.Pictures.overlaps(picture.Patches, neighbours[0]))...)
			neighbours = neighbours[1:]
		}
		links[i] = append(links[i], x.Texts.links(features.Text, textTest, x.Texts.overlaps(rows[i].Wording, none))...)
	}
	return links
}

// findCopies fills in the Pictures and the Texts.
func (x *Index) findCopies(ctx context.Context, rows []Row, exact detect.Partition) error {
	p, t := &x.Pictures, &x.Texts
	p.Gists.Cols = features.Components
	for i := range rows {
		for _, picture := range rows[i].Pictures {
			p.add(i, len(picture.Patches))
			p.Patches = append(p.Patches, picture.Patches)
			p.Gists.Data = append(p.Gists.Data, picture.Gist...)
			p.Gists.Rows++
		}
		t.Families.add(i, len(rows[i].Wording))
		t.add(rows[i].Wording)
	}
	slices.Sort(t.Holders)
	return cmp.Or(
		p.find(ctx, pictureTest, exact, p.overlapsOf),
		t.find(ctx, textTest, exact, func(k int) []overlap { return t.overlaps(t.Wordings[k], k) }))
}
