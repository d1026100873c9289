package encode

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// drawScenes draws scenes, and returns a manifest that gives them classes.
func drawScenes(t testing.TB, n int) string {
	unlabelled := kit.Scenes(t, t.TempDir(), n)
	header, rows, _ := strings.Cut(string(kit.Read(t, unlabelled)), "\n")
	labelled := header + ",label\n" + strings.ReplaceAll(rows, "\n", ",real\n")
	return kit.Write(t, filepath.Dir(unlabelled), "labelled.csv", labelled)
}

func readSamples(t testing.TB, manifest string) (samples []*dataset.Sample) {
	set := kit.Must(dataset.Read(t.Context(), []string{manifest}, dataset.Options{}, dataset.Pairs, 0, nil))(t)
	for i := range set.Samples {
		samples = append(samples, &set.Samples[i])
	}
	return samples
}

func setUp(t testing.TB, choice Options) Setup {
	choice.Device = "cpu"
	target := kit.Must(choice.Target())(t)
	return kit.Must(choice.Setup(t.Context(), target, analyzers.AllViews.Needs(), nil))(t)
}

func newJob(t testing.TB, setup Setup) *Job {
	return &Job{Setup: setup, Store: kit.Must(setup.OpenStore(t.TempDir()))(t)}
}

func TestOnlyTheGPUsPrecisionShrinksALargeJPEG(t *testing.T) {
	model := kit.TinyModel(t, t.TempDir(), 1, nil)
	photo := kit.Must(filepath.Abs("../testdata/large.jpg"))(t)
	sample := readSamples(t, kit.Write(t, t.TempDir(), "one.csv", "image,text,label\n"+photo+",a photo,real\n"))[0]
	for precision, quick := range map[string]bool{"fp32": false, "int8": false, "fp16": true} {
		setup := setUp(t, Options{Model: model, Precision: precision})
		exact := kit.Must(setup.Model.Pixels().Prepare(kit.Read(t, photo)))(t)
		if got := kit.Must(setup.Pixels(Input{Sample: sample}))(t); slices.Equal(got, exact) == quick {
			t.Errorf("in %s, the pixels equal Pillow's: %v", precision, quick)
		}
	}
}

func TestAJobTakesThePrecisionThatLeavesTheLeastToEncode(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	model := kit.TinyModel(t, t.TempDir(), 1, nil)
	samples := readSamples(t, drawScenes(t, 24))
	fastest := setUp(t, Options{Model: model}).Target.Precision()
	dir := t.TempDir()
	open := func(precision string, readOnly bool, rows []*dataset.Sample) *Job {
		job := &Job{Setup: setUp(t, Options{Model: model, Precision: precision}), ReadOnly: readOnly}
		kit.OK(t, job.Open(t.Context(), dir, rows))
		return job
	}
	for precision, rows := range map[string][]*dataset.Sample{"fp32": samples[:10], "fp16": samples[8:16]} {
		job := open(precision, false, rows)
		kit.Must(job.Fill(t.Context(), rows, rows))(t)
		kit.OK(t, job.Close())
	}
	for _, c := range []struct {
		asked    string
		readOnly bool
		from, to int
		want     string
	}{
		{"", false, 0, 10, "fp32"}, {"auto", false, 0, 11, "fp32"}, {"", false, 0, 24, fastest}, {"", false, 10, 16, fastest},
		{"int8", false, 0, 10, "int8"}, {"int8", true, 0, 10, "int8"}, {"", true, 0, 10, "fp32"}, {"", true, 8, 16, "fp16"},
	} {
		job := open(c.asked, c.readOnly, samples[c.from:c.to])
		if job.Target.Precision() != c.want || job.Store.Identity() != job.Identity() {
			t.Errorf("%+v: the job computes in %s, and has the features of %s", c, job.Target.Precision(), job.Store.Identity())
		}
	}
}

// standIn is an encoder that costs nothing, and gives features of the real size.
func standIn[T any](item features.Item) Passes[T] {
	return func(_ *models.Encoder, _ context.Context, inputs []T, _ *features.Basis) ([]features.Item, error) {
		return slices.Repeat([]features.Item{item}, len(inputs)), nil
	}
}

// BenchmarkHost times all that the host does to feed a GPU: it reads, hashes, decodes, tokenizes and stores.
// MODBIAS_MANIFEST names other data than drawn scenes.
func BenchmarkHost(b *testing.B) {
	manifest := os.Getenv("MODBIAS_MANIFEST")
	if manifest == "" {
		manifest = drawScenes(b, 500)
	}
	setup := setUp(b, Options{Batch: 64})
	first := readSamples(b, manifest)[:1]
	sizing := newJob(b, setup)
	kit.Must(sizing.Fill(b.Context(), first, first))(b)
	pair := kit.Must(sizing.Features(first[0]))(b)
	kit.OK(b, sizing.Close())

	lane := worker{fits: new(atomic.Int64)}
	lane.fits.Store(int64(setup.Batch))
	gpu := &Workers{workers: []worker{lane, lane, lane}, devices: 1, onGPU: true, batch: setup.Batch}
	pairs := 0
	for b.Loop() {
		job := newJob(b, setup)
		job.workers = gpu
		samples := readSamples(b, manifest)
		kit.Must(job.fill(b.Context(), samples, samples, standIn[[]uint8](pair[features.Image]), standIn[tokens.Caption](pair[features.Text])))(b)
		kit.OK(b, job.Close())
		pairs += job.Counts[features.Image].Encoded
	}
	b.ReportMetric(float64(pairs)/b.Elapsed().Seconds()/float64(runtime.GOMAXPROCS(0)), "pairs/s/core")
}
