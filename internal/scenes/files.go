package scenes

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// PNG is the file of a scene.
func PNG(i int) (content []byte, caption string) {
	img, caption := Draw(i)
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, img) // a buffer takes everything
	return encoded.Bytes(), caption
}

// Files gives the first n scenes' files by path, and which is their manifest. That has no classes. draw is PNG, or
// what remembers its results.
func Files(dir string, n int, draw func(i int) ([]byte, string)) (manifest string, contents map[string][]byte) {
	contents = map[string][]byte{}
	rows := make([][]string, n)
	for i := range rows {
		content, caption := draw(i)
		name := fmt.Sprintf("scenes/%03d.png", i)
		rows[i] = []string{fmt.Sprintf("scene-%03d", i), name, caption}
		contents[filepath.Join(dir, name)] = content
	}
	var listed bytes.Buffer
	_ = csv.NewWriter(&listed).WriteAll(append([][]string{{"id", "image", "text"}}, rows...))
	manifest = filepath.Join(dir, "scenes.csv")
	contents[manifest] = listed.Bytes()
	return manifest, contents
}

// Save writes what Files has drawn.
func Save(contents map[string][]byte) error {
	for path, content := range contents {
		if err := disk.WriteBytes(path, content); err != nil {
			return err
		}
	}
	return nil
}
