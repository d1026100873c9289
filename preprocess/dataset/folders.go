package dataset

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// folderLayouts lists where a folder may keep a data set's manifests. The first pattern that matches is used.
var folderLayouts = []string{
	"metadata.jsonl", "metadata.csv", "metadata.parquet", "*/metadata.jsonl", "*/metadata.csv", "*/metadata.parquet",
	savedState, "*/" + savedState,
	"[0-9][0-9][0-9][0-9][0-9].tar", "[0-9][0-9][0-9][0-9][0-9]", // img2dataset puts a Parquet file without the images beside each shard
	"*.parquet", "data/*.parquet", "*rumor.txt", "tweets/*rumor.txt",
	"*[0-9].tar", "*[0-9].tar.gz", "data-*.arrow", "*/*.parquet", "*/*/*.parquet", "*/*/*/*.parquet",
}

// savedState lists the Arrow files of a folder that Hugging Face's save_to_disk wrote. Others there are only caches.
const savedState = "state.json"

// expand gives the Path and any Class of each manifest that the arguments name.
func expand(arguments []string) (manifests []Source, err error) {
	if len(arguments) == 0 {
		return nil, fault.Usagef("no data was named; give a manifest such as data.csv")
	}
	for _, argument := range arguments {
		class, path := table.ClassAndPath(argument)
		files, err := manifestsAt(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			manifests = append(manifests, Source{Path: file, Class: canonical(class)})
		}
	}
	return manifests, nil
}

func manifestsAt(path string) (files []string, err error) {
	if !isFolder(path) {
		return []string{path}, nil
	}
	files = firstMatches(path, folderLayouts)
	if files == nil && table.HasLooseRows(path) {
		return []string{filepath.Clean(path)}, nil
	}
	if files == nil {
		hint := "name the manifest itself"
		if tables := firstMatches(path, []string{"*.[ct]sv", "*.[ct]sv.*", "*.arrow", "*.tar", "*.json*", "*.xlsx", "*.txt"}); tables != nil {
			hint += ", such as " + safe.Shell(tables[0])
		}
		return nil, fmt.Errorf("%s is a folder with no metadata.jsonl, metadata.csv, Parquet file, saved data set, numbered shard or pictures with text files; %s", path, hint)
	}
	if configurations := configurationsOf(path, files); len(configurations) > 1 {
		return nil, fmt.Errorf("%s has Parquet files in several folders, which may be different data sets; name those that you mean, of %s", path, safe.List(configurations))
	}
	return files, nil
}

// configurationsOf lists the folders, other than those of splits, among which a Hub data set's Parquet files are divided.
func configurationsOf(dir string, files []string) (folders []string) {
	for _, file := range files {
		within, _ := filepath.Rel(dir, file)
		folder, _, below := strings.Cut(within, "/")
		if below && filepath.Ext(file) == ".parquet" && filepath.Base(file) != "metadata.parquet" && !noClassFolder.MatchString(folder) {
			folders = append(folders, filepath.Join(dir, folder))
		}
	}
	return slices.Compact(folders)
}

// savedFiles gives the files that a state lists, there or not, so that a lost one is noticed.
func savedFiles(state string) (files []string) {
	var saved struct {
		Files []struct{ Filename string } `json:"_data_files"`
	}
	content, _ := os.ReadFile(state)
	_ = json.Unmarshal(content, &saved) // any other state.json lists no files
	for _, file := range saved.Files {
		files = append(files, filepath.Join(filepath.Dir(state), filepath.Base(file.Filename)))
	}
	return files
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func firstMatches(dir string, patterns []string) (found []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			if file := filepath.Join(dir, name); filepath.Base(name) == savedState {
				found = append(found, savedFiles(file)...)
			} else if !isFolder(file) || table.HasLooseRows(file) {
				found = append(found, file)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}
