package audit

import (
	"math"
	"strings"
)

// Limit says which side holds encoding back on a GPU, which computes while the cores decode.
type Limit struct {
	Side            string  `json:"side"` // decoding or gpu
	DecodingSeconds float64 `json:"decoding_seconds"`
	GPUSeconds      float64 `json:"gpu_seconds"`
	Cores           int     `json:"cores"` // with which decoding would keep up
}

// limit compares the two sides' projected times. It is nil on the CPU, where the same cores do both.
func (c *Costs) limit() *Limit {
	if c.Device == "cpu" {
		return nil
	}
	l := &Limit{Side: "gpu"}
	for _, s := range c.Stages {
		if s.Name == "decode" {
			l.DecodingSeconds = s.Projected.Seconds
		} else if strings.HasPrefix(s.Name, "image ") || strings.HasPrefix(s.Name, "text ") {
			l.GPUSeconds += s.Projected.Seconds
		}
	}
	if l.DecodingSeconds > l.GPUSeconds {
		l.Side = "decoding"
	}
	l.Cores = int(math.Ceil(float64(c.Cores) * l.DecodingSeconds / l.GPUSeconds))
	return l
}
