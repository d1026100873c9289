package run

import (
	"bufio"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gorgonia.org/tensor"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// The files in a run's state folder, beside its scores.
const (
	summaryState = stateDir + "/summary.json"
	samplesState = stateDir + "/samples.jsonl"
	skippedState = stateDir + "/skipped.jsonl"
	networkState = stateDir + "/networks.npy"
	basesState   = stateDir + "/token-bases.gob"
)

// ErrNoRun says that a folder holds no finished run.
var ErrNoRun = errors.New("no finished run")

// Open reads a run folder, and changes nothing in it. If the run is replaced meanwhile, it gives the old or the new one, whole.
func Open(dir string) (*Run, error) {
	for {
		info, before, err := readInfo(dir)
		if err != nil {
			return nil, err
		}
		r, err := readState(dir, info)
		// What was read is one run, or is damaged, unless a writer has put another run.json in its place.
		_, after, _ := readInfo(dir)
		if after == nil || os.SameFile(before, after) && before.ModTime().Equal(after.ModTime()) {
			return r, err
		}
	}
}

func readState(dir string, info *Info) (*Run, error) {
	r := &Run{Dir: dir, Info: *info, attachments: storedAttachments(dir, dir, info.Files)}
	var scores tensor.Dense
	readers := map[string]func(io.Reader) error{
		summaryState: func(in io.Reader) error { return json.NewDecoder(in).Decode(&r.Summary) },
		samplesState: func(in io.Reader) error { return readLines(in, &r.Samples) },
		skippedState: func(in io.Reader) error { return readLines(in, &r.Skipped) },
		ScoresFile:   scores.ReadNpy,
	}
	if _, ok := info.Files[networkState]; ok {
		r.Networks = new(tensor.Dense)
		readers[networkState] = r.Networks.ReadNpy
	}
	if _, ok := info.Files[basesState]; ok {
		readers[basesState] = func(in io.Reader) error { return gob.NewDecoder(in).Decode(&r.TokenBases) }
	}
	for name, read := range readers {
		file, err := openFile(dir, name)
		if err == nil {
			err = errors.Join(readChecked(file, info.Files[name], read), file.Close())
		}
		if err != nil {
			return nil, damaged(dir, name, err)
		}
	}

	columns := r.columns()
	// Not scores.Data, which holds its array only as a number for a moment, in which the collector may free it.
	var values []float64
	if scores.Dtype() == tensor.Float64 {
		values = scores.Float64s()
	}
	if len(columns) != len(info.Scores) || len(values) != len(columns)*len(r.Samples) || len(values) == 0 {
		return nil, fmt.Errorf("%s does not describe the stored scores; restore it, or run analyze again", filepath.Join(dir, InfoFile))
	}
	for _, c := range columns {
		at := slices.Index(info.Scores, c.Name)
		for i := range r.Samples {
			*c.Of(&r.Samples[i].Scores) = values[i*len(columns)+at]
		}
	}
	for i := range r.Samples {
		r.Measure(&r.Samples[i])
	}
	return r, nil
}

// readInfo reads run.json. It also returns what tells that file from a later one of the same name.
func readInfo(dir string) (*Info, fs.FileInfo, error) {
	f, err := openFile(dir, InfoFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s holds %w; name the folder that analyze wrote, or run analyze again to finish it", dir, ErrNoRun)
	}
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(f)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s is not a run folder (%w); name the folder that analyze wrote", dir, errors.Unwrap(err))
	}
	file, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	info, err := parseInfo(dir, data)
	return info, file, err
}

func parseInfo(dir string, data []byte) (*Info, error) {
	// The version comes first: a later format may use any other field in another way.
	var version struct{ Format int }
	if json.Unmarshal(data, &version) == nil && version.Format > Format {
		return nil, fmt.Errorf("%w: %s has format %d and this modbias reads up to %d; upgrade modbias", errNewer, dir, version.Format, Format)
	}
	var info Info
	err := json.Unmarshal(data, &info)
	switch {
	case err != nil:
	case info.Learned != nil:
		err = info.Settings.Check()
	default:
		err = info.Settings.Check(info.Settings.Vote)
	}
	if err != nil || info.Format < 1 || len(info.Settings.Views) == 0 {
		return nil, fault.Errorf(err, "%s is damaged or was not written by modbias; restore it, or run analyze again with --overwrite", filepath.Join(dir, InfoFile))
	}
	return &info, nil
}

var errNewer = errors.New("the run is from a later release")

// readChecked hashes and reads through one handle, so that both see the same file even if it is replaced.
func readChecked(f *os.File, want string, read func(io.Reader) error) error {
	sum := sha256.New()
	size, err := io.Copy(sum, io.NewSectionReader(f, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != want {
		return errors.New("wrong checksum")
	}
	return read(bufio.NewReaderSize(io.NewSectionReader(f, 0, size), 1<<16))
}

func readLines[T any](in io.Reader, into *[]T) error {
	for decoder := json.NewDecoder(in); decoder.More(); {
		var v T
		if err := decoder.Decode(&v); err != nil {
			return err
		}
		*into = append(*into, v)
	}
	return nil
}

// attachment gives the content of a large state file that few commands need, and that Open therefore leaves on disk.
type attachment func() ([]byte, error)

// Attach adds one of modbias's own state files to the run, or with nil takes it away. Save writes it.
// Copies of the Run are not changed.
func (r *Run) Attach(name string, content []byte) {
	changed := map[string]attachment{name: func() ([]byte, error) { return content, nil }}
	for other, load := range r.attachments {
		if other != name {
			changed[other] = load
		}
	}
	if content == nil {
		delete(changed, name)
	}
	r.attachments = changed
}

// Attachment reads such a file. It gives nil if the run has none of that name.
func (r *Run) Attachment(name string) ([]byte, error) {
	load, found := r.attachments[name]
	if !found {
		return nil, nil
	}
	return load()
}

// storedAttachments opens those that run.json lists, so that they can still be read after another run has taken this
// one's place. The files are closed when the Run is collected.
func storedAttachments(from, dir string, files map[string]string) map[string]attachment {
	found := map[string]attachment{}
	for _, name := range attachmentFiles {
		want, listed := files[name]
		if !listed {
			continue
		}
		file, missing := openFile(from, name)
		found[name] = func() (content []byte, err error) {
			if missing != nil {
				return nil, damaged(dir, name, missing)
			}
			err = readChecked(file, want, func(in io.Reader) (err error) {
				content, err = io.ReadAll(in)
				return err
			})
			return content, damaged(dir, name, err)
		}
	}
	return found
}

func damaged(dir, name string, err error) error {
	if err == nil {
		return nil
	}
	return fault.Errorf(err, "%s is missing or damaged; restore it, or run analyze again", filepath.Join(dir, name))
}
