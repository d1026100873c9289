package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/internal/usage"
)

// folderLayouts lists where Hugging Face keeps a data set's manifests. The first pattern that matches is used.
var folderLayouts = []string{
	"metadata.jsonl", "metadata.csv", "metadata.parquet", "*/metadata.jsonl", "*/metadata.csv", "*/metadata.parquet",
	"*.parquet", "data/*.parquet",
}

// expand replaces each folder by the manifests in it.
func expand(paths []string) (files []string, err error) {
	if len(paths) == 0 {
		return nil, usage.Errorf("no data was named; give a manifest such as data.csv")
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		found := firstMatches(path, folderLayouts)
		if found == nil {
			hint := "name the manifest itself"
			if tables := firstMatches(path, []string{"*.[ct]sv", "*.json*", "*.xlsx", "*.txt"}); tables != nil {
				hint += ", such as " + safe.Shell(tables[0])
			}
			return nil, fmt.Errorf("%s is a folder with no metadata.jsonl, metadata.csv or Parquet file; %s", path, hint)
		}
		files = slices.Concat(files, found)
	}
	return files, nil
}

func firstMatches(dir string, patterns []string) (found []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			found = append(found, filepath.Join(dir, name))
		}
		if found != nil {
			break
		}
	}
	return found
}
