package audit

import "testing"

func TestTheLimitIsTheSlowerOfDecodingAndBothTowers(t *testing.T) {
	costs := func(device string, decoding float64) *Costs {
		c := &Costs{Device: device, Cores: 8}
		for name, seconds := range map[string]float64{"decode": decoding, "image whole": 4, "image masked": 4, "text whole": 2, "fit": 99} {
			c.Stages = append(c.Stages, Stage{Name: name, Projected: Cost{Seconds: seconds}})
		}
		return c
	}
	for _, want := range []Limit{{"decoding", 31, 10, 25}, {"gpu", 9, 10, 8}} {
		if got := costs("cuda:0", want.DecodingSeconds).limit(); *got != want {
			t.Errorf("got %+v, want %+v", *got, want)
		}
	}
	if got := costs("cpu", 31).limit(); got != nil {
		t.Errorf("the CPU has the limit %+v", *got)
	}
}
