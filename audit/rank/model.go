package rank

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Reliance is the percentage of rows whose answer changes when the image, or the text, is taken away.
type Reliance struct {
	Image float64 `json:"image"`
	Text  float64 `json:"text"`
}

// model is the little that is kept of a file, since there may be many.
type model struct {
	name, path string
	credit     []float32  // by sample, for its answer from both modalities
	answers    [][3]int16 // by sample and condition: a class, or one of the three below
	lacking    []int      // the samples that it has no such row for
	unknown    int
	warnings   []string
}

const (
	absent = -1 - iota
	refusal
	undecided // several classes are the likeliest
)

func readModels(ctx context.Context, r *run.Run, files []string) (models []*model, err error) {
	if len(files) == 0 {
		return nil, fault.Usagef("rank needs the predictions of a model or more, each as NAME=FILE")
	}
	for _, file := range files {
		name, path := table.ClassAndPath(file)
		name = cmp.Or(name, strings.TrimSuffix(filepath.Base(table.Uncompressed(path)), table.Ending(path)))
		if slices.ContainsFunc(models, func(m *model) bool { return m.name == name }) {
			return nil, fault.Usagef("two models are called %s; give each its own name, as NAME=FILE", safe.Short(name))
		}
		models = append(models, &model{name: name, path: path})
	}
	samples := predictions.SamplesOf(r)
	for _, m := range models {
		if err := cmp.Or(ctx.Err(), m.read(r, samples)); err != nil {
			return nil, err
		}
	}
	return models, nil
}

func (m *model) read(r *run.Run, samples predictions.Samples) error {
	file, err := predictions.Read(m.path, samples)
	if err != nil {
		return err
	}
	m.warnings, m.unknown = file.Warnings, file.Strangers
	m.credit, m.answers = make([]float32, samples.Count), make([][3]int16, samples.Count)
	for i, given := range file.Given {
		m.credit[i] = float32(analyzers.Credit(given[predictions.Both], slices.Index(samples.Classes, r.Samples[i].Class)))
		for condition, p := range given {
			m.answers[i][condition] = answerOf(p, file.Lines[i][condition])
		}
		if m.answers[i][predictions.Both] == absent {
			m.lacking = append(m.lacking, i)
		}
	}
	if len(m.lacking) == samples.Count {
		return fmt.Errorf("%s has no row for the condition both, which is what models are ranked by; add those rows, or leave the condition column out", m.path)
	}
	return nil
}

func answerOf(p []float64, line int) int16 {
	switch {
	case line == 0:
		return absent
	case p == nil:
		return refusal
	case analyzers.Credit(p, floats.MaxIdx(p)) < 1:
		return undecided
	}
	return int16(floats.MaxIdx(p))
}

// describe gives what belongs to no subset.
func (m *model) describe(samples []int) Model {
	described := Model{
		Name: m.name, Unknown: m.unknown,
		Accuracy: map[string]float64{}, Interval: map[string]metrics.Interval{}, Rank: map[string]int{}, Behind: map[string]Gap{},
	}
	var complete, withoutImage, withoutText int
	for _, i := range samples {
		answers := m.answers[i]
		if answers[predictions.Both] == refusal {
			described.Refused++
		}
		if slices.Contains(answers[:], absent) {
			continue
		}
		complete++
		if answers[predictions.Text] != answers[predictions.Both] {
			withoutImage++
		}
		if answers[predictions.Image] != answers[predictions.Both] {
			withoutText++
		}
	}
	if complete > 0 {
		described.Reliance = &Reliance{Image: figure.Percent(withoutImage, complete), Text: figure.Percent(withoutText, complete)}
	}
	return described
}
