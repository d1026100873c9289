package audit

import (
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// The causes that a program may act on. Test for them with errors.Is.
var (
	// ErrExists says that a finished run or another file is in the way of an output, and has been left as it is.
	ErrExists = output.ErrExists
	// ErrNoUsableRows says that every row of the data, or of the training data, was skipped.
	ErrNoUsableRows = dataset.ErrUnusable
	// ErrTooFewGroups says that there are too few unrelated rows, or too few classes, to fit detectors on.
	ErrTooFewGroups = plan.ErrTooFewGroups
	// ErrNotEncoded says that the feature store lacks something, and Options.NoEncode forbids encoding it.
	ErrNotEncoded = encode.ErrLacking
)
