package pixels

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/preprocess/pixels/internal/jpeg"
)

// MODBIAS_PIXELS names a larger set than the stored one; scripts/reference_pixels.py makes both.
func TestPixelsEqualPillows(t *testing.T) {
	path := cmp.Or(os.Getenv("MODBIAS_PIXELS"), "testdata/pillow.json")
	reference := kit.ReadJSON[map[string]map[int]string](t, path)
	if len(reference) == 0 {
		t.Fatal("no reference")
	}
	for name, digests := range reference {
		if len(digests) == 0 {
			t.Errorf("%s has no reference", name)
		}
		for size, want := range digests {
			got, err := Recipe{Size: size}.Prepare(kit.Read(t, filepath.Dir(path), name))
			if err != nil || fmt.Sprintf("%x", sha256.Sum256(got)) != want {
				t.Errorf("%s at %d px differs from Pillow (error: %v)", name, size, err)
			}
		}
	}
	t.Logf("compared %d images", len(reference))
}

func encodePNG(t testing.TB, img image.Image) []byte {
	var out bytes.Buffer
	kit.OK(t, png.Encode(&out, img))
	return out.Bytes()
}

func TestSixteenBitsAreScaledNotClipped(t *testing.T) {
	grey := image.NewGray16(image.Rect(0, 0, 1, 1))
	colour := image.NewNRGBA64(image.Rect(0, 0, 1, 1))
	grey.SetGray16(0, 0, color.Gray16{Y: 0x4080})
	colour.SetNRGBA64(0, 0, color.NRGBA64{R: 0x1080, G: 0x8080, B: 0xF080, A: 0xFFFF})
	for img, want := range map[image.Image][]uint8{grey: {0x40, 0x40, 0x40}, colour: {0x10, 0x80, 0xF0}} {
		if got := kit.Must(Recipe{Size: 1}.Prepare(encodePNG(t, img)))(t); !bytes.Equal(got, want) {
			t.Errorf("%T gives %x, want %x", img, got, want)
		}
	}
}

func TestAVIFAndJPEGInTIFFAreUprightAndCloseToPillows(t *testing.T) {
	for _, name := range []string{"turned1.avif", "turned2.avif", "turned5.avif", "turned6.avif", "moving.avif", "alpha.avif", "RGB.tiff", "YCbCr.tiff"} {
		got := kit.Must(Decode(kit.Read(t, "testdata/avif", name)))(t)
		want := kit.Must(Decode(kit.Read(t, "testdata/avif", strings.TrimSuffix(name, filepath.Ext(name))+".png")))(t)
		near := func(a, b uint8) bool { return max(a, b)-min(a, b) <= 3 }
		if got.Rect != want.Rect || !slices.EqualFunc(got.Pix, want.Pix, near) {
			t.Errorf("%s differs from Pillow's", name)
		}
	}
}

func TestInkOfAnyColourShowsOnItsGround(t *testing.T) {
	for ink, want := range map[color.NRGBA][2]uint8{{0, 0, 0, 255}: {0, 255}, {255, 255, 255, 255}: {255, 0}, {0, 0, 0, 0}: {255, 255}} {
		img := image.NewNRGBA(image.Rect(0, 0, 2, 1))
		img.SetNRGBA(0, 0, ink)
		if got := kit.Must(Decode(encodePNG(t, img)))(t); [2]uint8{got.Pix[0], got.Pix[4]} != want || !got.Opaque() {
			t.Errorf("the ink %v gives %v, want the reds %v", ink, got.Pix, want)
		}
	}
}

func TestOnlyPicturesThatNeedAGroundAreTransparent(t *testing.T) {
	transparent := []string{
		"alpha.png", "alpha.tiff", "alpha.webp", "avif/alpha.avif", "grey-alpha.png", "keyed.png", "moving-alpha.webp", "moving-part.webp", "palette.gif", "palette.png",
	}
	for _, name := range kit.Files(t, "testdata") {
		content := kit.Read(t, "testdata", name)
		if info, err := Check(content); err == nil && Transparent(content, info) != slices.Contains(transparent, name) {
			t.Errorf("%s: Transparent is %v", name, Transparent(content, info))
		}
	}
}

func TestFaultsOfNewerFormatsAreNamed(t *testing.T) {
	still := kit.Read(t, "testdata/avif/turned1.avif")
	garbled := bytes.Clone(still)
	clear(garbled[bytes.Index(garbled, []byte("mdat"))+4:])
	smallCanvas := kit.Read(t, "testdata/moving.webp")
	smallCanvas[24] = 9 // its width
	for name, c := range map[string][2]string{
		"HEIC":                  {"\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic", HEIC},
		"a film":                {"\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom", NotImage},
		"AVIF, cut":             {string(still[:len(still)-20]), Damaged},
		"AVIF, garbled":         {string(garbled), Damaged},
		"a frame, cut":          {string(kit.Read(t, "testdata/moving.webp")[:200]), Damaged},
		"a frame past its edge": {string(smallCanvas), Damaged},
	} {
		if _, err := Decode([]byte(c[0])); reason(err) != c[1] {
			t.Errorf("%s: got %v, want %s", name, err, c[1])
		}
	}
}

func reason(err error) string {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Reason
	}
	return fmt.Sprint("no fault: ", err)
}

func TestFaultsAreNamed(t *testing.T) {
	photo := kit.Read(t, "testdata/420.jpg")
	sized := func(width, height uint16) []byte {
		out := bytes.Clone(photo)
		frame := bytes.Index(out, []byte{0xFF, 0xC0})
		binary.BigEndian.PutUint16(out[frame+5:], height)
		binary.BigEndian.PutUint16(out[frame+7:], width)
		return out
	}
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"empty":           {nil, Empty},
		"error page":      {[]byte("\n<!DOCTYPE html><title>404</title>"), WebPage},
		"bucket's error":  {[]byte(`<?xml version="1.0"?><Error>AccessDenied</Error>`), WebPage},
		"git-lfs":         {[]byte("version https://git-lfs.github.com/spec/v1\noid sha256:00\n"), LFSPointer},
		"text":            {[]byte("Not found"), NotImage},
		"too many pixels": {sized(60000, 60000), TooLarge},
		"too thin":        {sized(60000, 2), TooLarge},
		"no pixels":       {sized(53, 0), Empty},
		"too little data": {sized(530, 410), Damaged},
	} {
		if _, err := Decode(c.content); reason(err) != c.want {
			t.Errorf("%s: got %q, want %q", name, reason(err), c.want)
		}
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for name, trailer := range map[string]int{"420.jpg": 3, "restarts.jpg": 3, "progressive.jpg": 1, "palette.png": 1, "lossy.webp": 2} {
		content := kit.Read(t, "testdata", name)
		for length := 16; length <= len(content)-trailer; length++ {
			if _, err := Decode(content[:length]); reason(err) != Damaged {
				t.Fatalf("%s cut to %d of %d bytes: %s", name, length, len(content), reason(err))
			}
		}
	}
}

func TestReadFile(t *testing.T) {
	dir := t.TempDir()
	huge := kit.Write(t, dir, "huge.jpg", "")
	kit.OK(t, os.Truncate(huge, MaxBytes+1))
	for path, want := range map[string]string{filepath.Join(dir, "absent.jpg"): Missing, dir: NotImage, huge: TooLarge} {
		if _, err := ReadFile(path); reason(err) != want {
			t.Errorf("%s: got %q, want %q", path, reason(err), want)
		}
	}
	if _, err := ReadFile(filepath.Join(dir, "absent.jpg")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%q has lost its cause", err)
	}
}

func TestIndexPastThePaletteDoesNotCrash(t *testing.T) {
	img := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{color.White, color.White})
	img.Pix[1] = 200
	var content bytes.Buffer
	kit.OK(t, bmp.Encode(&content, img))
	if got := fromPalette(img, Info{Width: 2, Height: 1}).Pix; !bytes.Equal(got, []uint8{255, 255, 255, 255, 0, 0, 0, 255}) {
		t.Errorf("got %v, want white and black", got)
	}
	if _, err := Decode(content.Bytes()); err != nil && reason(err) != Damaged {
		t.Error(err)
	}
}

// FuzzDecode calls the parsers that are ours without Decode's recover around them.
func FuzzDecode(f *testing.F) {
	for _, name := range []string{"small.jpg", "progressive-restarts.jpg", "restarts.jpg", "cmyk.jpg", "turned6.jpg", "turned.png", "turned.webp", "moving-part.webp", "avif/turned5.avif"} {
		f.Add(kit.Read(f, "testdata", name))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, format := range []string{"jpeg", "png", "webp", "tiff"} {
			orientation(content, format)
		}
		isAVIF(content)
		turnsOfAVIF(content)
		if frame, err := firstFrame(content, Info{Width: 64, Height: 64}); err == nil && frame.Rect.Dx() != 64 {
			t.Errorf("a frame fills %v", frame.Rect)
		}
		width, height, err := jpeg.Size(content)
		if err != nil || width*height == 0 || width*height > 1<<16 {
			return
		}
		if planes, err := jpeg.Decode(content, len(content)%16); err == nil {
			if got := resize(fromJPEG(planes), Bicubic, 8, 8, 8); len(got) != 3*8*8 {
				t.Errorf("got %d bytes", len(got))
			}
		}
	})
}

// MODBIAS_PHOTO names another file than the stored one, which is too small to be shrunk.
func BenchmarkPrepare(b *testing.B) {
	content := kit.Read(b, cmp.Or(os.Getenv("MODBIAS_PHOTO"), "../../models/testdata/wide.jpg"))
	for _, quick := range []bool{false, true} {
		b.Run(fmt.Sprint("quick=", quick), func(b *testing.B) {
			for b.Loop() {
				kit.Must(Recipe{Size: 224, Filter: Bilinear, Quick: quick}.Prepare(content))(b)
			}
		})
	}
}
