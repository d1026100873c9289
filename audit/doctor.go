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
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/encode"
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

// Doctor checks that this machine can encode as it stands, and runs one batch. It downloads nothing. Faults are
// in the diagnosis, and are not errors. log may be nil.
func Doctor(ctx context.Context, e Encoding, log io.Writer) (*Diagnosis, error) {
	checks, err := examine(ctx, e, log)
	if checks == nil {
		return nil, err
	}
	return &Diagnosis{OK: checks.OK(), Checks: checks}, err
}

// checkList is all findings so far.
type checkList []Check

// OK tells whether none is a fault.
func (c checkList) OK() bool {
	return !slices.ContainsFunc(c, func(check Check) bool { return check.Status == "fault" })
}

// note adds a finding, and tells whether it is sound.
func (c *checkList) note(name, detail string, err error) bool {
	check := Check{name, "ok", detail}
	if err != nil {
		check = Check{name, "fault", err.Error()}
	}
	*c = append(*c, check)
	return err == nil
}

func (c *checkList) skip(name, why string) { *c = append(*c, Check{name, "skipped", why}) }

// examine runs every check that the faults before it allow. It downloads nothing.
func examine(ctx context.Context, choice encode.Options, log io.Writer) (c checkList, err error) {
	const blocked = "it needs the faults above mended"
	choice.Offline = true
	target, unusable := choice.Target()
	if fault.IsUsage(unusable) {
		return nil, unusable
	}
	wanted := c.checkGPU(choice)
	if c.OK() && unusable != nil {
		c.note("device", "", unusable)
	} else if c.OK() && wanted && target.Caveat != "" {
		c.note("device", "", errors.New(target.Caveat))
	}

	root, err := disk.CachePath()
	if err != nil {
		return nil, err
	}
	room, err := checkRoom(root)
	roomy := c.note("disk", room, err)
	progress.Note(log, "Checking the files in %s", root)
	files, err := checkFiles(ctx, root)
	intact := c.note("files", files, err)

	c.checkLibc()
	running := false
	if unusable == nil && intact {
		running = c.checkRuntime(ctx, target)
	} else {
		c.skip("runtime", blocked)
	}
	setup, err := choice.Setup(ctx, target, analyzers.AllViews.Needs(), log)
	found := c.note("model", choice.ModelName(), err)
	if !found || !running || !roomy {
		c.skip("batch", blocked)
		return c, ctx.Err()
	}
	progress.Note(log, "Running one batch")
	took, err := runBatch(ctx, setup)
	c.note("batch", took, err)
	return c, ctx.Err()
}

func (c *checkList) checkRuntime(ctx context.Context, target engine.Target) bool {
	runtime, err := engine.Start(ctx, target, true, nil)
	if err != nil {
		return c.note("runtime", "", err)
	}
	return c.note("runtime", "ONNX Runtime "+runtime.Version, nil)
}

// checkGPU reports whether a GPU is wanted.
func (c *checkList) checkGPU(choice encode.Options) bool {
	gpus, err := engine.GPUs()
	switch {
	case choice.Device == "cpu" || choice.Precision == "int8":
		c.skip("driver", "the CPU was asked for")
	case gpus == "" && !strings.HasPrefix(choice.Device, "cuda"):
		c.skip("driver", "no NVIDIA GPU was found, so the CPU is used")
	default:
		c.note("driver", gpus, err)
		libraries, err := engine.CUDALibraries()
		c.note("libraries", libraries, err)
		return true
	}
	return false
}

// checkRoom tries the cache, in which each model's weights are laid out once.
func checkRoom(root string) (string, error) {
	const least = 1 << 30
	trial := disk.TempName(root)
	defer os.Remove(trial)
	if err := disk.WriteBytes(trial, []byte{0}); err != nil {
		return "", fault.Errorf(err, "%s cannot be written; set MODBIAS_CACHE to a copy of it that can", root)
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
		path, noted := strings.CutSuffix(path, disk.ChecksumSuffix)
		if !noted {
			return ctx.Err()
		}
		n++
		sum, _ := disk.SHA256(path) // a file that cannot be read has no right sum
		return disk.CheckSHA256(path, sum)
	})
	return fmt.Sprintf("%d downloads match their checksums", n), err
}

// runBatch gives each device the built-in pairs: on a GPU a batch of full size for each lane, which shows whether memory suffices.
func runBatch(ctx context.Context, s encode.Setup) (string, error) {
	workers, err := s.Start(ctx)
	if err != nil {
		return "", err
	}
	n := models.ProbeCount
	if s.Target.Device() != "cpu" {
		n = s.Batch * len(s.Target.Lanes())
	}
	images, captions := make([][]uint8, n), make([]tokens.Caption, n)
	for i := range n {
		images[i] = models.ProbeImage(i%models.ProbeCount, s.Model.Pixels().Size)
		if captions[i], err = s.Model.Tokenizer().Split(models.ProbeCaption(i % models.ProbeCount)); err != nil {
			return "", err
		}
	}
	start := time.Now()
	if err = tryTower(ctx, s, workers, features.Image, (*models.Encoder).Images, images); err == nil {
		err = tryTower(ctx, s, workers, features.Text, (*models.Encoder).Texts, captions)
	}
	return fmt.Sprintf("%d pairs on %s in %s took %.1f s, with loading", n, s.Target.Device(), s.Target.Precision(), time.Since(start).Seconds()), err
}

func tryTower[T any](ctx context.Context, s encode.Setup, workers *encode.Workers, m features.Modality, passes encode.Passes[T], inputs []T) error {
	defer workers.Unload()
	if err := workers.Load(ctx, m); err != nil {
		return err
	}
	return encode.Feed(ctx, workers, passes, features.Identity(s.Model.Shape(m)), len(inputs), slices.All(inputs), func(_ []int, items []features.Item) error {
		if cmp.Or(items[0].Whole...) == 0 {
			return fmt.Errorf("the %s tower gave only zeros on %s; check the weights, or try another --device", m, s.Target.Device())
		}
		return nil
	})
}
