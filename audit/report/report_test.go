package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/analyzers"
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
	run.Summarize(r)

	var page bytes.Buffer
	kit.OK(t, Write(t.Context(), &page, r))
	held := listed(t, page.String())
	pictures := strings.Count(page.String(), "data:image/jpeg") - len(held.Previews)
	cards := kit.Must(newGallery(t.Context(), r))(t).Cards
	if ofLooks := len(cards) - len(sections)*cardsPerSection; ofLooks < shownSheets || ofLooks > 2*shownSheets {
		t.Errorf("%d cards are there for the looks", ofLooks)
	}
	if page.Len() >= 10<<20 || pictures != len(cards)+shownSheets*sheetPictures*3 { // half as many ordinary ones, and a crop of each
		t.Errorf("the page has %d bytes and %d pictures", page.Len(), pictures)
	}
	kit.WantText(t, page.String(), fmt.Sprintf("holds %d of the 30000 samples", len(held.Samples)), "up to 150 characters", "modbias explain")
	if examples := slices.DeleteFunc(held.Samples, func(e entry) bool { return e.Card == 0 }); len(examples) != len(cards) {
		t.Errorf("%d of the strongest examples are listed", len(examples))
	}
}

// listed reads what a page gives its script.
func listed(t *testing.T, page string) (l listing) {
	_, data, _ := strings.Cut(page, "{ samples, previews, reasons } = ")
	kit.OK(t, json.NewDecoder(strings.NewReader(data)).Decode(&l))
	return l
}

// plainRun has n samples, of which every fourth is UI and the others MB, each with a picture of its own.
func plainRun(t *testing.T, n int) *run.Run {
	r := &run.Run{Info: run.Info{Sources: []dataset.Source{{Path: "data.csv"}}, Scores: []string{"gap_benefit"}}}
	r.Info.Settings.Rule = analyzers.Rule{Views: []string{analyzers.Benefit}, Vote: analyzers.Mean, Epsilon: 0.25}
	dir := t.TempDir()
	for i := range n {
		s := run.Sample{ID: fmt.Sprint(i), Class: "fake", Group: i, Text: "a caption", Image: filepath.Join(dir, fmt.Sprint(i, ".png"))}
		if i%4 == 0 {
			s.Scores.GapBenefit = 0.9
		}
		kit.OK(t, imaging.Save(imaging.New(8, 8, color.Gray{Y: uint8(i)}), s.Image))
		r.Samples = append(r.Samples, s)
	}
	run.Summarize(r)
	return r
}

func TestPicturesGiveWayBeforeSamplesDo(t *testing.T) {
	r := plainRun(t, 40)
	all := kit.Must(newFinder(t.Context(), r, nil, largestPage))(t)
	if all.Listed != 40 || all.Pictured != 40 {
		t.Errorf("%d samples are listed, and %d pictured", all.Listed, all.Pictured)
	}
	const room = 20_000
	some := kit.Must(newFinder(t.Context(), r, nil, room))(t)
	if some.Listed != 40 || some.Pictured == 0 || some.Pictured > 10 || len(some.Data) > room {
		t.Errorf("%d samples are listed and %d pictured, in %d bytes", some.Listed, some.Pictured, len(some.Data))
	}
	for _, e := range listed(t, "{ samples, previews, reasons } = "+string(some.Data)).Samples {
		if e.Preview > 0 && e.Label != analyzers.UI {
			t.Errorf("%s has a picture before all UI samples have", e.ID)
		}
	}
}

func TestALargeRunListsASubset(t *testing.T) {
	r := plainRun(t, 1)
	for i := range mostListed {
		r.Samples = append(r.Samples, run.Sample{ID: fmt.Sprint("r", i), Class: "real"})
	}
	if f := kit.Must(newFinder(t.Context(), r, nil, largestPage))(t); f.Listed != mostListed {
		t.Errorf("%d samples are listed", f.Listed)
	}
}

func TestAPreviewIsItsPictureMadeSmall(t *testing.T) {
	red, blue := color.NRGBA{R: 255, A: 255}, color.NRGBA{B: 255, A: 255}
	for size, want := range map[image.Point]image.Point{{448, 224}: {112, 56}, {20, 10}: {20, 10}, {900, 4}: {112, 1}} {
		halves := imaging.Paste(imaging.New(size.X, size.Y, red), imaging.New(size.X/2, size.Y, blue), image.Pt(size.X/2, 0))
		small := shrink(halves)
		if small.Rect.Size() != want || small.At(0, 0) != color.RGBA(red) || small.At(want.X-1, want.Y-1) != color.RGBA(blue) {
			t.Errorf("%v becomes %v, from %v to %v", size, small.Rect.Size(), small.At(0, 0), small.At(want.X-1, want.Y-1))
		}
	}
}

func TestACaptionIsCutWithItsHighlights(t *testing.T) {
	s := &run.Sample{Text: "çà\nreportedly élu", Highlights: [][2]int{{5, 15}}}
	for limit, want := range map[int]string{17: "çà |reportedly| élu", 16: "çà |reportedly| él…", 6: "çà |rep…", 2: "çà…"} {
		if pieces, cut := caption(s, limit); strings.Join(pieces, "|") != want || cut != (limit < 17) {
			t.Errorf("at %d characters the caption is %q, cut: %v", limit, pieces, cut)
		}
	}
}
