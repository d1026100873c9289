package pixels

import (
	"bytes"
	"image"
	"testing"

	"golang.org/x/sys/cpu"
	"pgregory.net/rapid"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func withoutAVX2(work func()) {
	defer func(had bool) { cpu.X86.HasAVX2 = had }(cpu.X86.HasAVX2)
	cpu.X86.HasAVX2 = false
	work()
}

func TestPixelsEqualPillowsWithoutAVX2(t *testing.T) {
	withoutAVX2(func() { TestPixelsEqualPillows(t) })
}

func TestAVX2ResizesAsThePlainCodeDoes(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("this processor has no AVX2, so the plain code would be compared with itself")
	}
	kit.Property(t, func(t *rapid.T) {
		size := func(name string) int { return rapid.IntRange(1, 70).Draw(t, name) }
		img := image.NewNRGBA(image.Rect(0, 0, size("from width"), size("from height")))
		levels := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 128, 255}), 97, 97).Draw(t, "levels") // extremes overshoot
		for i := range img.Pix {
			img.Pix[i] = levels[i%len(levels)]
		}
		width, height := size("width"), size("height")
		got := resize(img, Bicubic, width, height, min(width, height))
		withoutAVX2(func() {
			if !bytes.Equal(got, resize(img, Bicubic, width, height, min(width, height))) {
				t.Fatal("the pixels differ")
			}
		})
	})
}
