package summary

import "github.com/modality-bias-eval/modbias/audit/run"

// Slice gives the shares and the detectors' accuracies of some of a run's samples.
func Slice(name string, samples []*run.Sample) run.Slice {
	return run.Slice{Value: name, Samples: len(samples), Shares: shares(samples, bias), Detectors: Detectors(samples)}
}
