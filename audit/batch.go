package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// runBatch gives each device the built-in pairs: on a GPU a batch of full size for each lane, which shows whether memory suffices.
func runBatch(ctx context.Context, s encode.Setup) (string, error) {
	workers, err := s.Start(ctx)
	if err != nil {
		return "", err
	}
	n := models.ProbeCount
	if s.Target.Device() != "cpu" {
		n = s.Batch * len(s.Target.Lanes())
	}
	images, captions := make([][]uint8, n), make([]tokens.Caption, n)
	for i := range n {
		images[i] = models.ProbeImage(i%models.ProbeCount, s.Model.Pixels().Size)
		if captions[i], err = s.Model.Tokenizer().Split(models.ProbeCaption(i % models.ProbeCount)); err != nil {
			return "", err
		}
	}
	start := time.Now()
	if err = tryTower(ctx, s, workers, features.Image, (*models.Encoder).Images, images); err == nil {
		err = tryTower(ctx, s, workers, features.Text, (*models.Encoder).Texts, captions)
	}
	return fmt.Sprintf("%d pairs on %s in %s took %.1f s, with loading", n, s.Target.Device(), s.Target.Precision(), time.Since(start).Seconds()), err
}

func tryTower[T any](ctx context.Context, s encode.Setup, workers *encode.Workers, m features.Modality, passes encode.Passes[T], inputs []T) error {
	defer workers.Unload()
	if err := workers.Load(ctx, m); err != nil {
		return err
	}
	return encode.Feed(ctx, workers, passes, features.Identity(s.Model.Shape(m)), len(inputs), slices.All(inputs), func(_ []int, items []features.Item) error {
		if cmp.Or(items[0].Whole...) == 0 {
			return fmt.Errorf("the %s tower gave only zeros on %s; check the weights, or try another --device", m, s.Target.Device())
		}
		return nil
	})
}
