package compare

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Setting is something in which runs differ. It is named by its place in run.json, without "settings.".
type Setting struct {
	Name   string   `json:"name"`
	Values []string `json:"values"` // one for each run; empty where it has none
}

// passedOver lists the parts of run.json that are results, or say only where and when a run was made, or are shown in
// another form. All else is a setting, so one that is added to run.json is compared without a change here.
var passedOver = []string{
	"format", "created", "seconds", "files", "scores", "classes", "features.dir", "reading.images",
	"input_hash", "sources", "train", "model.name", "model.dir", "model.hash", "predictions",
	"calibration.accuracy_before", "calibration.accuracy_tuned", "calibration.accuracy_cross_validated",
	"calibration.validation", "calibration.warnings", "learned.validation", "learned.warnings",
}

// A value is compared by what it is, and shown by what a person calls it. A file is the same wherever it lies.
type value struct{ identity, shown string }

func differingSettings(runs []*run.Run) ([]Setting, error) {
	byRun := make([]map[string]value, len(runs))
	names := map[string]bool{}
	for i, r := range runs {
		var err error
		if byRun[i], err = settingsOf(r.Info); err != nil {
			return nil, fmt.Errorf("the settings of %s cannot be read: %w", r.Dir, err)
		}
		for name := range byRun[i] {
			names[name] = true
		}
	}
	differing := []Setting{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		setting, differs := Setting{Name: name}, false
		for _, settings := range byRun {
			setting.Values = append(setting.Values, settings[name].shown)
			differs = differs || settings[name].identity != byRun[0][name].identity
		}
		if differs {
			differing = append(differing, setting)
		}
	}
	return differing, nil
}

func settingsOf(info run.Info) (map[string]value, error) {
	info.Method = max(1, info.Method)
	encoded, err := json.Marshal(info)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber() // a seed may have more digits than a float
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	settings := map[string]value{}
	flatten("", tree, settings)

	settings["data"] = hashed(fileNames(info.Sources), info.InputHash)
	settings["model"] = hashed(shorten(info.Model.Name), info.Model.Hash)
	if info.Settings.Predictions != "" {
		settings["model"] = hashed("predictions "+filepath.Base(info.Settings.Predictions), info.Model.Hash)
	}
	if len(info.Train) > 0 {
		var hashes []string
		for _, source := range info.Train {
			hashes = append(hashes, source.Hash)
		}
		settings["train"] = hashed(fileNames(info.Train), strings.Join(hashes, ""))
	}
	return settings, nil
}

func hashed(name, hash string) value { return value{hash, fmt.Sprintf("%s (%.8s)", name, hash)} }

func fileNames(sources []dataset.Source) string {
	var names []string
	for _, source := range sources {
		names = append(names, filepath.Base(source.Path))
	}
	return list(names)
}

// flatten gives each leaf of a JSON tree the name of its path. A list is one leaf.
func flatten(name string, node any, into map[string]value) {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "."), "settings.")
	if slices.Contains(passedOver, name) {
		return
	}
	var text string
	switch node := node.(type) {
	case nil:
		return
	case map[string]any:
		for key, child := range node {
			flatten(name+"."+key, child, into)
		}
		return
	case []any:
		var items []string
		for _, item := range node {
			items = append(items, shorten(fmt.Sprint(item)))
		}
		text = list(items)
	default:
		text = shorten(fmt.Sprint(node))
	}
	into[name] = value{text, text}
}

var longHash = regexp.MustCompile(`^[0-9a-f]{32,}$`)

// shorten cuts a hash to its start, and a path to its last name.
func shorten(text string) string {
	switch {
	case longHash.MatchString(text):
		return text[:8]
	case filepath.IsAbs(text):
		return filepath.Base(text)
	}
	return text
}

// list spells a short list out. A long one, such as the ids of gold samples, is told from others by its hash.
func list(items []string) string {
	const longest = 6
	text := strings.Join(items, ", ")
	if len(items) > longest {
		return fmt.Sprintf("a list of %d (%.4x)", len(items), sha256.Sum256([]byte(text)))
	}
	return text
}
