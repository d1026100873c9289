package report

import (
	"context"
	"html/template"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

// These keep the page small however many shortcuts there are.
const (
	shownShortcuts = 40
	shownSheets    = 12
	sheetPictures  = 8
	sheetSide      = 256
	detailSide     = 64
	shownCaptions  = 4
)

// exhibit is a shortcut with its examples.
type exhibit struct {
	run.Shortcut
	Pictures []example         // of a look
	Ordinary []example         // to compare them with
	Captions [][]picture.Piece // of a phrase, with that marked
}

// example is a picture at a small size, and its middle at full resolution.
type example struct{ Whole, Detail template.URL }

func newExhibits(ctx context.Context, r *run.Run) ([]exhibit, error) {
	listed := r.Summary.Shortcuts[:min(len(r.Summary.Shortcuts), shownShortcuts)]
	if len(listed) == 0 {
		return nil, nil
	}
	byID := map[string]*run.Sample{}
	for i := range r.Samples {
		if s := &r.Samples[i]; s.Shortcuts != nil {
			byID[s.ID] = s
		}
	}
	ordinary := picture.Ordinary(r, shownSheets*sheetPictures/2)

	exhibits := make([]exhibit, len(listed))
	var sheets []func()
	for k, shortcut := range listed {
		e := &exhibits[k]
		e.Shortcut = shortcut
		var examples []*run.Sample
		for _, id := range shortcut.Examples {
			examples = append(examples, byID[id])
		}
		for i, marks := range shortcut.Marks[:min(len(shortcut.Marks), shownCaptions)] {
			e.Captions = append(e.Captions, marked(examples[i].Text, marks))
		}
		if shortcut.Modality != features.Image.String() || len(sheets) == shownSheets {
			continue
		}
		// Each sheet has other ordinary pictures, while they last.
		others := ordinary[:min(len(ordinary), sheetPictures/2)]
		ordinary = slices.Concat(ordinary[len(others):], others)
		sheets = append(sheets, func() { e.Pictures, e.Ordinary = thumbnails(examples), thumbnails(others) })
	}
	return exhibits, parallel.For(ctx, len(sheets), func(i int) error {
		sheets[i]()
		return nil
	})
}

// thumbnails leaves out the pictures that are gone, of which the summary warns.
func thumbnails(samples []*run.Sample) (shown []example) {
	for _, s := range samples[:min(len(samples), sheetPictures)] {
		if whole, detail, err := picture.WithDetail(s, sheetSide, detailSide); err == nil {
			shown = append(shown, example{picture.DataURL("image/jpeg", whole), picture.DataURL("image/jpeg", detail)})
		}
	}
	return shown
}

// marked cuts a caption into pieces at its first few marks.
func marked(caption string, marks [][2]int) []picture.Piece {
	const shownMarks = 4
	return picture.Pieces(caption, marks[:min(len(marks), shownMarks)])
}
