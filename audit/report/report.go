// Package report writes a run's report: one HTML file that needs no network and stays small at any data size.
package report

import (
	"bytes"
	"context"
	"embed"
	"html/template"
	"io"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/figures"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

var (
	//go:embed *.html
	markup embed.FS
	//go:embed report.css
	style string
	//go:embed report.js
	script string

	page = template.Must(template.New("report.html").Funcs(template.FuncMap{
		"percent": percent, "fixed": figure.Tenths, "hundredths": hundredths, "ends": ends, "maybe": maybe,
		"clip": clip, "samples": counted, "base": filepath.Base, "tally": dataset.Tally, "labels": analyzers.Labels,
		"share": func(shares run.Shares, l analyzers.Label) run.Share { return shares[l] },
		"part":  func(part, whole int) string { return figure.Tenths(figure.Percent(part, whole)) },
		"row":   func(name string, v any) map[string]any { return map[string]any{"Name": name, "Of": v} },
	}).ParseFS(markup, "*.html"))
)

// These keep the page's size from growing with the data.
const (
	largestPage     = 10_000_000 // bytes
	shownSkips      = 100
	shownBreakdowns = 12
	shownRunes      = 400
)

// view is what the template is given.
type view struct {
	*run.Run
	Style    template.CSS
	Script   template.JS
	Columns  []string // that results are broken down by
	Variants []variant
	Figures  drawings
	Gallery  gallery
	Finder   finder
	Exhibits []exhibit
	Skips    []dataset.Skip
	Manifest []dataset.Source
}

// drawings are the figures that the figures command writes.
type drawings struct {
	Shares, Evidence, Epsilon template.HTML // Epsilon is empty for a learned rule
	Plotted                   int           // samples in Evidence
}

// Write writes the report. Where images or features are gone, it says so and shows the rest.
func Write(ctx context.Context, w io.Writer, r *run.Run) error {
	now, err := run.Follow(r, run.Hints{})
	if err != nil {
		return err
	}
	v := newView(r)
	if v.Gallery, err = newGallery(ctx, now.Run); err != nil {
		return err
	}
	if v.Exhibits, err = newExhibits(ctx, now.Run); err != nil {
		return err
	}
	// The list of samples gets the room that the rest leaves, less a little for what the page says of the list and of its reasons.
	var rest bytes.Buffer
	if err := page.Execute(&rest, v); err != nil {
		return err
	}
	if v.Finder, err = newFinder(ctx, now.Run, v.Gallery.Cards, largestPage-rest.Len()-mostListed-4000); err != nil {
		return err
	}
	return page.Execute(w, v)
}

func newView(r *run.Run) view {
	columns := []string{"class"}
	for _, column := range r.Info.Settings.Reading.By {
		columns = append(columns, run.BreakdownName(column))
	}
	return view{
		Run: r, Style: template.CSS(style), Script: template.JS(script),
		Variants: variants(r), Figures: draw(r),
		Columns:  columns[:min(len(columns), shownBreakdowns)],
		Skips:    r.Skipped[:min(len(r.Skipped), shownSkips)],
		Manifest: slices.Concat(r.Info.Sources, r.Info.Train),
	}
}

func draw(r *run.Run) drawings {
	const width = 1.2 * figures.ColumnWidth
	alone := []figures.Run{{Run: r}}
	d := drawings{
		Shares:   figures.Shares(alone, width).Inline(),
		Evidence: figures.Evidence(alone, width).Inline(),
		Plotted:  len(figures.Plotted(r)),
	}
	if epsilon := figures.Epsilon(alone, width); epsilon != nil {
		d.Epsilon = epsilon.Inline()
	}
	return d
}

// Kind counts the samples of a kind.
func (v view) Kind(kind analyzers.Kind) int { return v.Summary.Kinds[kind] }

// Repeats counts the samples of the kind repeat that have a label.
func (v view) Repeats(label analyzers.Label) int { return v.Summary.RepeatLabels[label] }

// Verdict names what gave the samples their labels.
func (v view) Verdict() string { return figures.Verdict(v.Run) }
