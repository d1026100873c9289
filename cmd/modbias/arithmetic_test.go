package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/engine/graph"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// backdate makes a store's int8 features look like those of an earlier release.
func backdate(t *testing.T, store string) {
	dir := kit.Must(filepath.Glob(store + "/*-int8-4"))(t)[0]
	identity := string(kit.Read(t, dir, "encoder.json"))
	kit.Write(t, dir, "encoder.json", strings.Replace(identity, `"encoding":4`, `"encoding":2`, 1))
	kit.OK(t, os.Rename(dir, strings.TrimSuffix(dir, "4")+"2"))
}

func TestEarlierInt8FeaturesAreReadButNeverMixed(t *testing.T) {
	workspace(t, 40)
	const inInt8 = "--features store --precision int8 "
	succeed(t, encode+inInt8+"--limit 30")
	backdate(t, "store")
	fail(t, failed, analyze+inInt8+"-o old --no-encode", "lacks 10 of 40 images", "in int8 of an earlier release", "run encode for all rows")
	kit.WantText(t, succeed(t, analyze+"--features store -o old --no-encode --limit 30"), "whose arithmetic differed")

	kit.WantText(t, succeed(t, encode+inInt8+"--shard 0/2"), "in int8 of an earlier release, which are kept apart")
	if e := result[audit.Encoded](t, encode+inInt8+"--shard 1/2"); e.Images.Encoded != e.Images.Shard {
		t.Errorf("%d of %d images were encoded afresh", e.Images.Encoded, e.Images.Shard)
	}
	succeed(t, analyze+"--features store -o new --no-encode")
	for dir, want := range map[string]int{"old": 2, "new": 4} {
		if got := kit.Must(run.Open(dir))(t).Info.Features.Version; got != want {
			t.Errorf("the %s run has encoding %d", dir, got)
		}
	}
	kit.WantText(t, succeed(t, analyze+"--features store --detectors old -o screened"), "fitted on features in int8 of an earlier release")
	succeed(t, "export old -o old.npz --features")
	fail(t, failed, analyze+inInt8+"-o old --limit 30", "differs in its feature encoding")
}

func TestMaskingAtTheHeadHasFeaturesOfItsOwn(t *testing.T) {
	workspace(t, 40)
	succeed(t, encode+"--features store")
	const atHead = analyze + "--features store --masking head -o head "
	fail(t, failed, atHead+"--no-encode", "lacks 40 of 40 images", "with --masking head")
	succeed(t, atHead)
	succeed(t, analyze+"--features store --no-encode -o full")
	for _, dir := range []string{"head", "full"} {
		succeed(t, "export "+dir+" --features -o "+dir+".safetensors")
	}
	head := kit.Must(safetensors.Deserialize(kit.Read(t, "head.safetensors")))(t)
	full := kit.Must(safetensors.Deserialize(kit.Read(t, "full.safetensors")))(t)
	for name, same := range map[string]bool{"image": true, "image_core": false, "text_core": true} {
		a, _ := head.Tensor(name)
		b, _ := full.Tensor(name)
		if len(a.Data()) == 0 || bytes.Equal(a.Data(), b.Data()) != same {
			t.Errorf("%s should be the same in both runs: %v", name, same)
		}
	}
	succeed(t, analyze+"--features store --detectors head -o screened")
	fail(t, failed, analyze+"--features store --detectors head --masking full -o mixed", "made in another way")
	kit.WantText(t, succeed(t, analyze+"--features store --detectors full --precision fp16 -o other"), "and these are in fp16")
	fail(t, failed, analyze+"--features store -o head", "differs in its masking")
	fail(t, wrongUsage, encode+"--features store --masking half", "--masking", "full", "head")
	fail(t, failed, encode+"--features store --masking head --model "+checkpoint("openai"), "pooling head", "--masking full")
}

func TestThePlainCommandTakesTheFeaturesThatAStoreHasInFP32(t *testing.T) {
	workspace(t, 40)
	succeed(t, analyze+"--precision fp32 --features store -o run")
	before := storeSize("store")
	if e := result[audit.Encoded](t, encode+"--features store"); e.Precision != "fp32" {
		t.Errorf("encode took %s", e.Precision)
	}
	kit.WantText(t, succeed(t, analyze+"--features store -o run"), "on cpu in fp32")
	if storeSize("store") != before {
		t.Error("the store was filled again")
	}
	if graph.UsePanels { // it has AVX2
		kit.WantText(t, succeed(t, analyze+"-o fresh"), "on cpu in int8")
	}
}
