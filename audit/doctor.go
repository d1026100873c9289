package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/cache"
	"github.com/modality-bias-eval/modbias/internal/digest"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/probe"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Diagnosis is what Doctor found.
type Diagnosis struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// Check is one finding. The detail of a fault says how to mend it.
type Check struct {
	Name   string `json:"name"`
	Status string `json:"status"` // ok, fault or skipped
	Detail string `json:"detail"`
}

func (d *Diagnosis) note(name, detail string, err error) bool {
	check := Check{name, "ok", detail}
	if err != nil {
		d.OK, check = false, Check{name, "fault", err.Error()}
	}
	d.Checks = append(d.Checks, check)
	return err == nil
}

func (d *Diagnosis) skip(name, why string) { d.Checks = append(d.Checks, Check{name, "skipped", why}) }

// Doctor checks that this machine can encode as it stands, and runs one batch. It downloads nothing. Faults are
// in the diagnosis, and are not errors. log may be nil.
func Doctor(ctx context.Context, e Encoding, log io.Writer) (*Diagnosis, error) {
	e.Offline = true
	target, unusable := e.target()
	if wrongUsage(unusable) {
		return nil, unusable
	}
	d := &Diagnosis{OK: true}
	wanted := d.checkGPU(e)
	if d.OK && unusable != nil {
		d.note("device", "", unusable)
	} else if d.OK && wanted && target.Caveat != "" {
		d.note("device", "", errors.New(target.Caveat))
	}
	root, err := cache.Path()
	if err != nil {
		return nil, err
	}
	room, err := checkRoom(root)
	roomy := d.note("disk", room, err)
	progress.Note(log, "Checking the files in %s", root)
	files, err := checkFiles(ctx, root)
	intact := d.note("files", files, err)

	var runtime *engine.Runtime
	if unusable != nil || !intact {
		d.skip("runtime", "it needs the faults above mended")
	} else if runtime, err = engine.Start(ctx, target, true, nil); err != nil {
		d.note("runtime", "", err)
	} else {
		d.note("runtime", "ONNX Runtime "+runtime.Version, nil)
	}
	setup, err := e.setup(ctx, target, analyzers.Views(), log)
	if found := d.note("model", e.model(), err); !found || runtime == nil || !roomy {
		d.skip("batch", "it needs the faults above mended")
		return d, ctx.Err()
	}
	progress.Note(log, "Running one batch")
	took, err := runBatch(ctx, setup)
	d.note("batch", took, err)
	return d, ctx.Err()
}

// checkGPU reports whether a GPU is wanted.
func (d *Diagnosis) checkGPU(e Encoding) bool {
	gpus, err := engine.GPUs()
	switch {
	case e.Device == "cpu" || e.Precision == "int8":
		d.skip("driver", "the CPU was asked for")
	case gpus == "" && !strings.HasPrefix(e.Device, "cuda"):
		d.skip("driver", "no NVIDIA GPU was found, so the CPU is used")
	default:
		d.note("driver", gpus, err)
		libraries, err := engine.CUDALibraries()
		d.note("libraries", libraries, err)
		return true
	}
	return false
}

// checkRoom tries the cache, in which each model's weights are laid out once.
func checkRoom(root string) (string, error) {
	const least = 1 << 30
	trial := atomicfile.TempName(root)
	defer os.Remove(trial)
	if atomicfile.WriteBytes(trial, []byte{0}) != nil {
		return "", fmt.Errorf("%s cannot be written; set MODBIAS_CACHE to a copy of it that can", root)
	}
	free, err := disk.Free(root)
	if err == nil && free < least {
		err = fmt.Errorf("%s has only %d MB free; make room for the model's weights once more, or move it and set MODBIAS_CACHE", root, free/1e6)
	}
	here, _ := disk.Free(".")
	return fmt.Sprintf("%.0f GB free in %s, and %.0f GB in this folder", float64(free)/1e9, root, float64(here)/1e9), err
}

// checkFiles finds what a copy of a fetched folder has lost or damaged.
func checkFiles(ctx context.Context, root string) (string, error) {
	n := 0
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
		path, noted := strings.CutSuffix(path, digest.Suffix)
		if !noted {
			return ctx.Err()
		}
		n++
		sum, _ := digest.File(path) // a file that cannot be read has no right sum
		return digest.Check(path, sum)
	})
	return fmt.Sprintf("%d downloads match their checksums", n), err
}

// runBatch gives each device the built-in pairs: on a GPU a batch of full size, which shows whether memory suffices.
func runBatch(ctx context.Context, s encode.Setup) (string, error) {
	lanes, err := s.Start(ctx)
	if err != nil {
		return "", err
	}
	n := probe.Count
	if s.Target.Device() != "cpu" {
		n = s.Batch * len(s.Target.Lanes())
	}
	images, captions := make([][]uint8, n), make([]tokens.Caption, n)
	for i := range n {
		images[i] = probe.Image(i%probe.Count, s.Model.Pixels().Size)
		if captions[i], err = s.Model.Tokenizer().Split(probe.Caption(i % probe.Count)); err != nil {
			return "", err
		}
	}
	start := time.Now()
	if err = tryTower(ctx, s, lanes, features.Image, (*models.Encoder).Images, images); err == nil {
		err = tryTower(ctx, s, lanes, features.Text, (*models.Encoder).Texts, captions)
	}
	return fmt.Sprintf("%d pairs on %s in %s took %.1f s, with loading", n, s.Target.Device(), s.Target.Precision(), time.Since(start).Seconds()), err
}

func tryTower[T any](ctx context.Context, s encode.Setup, lanes *encode.Lanes, m features.Modality, passes encode.Passes[T], inputs []T) error {
	defer lanes.Unload()
	if err := lanes.Load(ctx, m); err != nil {
		return err
	}
	return encode.Feed(ctx, lanes, passes, features.Identity(s.Model.Shape(m)), len(inputs), slices.All(inputs), func(_ []int, items []features.Item) error {
		if cmp.Or(items[0].Whole...) == 0 {
			return fmt.Errorf("the %s tower gave only zeros on %s; check the weights, or try another --device", m, s.Target.Device())
		}
		return nil
	})
}
