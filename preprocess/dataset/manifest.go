package dataset

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/cache"
	"github.com/modality-bias-eval/modbias/internal/digest"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/internal/table"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// Reasons for skipping a row, beside those of package pixels.
const (
	malformed  = "row malformed"
	noID       = "id missing"
	duplicate  = "duplicate id"
	noClass    = "class missing"
	noCaption  = "caption missing"
	notChosen  = "class not chosen"
	ambiguous  = "image ambiguous"
	maxClasses = 100
)

// reader is a Set in the making. Until admit has run, a sample's image path is what its cell says.
type reader struct {
	*Set
	need     Need
	seed     int64
	log      io.Writer
	locators []*locator        // by source
	matched  map[string]bool   // which of Options.Classes have been met
	interned map[string]string // so that rows share their classes' and groups' strings

	opened map[imageCell]bool // the only images to open; nil for all

	mu       sync.Mutex
	examined map[imageCell]func() (Image, *pixels.Fault)
}

func (r *reader) readManifest(ctx context.Context, file string) error {
	t, err := table.Open(file, hints(r.options))
	if err != nil {
		return err
	}
	defer t.Close()
	l, err := newLayout(t, r.options)
	if err != nil {
		return err
	}
	source := Source{Path: file, Benchmark: l.name, Format: t.Format, Columns: l.describe(t), Classes: map[string]string{}}
	if source.Hash, err = digest.File(file); err != nil {
		return err
	}
	if twin := slices.IndexFunc(r.Sources, func(s Source) bool { return s.Hash == source.Hash && filepath.Dir(s.Path) == filepath.Dir(file) }); twin >= 0 {
		return fmt.Errorf("%s holds the same rows as %s; name it once", file, r.Sources[twin].Path)
	}
	if err := r.checkLacks(l, "image", "text"); err != nil {
		return err
	}
	if !l.classIsFolder {
		if err := r.checkLacks(l, "class"); err != nil {
			return err
		}
	}

	before, first := r.Rows(), len(r.Samples)
	err = t.Each(func(row table.Row) error {
		sample := Sample{Source: len(r.Sources), Line: row.Line, Row: before + source.Rows}
		source.Rows++
		if reason, detail := r.fill(&sample, row, l, source.Classes); reason != "" {
			r.skip(&sample, reason, detail)
			return ctx.Err()
		}
		if content, ok := row.Embedded[l.image]; ok && r.need != Rows {
			if sample.Image.Path, err = unpack(content, source.Hash); err != nil {
				return err
			}
		}
		r.Samples = append(r.Samples, sample)
		return ctx.Err()
	})
	switch {
	case err != nil:
		return err
	case source.Rows == 0:
		return fault.Errorf(ErrUnusable, "%s has a header and no rows; check that it was saved or downloaded whole", file)
	case len(source.Classes) > maxClasses:
		return fmt.Errorf("%s: the class column has over %d different values; name the right one with --class-column", file, maxClasses)
	case l.classIsFolder && len(source.Classes) == 0:
		if err := r.checkLacks(l, "class"); err != nil {
			return err
		}
	}
	find, err := newLocator(file, l.benchmark, r.options.Images, r.Samples[first:])
	if err != nil {
		return err
	}
	source.Images = find.root
	r.Sources = append(r.Sources, source)
	r.locators = append(r.locators, find)
	return nil
}

// checkLacks refuses a manifest that has no column for one of the roles, unless the caller can do without.
func (r *reader) checkLacks(l layout, roles ...string) error {
	for _, role := range roles {
		switch err := l.lacks[role]; {
		case err == nil, r.need == Rows && role != "class", r.need == Unlabelled && role == "class":
		case r.need == Survey && len(l.lacks) < 3:
			r.notes = append(r.notes, err.Error())
		default:
			return err
		}
	}
	return nil
}

// fill reads a row's cells, or says why it cannot be used. It adds the row's class to mapping.
func (r *reader) fill(s *Sample, row table.Row, l layout, mapping map[string]string) (reason, detail string) {
	// The cells are parts of the whole line, which must not be kept alive for their sake.
	cell := func(column int) string {
		if column == absent {
			return ""
		}
		return strings.Clone(table.Trim(row.Cells[column]))
	}
	s.ID = cell(l.id)
	if l.id == absent {
		s.ID = strconv.Itoa(s.Row)
	}
	if row.Fault != "" {
		s.ID = strings.ToValidUTF8(s.ID, "\uFFFD")
		return malformed, row.Fault
	}
	s.Text = cell(l.text)
	s.Image.Path = strings.ReplaceAll(cell(l.image), `\`, "/")
	if group := cell(l.group); !table.Missing(group) {
		s.Group = r.intern(table.Whole(group))
	}
	for _, column := range l.by {
		s.By = append(s.By, r.intern(table.Whole(cell(column))))
	}

	value := cell(l.class)
	if dir := path.Dir(s.Image.Path); l.class == absent && l.classIsFolder && dir != "." {
		value = path.Base(dir)
	}
	// As a class, "None" may well mean "no manipulation".
	if value == "None" || !table.Missing(value) {
		value = canonical(value)
		s.Class = r.intern(l.className(value))
		if len(mapping) <= maxClasses {
			mapping[value] = s.Class
		}
	}
	switch {
	case s.Class == "" && (r.need != Unlabelled || l.class != absent):
		return noClass, "the row has no class"
	case !r.chosen(value, s.Class):
		return notChosen, "--classes leaves it out"
	case s.ID == "":
		return noID, "the id is blank"
	case table.Missing(s.Text) && r.need != Rows:
		return noCaption, "the caption is " + safe.Short(s.Text)
	}
	return "", ""
}

func (r *reader) intern(s string) string {
	if kept, ok := r.interned[s]; ok {
		return kept
	}
	r.interned[s] = s
	return s
}

// chosen applies --classes, which may give a class by its name or as the file writes it.
func (r *reader) chosen(value, class string) bool {
	keep := len(r.options.Classes) == 0
	for _, wanted := range r.options.Classes {
		if c := canonical(wanted); c == value || c == class {
			keep = true
			r.matched[wanted] = true
		}
	}
	return keep
}

func (r *reader) checkClasses() error {
	var classes []string
	for _, source := range r.Sources {
		classes = slices.AppendSeq(classes, maps.Values(source.Classes))
	}
	slices.Sort(classes)
	for _, wanted := range r.options.Classes {
		if !r.matched[wanted] {
			return fmt.Errorf("%s: no class %q among %s; check --classes", r.Sources[0].Path, wanted, safe.List(slices.Compact(classes)))
		}
	}
	return nil
}

// unpack writes an image that lies inside a manifest to the cache, so that every image is a file.
func unpack(content []byte, manifest string) (string, error) {
	file, err := cache.Path("images", manifest[:16], fmt.Sprintf("%x", sha256.Sum256(content)))
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(file); err == nil && info.Size() == int64(len(content)) {
		return file, nil
	}
	return file, atomicfile.WriteBytes(file, content)
}
