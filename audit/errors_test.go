package audit_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/plant"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestErrorsKeepTheirCauses(t *testing.T) {
	t.Chdir(t.TempDir())
	model := kit.TinyModel(t, "model", 1, nil)
	planted := kit.Must(plant.Plant(t.Context(), plant.Options{Data: []string{kit.Scenes(t, "data", 40)}, Out: "data"}))(t)
	kit.Write(t, "data", "blank.csv", "image,text,label\nscenes/000.png,,real\n")
	kit.Write(t, "taken", "samples.csv", "precious")
	causes := map[error]func(*audit.Options){
		fs.ErrNotExist:        func(o *audit.Options) { o.Data = []string{"absent.csv"} },
		audit.ErrNoUsableRows: func(o *audit.Options) { o.Data = []string{"data/blank.csv"} },
		audit.ErrTooFewGroups: func(o *audit.Options) { o.Reading.Limit = 12 },
		audit.ErrExists:       func(o *audit.Options) { o.Out = "taken" },
		audit.ErrNotEncoded:   func(o *audit.Options) { o.NoEncode = true },
	}
	for want, spoil := range causes {
		o := audit.Options{Data: []string{planted.Data}, Out: "run", Encoding: audit.Encoding{Model: model}}
		spoil(&o)
		_, err := audit.Analyze(t.Context(), o)
		for cause := range causes {
			if errors.Is(err, cause) != errors.Is(want, cause) {
				t.Errorf("got %v, want the cause %q alone", err, want)
			}
		}
	}
}
