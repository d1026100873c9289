package audit

import (
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/audit/internal/doctor"
	"github.com/modality-bias-eval/modbias/audit/internal/encode"
)

// Diagnosis is what Doctor found.
type Diagnosis struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// Check is one finding. The detail of a fault says how to mend it.
type Check struct {
	Name   string `json:"name"`
	Status string `json:"status"` // ok, fault or skipped
	Detail string `json:"detail"`
}

// Doctor checks that this machine can encode as it stands, and runs one batch. It downloads nothing. Faults are
// in the diagnosis, and are not errors. log may be nil.
func Doctor(ctx context.Context, e Encoding, log io.Writer) (*Diagnosis, error) {
	checks, err := doctor.Examine(ctx, encode.Choice(e), log)
	if checks == nil {
		return nil, err
	}
	d := &Diagnosis{OK: checks.OK()}
	for _, check := range checks {
		d.Checks = append(d.Checks, Check(check))
	}
	return d, err
}
