// Package figures writes the report's plots for a paper: each as SVG and as PDF, with a CSV of its numbers.
package figures

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/modality-bias-eval/modbias/audit/compare"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// Options says how the figures look, and what they may replace.
type Options struct {
	Names     []string // one for each run; by default, its folder's
	Width     float64  // in inches; 0 stands for 3.25, a column of a two-column paper
	Overwrite bool     // replace files that hold something else
}

// Result says what was written.
type Result struct {
	Files    []string `json:"files"`
	Warnings []string `json:"warnings"`
}

// Write puts the figures shares, evidence and epsilon into dir, and for several runs comparison. It writes all or none.
func Write(runs []*run.Run, dir string, o Options) (*Result, error) {
	width, err := o.width()
	if err != nil {
		return nil, err
	}
	named, err := name(runs, o.Names)
	if err != nil {
		return nil, err
	}
	result := &Result{Warnings: warnings(named)}
	if result.Files, err = o.save(drawAll(named, width), dir, output.InputsOf(runs...)); err != nil {
		return nil, err
	}
	result.warnOfLeftovers(dir)
	return result, nil
}

func (o Options) width() (vg.Length, error) {
	const narrowest, widest = 2.5, 10.0
	inches := cmp.Or(o.Width, float64(ColumnWidth/vg.Inch))
	if fits := inches >= narrowest && inches <= widest; !fits {
		return 0, fault.Usagef("--width takes inches, from %v to %v", narrowest, widest)
	}
	return vg.Length(inches) * vg.Inch, nil
}

// save writes each figure in every format, or nothing.
func (o Options) save(figures []*Figure, dir string, inputs []output.Input) (paths []string, err error) {
	var files []output.File
	var contents [][]byte
	for _, figure := range figures {
		for _, format := range formats {
			path := filepath.Join(dir, figure.Name+format.ending)
			content, err := format.encode(figure)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			file := output.Holding(path, content, " and holds something else")
			file.Picture = format.ending == ".svg"
			files = append(files, file)
			contents = append(contents, content)
			paths = append(paths, path)
		}
	}
	policy := output.Policy{Inputs: inputs, Overwrite: o.Overwrite, WayOut: "name another folder with -o"}
	if err := policy.Check(files...); err != nil {
		return nil, err
	}
	return paths, disk.Together(paths, func(i int, temporary string) error { return disk.WriteBytes(temporary, contents[i]) })
}

var formats = []struct {
	ending string
	encode func(*Figure) ([]byte, error)
}{{".svg", (*Figure).SVG}, {".pdf", (*Figure).PDF}, {".csv", (*Figure).CSV}}

func drawAll(runs []Run, width vg.Length) []*Figure {
	figures := []*Figure{Shares(runs, width), Evidence(runs, width)}
	if epsilon := Epsilon(runs, width); epsilon != nil {
		figures = append(figures, epsilon)
	}
	if len(runs) > 1 {
		figures = append(figures, Comparison(runs, width))
	}
	return figures
}

// warnings says what a figure's caption would have to.
func warnings(runs []Run) []string {
	all := []string{}
	var plain []*run.Run
	var names []string
	for _, r := range runs {
		plain, names = append(plain, r.Run), append(names, r.Name)
		for _, warning := range run.Caveats(&r.Info) {
			all = append(all, r.Name+": "+warning)
		}
		if shown := len(Plotted(r.Run)); shown < len(r.Samples) {
			all = append(all, fmt.Sprintf("the evidence plot shows %d of the %d samples of %s: it draws %d at most, at random, and no repeats",
				shown, len(r.Samples), r.Name, MostPoints))
		}
		if r.Info.Learned != nil {
			all = append(all, r.Name+" is labelled by a learned rule, which has no threshold, so its shares are not drawn against epsilon")
		}
	}
	return append(all, compare.WarnOfMethods(plain, names)...)
}

// warnOfLeftovers names figures that are in the folder from other runs, and that a paper would go on including.
func (r *Result) warnOfLeftovers(dir string) {
	for _, figure := range []string{"epsilon", "comparison"} {
		path := filepath.Join(dir, figure+".pdf")
		if _, err := os.Stat(path); err == nil && !slices.Contains(r.Files, path) {
			r.Warnings = append(r.Warnings, path+" was there before, and is not of these runs")
		}
	}
}
