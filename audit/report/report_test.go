package report

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/summary"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// The run has many of everything, text that grows when it is escaped, and pictures that do not compress.
func TestTheReportStaysSmall(t *testing.T) {
	rng, noise := seeded.Rand(0, ""), image.NewGray(image.Rect(0, 0, thumbnailSide, thumbnailSide))
	for i := range noise.Pix {
		noise.Pix[i] = uint8(255 * rng.IntN(2))
	}
	var encoded bytes.Buffer
	kit.OK(t, png.Encode(&encoded, noise))
	picture, long := kit.Write(t, t.TempDir(), "noise.png", encoded.Bytes()), strings.Repeat("<&", 300)

	r := &run.Run{Info: run.Info{Sources: []dataset.Source{{Path: "data.csv"}}, Scores: []string{"gap_benefit"}}}
	r.Info.Settings.Rule = analyzers.Rule{Views: []string{analyzers.Benefit}, Vote: analyzers.Mean, Epsilon: 0.25}
	r.Info.Settings.Reading.By = []string{"source"}
	for i := range 30000 {
		s := run.Sample{ID: fmt.Sprint(i), Class: fmt.Sprint(i % 100), Group: i, Text: long, Image: picture, By: map[string]string{"source": fmt.Sprint(i%500, long)}}
		s.Scores = analyzers.Scores{PImage: rng.Float64(), PText: rng.Float64(), PBoth: rng.Float64(), GapBenefit: 2*rng.Float64() - 1}
		if i%50 == 0 {
			s.Bias, s.Kind = analyzers.UI, analyzers.Repeat
		}
		r.Samples = append(r.Samples, s)
		r.Skipped = append(r.Skipped, dataset.Skip{ID: long, Detail: long})
	}
	r.Summary.NearCopies = new(0)
	for k := range 200 {
		shortcut := run.Shortcut{ID: fmt.Sprint(k), Modality: []string{"image", "text"}[k%2], Sentence: long}
		for i := range 8 {
			r.Samples[8*k+i].Shortcuts = []string{"look-1"}
			shortcut.Examples = append(shortcut.Examples, fmt.Sprint(8*k+i))
			if k%2 == 1 {
				shortcut.Marks = append(shortcut.Marks, [][2]int{{10, 20}, {500, 520}})
			}
		}
		r.Summary.Shortcuts = append(r.Summary.Shortcuts, shortcut)
	}
	summary.Update(r)

	var page bytes.Buffer
	kit.OK(t, Write(t.Context(), &page, r))
	if cards := strings.Count(page.String(), "data:image/jpeg"); page.Len() >= 10<<20 || cards != len(sections)*cardsPerSection+shownSheets*sheetPictures*3/2 {
		t.Errorf("the page has %d bytes and %d pictures", page.Len(), cards)
	}
}
