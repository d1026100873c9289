package scenes

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// Files draws the first n scenes. It returns their files by path, and which is their manifest. That has no classes.
func Files(dir string, n int) (manifest string, contents map[string][]byte) {
	contents = map[string][]byte{}
	rows := make([][]string, n)
	for i := range rows {
		img, caption := Draw(i)
		name := fmt.Sprintf("scenes/%03d.png", i)
		rows[i] = []string{fmt.Sprintf("scene-%03d", i), name, caption}
		var encoded bytes.Buffer
		_ = png.Encode(&encoded, img) // a buffer takes everything
		contents[filepath.Join(dir, name)] = encoded.Bytes()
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

// Write draws and saves the first n scenes, and returns their manifest.
func Write(dir string, n int) (manifest string, err error) {
	manifest, contents := Files(dir, n)
	return manifest, Save(contents)
}
