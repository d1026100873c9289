package pixels

import (
	"crypto/sha256"
	"fmt"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// scripts/reference_pixels.py makes the reference, from images that grow and images that shrink.
func TestBilinearEqualsPillows(t *testing.T) {
	reference := kit.ReadJSON[map[string]map[int]string](t, "testdata/bilinear.json")
	compared := 0
	for name, digests := range reference {
		for size, want := range digests {
			got := kit.Must(Recipe{Size: size, Filter: Bilinear}.Prepare(kit.Read(t, "testdata", name)))(t)
			if fmt.Sprintf("%x", sha256.Sum256(got)) != want {
				t.Errorf("%s at %d px differs from Pillow", name, size)
			}
			compared++
		}
	}
	if compared == 0 {
		t.Error("no reference")
	}
}
