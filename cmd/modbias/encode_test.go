package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

const encode = "encode data/data.csv --model model --device cpu "

func TestShardsInTurnRepeatNothing(t *testing.T) {
	manyPairs(t)
	succeed(t, analyze+"-o single")
	var encoded, owned, all int
	for _, shard := range []string{"2/3", "0/3", "0/3", "0/2", "1/2"} {
		if shard == "0/2" {
			fail(t, failed, analyze+"-o run --features store --no-encode", "the feature store", "images (ids ", "captions (ids ", "shards")
		}
		e := result[audit.Encoded](t, encode+"--features store --shard "+shard)
		encoded += e.Images.Encoded + e.Captions.Encoded
		all = e.Images.All + e.Captions.All
		if e.Shards == 2 {
			owned += e.Images.Shard + e.Captions.Shard
		}
	}
	if encoded != all || owned != all || all != 2*720 {
		t.Errorf("of %d inputs, two shards own %d, and %d were encoded", all, owned, encoded)
	}
	before := disk.Size("store")
	succeed(t, "analyze data/data.csv --model model -o run --features store --no-encode --device cuda:7")
	sameFile(t, "single/samples.csv", "run/samples.csv")
	if disk.Size("store") != before {
		t.Error("analyze --no-encode wrote to the store")
	}
}

func TestRacingShardsAKilledOneAndAReader(t *testing.T) {
	manyPairs(t)
	succeed(t, analyze+"-o single")
	stopWhen(t, encode+"--features store --batch 1 --shard 1/4", syscall.SIGKILL, func() bool { return storeSize("store") > 30_000 })
	for _, dir := range []string{"store", "new-store"} {
		line := analyze + "--no-encode --features " + dir + " -o run-" + dir
		fail(t, failed, line, "lacks")
		var (
			running sync.WaitGroup
			ended   atomic.Int64
		)
		for shard := range 4 {
			c := script(t, fmt.Sprintf("modbias %s --features %s --shard %d/4 --json", encode, dir, shard))
			running.Go(func() {
				defer ended.Add(1)
				var e audit.Encoded
				if out, err := c.Output(); err != nil || json.Unmarshal(out, &e) != nil || e.Images.Encoded >= e.Images.All {
					t.Errorf("shard %d: %v, %s", shard, err, out)
				}
			})
		}
		// The reader tries at least once, and for as long as any shard writes. It gets all or a plain refusal.
		for writing := true; writing; writing = ended.Load() < 4 {
			_, stderr, status := call(t.Context(), line)
			if status == done {
				sameFile(t, "single/samples.csv", "run-"+dir+"/samples.csv")
				break
			}
			kit.WantText(t, stderr, "lacks")
		}
		running.Wait()
		succeed(t, line)
		sameFile(t, "single/samples.csv", "run-"+dir+"/samples.csv")
	}
}

func TestNoEncodeSkipsWhatDoesNotDecodeAndFindsThePrecision(t *testing.T) {
	workspace(t, 60)
	path := readCSV(t, "data/data.csv")[1][1]
	content := kit.Read(t, "data", path)
	kit.Write(t, "data", path, content[:len(content)/2])
	kit.WantText(t, succeed(t, encode+"--features store --precision int8"), "1 images cannot be decoded")
	fail(t, failed, encode+"--features store --precision int8 --strict", "image damaged", "--strict")
	fail(t, failed, analyze+"-o run --features store --no-encode --precision fp32", "check --features, --model and --precision", "in int8)")
	succeed(t, analyze+"-o run --features store --no-encode")
	if r := kit.Must(run.Open("run"))(t); r.Info.Precision != "int8" || len(r.Skipped) != 1 {
		t.Errorf("the run is in %s, and skips %v", r.Info.Precision, r.Skipped)
	}
	succeed(t, encode+"--features store --precision fp32 --shard 0/2")
	succeed(t, analyze+"-o run --features store --no-encode") // it would differ in fp32
	for _, shard := range []string{"2/2", "-1/2", "1", "0/0", "a/b"} {
		fail(t, wrongUsage, encode+"--features store --shard "+shard, "I/N")
	}
}

func TestViewsSkipTheMaskedPassesUntilTheyAreNeeded(t *testing.T) {
	workspace(t, 60)
	succeed(t, analyze+"-o all")
	succeed(t, analyze+"-o some --views benefit,flow --features store")
	if matches("store/*/*.seg") || !matches("store/*/*.whole") {
		t.Errorf("the store holds %q", kit.Files(t, "store"))
	}
	succeed(t, "export some -o some.npz --features")
	succeed(t, "export all -o all.npz --features")
	some, all := readNPZ(t, "some.npz"), readNPZ(t, "all.npz")
	if _, has := some["image_core"]; has || !slices.Equal(some["gap_flow"].values, all["gap_flow"].values) || len(some["gap_flow"].values) == 0 {
		t.Error("the export has masked passes, or the flow view differs")
	}
	fail(t, failed, analyze+"-o later --features store --no-encode", "causal view needs the masked passes")
	succeed(t, analyze+"-o later --features store")
	succeed(t, "export later -o later.npz --features")
	if later := readNPZ(t, "later.npz"); !slices.Equal(later["text_rest"].values, all["text_rest"].values) || !slices.Equal(later["gap_causal"].values, all["gap_causal"].values) {
		t.Error("masked passes that were added later differ")
	}
	if e := result[audit.Encoded](t, encode+"--features all/features --views benefit"); e.Images.Encoded+e.Captions.Encoded != 0 {
		t.Errorf("features with all passes did not serve fewer views: %+v", e)
	}
}

func TestCLIPGoesThroughTheWholeAnalysis(t *testing.T) {
	workspace(t, 60)
	succeed(t, "analyze data/data.csv -o run --device cpu --model "+checkpoint("sentence-transformers"))
	succeed(t, "export run -o all.npz --features")
	if got := len(readNPZ(t, "all.npz")["image_flow"].values); got != 60*14*14 {
		t.Errorf("the export has the flow of %d patches", got)
	}
	if report := string(kit.Read(t, "run/report.html")); strings.Contains(report, "square at each image's centre") {
		t.Error("the report speaks of a crop")
	}
}

func TestCheckFindsWhatWouldStopAQueuedJob(t *testing.T) {
	workspace(t, 40)
	const check = analyze + "-o run --check --no-encode "
	succeed(t, check+"--device cuda:3 --by cue")
	fail(t, wrongUsage, check+"--rule papr", "--rule")
	fail(t, wrongUsage, check+"--device cdua", "--device")
	fail(t, failed, check+"--by nosuch", "nosuch")
	fail(t, failed, check+"other.csv", "other.csv")
	fail(t, failed, check+"--model data", "config.json")
	if matches("run") {
		t.Error("a check wrote a run folder")
	}
}
