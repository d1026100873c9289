// Package annotate writes a static page on which people label samples, and from which they download a gold file.
package annotate

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed answers.js
	answersScript string
	//go:embed gold.js
	goldScript string
	//go:embed page.js
	script string

	page = template.Must(template.New("annotate").Parse(markup))
)

const side = 800

// Options says which samples go on the page.
type Options struct {
	N         int // how many
	Seed      int64
	Uncertain bool      // take those that the rule is least sure of, in place of a random draw
	Overwrite bool      // replace a page that shows something else
	Log       io.Writer // for progress; may be nil
	// Data and Images name the run's manifest (or a folder that holds it) and its image folder, if they have moved
	// away from the run.
	Data, Images string
}

// Result says what was written.
type Result struct {
	Page     string   `json:"page"`
	Samples  int      `json:"samples"`
	Warnings []string `json:"warnings"`
}

// item is all that the page knows of a sample. None of the run's labels or scores is among it.
// Browsers keep answers under a hash of the items, so a new field would hide the answers given so far.
type item struct {
	Cell  string `json:"cell"` // the id, as a CSV cell
	Class string `json:"class"`
	Text  string `json:"text"`
	Image string `json:"image"`
}

// Write puts index.html and its images into dir. A random subset and its order depend only on the ids and the seed.
func Write(ctx context.Context, r *run.Run, dir string, o Options) (*Result, error) {
	if o.N < 1 {
		return nil, fault.Usagef("-n takes a number of samples above 0")
	}
	now, err := run.FollowForPictures(ctx, r, run.Hints{Data: o.Data, Images: o.Images})
	if err != nil {
		return nil, err
	}
	policy := output.Policy{Inputs: output.InputsOf(r, now.Run), Overwrite: o.Overwrite, WayOut: "name another folder with -o"}
	r = now.Run
	chosen, warnings, err := choose(r, o)
	if err != nil {
		return nil, err
	}
	result := &Result{Page: filepath.Join(dir, "index.html"), Samples: len(chosen), Warnings: append([]string{}, warnings...)}
	items := make([]item, result.Samples)
	for k := range items {
		s := &r.Samples[chosen[k]]
		// An image's own name may give its class, or the planted cue, away.
		items[k] = item{safe.Cell(s.ID), s.Class, s.Text, fmt.Sprintf("images/%.12x.jpg", sha256.Sum256([]byte(s.ID+"\x00"+s.ImageHash)))}
	}

	var html bytes.Buffer
	err = page.Execute(&html, map[string]any{
		"Style": template.CSS(style), "Script": template.JS(answersScript + goldScript + script),
		"Task": map[string]any{"key": fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", items))), "classes": r.Info.Classes, "items": items},
	})
	if err != nil {
		return nil, err
	}
	files := []output.File{output.Holding(result.Page, html.Bytes(), " and shows something else")}
	for _, it := range items {
		files = append(files, output.Hashed(filepath.Join(dir, it.Image)))
	}
	if err := policy.Check(files...); err != nil {
		return nil, err
	}

	bar := progress.Start(o.Log, "Copying images", int64(len(items)), "images")
	defer bar.End()
	err = parallel.For(ctx, len(items), func(k int) error {
		defer bar.Add(1)
		s := &r.Samples[chosen[k]]
		jpeg, _, _, err := picture.Sheet(s, side)
		if err != nil {
			return fmt.Errorf("%s, of sample %s: %w; put the data back where the run read it, or name its new place with --data or --images", s.Image, safe.Short(s.ID), err)
		}
		return disk.WriteBytes(filepath.Join(dir, items[k].Image), jpeg)
	})
	if err != nil {
		return nil, err
	}
	return result, disk.WriteBytes(result.Page, html.Bytes())
}
