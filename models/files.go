package models

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/models/checkpoint"
	"github.com/modality-bias-eval/modbias/models/hub"
)

// files finds a model's files, and notes each one that is used.
type files struct {
	source  *hub.Source
	folder  string            // within the source
	paths   map[string]string // by name within the source
	digests map[string]string // by the first of the names that a file was looked for under

	weights string   // the path of the weights, or of their index
	shards  []string // the paths of the files that an index names
}

// locate finds the folder that holds the checkpoint. sentence-transformers keeps it in a sub-folder.
func (f *files) locate(ctx context.Context) error {
	name, _, err := f.source.First(ctx, "config.json", "0_CLIPModel/config.json")
	f.folder = path.Dir(name)
	return err
}

func (f *files) find(ctx context.Context, names ...string) (string, error) {
	var inFolder []string
	for _, name := range names {
		inFolder = append(inFolder, path.Join(f.folder, name))
	}
	name, found, err := f.source.First(ctx, inFolder...)
	if err != nil {
		return "", err
	}
	sum, err := disk.Remembered(found)
	if err != nil {
		return "", err
	}
	f.paths[name] = found
	f.digests[names[0]] = sum
	return found, f.source.Verify(found, sum)
}

func (f *files) findWeights(ctx context.Context) (err error) {
	f.weights, err = f.find(ctx, "model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
	if err != nil {
		return err
	}
	names, err := checkpoint.Shards(f.weights)
	if err != nil {
		return err
	}
	for _, name := range names {
		shard, err := f.find(ctx, name)
		if err != nil {
			return err
		}
		f.shards = append(f.shards, shard)
	}
	return nil
}

func (f *files) openWeights() (*checkpoint.Weights, error) {
	if f.shards != nil {
		return checkpoint.OpenShards(f.weights, f.shards)
	}
	return checkpoint.Open(f.weights)
}

func (f *files) hash() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f.digests)) {
		fmt.Fprintf(sum, "%s  %s\n", f.digests[name], name)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
