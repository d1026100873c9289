// Command generate writes a data set and a full feature store for it, on which scripts/bench times an analysis at a
// size that would take days to encode. The features are random, lean toward their class, and have the default
// model's sizes whichever model they are filed under.
//
//	generate MODEL DIR ROWS
package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

const width, patches, words = 768, 196, 12

func main() {
	if err := generate(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func row(i int) []string {
	return []string{fmt.Sprintf("images/%d/%d.png", i/1000, i), fmt.Sprintf("generated caption number %d, of about the usual length", i), []string{"real", "fake"}[i%2]}
}

func generate(ctx context.Context, args []string) error {
	if len(args) != 3 {
		return errors.New("usage: generate MODEL DIR ROWS")
	}
	dir := args[1]
	rows, err := strconv.Atoi(args[2])
	if err != nil {
		return err
	}
	records, err := openRecords(ctx, args[0], filepath.Join(dir, "features"))
	if err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		return err
	}
	noise := make([]float32, 1<<22)
	for i, rng := 0, rand.New(rand.NewPCG(0, 0)); i < len(noise); i++ {
		noise[i] = float32(rng.NormFloat64())
	}
	err = parallel.For(ctx, rows, func(i int) error {
		content, path := fmt.Append(slices.Clone(picture.Bytes()), i), filepath.Join(dir, row(i)[0])
		return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666),
			records[features.Image].Put(sha256.Sum256(content), item(noise, i, patches)),
			records[features.Text].Put(store.CaptionHash(row(i)[1]), item(noise, i, words)))
	})
	return cmp.Or(err, records[0].Close(), records[1].Close(), disk.Write(filepath.Join(dir, "data.csv"), func(w io.Writer) error {
		return table.WriteCSV(w, []string{"image", "text", "label"}, rows, row)
	}))
}

func openRecords(ctx context.Context, name, dir string) (records [2]*store.Records, err error) {
	model, err := models.Load(ctx, name, true, nil)
	if err != nil {
		return records, err
	}
	s, err := store.Open(dir, store.Identity{Model: model.Hash, Precision: "fp32", FeatureVersion: features.Version})
	for m := features.Image; m <= features.Text && err == nil; m++ {
		var basis *store.Basis
		if basis, err = s.Publish(m, features.Identity(patches, features.Components)); err == nil {
			records[m], err = s.Records(m, basis.ID)
		}
	}
	return records, err
}

func item(noise []float32, i, tokens int) features.Item {
	rng := rand.New(rand.NewPCG(uint64(i), uint64(tokens)))
	draw := func(n int) []float32 {
		values := slices.Clone(noise[rng.IntN(len(noise)-n):][:n])
		values[tokens%features.Components] += 1.5 * float32(i%2)
		return values
	}
	it := features.Item{Whole: draw(width), Core: draw(width), Rest: draw(width), Vectors: draw(tokens * features.Components)}
	if tokens == patches {
		it.Texture = draw(width)
	}
	for t := range tokens {
		it.Tokens = append(it.Tokens, features.Token{Position: t, Attention: 1 / float32(tokens), InCore: t < features.CoreSize(tokens)})
	}
	return it
}
