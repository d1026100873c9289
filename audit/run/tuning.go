package run

// Tuning records a tuning of thresholds and weights on gold labels. Its accuracies are percentages.
type Tuning struct {
	Gold           []string `json:"gold"`
	IDs            []string `json:"ids"`
	Before         float64  `json:"accuracy_before"`
	Tuned          float64  `json:"accuracy_tuned"`
	CrossValidated float64  `json:"accuracy_cross_validated"`
	Warnings       []string `json:"warnings,omitempty"` // of the gold files, and of a rule that is no better
	// Aim is what was made as large as could be: "accuracy" or "macro-f1". It is empty in runs of the first release.
	Aim        string      `json:"aim,omitempty"`
	Validation *Validation `json:"validation,omitempty"`
}

// Learned records a rule that was learned from gold labels.
type Learned struct {
	Gold       []string   `json:"gold"`
	Samples    int        `json:"samples"` // that it was learned from
	Validation Validation `json:"validation"`
	Hash       string     `json:"hash"`           // tells it from other learned rules
	From       string     `json:"from,omitempty"` // the run that it was learned on, if it was carried here from there
	Warnings   []string   `json:"warnings,omitempty"`
}

// Validation compares a rule that was fitted to gold with two that were not, on the same samples.
type Validation struct {
	CrossValidated Quality `json:"cross_validated"` // each sample is labelled by a rule that never saw its group
	Before         Quality `json:"before"`
	AlwaysMB       Quality `json:"always_mb"`
}

// Quality says how well labels agree with gold. Accuracy and macro-F1 are percentages.
type Quality struct {
	Accuracy float64 `json:"accuracy"`
	MacroF1  float64 `json:"macro_f1"`
	Kappa    float64 `json:"kappa"` // Cohen's
}

// TunedIDs lists the gold samples on which any of the rule's thresholds and weights were picked.
func (i *Info) TunedIDs() []string {
	if i.Tuning != nil {
		return i.Tuning.IDs
	}
	return i.TunedOn
}
