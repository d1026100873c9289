// Package dataset reads benchmarks' manifests into samples. It recognises the common benchmarks as they are
// published, finds their images, and lists every row that it cannot use with the reason.
package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Options override what is recognised. The zero value overrides nothing.
type Options struct {
	Images      string   `json:"images,omitempty"`    // the folder that image paths start from
	IDColumn    string   `json:"id_column,omitempty"` // "none" numbers the rows from 0
	ImageColumn string   `json:"image_column,omitempty"`
	TextColumn  string   `json:"text_column,omitempty"`
	ClassColumn string   `json:"class_column,omitempty"`
	GroupColumn string   `json:"group_column,omitempty"`
	By          []string `json:"by,omitempty"`       // further columns to keep, for breakdowns
	Classes     []string `json:"classes,omitempty"`  // the only ones to keep
	Limit       int      `json:"limit,omitempty"`    // keep only this many random rows
	Encoding    string   `json:"encoding,omitempty"` // the charset of text manifests that have no byte order mark
	Strict      bool     `json:"-"`                  // a row that would be skipped is an error
}

// Need says how much a caller needs of the data.
type Need int

const (
	// Pairs needs a class for each sample, and reads only the images' headers.
	Pairs Need = iota
	// Survey decodes every image, and takes missing columns and images for findings.
	Survey
	// Unlabelled decodes every image, and can do without classes.
	Unlabelled
	// Rows needs ids and classes alone, and opens no image.
	Rows
	// Glance is Pairs for a quick check. Of many images it opens a few hundred, and takes the others to be as sound as
	// those. An image that it has not opened has only a Path.
	Glance
)

// Sample is a usable row.
type Sample struct {
	ID, Class, Text string
	Image           Image
	Group           string   // its value in Options.GroupColumn
	By              []string // its values in Options.By
	Source, Line    int      // its manifest, as an index of Set.Sources, and the line there
	Row             int      // its place among the rows of all manifests, from 0

	MoreImages  []Image // those of its row after the first
	LacksImages bool    // its row names further ones, which cannot be used or are too many
	// Windows divides a Text for which a model has no room, by starts and ends in bytes. An encoder sets it, and
	// says whether the text goes on where the model stops.
	Windows [][2]int
	Cut     bool
}

// Image is a sample's picture.
type Image struct {
	Path          string
	Hash          [sha256.Size]byte
	Format        string
	Width, Height int
	Bytes         int
	Transparent   bool
}

// Key is what a feature store knows the image by. A transparent picture's is not its hash, under which a store may
// hold the features of its colours without a ground.
func (img Image) Key() [sha256.Size]byte {
	if img.Transparent {
		return sha256.Sum256(append([]byte("on a ground"), img.Hash[:]...))
	}
	return img.Hash
}

// Skip is a row that is left out.
type Skip struct {
	ID     string `json:"id"`
	Source int    `json:"source"`
	Line   int    `json:"line"`
	Class  string `json:"class"`
	Reason string `json:"reason"` // one of a few, fit for counting
	Detail string `json:"detail"`
}

// Set is one or more manifests, read as one data set.
type Set struct {
	Sources []Source
	Samples []Sample // in the manifests' order
	Skipped []Skip   // likewise

	options  Options
	notes    []string
	obstacle error // the first that a Survey passed over, and that would have ended any other reading
}

// Read reads manifests, or folders in a known layout. CLASS=PATH gives all of one's rows a class.
// seed picks the rows under a Limit. It shows progress on log, which may be nil.
func Read(ctx context.Context, paths []string, o Options, need Need, seed int64, log io.Writer) (*Set, error) {
	if err := table.CheckEncoding(o.Encoding); err != nil {
		return nil, err
	}
	manifests, err := expand(paths)
	if err != nil {
		return nil, err
	}
	r := newReader(o, need, seed, log)
	if err := r.readManifests(ctx, manifests); err != nil {
		return nil, err
	}
	if c := conventionOf(r.labels); c != r.convention {
		r = newReader(o, need, seed, log)
		r.convention = c
		if err := r.readManifests(ctx, manifests); err != nil {
			return nil, err
		}
	}
	r.noteLabels()
	if err := r.checkClasses(); err != nil {
		return nil, err
	}
	if err := r.admit(ctx); err != nil {
		return nil, err
	}
	if err := r.checkRoots(); err != nil {
		return nil, err
	}
	return r.Set, r.settle()
}

// Rows counts the rows of all manifests.
func (s *Set) Rows() (n int) {
	for _, source := range s.Sources {
		n += source.Rows
	}
	return n
}

// Classes counts the samples of each class.
func (s *Set) Classes() map[string]int {
	counts := map[string]int{}
	for i := range s.Samples {
		counts[s.Samples[i].Class]++
	}
	return counts
}

// Drop skips the samples for which judge gives a reason.
func (s *Set) Drop(judge func(*Sample) (reason, detail string)) error {
	kept := s.Samples[:0]
	for i := range s.Samples {
		if reason, detail := judge(&s.Samples[i]); reason == "" {
			kept = append(kept, s.Samples[i])
		} else {
			s.skip(&s.Samples[i], reason, detail)
		}
	}
	s.Samples = kept
	return s.settle()
}

func (s *Set) skip(sample *Sample, reason, detail string) {
	s.Skipped = append(s.Skipped, Skip{sample.ID, sample.Source, sample.Line, sample.Class, reason, detail})
}

// settle orders the skipped rows, and refuses the first of them if the options are strict.
func (s *Set) settle() error {
	slices.SortStableFunc(s.Skipped, func(a, b Skip) int {
		if a.Source != b.Source {
			return a.Source - b.Source
		}
		return a.Line - b.Line
	})
	if at := slices.IndexFunc(s.Skipped, Skip.Faulty); at >= 0 && s.options.Strict {
		return fmt.Errorf("%s; mend the row, or leave --strict out to skip it", s.Describe(s.Skipped[at]))
	}
	return nil
}

// Faulty reports whether the row was left out for a fault, and not by the user's choice.
func (s Skip) Faulty() bool { return s.Reason != notChosen }

// Describe names a skipped row's place and reason.
func (s *Set) Describe(skip Skip) string {
	return fmt.Sprintf("%s line %d: %s (%s)", s.Sources[skip.Source].Path, skip.Line, skip.Reason, safe.Line(skip.Detail))
}

// ErrUnusable says that a data set has no row that can be used.
var ErrUnusable = errors.New("no row can be used")

// Unusable words why a set has no samples.
func (s *Set) Unusable() error {
	if len(s.Skipped) == 0 {
		return ErrUnusable
	}
	byReason, _ := s.SkipCounts()
	if s.obstacle != nil {
		return fmt.Errorf("%w (%s); %w", ErrUnusable, Tally(byReason), s.obstacle)
	}
	weight := func(reason string) int {
		if reason == notChosen {
			return 0
		}
		return byReason[reason]
	}
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(byReason)), func(a, b string) int { return cmp.Compare(weight(a), weight(b)) })
	first := s.Skipped[slices.IndexFunc(s.Skipped, func(skip Skip) bool { return skip.Reason == commonest })]
	return fmt.Errorf("%w (%s), starting with %s; mend the rows, or check the column flags", ErrUnusable, Tally(byReason), s.Describe(first))
}

// ClassNames lists the samples' classes, sorted.
func (s *Set) ClassNames() []string { return slices.Sorted(maps.Keys(s.Classes())) }
