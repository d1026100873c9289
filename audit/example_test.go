package audit_test

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"log"
	"os"
	"path/filepath"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
)

// In this data set the real pictures are blue and the fake ones red, and the captions say nothing of it.
func ExampleAnalyze() {
	dir, err := os.MkdirTemp("", "modbias")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	manifest := "image,text,label\n"
	for i := range 30 {
		class, colour := "real", color.NRGBA{R: uint8(i), B: 220, A: 255}
		if i%2 == 1 {
			class, colour = "fake", color.NRGBA{R: 220, B: uint8(i), A: 255}
		}
		picture := imaging.Paste(imaging.New(64, 64, color.White), imaging.New(40, 40, colour), image.Pt(12, 12))
		if err := imaging.Save(picture, filepath.Join(dir, fmt.Sprint(i, ".png"))); err != nil {
			log.Panic(err)
		}
		manifest += fmt.Sprintf("%d.png,untitled,%s\n", i, class)
	}
	data := filepath.Join(dir, "data.csv")
	if err := os.WriteFile(data, []byte(manifest), 0o666); err != nil {
		log.Panic(err)
	}

	run, err := audit.Analyze(context.Background(), audit.Options{Data: []string{data}, Out: filepath.Join(dir, "run")})
	if err != nil {
		log.Panic(err)
	}
	detectors := run.Summary.Detectors
	fmt.Printf("image only %.0f%%, text only %.0f%%\n", detectors.Image.Accuracy, detectors.Text.Accuracy)
	fmt.Println(run.Summary.Shares["bias"][analyzers.UI].Count, "samples are UI")

	pText, err := run.Score("p_text") // a gorgonia tensor
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(pText.Shape(), pText.Float64s()[:3])
	// Output:
	// image only 100%, text only 50%
	// 30 samples are UI
	// (30) [0.5 0.5 0.5]
}
