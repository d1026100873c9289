package run

import (
	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
)

// Summary is summary.json. Accuracies and agreements are percentages, shares are fractions, and intervals are 95%.
type Summary struct {
	Rows    int            `json:"rows"`    // in the manifests
	Samples int            `json:"samples"` // that were labelled
	Classes map[string]int `json:"classes"` // samples of each
	Fitted  int            `json:"fitted"`  // rows that the detectors learned from
	Groups  map[string]int `json:"groups"`  // by class, among the rows that they could learn from

	// Solvable says how many samples one modality is enough for. It is nil in a summary that the first release stored.
	Solvable *Solvable `json:"solvable,omitempty"`

	// Shortcuts names what gives a class away, the strongest first. Method 1 looked for none, and has nil.
	Shortcuts []Shortcut `json:"shortcuts,omitzero"`
	// NearCopies counts the samples that are near copies of a row that the detectors learned from.
	// It is nil if none were looked for.
	NearCopies *int `json:"near_copies,omitempty"`
	// SeveralImages counts the samples whose row has more than one image.
	SeveralImages int `json:"several_images,omitempty"`

	Detectors Detectors `json:"detectors"`
	Metadata  *Metadata `json:"metadata,omitempty"`
	// Unavailable names the views that the run has no scores for.
	Unavailable []string `json:"unavailable"`
	// Shares holds the labels by each view, and by the vote under the name "bias".
	Shares map[string]Shares      `json:"shares"`
	Kinds  map[analyzers.Kind]int `json:"kinds"`
	// RepeatLabels counts the samples of the kind repeat, by label. Splitting the data by group would cure them.
	RepeatLabels map[analyzers.Label]int `json:"repeat_labels,omitempty"`
	Agreement    []Agreement             `json:"agreement"`
	// Sweep holds the vote's shares at other thresholds. A learned rule has none.
	Sweep []AtEpsilon `json:"shares_by_epsilon,omitempty"`
	// Stability is nil for a run without refits.
	Stability *Stability `json:"stability,omitempty"`
	// Breakdowns holds the results by "class", and by each column that was asked for.
	Breakdowns map[string][]Slice `json:"breakdowns"`

	Repeats        []Repeat       `json:"repeats"` // the largest
	Overlap        *Overlap       `json:"overlap,omitempty"`
	Skipped        map[string]int `json:"skipped"` // by reason
	SkippedByClass map[string]int `json:"skipped_by_class"`
	Warnings       []string       `json:"warnings"`
}

// Shortcut is a phrase, a look that some pictures share, or a repeat, that gives a class away.
type Shortcut struct {
	ID       string `json:"id"`
	Modality string `json:"modality"`
	Class    string `json:"class"`
	// Name is a phrase itself. For a look it is what can be measured of the pictures, which may not be what matters.
	Name     string   `json:"name"`
	Sentence string   `json:"sentence"` // all of this, for a person
	Rows     int      `json:"rows"`     // samples that carry it
	Purity   float64  `json:"purity"`   // the fraction of those that are in its class
	Examples []string `json:"examples"` // ids
	// Marks says where each example's caption has the phrase, as starts and ends in bytes.
	Marks [][][2]int `json:"marks,omitempty"`
}

// Detectors says how often the class is named rightly by detectors that never saw the sample's group. Repeats are left out.
type Detectors struct {
	N        int      `json:"n"`
	Majority float64  `json:"majority"` // by always naming the commonest class
	Image    Accuracy `json:"image"`
	Text     Accuracy `json:"text"`
	Joint    Accuracy `json:"joint"`
}

// Accuracy is one detector's.
type Accuracy struct {
	Accuracy float64          `json:"accuracy"`
	Interval metrics.Interval `json:"interval"`
	Balanced float64          `json:"balanced"` // the mean over classes
}

// Metadata is a detector that sees only image size, format and file size, and the lengths of caption and id.
type Metadata struct {
	Accuracy
	Fields  map[string]float64     `json:"fields"` // the balanced accuracy from each alone
	Classes map[string]Recognition `json:"classes"`
}

// Recognition says how well a detector finds one class.
type Recognition struct {
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}

// Shares holds a Share for each label.
type Shares map[analyzers.Label]Share

// Share is the part of some samples that has one label.
type Share struct {
	Count    int              `json:"count"`
	Share    float64          `json:"share"`
	Interval metrics.Interval `json:"interval"` // for other samples, with the same detectors
	// Refitted also covers how the share moves when the detectors are fitted again. The views' shares lack it.
	Refitted *metrics.Interval `json:"interval_with_fitting,omitempty"`
}

// AtEpsilon is the shares at one threshold.
type AtEpsilon struct {
	Epsilon float64 `json:"epsilon"`
	Shares  Shares  `json:"shares"`
}

// Stability says how firm a run's labels are when the detectors are fitted again on resampled groups.
type Stability struct {
	Refits int `json:"refits"`
	// Unstable counts, by label, the samples whose stability is under 0.8.
	Unstable map[analyzers.Label]int `json:"unstable"`
}

// Solvable is the part of the samples to whose class the image or the text detector gives a probability of 0.7 or more.
type Solvable struct {
	Count    int               `json:"count"`
	Share    float64           `json:"share"`
	Interval metrics.Interval  `json:"interval"`
	Refitted *metrics.Interval `json:"interval_with_fitting,omitempty"` // as in Share
	// Chance is the share if the classes were shuffled and the detectors' answers stayed. It is nil for a run of the
	// first release that has over two classes.
	Chance   *float64       `json:"chance"`
	SolvedBy map[string]int `json:"solved_by"` // samples, by Sample.SolvedBy
	// Division has the same five parts, with their intervals and labels. Summaries before format 3 lack it.
	Division []Part `json:"division,omitempty"`
}

// Part is the samples that have one value of Sample.SolvedBy.
type Part struct {
	SolvedBy string `json:"solved_by"`
	Share
	Labels map[analyzers.Label]int `json:"labels"`
}

// Agreement says how often two views give the same label. A figure is nil if there are no such samples.
type Agreement struct {
	Views    [2]string `json:"views"`
	All      *float64  `json:"all"`
	Balanced *float64  `json:"balanced"` // among the MB samples
	Biased   *float64  `json:"biased"`   // among the UI and UT samples
}

// Slice is the result for the samples that have one value in some column.
type Slice struct {
	Value     string    `json:"value"`
	Samples   int       `json:"samples"`
	Shares    Shares    `json:"shares"`
	Detectors Detectors `json:"detectors"`
}

// Repeat is an image or caption that several rows share.
type Repeat struct {
	Modality string `json:"modality"`
	Example  string `json:"example"` // the caption, or one of the image's files
	Rows     int    `json:"rows"`
	Class    string `json:"class"` // the commonest among them
	InClass  int    `json:"in_class"`
	Shortcut bool   `json:"shortcut"` // its rows have the kind "repeat"
}

// Overlap counts the rows whose image, or caption, is also in the training data.
type Overlap struct {
	Rows       int `json:"rows"`
	Images     int `json:"images"`
	Captions   int `json:"captions"`
	NearCopies int `json:"near_copies,omitempty"` // among the labelled rows
}
