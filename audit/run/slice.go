package run

// SliceOf gives the shares and the detectors' accuracies of some of a run's samples.
func SliceOf(name string, samples []*Sample) Slice {
	return Slice{Value: name, Samples: len(samples), Shares: shares(samples, bias), Detectors: DetectorsOf(samples)}
}
