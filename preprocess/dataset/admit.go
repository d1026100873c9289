package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// admit keeps the rows whose image can be used and whose id is new, up to the limit.
func (r *reader) admit(ctx context.Context) error {
	order, wanted := r.order(), len(r.Samples)
	if r.options.Limit > 0 {
		wanted = min(wanted, r.options.Limit)
	}
	if r.need == Glance && wanted > glanced {
		r.chooseGlanced()
	}
	bar := progress.Start(r.log, "Reading images", int64(wanted), "files")
	defer bar.End()

	admitted := make([]bool, len(r.Samples))
	owners := make(map[string]int, wanted) // by id
	for len(order) > 0 && len(owners) < wanted {
		round := order[:min(len(order), wanted-len(owners), 1<<14)]
		order = order[len(round):]
		faults := make([]*pixels.Fault, len(round))
		err := parallel.For(ctx, len(round), func(k int) error {
			faults[k] = r.look(&r.Samples[round[k]])
			if faults[k] == nil || r.options.Limit == 0 {
				bar.Add(1)
			}
			return nil
		})
		if err != nil {
			return err
		}
		for k, i := range round {
			sample := &r.Samples[i]
			first, taken := owners[sample.ID]
			switch {
			case faults[k] != nil:
				r.skip(sample, faults[k].Reason, faults[k].Detail)
			case taken && sample.Source != r.Samples[first].Source && !sameSample(sample, &r.Samples[first]):
				return fmt.Errorf("%s line %d has the id %s, which %s gives to another sample; if each file counts its own rows, number them all afresh with --id-column none",
					r.Sources[sample.Source].Path, sample.Line, safe.Short(sample.ID), r.place(&r.Samples[first], sample))
			case taken:
				r.skip(sample, duplicate, r.place(&r.Samples[first], sample)+" has it too")
			default:
				owners[sample.ID] = i
				admitted[i] = true
			}
		}
	}
	kept := r.Samples[:0]
	for i, ok := range admitted {
		if ok {
			kept = append(kept, r.Samples[i])
		}
	}
	r.Samples = kept
	if r.opened != nil {
		r.dropUnsoundManifests()
	}
	return nil
}

// sameSample compares the images only if both have been opened.
func sameSample(a, b *Sample) bool {
	return a.Text == b.Text && a.Class == b.Class && (a.Image.Hash == b.Image.Hash || a.Image.Bytes == 0 || b.Image.Bytes == 0)
}

// order is the order in which rows are admitted: a seeded one if only some are wanted.
func (r *reader) order() []int {
	if r.options.Limit > 0 {
		return seeded.Order(r.seed, "limit", len(r.Samples), func(i int) string { return r.Samples[i].ID })
	}
	order := make([]int, len(r.Samples))
	for i := range order {
		order[i] = i
	}
	return order
}

// place says where a sample is, as seen from another.
func (r *reader) place(of, from *Sample) string {
	if of.Source == from.Source {
		return fmt.Sprint("line ", of.Line)
	}
	return fmt.Sprint(r.Sources[of.Source].Path, " line ", of.Line)
}

// remembered is how many image cells' outcomes are kept, so that a picture in thousands of rows is read once.
const remembered = 1 << 16

func (r *reader) cellOf(s *Sample) imageCell { return r.locators[s.Source].cellOf(s) }

// examined is the outcome for an image cell.
type examined struct {
	images []Image
	fault  *pixels.Fault // of the first that cannot be used
}

// look fills in a sample's images. It gives a fault only if none can be used.
func (r *reader) look(s *Sample) *pixels.Fault {
	cell := r.cellOf(s)
	if r.opened != nil && !r.opened[cell] {
		s.Image.Path = filepath.Join(r.Sources[s.Source].Images, cell.text)
		return nil
	}
	var all examined
	for _, img := range s.Images() { // only a row that carries its images has several by now
		cell.text = img.Path
		outcome := r.examineOnce(cell)
		all = examined{append(all.images, outcome.images...), cmp.Or(all.fault, outcome.fault)}
	}
	if all.images == nil {
		return all.fault
	}
	s.LacksImages = s.LacksImages || all.fault != nil
	s.SetImages(all.images)
	return nil
}

func (r *reader) examineOnce(cell imageCell) examined {
	r.mu.Lock()
	examine, seen := r.examined[cell]
	if !seen {
		examine = sync.OnceValue(func() examined { return r.examine(cell) })
		if len(r.examined) < remembered {
			r.examined[cell] = examine
		}
	}
	r.mu.Unlock()
	return examine()
}

// examine finds, hashes and checks a cell's images.
func (r *reader) examine(cell imageCell) (outcome examined) {
	files, missing := r.locators[cell.source].find(cell)
	if r.need == Rows && files == nil {
		return examined{images: []Image{{}}}
	}
	for _, file := range files {
		img, err := r.check(file)
		fault, faulty := errors.AsType[*pixels.Fault](err)
		if !faulty {
			outcome.images = append(outcome.images, img)
			continue
		}
		name := clipped(cell.text)
		if len(files) > 1 || missing != nil || cell.id != "" {
			name = file
		}
		outcome.fault = cmp.Or(outcome.fault, &pixels.Fault{Reason: fault.Reason, Detail: name + ": " + fault.Detail})
	}
	outcome.fault = cmp.Or(outcome.fault, missing)
	return outcome
}

func (r *reader) check(file string) (Image, error) {
	if r.need == Rows {
		return Image{Path: file}, nil
	}
	content, err := pixels.ReadFile(file)
	if err != nil {
		return Image{}, err
	}
	info, err := pixels.Check(content)
	// An encoder meets damaged pixels when it comes to them, but a strict run should not fail after hours.
	if err == nil && (r.need == Survey || r.need == Unlabelled || r.options.Strict) {
		_, err = pixels.Decode(content)
	}
	if err != nil {
		return Image{}, err
	}
	return Image{file, sha256.Sum256(content), info.Format, info.Width, info.Height, len(content), pixels.Transparent(content, info)}, nil
}

// checkRoots refuses a manifest none of whose images is there, and says where they might be.
func (r *reader) checkRoots() error {
	for i, source := range r.Sources {
		at := slices.IndexFunc(r.Skipped, func(s Skip) bool { return s.Source == i && s.Reason == pixels.Missing })
		if at < 0 || r.locators[i].hits() > 0 || slices.ContainsFunc(r.Samples, func(s Sample) bool { return s.Source == i }) {
			continue
		}
		err := fault.Errorf(fs.ErrNotExist, "%s: none of its images is under %s (line %d: %s)%s",
			source.Path, source.Images, r.Skipped[at].Line, safe.Line(r.Skipped[at].Detail), r.locators[i].suggestion())
		if r.need != Survey {
			return err
		}
		r.passOver(err)
	}
	return nil
}

// Content reads the image's file, which must not have changed since it was admitted. Its errors are of type *pixels.Fault.
func (img Image) Content() ([]byte, error) {
	content, err := pixels.ReadFile(img.Path)
	if err == nil && sha256.Sum256(content) != img.Hash {
		return nil, &pixels.Fault{Reason: pixels.Unreadable, Detail: "the file has changed since it was first read"}
	}
	return content, err
}
