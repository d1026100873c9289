package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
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
	claims   *claims           // which they share
	matched  map[string]bool   // which of Options.Classes have been met
	interned map[string]string // so that rows share their classes' and groups' strings

	convention convention
	labels     map[string]string // those that were met, with their classes
	// These count the rows that were skipped for a mark such as NA, by the mark.
	noClasses, noCaptions map[string]int

	opened map[imageCell]bool // the only images to open; nil for all

	mu       sync.Mutex
	examined map[imageCell]func() examined
}

func newReader(o Options, need Need, seed int64, log io.Writer) *reader {
	return &reader{
		Set: &Set{options: o}, need: need, seed: seed, log: log, claims: &claims{},
		matched: map[string]bool{}, interned: map[string]string{}, labels: map[string]string{},
		noClasses: map[string]int{}, noCaptions: map[string]int{}, examined: map[imageCell]func() examined{},
	}
}

func (r *reader) readManifests(ctx context.Context, manifests []Source) error {
	for _, source := range manifests {
		if err := r.readManifest(ctx, source); err != nil {
			return err
		}
	}
	return nil
}

// manifest is an open table, and what is known of it.
type manifest struct {
	*table.Table
	layout
	root   string // the folder that its image paths start from, if that is settled
	joined string // the second table, if it has columns from one
}

// open opens a source. If captions are wanted, it joins the source to any second table that holds them.
func open(ctx context.Context, source Source, o Options, captions bool) (*manifest, error) {
	h := hints(o)
	h.AlwaysRepair = source.Reader < 2 // see readerVersion
	if source.Reader < 3 && h.Encoding == "" {
		h.Encoding = source.guessedEncoding()
	}
	t, err := table.Open(source.Path, h)
	if err != nil {
		return nil, err
	}
	m := &manifest{Table: t, root: o.Images}
	j := recognise(t.Columns, t.Family).join
	if own, _ := t.Find(slices.Concat([]string{o.TextColumn}, plain.text, onlyText(t.Columns))...); j != nil && own == absent && captions {
		m.root, err = j.find(source.Path, cmp.Or(source.Images, o.Images))
		if err == nil {
			m.joined = filepath.Join(m.root, j.file)
			err = j.extend(ctx, t, m.root, h)
		}
	}
	if err == nil {
		m.layout, err = newLayout(t, o, source.Class)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	t.Bulky = func(column int, cell string) bool { return column == m.image && isInline(cell) }
	return m, nil
}

// readManifest reads a source of which only the Path and any Class are known.
func (r *reader) readManifest(ctx context.Context, source Source) error {
	source.Reader = readerVersion
	m, err := open(ctx, source, r.options, true)
	if errors.Is(err, fs.ErrNotExist) && r.need == Rows {
		m, err = open(ctx, source, r.options, false) // ids and classes need no second table
	}
	if err != nil {
		return err
	}
	defer m.Close()
	file, l := source.Path, m.layout
	source.Benchmark = l.name
	source.Format = m.Format
	source.Columns = l.describe(m.Table)
	source.Class = l.given
	source.Classes = map[string]string{}
	if source.Hash, err = table.Hash(file); err != nil {
		return err
	}
	if twin := slices.IndexFunc(r.Sources, func(s Source) bool { return s.Hash == source.Hash && filepath.Dir(s.Path) == filepath.Dir(file) }); twin >= 0 {
		return fmt.Errorf("%s holds the same rows as %s; name it once", file, r.Sources[twin].Path)
	}
	if err := r.checkLacks(m, l.classIsFolder); err != nil {
		return err
	}

	before, first := r.Rows(), len(r.Samples)
	err = m.Each(func(row table.Row) error {
		sample := Sample{Source: len(r.Sources), Line: row.Line, Row: before + source.Rows}
		source.Rows++
		if err := m.checkClassCell(row); err != nil {
			return err
		}
		if reason, detail := r.fill(&sample, row, l, source.Classes); reason != "" {
			r.skip(&sample, reason, detail)
			return ctx.Err()
		}
		return cmp.Or(r.add(sample, row, l, source.Hash), ctx.Err())
	})
	r.notes = slices.Concat(r.notes, m.Warnings, warnOfWeights(m.Table))
	switch {
	case err != nil:
		return err
	case source.Rows == 0:
		return fault.Errorf(ErrUnusable, "%s has a header and no rows; check that it was saved or downloaded whole", file)
	case len(source.Classes) > maxClasses:
		return fmt.Errorf("%s: the class column has over %d different values; name the right one with --class-column", file, maxClasses)
	case l.classIsFolder && len(source.Classes) == 0:
		if err := r.checkLacks(m, false); err != nil {
			return err
		}
	}
	if l.text != absent && r.need != Rows {
		if err := m.checkCaptions(r.Samples[first:], r.options.TextColumn != ""); err != nil {
			return err
		}
	}
	r.claims.add(r.Samples[first:], l.imageList)
	find, err := newLocator(m, r.Samples[first:], r.claims)
	if err != nil {
		return err
	}
	source.Images = find.root
	r.Sources = append(r.Sources, source)
	r.locators = append(r.locators, find)
	return nil
}

// add keeps a sample, and gives it the images that its row carries, if there are any.
func (r *reader) add(s Sample, row table.Row, l layout, manifestHash string) (err error) {
	own, problem := ownImages(row, l.image)
	switch {
	case r.need == Rows && isInline(s.Image.Path):
		s.Image.Path = ""
	case problem != nil && own == nil:
		r.skip(&s, problem.Reason, problem.Detail)
		return nil //nolint:nilerr // a damaged image costs its row, and not the whole reading
	case own != nil && (r.need != Rows || own[0].Path != ""):
		images := make([]Image, len(own))
		for k := 0; k < len(own) && err == nil; k++ {
			images[k].Path, err = pathOf(own[k], manifestHash)
		}
		s.LacksImages = problem != nil
		s.SetImages(images)
	}
	r.Samples = append(r.Samples, s)
	return err
}

// passOver makes a finding of what would end any reading but a Survey.
func (r *reader) passOver(err error) {
	r.notes = append(r.notes, err.Error())
	r.obstacle = cmp.Or(r.obstacle, err)
}

// checkLacks refuses a manifest that has no column for some roles, unless the caller can do without.
func (r *reader) checkLacks(m *manifest, classMayCome bool) error {
	needed := slices.DeleteFunc(slices.Clone(m.lacks), func(role string) bool {
		return r.need == Rows && role != "class" || role == "class" && (r.need == Unlabelled || classMayCome)
	})
	if len(needed) == 0 {
		return nil
	}
	err := lacking(m.Table, needed)
	if r.need != Survey || len(m.lacks) == 3 {
		return err
	}
	r.passOver(err)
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
	s.Image.Path = cellText(cell(l.image))
	if group := cell(l.group); !table.Missing(group) {
		s.Group = r.intern(table.Whole(group))
	}
	for _, column := range l.by {
		s.By = append(s.By, r.intern(table.Whole(cell(column))))
	}

	value := cell(l.class)
	if l.class == absent && l.classIsFolder {
		value = folderClass(s.Image.Path)
	}
	label, class := l.given, l.given
	if l.given == "" {
		label, class = r.classOf(value, l)
	}
	s.Class = r.intern(class)
	if class != "" && len(mapping) <= maxClasses {
		mapping[label] = s.Class
	}
	switch {
	case s.Class == "" && value != "" && (r.need != Unlabelled || l.class != absent):
		r.noClasses[value]++
		return noClass, "the class is " + safe.Short(value) + ", which stands for none unless --classes names it"
	case s.Class == "" && (r.need != Unlabelled || l.class != absent):
		return noClass, "the row has no class"
	case !r.chosen(label, s.Class):
		return notChosen, "--classes leaves it out"
	case s.ID == "":
		return noID, "the id is blank"
	case table.Missing(s.Text) && r.need != Rows:
		if s.Text != "" {
			r.noCaptions[s.Text]++
		}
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
