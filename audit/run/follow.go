package run

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Hints is what the user says of where a run's data is now. Both may be empty.
type Hints struct {
	Data   string // the manifest, or a folder that holds it
	Images string // the folder that its image paths start from
}

// Followed is a run whose paths lead to where its files are now.
type Followed struct {
	*Run
	Lost []string // the old paths of the images that are nowhere
}

// searches limits how often all places are tried for an image in vain, since a million images may be gone.
const searches = 16

type follower struct {
	Hints
	runDir     string
	tableMoves []move // by which manifests were found
	imageMoves []move // likewise for images
	failures   int
}

// Follow finds a run's manifests, predictions, gold and images. It leaves r as it is, and writes nothing.
func Follow(r *Run, hints Hints) (*Followed, error) {
	f := &follower{Hints: Hints{disk.Absolute(hints.Data), disk.Absolute(hints.Images)}, runDir: r.Dir}
	now := &Followed{Run: new(*r)}
	info := &now.Info
	info.Sources, info.Train = f.manifests(info.Sources), f.manifests(info.Train)
	if f.Data != "" && len(info.Sources) > 0 && !disk.Within(disk.Resolve(f.Data), disk.Resolve(info.Sources[0].Path)) {
		return nil, fault.Errorf(fs.ErrNotExist, "--data %s does not hold %s as the run read it; name that file, or its folder",
			hints.Data, filepath.Base(r.Info.Sources[0].Path))
	}
	if info.Settings.Predictions != "" {
		info.Settings.Predictions = f.table(info.Settings.Predictions, info.Model.Hash)
	}
	if info.Tuning != nil {
		info.Tuning = new(*info.Tuning)
		info.Tuning.Gold = f.gold(info.Tuning.Gold)
	}
	if info.Learned != nil {
		info.Learned = new(*info.Learned)
		info.Learned.Gold = f.gold(info.Learned.Gold)
	}
	f.images(r, now)
	if f.Images != "" && !disk.Same(f.Images, info.Sources[0].Images) {
		return nil, fault.Errorf(fs.ErrNotExist, "--images %s does not hold the run's images; name the folder that was %s", hints.Images, r.Info.Sources[0].Images)
	}
	return now, nil
}

func (f *follower) gold(old []string) (now []string) {
	for _, path := range old {
		now = append(now, f.table(path, ""))
	}
	return now
}

// hashes recognises a file by its SHA-256 or, where the run has none, by being there.
func hashes(want string) func(string) bool {
	return func(path string) bool {
		if want == "" {
			return true
		}
		if _, inside := disk.ParseSpan(path); inside {
			content, err := pixels.ReadFile(path)
			return err == nil && fmt.Sprintf("%x", sha256.Sum256(content)) == want
		}
		got, err := table.Hash(path)
		return err == nil && got == want
	}
}

func (f *follower) manifests(sources []dataset.Source) []dataset.Source {
	sources = slices.Clone(sources)
	for i, source := range sources {
		sources[i].Path = f.table(source.Path, source.Hash)
	}
	return sources
}

// table finds a manifest, or another table. Without a hash it only follows the tables before it.
func (f *follower) table(old, hash string) string {
	var candidates []string
	if hash != "" && f.Data != "" {
		candidates = append([]string{f.Data}, below(f.Data, old)...)
	}
	candidates = append(candidates, applied(f.tableMoves, old)...)
	if hash != "" {
		candidates = append(candidates, near(f.runDir, old)...)
	}
	path, found := first(old, append(candidates, old), hashes(hash))
	if m := moveOf(old, path); found && !slices.Contains(f.tableMoves, m) {
		f.tableMoves = append(f.tableMoves, m)
	}
	return path
}

func applied(moves []move, path string) (paths []string) {
	for _, m := range moves {
		paths = append(paths, m.apply(path))
	}
	return paths
}

// images points now's samples, and its manifests' image folders, at where the images of old are.
func (f *follower) images(old *Run, now *Followed) {
	roots := map[int]string{} // by manifest: its image folder, as the first image that is found shows it
	shared := true            // now has old's samples until one of them changes
	for i := range old.Samples {
		s := &old.Samples[i]
		was, pictures := &old.Info.Sources[s.Source], s.Pictures()
		for k := 0; k < len(pictures) && s.Image != ""; k++ { // a run from predictions needs none
			path, root, found := f.picture(pictures[k], was, now.Info.Sources[s.Source].Path)
			if !found {
				now.Lost = append(now.Lost, pictures[k].Path)
				continue
			}
			pictures[k].Path = path
			roots[s.Source] = cmp.Or(roots[s.Source], root)
		}
		if slices.Equal(pictures, s.Pictures()) {
			continue
		}
		if shared {
			now.Samples, shared = slices.Clone(old.Samples), false
		}
		now.Samples[i].SetPictures(pictures)
	}
	setRoots(&now.Info, old.Info.Sources, roots)
}

// picture finds a picture of a manifest that was at one place and is now at another, and any image folder that it shows.
func (f *follower) picture(p Picture, was *dataset.Source, manifest string) (path, root string, found bool) {
	// An image that is read where it lies in its manifest goes wherever that has gone, under whatever name.
	if part, inside := disk.ParseSpan(p.Path); inside && part.File == was.Path {
		part.File = manifest
		return part.String(), "", exists(manifest)
	}
	m, found := f.image(p, was.Images)
	if m.from == m.to {
		return p.Path, was.Images, found
	}
	return m.apply(p.Path), m.apply(was.Images), found
}

// setRoots records each manifest's image folder. Where no image was found, that is taken to have moved with it.
func setRoots(info *Info, were []dataset.Source, roots map[int]string) {
	reading := &info.Settings.Reading
	for k, was := range were {
		source := &info.Sources[k]
		beside := moveOf(was.Path, source.Path).apply(was.Images)
		source.Images = cmp.Or(roots[k], beside)
		if reading.Images != "" || source.Images != beside { // the manifest alone does not lead to them
			reading.Images = source.Images
		}
	}
}

// image returns the move that leads to a sample's image. Once an image's content has proved a move, it is enough for
// the next ones to exist.
func (f *follower) image(p Picture, root string) (move, bool) {
	for _, m := range f.imageMoves {
		if exists(m.apply(p.Path)) {
			return m, true
		}
	}
	var candidates []string
	if f.Images != "" {
		candidates = []string{move{root, f.Images}.apply(p.Path)}
	}
	candidates = append(candidates, applied(f.tableMoves, p.Path)...)
	if p.Hash != "" && f.failures < searches {
		candidates = append(candidates, near(f.runDir, p.Path)...)
	}
	path, found := first(p.Path, append(candidates, p.Path), hashes(p.Hash))
	if !found {
		f.failures++
		return move{}, false
	}
	m := moveOf(p.Path, path)
	if f.Images != "" && path == (move{root, f.Images}).apply(p.Path) {
		m = move{root, f.Images}
	}
	f.imageMoves = append(f.imageMoves, m)
	return m, true
}

// Describe says how many images are lost, and how to name their place. outcome says what follows from the loss.
func (f *Followed) Describe(outcome string) string {
	return fmt.Sprintf("%s: %d of %d, such as %s; %s; name their folder with --images, or the manifest's with --data",
		LostImages, len(f.Lost), len(f.Samples), f.Lost[0], outcome)
}

// LostImages begins what Describe says.
const LostImages = "some of the run's images were not found"
