// Package doctor checks that a machine can encode as it stands.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/cache"
	"github.com/modality-bias-eval/modbias/internal/digest"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/internal/views"
)

// Check is one finding. It has the fields of audit.Check.
type Check struct{ Name, Status, Detail string }

// Checks is all findings so far.
type Checks []Check

// OK tells whether none is a fault.
func (c Checks) OK() bool {
	return !slices.ContainsFunc(c, func(check Check) bool { return check.Status == "fault" })
}

// note adds a finding, and tells whether it is sound.
func (c *Checks) note(name, detail string, err error) bool {
	check := Check{name, "ok", detail}
	if err != nil {
		check = Check{name, "fault", err.Error()}
	}
	*c = append(*c, check)
	return err == nil
}

func (c *Checks) skip(name, why string) { *c = append(*c, Check{name, "skipped", why}) }

// Examine runs every check that the faults before it allow. It downloads nothing.
func Examine(ctx context.Context, choice encode.Choice, log io.Writer) (c Checks, err error) {
	const blocked = "it needs the faults above mended"
	choice.Offline = true
	target, unusable := choice.Target()
	if usage.Wrong(unusable) {
		return nil, unusable
	}
	wanted := c.checkGPU(choice)
	if c.OK() && unusable != nil {
		c.note("device", "", unusable)
	} else if c.OK() && wanted && target.Caveat != "" {
		c.note("device", "", errors.New(target.Caveat))
	}

	root, err := cache.Path()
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
	setup, err := choice.Setup(ctx, target, views.Table.Needs(), log)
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

func (c *Checks) checkRuntime(ctx context.Context, target engine.Target) bool {
	runtime, err := engine.Start(ctx, target, true, nil)
	if err != nil {
		return c.note("runtime", "", err)
	}
	return c.note("runtime", "ONNX Runtime "+runtime.Version, nil)
}

// checkGPU reports whether a GPU is wanted.
func (c *Checks) checkGPU(choice encode.Choice) bool {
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
	trial := atomicfile.TempName(root)
	defer os.Remove(trial)
	if err := atomicfile.WriteBytes(trial, []byte{0}); err != nil {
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
