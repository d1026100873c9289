// Package predictions reads what a user's own model says of each sample.
package predictions

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/gold"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Conditions names what a model may have been shown, in the order of analyzers.Given.
var Conditions = [3]string{"image", "text", "both"}

// The places of the conditions.
const (
	Image = iota
	Text
	Both
)

// Samples is what a file is matched to.
type Samples struct {
	IDs     *table.IDs
	Count   int
	Classes []string
	Sources []dataset.Source // they say what the manifests write for each class
}

// SamplesOf gives a run's.
func SamplesOf(r *run.Run) Samples {
	return Samples{gold.IDs(r), len(r.Samples), r.Info.Classes, r.Info.Sources}
}

// File is a model's predictions, by sample.
type File struct {
	// Given has the probabilities of Samples.Classes, and then of any other classes that the model chooses among.
	Given     []analyzers.Given
	Lines     [][3]int // where each stands in the file; 0 if nowhere
	Strangers int      // ids that no sample has
	Warnings  []string
}

var hints = table.Hints{Known: []string{"id", "condition", "answer"}}

// Recognise tells whether a file has the columns of predictions.
func Recognise(path string) bool {
	t, err := table.Open(path, hints)
	if err != nil {
		return false
	}
	defer t.Close()
	id, _ := t.Find("id")
	other, _ := t.Find("condition", "answer")
	return id >= 0 && other >= 0
}

// reader is one call of Read.
type reader struct {
	File
	Samples
	layout
	strangers map[string]bool
	unknown   map[string]int // answers that are no class
}

// Read reads a file of predictions.
func Read(path string, samples Samples) (*File, error) {
	t, err := table.Open(path, hints)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	r := &reader{Samples: samples, strangers: map[string]bool{}, unknown: map[string]int{}}
	r.Given = make([]analyzers.Given, samples.Count)
	r.Lines = make([][3]int, samples.Count)
	if r.layout, err = layOut(t, samples); err != nil {
		return nil, err
	}
	err = t.Each(func(row table.Row) error {
		if err := r.add(row); err != nil {
			return fmt.Errorf("%s line %d: %w", path, row.Line, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(r.Lines, func(lines [3]int) bool { return lines != [3]int{} }) {
		return nil, fmt.Errorf("%s has no predictions for any usable row of %s, whose ids look like %s; check that both describe the same data",
			path, samples.Sources[0].Path, safe.Short(samples.IDs.Example()))
	}
	r.Strangers = len(r.strangers)
	r.warn(path)
	return &r.File, nil
}

func (r *reader) warn(path string) {
	if ids := slices.Sorted(maps.Keys(r.strangers)); len(ids) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s has %d ids that the run lacks, such as %s; they are left out", path, len(ids), safe.Short(ids[0])))
	}
	if len(r.unknown) == 0 {
		return
	}
	commonest, total := "", 0
	for _, answer := range slices.Sorted(maps.Keys(r.unknown)) {
		total += r.unknown[answer]
		if r.unknown[answer] > r.unknown[commonest] {
			commonest = answer
		}
	}
	r.Warnings = append(r.Warnings, fmt.Sprintf("%s has %d answers that are none of the classes (%s), most often %s; they count as refusals",
		path, total, safe.List(r.Classes), safe.Short(commonest)))
}

func (r *reader) add(row table.Row) error {
	if row.Fault != "" {
		return errors.New(row.Fault)
	}
	id, condition := table.Trim(row.Cells[r.id]), Both
	if r.condition >= 0 {
		named := table.Trim(row.Cells[r.condition])
		if condition = slices.Index(Conditions[:], strings.ToLower(named)); condition < 0 {
			return fmt.Errorf("the condition %s is not known; use image, text or both", safe.Short(named))
		}
	}
	sample, found := r.IDs.Find(id)
	if !found {
		r.strangers[id] = true
	}
	if !found || sample == table.SkippedID {
		return nil
	}
	if earlier := r.Lines[sample][condition]; earlier != 0 {
		return fmt.Errorf("id %s has the condition %s at line %d too; keep one of the rows", safe.Short(id), Conditions[condition], earlier)
	}
	p, err := r.probabilities(row)
	if p == nil {
		p = r.certainOfAnswer(row)
	}
	r.Lines[sample][condition] = row.Line
	r.Given[sample][condition] = p
	return err
}

// probabilities scales a row's to a sum of 1. It gives nil if the row has none.
func (r *reader) probabilities(row table.Row) ([]float64, error) {
	p := make([]float64, len(r.columns))
	for k, column := range r.columns {
		cell := table.Trim(row.Cells[column])
		if table.Missing(cell) {
			continue
		}
		v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		if err != nil || !(v >= 0) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("%s is %s, which is no probability; write a number from 0 to 1, and for logits their softmax", safe.Line(r.names[column]), safe.Short(cell))
		}
		p[k] = v
	}
	sum := floats.Sum(p)
	if sum == 0 {
		return nil, nil
	}
	for k := range p {
		p[k] /= sum
	}
	return p, nil
}

// certainOfAnswer gives all of the probability to the class that a row names. It gives nil for a refusal.
func (r *reader) certainOfAnswer(row table.Row) []float64 {
	if r.answer < 0 {
		return nil
	}
	answer := table.Trim(row.Cells[r.answer])
	class, known := r.spellings.Find(answer)
	if !known {
		if !table.Missing(answer) {
			r.unknown[answer]++
		}
		return nil
	}
	p := make([]float64, max(len(r.Classes), len(r.columns)))
	p[class] = 1
	return p
}

// CheckConditions refuses a sample that has some conditions and not all.
func (f *File) CheckConditions(path string, id func(sample int) string) error {
	for i, lines := range f.Lines {
		if lacking := slices.Index(lines[:], 0); lacking >= 0 && lines != [3]int{} {
			return fmt.Errorf("%s line %d: id %s has no row for the condition %s; give each id one for image, text and both, or score the file with modbias rank",
				path, slices.Max(lines[:]), safe.Short(id(i)), Conditions[lacking])
		}
	}
	return nil
}
