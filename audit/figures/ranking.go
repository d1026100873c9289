package figures

import (
	"image/color"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/rank"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// rankedOn lists the subsets that are drawn.
var rankedOn = []struct {
	name string
	look look
}{
	{rank.All, look{stroke: color.Black, shape: draw.CircleGlyph{}}},
	{rank.Control, look{stroke: blue, shape: draw.BoxGlyph{}}},
	{rank.Matched, look{stroke: orange, shape: draw.PyramidGlyph{}}},
}

// WriteRanking puts the figure ranking into dir. files are the models', as rank.Options has them.
func WriteRanking(ranked *rank.Result, r *run.Run, files []string, dir string, o Options) ([]string, error) {
	width, err := o.width()
	if err != nil {
		return nil, err
	}
	for _, m := range ranked.Models {
		if err := CheckName(norm.NFC.String(m.Name)); err != nil {
			return nil, fault.Usagef("the name %s cannot be drawn: %v; call the model something else, as NAME=FILE", safe.Short(m.Name), err)
		}
	}
	predictions := output.Input{Role: "a model's predictions"}
	for _, file := range files {
		_, path := table.ClassAndPath(file)
		predictions.Paths = append(predictions.Paths, path)
	}
	return o.save([]*Figure{ranking(ranked, width)}, dir, append(output.InputsOf(r), predictions))
}

// ranking has a row for each model, from the best on all rows. Where the matched marks leave that order, the ranking changes.
func ranking(ranked *rank.Result, width vg.Length) *Figure {
	const apart = 0.24 // between a model's marks, in rows
	f := &Figure{Name: "ranking", width: width, header: []string{"model", "subset", "rank", "percent", "low", "high"}}
	p := newPlot("balanced accuracy (%)", "")
	lines := grid()
	lines.Horizontal.Color = nil
	p.Add(lines)
	var names []string
	for _, m := range ranked.ByRank() {
		names = append(names, norm.NFC.String(m.Name))
	}
	var keys []key
	for k, on := range rankedOn {
		if !slices.Contains(ranked.Subsets, on.name) {
			continue
		}
		keys = append(keys, key{on.name, []plot.Thumbnailer{on.look.points(nil, 2.5)}})
		for i, m := range ranked.ByRank() {
			accuracy, ends, y := m.Accuracy[on.name], m.Interval[on.name], apart*float64(1-k)-float64(i)
			p.Add(line(thin, plotter.XY{X: ends[0], Y: y}, plotter.XY{X: ends[1], Y: y}), on.look.points(plotter.XYs{{X: accuracy, Y: y}}, 2))
			f.rows = append(f.rows, []string{m.Name, on.name, strconv.Itoa(m.Rank[on.name]), percentCell(accuracy), percentCell(ends[0]), percentCell(ends[1])})
		}
	}
	f.blocks = []block{legend(keys...), byRows(p, names, width, 20)}
	return f
}
