// Package plant makes control sets: true image-text pairs into which known bias is planted. Analysing one answers
// whether modbias would see a shortcut in data like that.
package plant

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Options says what to plant, and where. Only Data and Out are needed.
type Options struct {
	Data    []string
	Reading dataset.Options
	Out     string // the folder for data.csv, gold.csv and the altered images

	// Rate is the share of rows that get a cue, half in the image and half in the text. nil means two thirds
	// or, with Quiet, none.
	Rate *float64
	// Strength is an image cue's opacity, and the share of a phrase's words that is planted. nil means 1.
	Strength *float64
	// Quiet names cues that go into few fakes: any of logo, compression, tint, grain, capitals, word, hashtag and
	// exclamation, or all. QuietRate is the share of rows that each goes into; nil means 4%.
	Quiet     []string
	QuietRate *float64
	// NearCopies is the share of rows that are posted three more times, with small changes.
	NearCopies float64

	Seed      int64
	Overwrite bool
	Log       io.Writer // for progress; may be nil
}

// Result says what was planted.
type Result struct {
	Data     string                  `json:"data"`
	Gold     string                  `json:"gold"`
	Rows     int                     `json:"rows"`
	Labels   map[analyzers.Label]int `json:"labels"`
	Cues     map[string]int          `json:"cues"`
	Warnings []string                `json:"warnings"`
}

var classes = [2]string{"real", "fake"}

// row is a pair with what is planted in it.
type row struct {
	*dataset.Sample
	class         int
	bias          analyzers.Label
	id, cue, text string
	image         string    // from the output folder
	alteration    *imageCue // nil if the image is the user's own file
}

// Plant writes a control set. Classes are drawn at random, so nothing but what is planted tells them apart:
// a cue in the image (UI), a phrase in the caption (UT), or whether the caption is the image's own (MB).
func Plant(ctx context.Context, o Options) (*Result, error) {
	if o.Out == "" {
		return nil, fault.Usagef("no folder was named; give one with -o")
	}
	d, err := o.design()
	if err != nil {
		return nil, err
	}
	set, err := dataset.Read(ctx, o.Data, o.Reading, dataset.Unlabelled, o.Seed, o.Log)
	if err != nil {
		return nil, err
	}
	pairs, warnings, err := truePairs(set, o)
	if err != nil {
		return nil, err
	}
	rows, err := d.assign(pairs, o.Seed)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Data: filepath.Join(o.Out, "data.csv"), Gold: filepath.Join(o.Out, "gold.csv"), Rows: len(rows),
		Labels: map[analyzers.Label]int{}, Cues: map[string]int{}, Warnings: warnings,
	}
	for i := range rows {
		r := &rows[i]
		result.Labels[r.bias]++
		result.Cues[r.cue]++
		r.image = table.PathFrom(o.Out, r.Image.Path)
		if r.alteration != nil {
			r.image = fmt.Sprintf("images/%.12x.jpg", sha256.Sum256(fmt.Append(nil, r.Image.Hash, r.alteration.name, d.strength)))
		}
	}

	paths, contents := []string{result.Data, result.Gold}, tables(rows)
	if err := checkOutputs(set, rows, paths, contents, o); err != nil {
		return nil, err
	}
	if err := alter(ctx, rows, d.strength, o); err != nil {
		return nil, err
	}
	return result, disk.Together(paths, func(i int, temporary string) error { return disk.WriteBytes(temporary, contents[i]) })
}

// tables makes data.csv and gold.csv.
func tables(rows []row) [][]byte {
	var data, gold bytes.Buffer
	// A manifest is read back as it stands, so an apostrophe that guards against spreadsheets would become part of a caption.
	manifest := [][]string{{"id", "image", "text", "label", "cue"}}
	for _, r := range rows {
		manifest = append(manifest, []string{r.id, r.image, r.text, classes[r.class], r.cue})
	}
	_ = csv.NewWriter(&data).WriteAll(manifest)
	_ = table.WriteCSV(&gold, []string{"id", "bias"}, len(rows), func(i int) []string { return []string{rows[i].id, string(rows[i].bias)} })
	return [][]byte{data.Bytes(), gold.Bytes()}
}

func checkOutputs(set *dataset.Set, rows []row, paths []string, contents [][]byte, o Options) error {
	read := output.Input{Role: "the data that is being read"}
	for _, source := range set.Sources {
		read.Paths = append(read.Paths, source.Path)
	}
	var files []output.File
	for i, path := range paths {
		files = append(files, output.Holding(path, contents[i], " and holds something else"))
	}
	for _, r := range rows {
		if r.alteration != nil {
			files = append(files, output.Hashed(filepath.Join(o.Out, r.image)))
		}
	}
	return output.Policy{Inputs: []output.Input{read}, Overwrite: o.Overwrite, WayOut: "name another folder with -o"}.Check(files...)
}

func alter(ctx context.Context, rows []row, strength float64, o Options) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.alteration == nil })
	bar := progress.Start(o.Log, "Planting cues", int64(len(rows)), "images")
	defer bar.End()
	return parallel.For(ctx, len(rows), func(i int) error {
		defer bar.Add(1)
		content, err := rows[i].Image.Content()
		if err != nil {
			return fmt.Errorf("%s: %w", rows[i].Image.Path, err)
		}
		img, err := pixels.Decode(content)
		if err != nil {
			return fmt.Errorf("%s: %w", rows[i].Image.Path, err)
		}
		opacity := strength
		if rows[i].cue == nearCopy { // it is no cue, and takes the original's place whole
			opacity = 1
		}
		return disk.Write(filepath.Join(o.Out, rows[i].image), func(w io.Writer) error {
			return imaging.Encode(w, rows[i].alteration.apply(img, opacity), imaging.JPEG, imaging.JPEGQuality(95))
		})
	})
}
