package report

import (
	"cmp"
	"context"
	"html/template"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	cardsPerSection = 8
	thumbnailSide   = 280
)

// sections are the cases that the gallery shows, each with what makes an example of it strong.
var sections = []struct {
	name     string
	strength func(s *analyzers.Scores, gap float64) float64
}{
	{"UI", func(_ *analyzers.Scores, gap float64) float64 { return gap }},
	{"UT", func(_ *analyzers.Scores, gap float64) float64 { return -gap }},
	{"either", func(s *analyzers.Scores, _ float64) float64 { return min(s.PImage, s.PText) }},
	{"needs-both", func(s *analyzers.Scores, _ float64) float64 { return s.PBoth - max(s.PImage, s.PText) }},
	{"unsolved", func(s *analyzers.Scores, _ float64) float64 { return -s.PBoth }},
	{"repeat", func(_ *analyzers.Scores, gap float64) float64 { return math.Abs(gap) }},
}

// gallery is the strongest examples of each case. They open the list of samples, with larger pictures and their flow.
type gallery struct {
	Cards  []card
	NoFlow string // why no flow is shown, if none is
}

type card struct {
	*run.Sample
	Picture       template.URL
	Width, Height int
	Missing       string       // why there is no picture
	Seen          template.CSS // the part of the picture that the model sees, unless that is all
	picture.Overlay
}

func newGallery(ctx context.Context, r *run.Run) (g gallery, err error) {
	for _, section := range sections {
		for _, s := range strongest(r, section.name, section.strength) {
			g.Cards = append(g.Cards, card{Sample: s})
		}
	}

	g.addLooks(r)

	var features *run.Store
	if r.Networks == nil {
		g.NoFlow = "This run has no flow view, so its pictures have no heat map."
	} else if features, err = run.OpenStore(r, ""); err != nil {
		g.NoFlow = "The run's feature store was not found, so no flow is shown."
	} else {
		defer features.Close()
	}
	return g, parallel.For(ctx, len(g.Cards), func(i int) error {
		c := &g.Cards[i]
		jpeg, width, height, err := picture.Thumbnail(c.Sample, thumbnailSide)
		c.Picture = picture.DataURL("image/jpeg", jpeg)
		c.Width, c.Height = width, height
		if c.Image == "" { // a run from predictions needs none
			c.Missing = "no picture"
		} else if err != nil {
			c.Missing = err.Error()
		}
		c.Overlay = overlayOf(c.Sample, features)
		c.Seen = picture.Cropped(r.Info.Model.Crop, width, height)
		return nil
	})
}

// addLooks gives a few examples of each look a card, so that its heat maps can show where in the picture it lies.
func (g *gallery) addLooks(r *run.Run) {
	const each = 2
	wanted, looks := map[string]bool{}, 0
	for _, shortcut := range r.Summary.Shortcuts {
		if shortcut.Modality == features.Image.String() && looks < shownSheets {
			looks++
			for _, id := range shortcut.Examples[:min(each, len(shortcut.Examples))] {
				wanted[id] = true
			}
		}
	}
	for _, c := range g.Cards {
		delete(wanted, c.ID)
	}
	for i := range r.Samples {
		if s := &r.Samples[i]; wanted[s.ID] {
			g.Cards = append(g.Cards, card{Sample: s})
		}
	}
}

// strongest takes the classes in turn, so that each is seen, and no two samples that share a group or a picture.
func strongest(r *run.Run, section string, strength func(*analyzers.Scores, float64) float64) (chosen []*run.Sample) {
	type candidate struct {
		*run.Sample
		strength float64
		rank     int // within its class
	}
	var all []candidate
	for i := range r.Samples {
		if s := &r.Samples[i]; cmp.Or(string(s.Kind), string(s.Bias)) == section {
			all = append(all, candidate{Sample: s, strength: strength(&s.Scores, s.Gap)})
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.strength, a.strength) })
	var distinct []candidate
	seen, perClass := map[any]bool{}, map[string]int{}
	for _, c := range all {
		if picture := cmp.Or(c.ImageHash, c.ID); perClass[c.Class] < cardsPerSection && !seen[c.Group] && !seen[picture] {
			c.rank = perClass[c.Class]
			seen[c.Group], seen[picture] = true, true
			perClass[c.Class]++
			distinct = append(distinct, c)
		}
	}
	slices.SortStableFunc(distinct, func(a, b candidate) int { return a.rank - b.rank })
	for _, c := range distinct[:min(len(distinct), cardsPerSection)] {
		chosen = append(chosen, c.Sample)
	}
	return chosen
}

// overlayOf is empty if store is nil, or lacks the sample.
func overlayOf(s *run.Sample, store *run.Store) picture.Overlay {
	if store == nil {
		return picture.Overlay{}
	}
	pair, err := store.Pair(s)
	if err != nil {
		return picture.Overlay{}
	}
	return picture.NewOverlay(&pair, store.Flow(s, &pair), s.Strongest[features.Image])
}
