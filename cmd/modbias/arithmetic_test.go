package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// backdate makes a store's int8 features look like those of the first release.
func backdate(t *testing.T, store string) {
	dir := kit.Must(filepath.Glob(store + "/*-int8-2"))(t)[0]
	identity := string(kit.Read(t, dir, "encoder.json"))
	kit.Write(t, dir, "encoder.json", strings.Replace(identity, `"encoding":2`, `"encoding":1`, 1))
	kit.OK(t, os.Rename(dir, strings.TrimSuffix(dir, "2")+"1"))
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
	for dir, want := range map[string]int{"old": 1, "new": 2} {
		if got := kit.Must(run.Open(dir))(t).Info.Features.Encoding; got != want {
			t.Errorf("the %s run has encoding %d", dir, got)
		}
	}
	succeed(t, "export old -o old.npz --features")
	fail(t, failed, analyze+inInt8+"-o old --limit 30", "differs in its feature encoding")
}
