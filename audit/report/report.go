// Package report writes a run's report: one HTML file that needs no network and stays small at any data size.
package report

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/internal/moved"
	"github.com/modality-bias-eval/modbias/audit/internal/summary"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

var (
	//go:embed report.html
	markup string
	//go:embed report.css
	style string
	//go:embed report.js
	script string

	page = template.Must(template.New("report").Funcs(template.FuncMap{
		"percent":     func(share float64) string { return figure.Tenths(100 * share) },
		"fixed":       figure.Tenths,
		"ends":        ends,
		"probability": func(p float64) string { return figure.Fixed(p, 2) },
		"maybe":       maybe, "clip": clip, "base": filepath.Base, "tally": dataset.Tally, "labels": analyzers.Labels,
		"share": func(shares run.Shares, l analyzers.Label) run.Share { return shares[l] },
		"row":   func(name string, v any) map[string]any { return map[string]any{"Name": name, "Of": v} },
	}).Parse(markup))
)

// These keep the page's size from growing with the data.
const (
	shownSkips      = 100
	shownBreakdowns = 12
	shownRunes      = 400
)

// view is what the template is given.
type view struct {
	*run.Run
	Style    template.CSS
	Script   template.JS
	Headline string
	Columns  []string // that results are broken down by
	Plot     plot
	Gallery  gallery
	Exhibits []exhibit
	Skips    []dataset.Skip
	Manifest []dataset.Source
}

// Write writes the report. Where images or features are gone, it says so and shows the rest.
func Write(ctx context.Context, w io.Writer, r *run.Run) error {
	now, err := moved.Follow(r, moved.Hints{})
	if err != nil {
		return err
	}
	cards, err := newGallery(ctx, now.Run)
	if err != nil {
		return err
	}
	exhibits, err := newExhibits(ctx, now.Run)
	if err != nil {
		return err
	}
	columns := []string{"class"}
	for _, column := range r.Info.Settings.Reading.By {
		columns = append(columns, summary.BreakdownName(column))
	}
	return page.Execute(w, view{
		Run: r, Style: template.CSS(style), Script: template.JS(script), Headline: headline(&r.Summary),
		Columns: columns[:min(len(columns), shownBreakdowns)], Plot: newPlot(r), Gallery: cards, Exhibits: exhibits,
		Skips: r.Skipped[:min(len(r.Skipped), shownSkips)], Manifest: slices.Concat(r.Info.Sources, r.Info.Train),
	})
}

// Kind counts the samples of a kind.
func (v view) Kind(kind analyzers.Kind) int { return v.Summary.Kinds[kind] }

// KindShare is their share of all samples.
func (v view) KindShare(kind analyzers.Kind) float64 {
	return float64(v.Kind(kind)) / float64(v.Summary.Samples)
}

func headline(s *run.Summary) string {
	ui, ut := s.Shares["bias"][analyzers.UI], s.Shares["bias"][analyzers.UT]
	finding := fmt.Sprintf("Of these %d samples, %s give their class away through the image and %s through the text", s.Samples, rough(ui.Share), rough(ut.Share))
	if ui.Count+ut.Count == 0 {
		finding = fmt.Sprintf("Of these %d samples, none was found to lean on the image or on the text", s.Samples)
	}
	if either := s.Kinds[analyzers.Either]; either > 0 {
		finding += fmt.Sprintf("; %s are balanced but solved by one modality", rough(float64(either)/float64(s.Samples)))
	}
	return finding + "."
}

func rough(share float64) string { return figure.Rough(100*share) + "%" }

// ends writes an interval in percent. scale is 100 for an interval of shares, and 1 for one of percentages.
func ends(scale float64, interval metrics.Interval) string {
	from, to := figure.Ends(scale*interval[0], scale*interval[1])
	return from + "–" + to
}

func maybe(percent *float64) string {
	if percent == nil {
		return "–"
	}
	return figure.Tenths(*percent)
}

func clip(s string) string {
	if short := fmt.Sprintf("%.*s", shownRunes, s); short != s {
		s = short + "…"
	}
	return safe.Line(strings.NewReplacer("\r", " ", "\n", " ", "\t", " ").Replace(s))
}
