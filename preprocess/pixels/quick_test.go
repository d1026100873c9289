package pixels

import (
	"bytes"
	"math"
	"path/filepath"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/preprocess/pixels/internal/jpeg"
)

// The full decoding equals libjpeg's, so each shrunk sample should be near the mean of those that it stands for.
func TestAShrunkJPEGIsTheMeanOfTheFullOne(t *testing.T) {
	for _, path := range kit.Must(filepath.Glob("testdata/*.jpg"))(t) {
		content := kit.Read(t, path)
		full := kit.Must(jpeg.Decode(content, 0))(t)
		for _, by := range []int{2, 4, 8} {
			least := min(full.Width, full.Height) / by
			if least < 4 { // a picture of a few blocks is all edges, where a mean and the low frequencies differ most
				continue
			}
			small := kit.Must(jpeg.Decode(content, least))(t)
			if small.Width != (full.Width+by-1)/by || small.Height != (full.Height+by-1)/by {
				t.Fatalf("%s shrunk by %d is %d × %d", path, by, small.Width, small.Height)
			}
			for i, plane := range small.Planes {
				if off := offTheMean(plane, full.Planes[i], by*plane.Across/full.Planes[i].Across); off > 3 {
					t.Errorf("%s shrunk by %d: plane %d is off by %.1f levels on average", path, by, i, off)
				}
			}
		}
	}
}

func offTheMean(small, full jpeg.Plane, by int) (mean float64) {
	for y := range small.Height {
		for x := range small.Width {
			off := float64(small.Samples[y*small.Stride+x])
			for i := range by * by {
				off -= float64(full.Samples[(y*by+i/by)*full.Stride+x*by+i%by]) / float64(by*by)
			}
			mean += math.Abs(off) / float64(small.Width*small.Height)
		}
	}
	return mean
}

// The photo is 480 × 360, so it is halved for a model of 120 px, and not for one of 121.
func TestQuickChangesOnlyALargeJPEGAndThatLittle(t *testing.T) {
	photo := kit.Read(t, "../../models/testdata/large.jpg")
	for size, shrinks := range map[int]bool{30: true, 60: true, 120: true, 121: false} {
		exact, quick := kit.Must(Recipe{Size: size}.Prepare(photo))(t), kit.Must(Recipe{Size: size, Quick: true}.Prepare(photo))(t)
		off := 0.0
		for i := range exact {
			off += math.Abs(float64(exact[i])-float64(quick[i])) / float64(len(exact))
		}
		if bytes.Equal(exact, quick) == shrinks || off > 1.5 {
			t.Errorf("at %d px, quick decoding is off by %.2f levels on average", size, off)
		}
	}
}
