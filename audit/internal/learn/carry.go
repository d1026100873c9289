package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// Adopt gives a run's Info the rule of another run, learned or not, with the record of the gold that it has seen.
// A learned rule then needs Carry.
func Adopt(info run.Info, from *run.Run) run.Info {
	chance := info.Settings.Chance // it belongs to the detectors
	info.Settings.Rule = from.Info.Settings.Rule
	info.Settings.Chance = chance

	info.Tuning, info.TunedOn, info.Learned = nil, from.Info.TunedIDs(), nil
	info.GoldModels = from.Info.GoldModels
	if learned := from.Info.Learned; learned != nil {
		info.Learned = new(*learned)
		info.Learned.From = cmp.Or(learned.From, disk.Absolute(from.Dir))
	}
	return info
}

// Carry applies the learned rule that a run has adopted to that run's samples. It does nothing if there is none.
func Carry(ctx context.Context, r, from *run.Run) error {
	if r.Info.Learned == nil {
		return nil
	}
	rule, err := Of(from)
	if err != nil {
		return err
	}
	if obstacle := rule.obstacle(r, from); obstacle != "" {
		return fmt.Errorf("the rule of %s cannot label %s, since %s", from.Dir, r.Dir, obstacle)
	}
	rule.Seen = linalg.Matrix{}
	if rule.Lens != nil {
		store, err := run.OpenStore(r, "")
		if err != nil {
			return err
		}
		defer store.Close()
		if rule.Seen, err = rule.Lens.see(ctx, r, store); err != nil {
			return err
		}
	}
	return rule.attachTo(r)
}

// obstacle says why a rule would misread a run, and what to do. It is empty if it would not.
func (rule *Rule) obstacle(r, from *run.Run) string {
	unknown := slices.IndexFunc(r.Info.Classes, func(class string) bool { return !slices.Contains(rule.Classes, class) })
	switch {
	case unknown >= 0:
		return fmt.Sprintf("it knows the classes %s, and not %s; give both data sets the same class names", safe.List(rule.Classes), safe.Short(r.Info.Classes[unknown]))
	case rule.Lens != nil && r.Info.Model.Hash != from.Info.Model.Hash:
		return fmt.Sprintf("it reads the embeddings of %s; analyse the data with that --model", safe.Line(from.Info.Model.Name))
	case max(1, r.Info.Method) != max(1, from.Info.Method):
		return "their scores are of different methods; run analyze again for the older one"
	}
	return ""
}
