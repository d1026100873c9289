package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func (a *app) doctor() *cobra.Command {
	var e audit.Encoding
	c := &cobra.Command{
		Use:   "doctor",
		Short: "Check the driver, libraries, runtime, model and disk, and run one batch",
		Long:  "Check that this machine can encode as it stands, and say how to mend each fault. Nothing is downloaded.",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			d, err := audit.Doctor(c.Context(), e, a.log())
			if err != nil {
				return err
			}
			err = a.print(d, nil, func(w io.Writer) {
				for _, check := range d.Checks {
					fmt.Fprintf(w, "%-9s  %-7s  %s\n", check.Name, check.Status, safe.Line(check.Detail))
				}
			})
			if err == nil && !d.OK {
				return errors.New("this machine is not ready; mend the faults and run doctor again")
			}
			return err
		},
	}
	encodingFlags(c.Flags(), &e)
	return c
}
