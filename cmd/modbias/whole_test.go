package main

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/explain"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// noise saves a picture of random pixels under data, with any part of it painted red, and returns its name.
func noise(t *testing.T, name string, width int, red image.Rectangle) string {
	img, rng := imaging.New(width, 32, color.Black), seeded.Rand(0, name)
	for at := range img.Pix {
		img.Pix[at] |= uint8(rng.IntN(256))
		if image.Pt(at/4%width, at/4/width).In(red) {
			img.Pix[at] = [4]uint8{200 + img.Pix[at]/5, img.Pix[at] / 3, img.Pix[at] / 3, 255}[at%4]
		}
	}
	kit.OK(t, imaging.Save(img, "data/"+name+".png"))
	return name + ".png"
}

// tossClasses gives the workspace's rows even classes that nothing tells, and lets cue change every second fake.
// It returns those rows' ids.
func tossClasses(t *testing.T, edit func(i int, row []string, cued bool)) (cued []string) {
	replant(t, "--rate 0")
	editData(t, func(i int, row []string) {
		row[3] = []string{"fake", "real"}[i%2]
		edit(i, row, i%4 == 0)
		if i%4 == 0 {
			cued = append(cued, row[0])
		}
	})
	return cued
}

func wantFound(t *testing.T, cued []string, label string) {
	t.Helper()
	found, invented := 0, 0
	bias := column(t, "run", "bias")
	for id, given := range bias {
		if slices.Contains(cued, id) && given == label {
			found++
		} else if !slices.Contains(cued, id) && given != "MB" {
			invented++
		}
	}
	if 10*found < 9*len(cued) || 20*invented > len(bias)-len(cued) {
		t.Errorf("%d of %d cued rows are %s, and %d others are not MB", found, len(cued), label, invented)
	}
}

func TestACueInTheMiddleOfALongTextIsFoundAndShown(t *testing.T) {
	const cue = "sources confirm"
	workspace(t, 160)
	rng := seeded.Rand(0, "long")
	cued := tossClasses(t, func(_ int, row []string, cued bool) {
		words := make([]string, 400)
		for k := range words {
			words[k] = fmt.Sprintf("%c%c%c", 'a'+rng.IntN(26), 'a'+rng.IntN(26), 'a'+rng.IntN(26))
		}
		if cued {
			words[280] = cue
		}
		row[2] = strings.Join(words, " ")
	})
	s := result[run.Summary](t, analyze+"-o run")
	wantFound(t, cued, "UT")
	if len(s.Shortcuts) != 1 || s.Shortcuts[0].Name != cue || column(t, "run", "flags")[cued[0]] != "" {
		t.Errorf("the shortcuts are %+v, and the warnings %q", s.Shortcuts, s.Warnings)
	}

	told := result[explain.Result](t, "explain run "+cued[0]).Samples[0]
	kit.WantText(t, told.Passage, cue)
	kit.WantText(t, strings.Join(told.Reasons, " "), "windows of its text, number")
	succeed(t, "export run -o all.npz --features")
	if span := readNPZ(t, "all.npz")["text_part"].values; told.Text[int(span[0]):int(span[1])] != told.Passage || len(told.Passage) > 200 {
		t.Errorf("the export names the bytes %v, and explain %q", span[:2], told.Passage)
	}
	kit.WantText(t, string(kit.Read(t, "run/report.html")), `"parts":"text window `)

	// The model has read the last window too.
	before := readNPZ(t, "all.npz")["text"].values
	editData(t, func(i int, row []string) { row[2] += strings.Repeat("s", 1-min(i, 1)) })
	if e := result[audit.Encoded](t, encode+"--features run/features"); e.Captions.Encoded != 1 || e.Captions.All < 160*12 {
		t.Errorf("after a change to one text's end, the store needs %+v", e.Captions)
	}
	succeed(t, analyze+"-o run --overwrite --no-encode")
	succeed(t, "export run -o all.npz --features")
	if after := readNPZ(t, "all.npz")["text"].values; after[0] == before[0] || !slices.Equal(after[32:], before[32:]) {
		t.Error("the first text's embedding, and no other, should have moved")
	}
}

func TestACueInALaterPictureIsFoundShownAndKept(t *testing.T) {
	workspace(t, 160)
	cued := tossClasses(t, func(i int, row []string, cued bool) {
		red := map[bool]image.Rectangle{true: image.Rect(0, 0, 32, 32)}[cued]
		row[1] = strings.Join([]string{row[1], noise(t, fmt.Sprint(i, "b"), 32, red), noise(t, fmt.Sprint(i, "c"), 32, image.Rectangle{})}, ";")
	})
	kit.Write(t, "data", "1c.png", kit.Read(t, "data/1c.png")[:200]) // its header is sound
	s := result[run.Summary](t, analyze+"-o run")
	wantFound(t, cued, "UI")
	if rows := readCSV(t, "run/samples.csv"); s.SeveralImages != 160 || s.Samples != 160 || column(t, "run", "flags")[rows[2][0]] != "lacks-images" {
		t.Errorf("%d of %d samples have several images, and the warnings are %q", s.SeveralImages, s.Samples, s.Warnings)
	}
	succeed(t, "export run -o all.npz --features")
	for i, part := range readNPZ(t, "all.npz")["image_part"].values {
		if i%4 == 0 && part != 1 {
			t.Errorf("the strongest picture of row %d is number %v", i, part)
		}
	}
	kit.WantText(t, string(kit.Read(t, "run/report.html")), `"parts":"picture 2 of 3"`)

	// All the pictures follow a project that moves, and go into a split.
	kit.OK(t, os.Mkdir("moved", 0o777))
	kit.OK(t, os.Rename("data", "moved/data"))
	kit.OK(t, os.Rename("run", "moved/run"))
	if text := succeed(t, "explain moved/run -o why.html "+cued[0]); strings.Contains(text, "warning") || !strings.Contains(text, "Of its 3 pictures, number 2") {
		t.Errorf("explain says:\n%s", text)
	}
	kept := succeed(t, "filter moved/run --keep UI,MB,UT,either -o split.csv")
	if in := result[audit.Inspection](t, "inspect split.csv"); in.Images != 160 || in.FurtherImages != 2*160-1 {
		t.Errorf("the split has %d and %d images:\n%s", in.Images, in.FurtherImages, kept)
	}
}

func TestCLIPSeesABannerAtTheEdge(t *testing.T) {
	workspace(t, 160)
	cued := tossClasses(t, func(i int, row []string, cued bool) {
		row[1] = noise(t, fmt.Sprint(i), 64, map[bool]image.Rectangle{true: image.Rect(0, 0, 14, 32)}[cued])
	})
	succeed(t, "analyze data/data.csv -o run --model "+checkpoint("openai"))
	wantFound(t, cued, "UI")
}

func TestALargeGroupOfOneClassIsANamedShortcut(t *testing.T) {
	for name, c := range map[string]struct {
		rows   int // of 300
		label  string
		repeat func(i int, row []string)
	}{
		"a picture in 9%":  {27, "UI", func(_ int, row []string) { row[1] = "same.png" }},
		"a picture in 11%": {33, "UI", func(_ int, row []string) { row[1] = "same.png" }},
		"a caption":        {27, "UT", func(i int, row []string) { row[2] = fmt.Sprint("share this before it is gone https://example.org/", i) }},
		"other files": {27, "UI", func(i int, row []string) {
			row[1] = fmt.Sprint(i, ".png")
			kit.Write(t, "data", row[1], fmt.Append(kit.Read(t, "data/same.png"), i))
		}},
		"a small group": {12, "MB", func(_ int, row []string) { row[1] = "same.png" }},
	} {
		t.Run(name, func(t *testing.T) {
			workspace(t, 300)
			noise(t, "same", 32, image.Rectangle{})
			cued := tossClasses(t, func(i int, row []string, cued bool) {
				if cued && i/4 < c.rows {
					c.repeat(i, row)
				}
			})[:c.rows]
			printed := succeed(t, analyze+"-o run")
			wantFound(t, cued, c.label)
			s := kit.ReadJSON[run.Summary](t, "run/summary.json")
			if c.label == "MB" {
				if len(s.Shortcuts) > 0 {
					t.Errorf("the shortcuts are %+v", s.Shortcuts)
				}
				return
			}
			if len(s.Shortcuts) == 0 || s.Shortcuts[0].Rows != c.rows || s.Shortcuts[0].Class != "fake" || s.Kinds["repeat"] != c.rows || column(t, "run", "shortcut")[cued[0]] != "repeat-1" {
				t.Fatalf("%d are repeats, and the shortcuts are %+v", s.Kinds["repeat"], s.Shortcuts)
			}
			kit.WantText(t, printed, fmt.Sprint(c.rows, " ", c.label), "are of the kind repeat")
			kit.WantText(t, string(kit.Read(t, "run/report.html")), "repeat-1", "A split by group would cure them")

			row := []string{"new", noise(t, "new", 32, image.Rectangle{}), "a new caption", "fake"}
			c.repeat(999, row)
			writeCSV(t, "data/new.csv", [][]string{{"id", "image", "text", "label"}, row})
			succeed(t, "analyze data/new.csv --detectors run -o new")
			if bias, kind := column(t, "new", "bias")["new"], column(t, "new", "kind")["new"]; bias != c.label || kind != "repeat" {
				t.Errorf("one more row is %s, of the kind %q", bias, kind)
			}
		})
	}
}
