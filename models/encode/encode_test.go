package encode

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

func setUp(t testing.TB, choice Options, log io.Writer) Setup {
	choice.Device = "cpu"
	target := kit.Must(choice.Target())(t)
	return kit.Must(choice.Setup(t.Context(), target, analyzers.AllViews.Needs(), log))(t)
}

func newJob(t testing.TB, setup Setup) *Job {
	return &Job{Setup: setup, Store: kit.Must(setup.OpenStore(t.TempDir()))(t)}
}

func TestOnlyALongEncodeInFP32IsToldOfInt8AndOnlyOnce(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	model := kit.TinyModel(t, t.TempDir(), 1, nil)
	samples := readSamples(t, drawScenes(t, 24))
	defer func(after, long time.Duration) { forecastAfter, longEncode = after, long }(forecastAfter, longEncode)
	forecastAfter = 0
	for _, c := range []struct {
		precision string
		long      time.Duration
		want      int
	}{{"fp32", 0, 1}, {"fp32", time.Hour, 0}, {"int8", 0, 0}} {
		longEncode = c.long
		var log strings.Builder
		job := newJob(t, setUp(t, Options{Model: model, Precision: c.precision, Batch: 2}, &log))
		kit.Must(job.Fill(t.Context(), samples, samples))(t)
		kit.OK(t, job.Close())
		if got := strings.Count(log.String(), "--precision int8 would take about"); got != c.want {
			t.Errorf("%v: int8 was offered %d times:\n%s", c, got, &log)
		}
		if f := job.forecast; f != nil {
			if ratio := f.flops / job.workers.Work().FLOPs; ratio < 0.95 || ratio > 1.05 {
				t.Errorf("the work that was foreseen is %.2f times what was done", ratio)
			}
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
	setup := setUp(b, Options{Batch: 64}, nil)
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
