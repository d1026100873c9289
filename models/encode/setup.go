package encode

import (
	"cmp"
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/hub"
	"github.com/modality-bias-eval/modbias/models/store"
)

// Options says how features are made. The zero value is the default model on the best device at hand.
type Options struct {
	Model     string // a hub name or a folder
	Device    string // auto, cpu, cuda, cuda:N, or several GPUs with commas
	Precision string // auto, fp32, fp16 or int8
	Batch     int    // inputs for each forward pass
	Lanes     int    // batches of a tower that run at once, on each GPU or on the CPU
	Offline   bool   // download nothing
	Features  string // the feature store; by default "features" in the run folder
	Masking   string // full, or head to hide an image's patches only from the pooling head
}

// Setup is a model and the way that it is run.
type Setup struct {
	Model   *models.Model
	Target  engine.Target
	Batch   int
	Masked  bool // the core and rest passes are wanted
	AtHead  bool // patches are hidden only from the pooling head
	Offline bool
	Trace   string // as in engine.Runtime
	Log     io.Writer

	// FirstPartOnly is for detectors that were fitted on a text's first tokens, and on the centre of a picture if the
	// model crops. They are shown new rows likewise.
	FirstPartOnly bool

	anyPrecision bool // the user has left it open
	textureOnly  bool // images go only through the layers that give their texture
}

const maxBatch, maxLanes = 1024, 256

// The kinds of masking.
const (
	maskInFull = "full"
	maskAtHead = "head"
)

// ModelName is the model that was chosen, or else the default.
func (c Options) ModelName() string { return cmp.Or(c.Model, models.Default) }

// AnyPrecision tells whether the precision is left to modbias.
func (c Options) AnyPrecision() bool { return cmp.Or(c.Precision, "auto") == "auto" }

func (c Options) offline() bool { return c.Offline || hub.Offline() }

// CheckBatch refuses a batch size, or a number of lanes, that is out of range.
func (c Options) CheckBatch() error {
	if c.Batch < 0 || c.Batch > maxBatch {
		return fault.Usagef("--batch takes a number from 1 to %d", maxBatch)
	}
	if c.Lanes < 0 || c.Lanes > maxLanes {
		return fault.Usagef("--lanes takes a number from 1 to %d", maxLanes)
	}
	return nil
}

// Target finds the device and the precision. It checks what can be checked without a download.
func (c Options) Target() (engine.Target, error) {
	masking := fault.OneOf("--masking", cmp.Or(c.Masking, maskInFull), maskInFull, maskAtHead)
	if err := cmp.Or(c.CheckBatch(), masking); err != nil {
		return engine.Target{}, err
	}
	if c.offline() {
		return engine.ChooseOffline(c.Device, c.Precision)
	}
	return engine.Choose(c.Device, c.Precision)
}

// Setup finds the model, and downloads it if need be.
func (c Options) Setup(ctx context.Context, target engine.Target, needs features.Needs, log io.Writer) (Setup, error) {
	model, err := models.Load(ctx, c.ModelName(), c.offline(), log)
	if err != nil {
		return Setup{}, err
	}
	s := Setup{
		Model: model, Target: target.WithLanes(c.Lanes), Batch: cmp.Or(c.Batch, target.Batch()),
		Masked: needs.Masked, AtHead: c.Masking == maskAtHead, Offline: c.offline(), Log: log,
		anyPrecision: c.AnyPrecision(),
	}
	if largest := model.LargestBatch(); s.onGPU() && s.Batch > largest {
		progress.Note(log, "Batches of %d would overflow CUDA's counts with this model; going on with batches of %d", s.Batch, largest)
		s.Batch = largest
	}
	if s.AtHead {
		return s, model.CanMaskAtHead()
	}
	return s, nil
}

func (s Setup) onGPU() bool { return s.Target.Device() != "cpu" }

// encoder binds the model to a runtime, for the passes that are wanted.
func (s Setup) encoder(runtime *engine.Runtime) (*models.Encoder, error) {
	switch {
	case s.textureOnly:
		return s.Model.TextureEncoder(runtime), nil
	case !s.Masked:
		return s.Model.WholeEncoder(runtime), nil
	case s.AtHead:
		return s.Model.HeadEncoder(runtime)
	}
	return s.Model.Encoder(runtime), nil
}

// Announce says what will run where.
func (c Options) Announce(target engine.Target, log io.Writer) {
	progress.Note(log, "Model %s on %s in %s", safe.Line(c.ModelName()), target.Device(), target.Precision())
	if target.Caveat != "" {
		progress.Note(log, "warning: %s", target.Caveat)
	}
}

// Identity names the features that this setup computes.
func (s Setup) Identity() store.Identity {
	precision := s.Target.Precision()
	id := store.Identity{Model: s.Model.Hash, Precision: precision, FeatureVersion: features.VersionIn(precision), Stretched: s.stretches()}
	if s.AtHead {
		id.Masking = maskAtHead
	}
	return id
}

// OpenStore opens the part of a feature store that this setup fills.
func (s Setup) OpenStore(dir string) (*store.Store, error) { return store.Open(dir, s.Identity()) }
