package render

import (
	"fmt"
	"io"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// page writes tables and notes as text, Markdown or LaTeX.
type page struct {
	w      io.Writer
	format string
}

// show writes a table whose first few columns hold words, and the others figures.
func (p page) show(g grid, words int) {
	switch p.format {
	case Markdown:
		g.markdownWith(p.w, words)
	case LaTeX:
		g.latexWith(p.w, words)
	default:
		g.textWith(p.w, words)
	}
}

// say writes a note, which in LaTeX is a comment.
func (p page) say(note string) {
	switch p.format {
	case Markdown:
		fmt.Fprintf(p.w, "%s\n\n", safe.Markdown(note))
	case LaTeX:
		fmt.Fprintf(p.w, "%% %s\n", safe.Line(note))
	default:
		fmt.Fprintln(p.w, safe.Line(note))
	}
}

// skip writes a note in the place of a table that would be empty.
func (p page) skip(note string) {
	if p.format == Text {
		fmt.Fprintln(p.w)
	}
	p.say(note)
}

func (g grid) csv(w io.Writer) {
	_ = table.WriteCSV(w, g[0], len(g)-1, func(i int) []string { return g[i+1] }) // w is a buffer
}

var accuracyHeader = []string{"majority", "image only", "text only", "joint"}

// accuracyCells is empty for samples that are all repeats, which no detector has judged.
func accuracyCells(d run.Detectors) []string {
	if d.N == 0 {
		return slices.Repeat([]string{"-"}, len(accuracyHeader))
	}
	return []string{figure.Tenths(d.Majority), accuracy(d.Image), accuracy(d.Text), accuracy(d.Joint)}
}

// withEnds names the columns of some figures and of their intervals' ends.
func withEnds(names ...string) (header []string) {
	for _, name := range names {
		header = append(header, name, name+"_low", name+"_high")
	}
	return header
}

func numberCells(values ...float64) (cells []string) {
	for _, v := range values {
		cells = append(cells, table.Number(v))
	}
	return cells
}

// resultHeader names the columns of resultCells.
var resultHeader = slices.Concat(withEnds("share_UI", "share_MB", "share_UT"), []string{"majority"}, withEnds("accuracy_image", "accuracy_text", "accuracy_joint"))

// resultCells gives shares as fractions and accuracies in percent, for CSV.
func resultCells(shares run.Shares, d run.Detectors) (cells []string) {
	for _, label := range analyzers.Labels() {
		s := shares[label]
		cells = append(cells, numberCells(s.Share, s.Interval[0], s.Interval[1])...)
	}
	if d.N == 0 {
		return append(cells, make([]string, len(resultHeader)-len(cells))...)
	}
	cells = append(cells, table.Number(d.Majority))
	for _, a := range []run.Accuracy{d.Image, d.Text, d.Joint} {
		cells = append(cells, numberCells(a.Accuracy, a.Interval[0], a.Interval[1])...)
	}
	return cells
}
