package run

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gorgonia.org/tensor"

	"github.com/modality-bias-eval/modbias/internal/digest"
)

// The files of a run. Users may edit or delete those at the top, but for run.json; Open reads the others.
const (
	infoFile = "run.json"

	stateDir     = "state"
	summaryState = stateDir + "/summary.json"
	samplesState = stateDir + "/samples.jsonl"
	skippedState = stateDir + "/skipped.jsonl"
	scoresState  = stateDir + "/scores.npy"
	networkState = stateDir + "/networks.npy"
)

// ErrNoRun says that a folder holds no finished run.
var ErrNoRun = errors.New("no finished run")

// Open reads a run folder.
func Open(dir string) (*Run, error) {
	info, err := readInfo(dir)
	if err != nil {
		return nil, err
	}
	r := &Run{Dir: dir, Info: *info}
	var scores tensor.Dense
	readers := map[string]func(io.Reader) error{
		summaryState: func(in io.Reader) error { return json.NewDecoder(in).Decode(&r.Summary) },
		samplesState: func(in io.Reader) error { return readLines(in, &r.Samples) },
		skippedState: func(in io.Reader) error { return readLines(in, &r.Skipped) },
		scoresState:  scores.ReadNpy,
	}
	if _, ok := info.Files[networkState]; ok {
		r.Networks = new(tensor.Dense)
		readers[networkState] = r.Networks.ReadNpy
	}
	for name, read := range readers {
		path := filepath.Join(dir, name)
		if err := readChecked(path, info.Files[name], read); err != nil {
			return nil, fmt.Errorf("%s is missing or damaged; restore it, or run analyze again", path)
		}
	}

	columns := r.columns()
	values, _ := scores.Data().([]float64)
	if len(columns) != len(info.Scores) || len(values) != len(columns)*len(r.Samples) || len(values) == 0 {
		return nil, fmt.Errorf("%s does not describe the stored scores; restore it, or run analyze again", filepath.Join(dir, infoFile))
	}
	for _, c := range columns {
		at := slices.Index(info.Scores, c.Name)
		for i := range r.Samples {
			*c.Of(&r.Samples[i].Scores) = values[i*len(columns)+at]
		}
	}
	return r, nil
}

func readInfo(dir string) (*Info, error) {
	if err := finishCommit(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, infoFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds %w; name the folder that analyze wrote, or run analyze again to finish it", dir, ErrNoRun)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a run folder (%w); name the folder that analyze wrote", dir, errors.Unwrap(err))
	}
	// The version comes first: a later format may use any other field in another way.
	var version struct{ Format int }
	if json.Unmarshal(data, &version) == nil && version.Format > Format {
		return nil, fmt.Errorf("%w: %s has format %d and this modbias reads up to %d; upgrade modbias", errNewer, dir, version.Format, Format)
	}
	var info Info
	if json.Unmarshal(data, &info) != nil || info.Format < 1 || len(info.Settings.Views) == 0 {
		return nil, fmt.Errorf("%s is damaged or was not written by modbias; restore it, or run analyze again with --overwrite", path)
	}
	return &info, nil
}

var errNewer = errors.New("the run is from a later release")

func readChecked(path, sha256 string, read func(io.Reader) error) error {
	if got, err := digest.File(path); err != nil || got != sha256 {
		return errors.New("wrong checksum")
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return read(bufio.NewReaderSize(f, 1<<16))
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
