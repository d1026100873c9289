package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

var identity = Identity{Model: "0123456789abcdef00", Precision: "fp32", FeatureVersion: 1}

// item has values that float16 holds exactly.
func item(n int) (Hash, features.Item) {
	v := float32(n)
	return Hash{byte(n), byte(n >> 8)}, features.Item{
		Whole: []float32{v, 0.5}, Core: []float32{-v, 2}, Rest: []float32{0, v},
		Tokens:  []features.Token{{Position: 0, Attention: 0.123, InCore: true, Start: n, End: n + 300}, {Position: 195, Attention: 1e-9}},
		Vectors: []float32{1, 2, 3, 4, 5, v},
	}
}

func open(t testing.TB, dir string) *Records {
	records := kit.Must(kit.Must(Open(dir, identity))(t).Records(features.Image, "basis"))(t)
	t.Cleanup(func() { _ = records.Close() })
	return records
}

func segments(t testing.TB, dir string) []string {
	return kit.Must(filepath.Glob(filepath.Join(dir, "*", "*.seg")))(t)
}

func TestDamageCostsOnlyTheRecordsThatItTouches(t *testing.T) {
	const n = 8
	kit.Property(t, func(r *rapid.T) {
		dir := t.TempDir()
		records, ends := open(t, dir), []int{0}
		for i := range n {
			kit.OK(t, records.Put(item(i)))
			ends = append(ends, int(records.own[segmentSuffix].size))
		}
		path := segments(t, dir)[0]
		content := kit.Read(t, path)
		flipped, length := rapid.IntRange(0, len(content)-1).Draw(r, "flipped"), len(content)-rapid.IntRange(0, len(content)).Draw(r, "cut")
		content[flipped] ^= rapid.ByteRange(1, 255).Draw(r, "bits")
		kit.OK(t, os.WriteFile(path, content[:length], 0o666))

		for _, mended := range []bool{false, true} {
			records = open(t, dir)
			for i := range n {
				hash, want := item(i)
				spared := mended || ends[i+1] <= length && (flipped < ends[i] || flipped >= ends[i+1])
				got, err := records.Get(hash)
				if intact, _ := records.Check(hash, true); intact != spared || (err == nil) != spared || spared && !reflect.DeepEqual(got, want) {
					r.Fatalf("record %d: spared %v, intact %v, read as %+v, %v", i, spared, intact, got, err)
				}
				if !spared {
					kit.OK(t, records.Put(hash, want))
				}
			}
			kit.OK(t, records.Close())
		}
	})
}

func TestRacingWritersAndAReader(t *testing.T) {
	const writers, each = 6, 50
	dir, ids := filepath.Join(t.TempDir(), "store"), make([]string, writers)
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			s, err := Open(dir, identity)
			var basis *Basis
			if err == nil {
				basis, err = s.Publish(features.Image, features.Identity(1+w, 2))
			}
			if err != nil {
				t.Error(err)
				return
			}
			ids[w] = basis.ID
			records, err := s.Records(features.Image, "basis")
			for i := 0; i < each && err == nil; i++ {
				err = records.Put(item(w*each + i))
			}
			if err != nil || records.Close() != nil {
				t.Error("a writer failed: ", err)
			}
		})
	}
	check := func() int {
		records := open(t, dir)
		for _, hash := range records.Hashes() {
			if _, want := item(int(hash[0]) | int(hash[1])<<8); !reflect.DeepEqual(kit.Must(records.Get(hash))(t), want) {
				t.Errorf("record %x is wrong", hash[:2])
			}
		}
		return len(records.Hashes())
	}
	for range 10 {
		check()
	}
	running.Wait()
	if got := check(); got != writers*each {
		t.Errorf("%d records, want %d", got, writers*each)
	}
	for _, id := range ids {
		if id != ids[0] {
			t.Errorf("the writers use the bases %q", ids)
		}
	}
}

func TestEncodersAndBasesAreKeptApart(t *testing.T) {
	dir := t.TempDir()
	kit.OK(t, open(t, dir).Put(item(1)))
	for _, other := range []Identity{
		{"f" + identity.Model, "fp32", 1, "", false}, {identity.Model, "fp16", 1, "", false}, {identity.Model, "fp32", 2, "", false},
		{identity.Model, "fp32", 1, "head", false}, {identity.Model, "fp32", 1, "", true},
	} {
		s := kit.Must(Open(dir, other))(t)
		if found := kit.Must(s.Records(features.Image, "basis"))(t).Hashes(); found != nil || !reflect.DeepEqual(s.Others(), []Identity{identity}) {
			t.Errorf("%v sees %d records, and the others %v", other, len(found), s.Others())
		}
	}
	s := kit.Must(Open(dir, identity))(t)
	if kit.Must(s.Records(features.Image, "another"))(t).Hashes() != nil || kit.Must(s.Records(features.Text, "basis"))(t).Hashes() != nil {
		t.Error("a record shows under another basis or modality")
	}
}

func TestADamagedBasisCountsAsNone(t *testing.T) {
	s := kit.Must(Open(t.TempDir(), identity))(t)
	want := features.Identity(3, 2)
	if got := kit.Must(s.Publish(features.Text, want))(t); !reflect.DeepEqual(got.Basis, want) {
		t.Fatalf("got %+v", got.Basis)
	}
	content := kit.Read(t, s.basisPath(features.Text))
	content[len(content)-1] ^= 1
	kit.OK(t, os.WriteFile(s.basisPath(features.Text), content, 0o666))
	if kit.Must(s.Basis(features.Text))(t) != nil || !bytes.Equal(kit.Read(t, s.basisPath(features.Text)), content) {
		t.Error("a reader used the damaged basis, or changed it")
	}
	if kit.Must(s.Publish(features.Text, features.Identity(5, 2)))(t).Positions != 5 {
		t.Error("the damaged basis is still in use")
	}
}

func TestANewerStoreIsRefused(t *testing.T) {
	dir := t.TempDir()
	kit.Write(t, dir, markerFile, fmt.Sprintf(`{"format": %d}`, Format+1))
	_, err := Open(dir, identity)
	kit.WantError(t, err, dir, "upgrade modbias")
}

func FuzzSegment(f *testing.F) {
	hash, it := item(3)
	f.Add(append(encodeRecord(hash, it, false), encodeRecord(hash, it, true)...))
	f.Add(encodeBody(it, false))
	f.Fuzz(func(t *testing.T, data []byte) {
		decodeBasis(data)
		findSection(data, textureTag)
		if it, ok := decodeBody(data); ok && len(it.Vectors) != it.Width()*len(it.Tokens) {
			t.Errorf("a ragged item: %+v", it)
		}
		kit.OK(t, scan(bytes.NewReader(data), int64(len(data)), func(h header, offset int64) {
			decodeBody(data[offset+headerSize:][:h.length])
		}))
	})
}

func TestTextureIsAddedToARecordThatLacksIt(t *testing.T) {
	dir := t.TempDir()
	hash, want := item(1)
	kit.OK(t, open(t, dir).Put(hash, want))
	before := kit.Read(t, segments(t, dir)[0])

	// A later release's section, in a record of its own and before a known one.
	records, unknown := open(t, dir), appendSection(nil, 99, []byte("later"))
	kit.OK(t, records.append(moreSuffix, frame(hash, unknown)))
	if records.Texture(hash) != nil {
		t.Error("an unknown section was read as texture")
	}
	want.Texture = []float32{1e-9, 70000} // float16 holds neither
	kit.OK(t, records.append(moreSuffix, frame(hash, appendSection(unknown, textureTag, linalg.AppendFloat32(nil, want.Texture)))))
	if got := kit.Must(open(t, dir).Get(hash))(t); !reflect.DeepEqual(got, want) || !bytes.Equal(before, kit.Read(t, segments(t, dir)[0])) {
		t.Errorf("got %+v, or the old segment has changed", got)
	}
}
