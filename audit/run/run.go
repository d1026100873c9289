// Package run is the result of an analysis, in memory and as a folder. It needs neither the model nor the runtime.
package run

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	// gorgonia asks for a version of this that refuses to start on current Go; the import holds a newer one in go.mod.
	_ "go4.org/unsafe/assume-no-moving-gc"
	"gorgonia.org/tensor"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Format is the version of the run folder that this release writes.
const Format = 3

// Method numbers the way in which this release computes scores. A stored run keeps those of its own.
const Method = 3

// The methods that were the first to do something.
const (
	QuietCues    = 2 // texture and motifs
	WholeSamples = 3 // all of a sample's pictures and text

	CalibratedPredictions = 3
)

// Run is a finished analysis.
type Run struct {
	Dir     string
	Info    Info
	Summary Summary
	Samples []Sample // in the manifest's order
	Skipped []dataset.Skip
	// Networks holds the flow view's weights as float32, [split, problem, fold, modality, element, lane].
	// It is nil without that view.
	Networks *tensor.Dense
	// TokenBases centre and turn the store's tokens before the networks see them, by modality. Method 1 has none.
	TokenBases []*features.Basis
	// WriteDetectors, unless nil, gives Save the content of DetectorsFile, which is too large to hold a second time.
	WriteDetectors func(io.Writer) error

	attachments map[string]attachment
}

// Sample is a labelled row.
type Sample struct {
	ID     string          `json:"id"`
	Class  string          `json:"class"`
	Bias   analyzers.Label `json:"bias"`
	Kind   analyzers.Kind  `json:"kind,omitempty"`
	Group  int             `json:"group"`
	Copies int             `json:"copies,omitempty"` // unless 0, the same for the samples that true copies connect
	Folds  []int           `json:"folds,omitempty"`  // one for each split; -1 where its copies lie in several
	// Shortcuts holds the ids of the named shortcuts that it carries, the strongest first.
	Shortcuts []string `json:"shortcuts,omitempty"`
	Flags     []string `json:"flags,omitempty"` // docs/files.md lists them

	// Gap is the vote's, from -1 (text) to 1 (image), and Margin how far the sample is from another label.
	Gap    float64 `json:"-"`
	Margin float64 `json:"-"`
	// Stability is the share of refits that give the same label. It is nil in a run without refits.
	Stability *float64 `json:"stability,omitempty"`
	// Probabilities are those of UI, MB and UT by a learned rule, and Taught says that it was learned from this sample.
	Probabilities *[3]float64 `json:"probabilities,omitempty"`
	Taught        bool        `json:"taught,omitempty"`
	// Highlights are the phrases that the text detector used, as starts and ends in bytes of Text, in order and apart.
	Highlights [][2]int `json:"highlights,omitempty"`
	// Rivals lists the other classes to which the image or the text detector gives a probability of 0.7 or more.
	// It is nil in runs of the first release.
	Rivals []string `json:"rivals,omitzero"`

	Text        string            `json:"text"`
	Image       string            `json:"image"` // an absolute path
	ImageHash   string            `json:"image_sha256,omitempty"`
	Transparent bool              `json:"transparent,omitempty"` // its image was laid on a ground
	Source      int               `json:"source"`                // its manifest, as an index of Info.Sources
	Line        int               `json:"line"`
	Row         int               `json:"row"`          // its place among the rows of all manifests, from 0
	By          map[string]string `json:"by,omitempty"` // its values in the columns that results are broken down by

	MoreImages []Picture `json:"more_images,omitempty"` // after the first
	Windows    [][2]int  `json:"windows,omitempty"`     // in which the model read a long Text, as starts and ends in bytes
	// Strongest counts, from 0, the picture and the window that speak most for its class.
	Strongest [2]int `json:"strongest,omitzero"`

	Scores analyzers.Scores `json:"-"`
}

// Info is run.json: what was run, on what.
type Info struct {
	Format    int       `json:"format"`
	Method    int       `json:"method,omitempty"` // 0 stands for 1
	Version   string    `json:"modbias"`
	Created   time.Time `json:"created"`
	Settings  Settings  `json:"settings"`
	Model     Model     `json:"model"`
	Runtime   string    `json:"runtime"` // ONNX Runtime's version
	Device    string    `json:"device"`
	Precision string    `json:"precision"`
	// InputHash covers the id, class, caption, image, and group of every usable row. Model.Hash covers any predictions.
	InputHash string           `json:"input_hash"`
	Sources   []dataset.Source `json:"sources"`
	Train     []dataset.Source `json:"train,omitempty"`
	Features  Features         `json:"features"`
	Classes   []string         `json:"classes"` // sorted; exports number them from 0
	Scores    []string         `json:"scores"`  // the columns of Run.Scores
	// Seconds is the wall time of each stage.
	Seconds map[string]float64 `json:"seconds"`
	// Tuning is set if the thresholds and weights were picked on gold labels.
	Tuning *Tuning `json:"calibration,omitempty"`
	// TunedOn lists the ids of the gold samples on which some of the rule's values were picked, if others have been
	// changed since. Tuning is then nil, since its accuracies were of another rule.
	TunedOn []string `json:"tuned_on,omitempty"`
	// Learned is set if the labels come from a rule that was learned from gold.
	Learned *Learned `json:"learned,omitempty"`
	// GoldModels names the models that gave some of the gold, if the rule was tuned on any or learned from it.
	GoldModels []string `json:"model_labelled,omitempty"`
	// Files holds the SHA-256 of each state file.
	Files map[string]string `json:"files"`
}

// Settings are the choices that the user made, with defaults filled in.
type Settings struct {
	analyzers.Rule
	// Seed drew the rows, the folds and the flow view's start. Relabelling changes only the rule's own.
	Seed        int64           `json:"seed"`
	Reading     dataset.Options `json:"reading"`
	Sample      int             `json:"sample,omitempty"`
	Batch       int             `json:"batch,omitempty"`
	Predictions string          `json:"predictions,omitempty"`
	// Detectors is the run whose detectors gave the scores, if that is another, and DetectorsHash their SHA-256.
	Detectors     string `json:"detectors,omitempty"`
	DetectorsHash string `json:"detectors_hash,omitempty"`
}

// Model identifies a checkpoint.
type Model struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"` // of a model from the hub
	Dir      string `json:"dir,omitempty"`      // of any other, as an absolute path
	Hash     string `json:"hash"`
	// Crop, unless 0, says that the model sees a square at each image's centre, of this share of the shorter side.
	Crop float64 `json:"crop,omitempty"`
}

// Features says where in which feature store the run's features are.
type Features struct {
	Dir        string `json:"dir"`      // absolute, or from the run's folder
	Version    int    `json:"encoding"` // the version of the features, as features.VersionIn numbers it
	ImageBasis string `json:"image_basis"`
	TextBasis  string `json:"text_basis"`
	// Untextured says that the store lacked texture, and the detectors did without.
	Untextured bool `json:"untextured,omitempty"`
	// Unspaced says that some captions are in a script without spaces, and were cut at Unicode's word boundaries.
	// Earlier versions cut them only at spaces, and their runs keep those records.
	Unspaced bool `json:"unspaced,omitempty"`
	// Stretched says that a model which crops was shown whole pictures, squeezed into its square.
	Stretched bool `json:"stretched,omitempty"`
	// Masking is "head" if patches were hidden only from the pooling head, and empty if from the whole tower.
	Masking string `json:"masking,omitempty"`
}

// FeaturesDir is the folder of the run's feature store.
func (r *Run) FeaturesDir() string {
	if filepath.IsAbs(r.Info.Features.Dir) || r.Info.Features.Dir == "" {
		return r.Info.Features.Dir
	}
	return filepath.Join(r.Dir, r.Info.Features.Dir)
}

// Views lists the views that the run has scores for. Its rule may use fewer.
func (r *Run) Views() (names []string) {
	for _, view := range analyzers.AllViews {
		if slices.Contains(r.Info.Scores, view.Columns[0].Name) {
			names = append(names, view.Name)
		}
	}
	return names
}

// Scores returns every score as a float64 matrix: a row for each sample, a column for each of Info.Scores.
func (r *Run) Scores() *tensor.Dense {
	columns := r.columns()
	values := make([]float64, 0, len(r.Samples)*len(columns))
	for i := range r.Samples {
		for _, c := range columns {
			values = append(values, *c.Of(&r.Samples[i].Scores))
		}
	}
	return tensor.New(tensor.WithShape(len(r.Samples), len(columns)), tensor.WithBacking(values))
}

// Score returns one score, such as "p_image" or "gap_flow", as a float64 vector over the samples.
func (r *Run) Score(name string) (*tensor.Dense, error) {
	for _, c := range r.columns() {
		if c.Name != name {
			continue
		}
		values := make([]float64, len(r.Samples))
		for i := range values {
			values[i] = *c.Of(&r.Samples[i].Scores)
		}
		return tensor.New(tensor.WithShape(len(values)), tensor.WithBacking(values)), nil
	}
	return nil, fmt.Errorf("the run has no score %q; use one of %s", name, strings.Join(r.Info.Scores, ", "))
}

func (r *Run) columns() []analyzers.Column {
	return slices.DeleteFunc(analyzers.Columns(), func(c analyzers.Column) bool { return !slices.Contains(r.Info.Scores, c.Name) })
}
