package scoring

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// The test runs itself again, and that process knows the detectors only from their file.
func TestSavedDetectorsGiveTheSameScoresInAFreshProcess(t *testing.T) {
	t.Parallel()
	const folder = "MODBIAS_TEST_DETECTORS"
	data, rows := madeUp(300, 3, true)
	seen, unseen := rows[:240], rows[240:]
	if dir := os.Getenv(folder); dir != "" {
		var state FitState
		loaded := kit.Must(ReadDetectors(kit.Read(t, dir, "detectors"), &state))(t)
		kit.Write(t, dir, "scores.json", kit.Must(json.Marshal(score(t, loaded, &state, data, unseen)))(t))
		return
	}

	dir := t.TempDir()
	fitted, state := fit(t, data, seen)
	var saved bytes.Buffer
	kit.OK(t, fitted.Write(&saved, state))
	kit.Write(t, dir, "detectors", saved.Bytes())
	child := exec.CommandContext(t.Context(), kit.Must(os.Executable())(t), "-test.run", "^"+t.Name()+"$")
	child.Env = append(os.Environ(), folder+"="+dir)
	if out, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	want := score(t, fitted, state, data, unseen)
	if got := kit.ReadJSON[[]analyzers.Scores](t, dir, "scores.json"); !slices.Equal(got, want) || want[0].GapFlow == 0 || want[0].GapCausal == 0 {
		t.Errorf("the first row has the scores %+v, want %+v", got[0], want[0])
	}

	_, err := ReadDetectors(saved.Bytes()[:saved.Len()/2], new(FitState))
	kit.WantError(t, err, "cannot be read")
}
