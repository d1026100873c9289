package audit

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/plant"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/scenes"
)

// DemoOptions says where and how the demo runs.
type DemoOptions struct {
	Out       string // the run folder; the drawn data goes into its folder "demo-data"
	Encoding  Encoding
	Seed      int64
	Overwrite bool
	Log       io.Writer
}

// Demo draws 240 pictures with captions, plants bias in them, analyses them, and evaluates the labels against what
// was planted.
func Demo(ctx context.Context, o DemoOptions) (*run.Run, *Evaluation, error) {
	analysis := Options{Out: o.Out, Encoding: o.Encoding, Seed: o.Seed, Overwrite: o.Overwrite, Log: o.Log}
	// What would stop the analysis should do so before anything is drawn.
	request, err := analysis.request(ctx)
	if err != nil {
		return nil, nil, err
	}
	if _, err := request.Encoding.Target(); err != nil {
		return nil, nil, err
	}
	if _, err := request.Destination(); err != nil {
		return nil, nil, err
	}

	dir := filepath.Join(o.Out, "demo-data")
	pairs, err := drawScenes(dir, o.Overwrite)
	if err != nil {
		return nil, nil, err
	}
	// Two exclamation marks hardly move a caption's embedding, so this cue is as quiet as one can be.
	planted, err := plant.Plant(ctx, plant.Options{
		Data: []string{pairs}, Out: dir, Seed: o.Seed, Overwrite: o.Overwrite,
		Rate: new(2.0 / 3), Quiet: []string{"exclamation"}, QuietRate: new(0.1),
	})
	if err != nil {
		return nil, nil, err
	}
	analysis.Data = []string{planted.Data}
	r, err := Analyze(ctx, analysis)
	if err != nil {
		return nil, nil, err
	}
	e, err := Evaluate(o.Out, planted.Gold)
	return r, e, err
}

func drawScenes(dir string, overwrite bool) (manifest string, err error) {
	manifest, contents := scenes.Files(dir, scenes.Count, scenes.PNG)
	var files []output.File
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		file := output.Holding(path, contents[path], " and holds something else")
		file.Picture = true
		files = append(files, file)
	}
	if err := (output.Policy{Overwrite: overwrite, WayOut: "name another folder with -o"}).Check(files...); err != nil {
		return "", err
	}
	return manifest, scenes.Save(contents)
}
