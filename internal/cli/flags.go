package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snug-k8s/snug/internal/sizing"
)

// choice is a flag that takes one of a few words. The first is the default.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	value = strings.ToLower(value)
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

func outputFlag(cmd *cobra.Command, formats ...string) *choice {
	output := &choice{value: formats[0], allowed: formats}
	cmd.Flags().VarP(output, "output", "o", "output format")
	return output
}

// minHistory is a duration that a history can reach.
type minHistory time.Duration

func (m *minHistory) String() string { return sizing.FormatDuration(time.Duration(*m)) }
func (m *minHistory) Type() string   { return "duration" }

func (m *minHistory) Set(value string) error {
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 || d > sizing.MaxMinHistory {
		return fmt.Errorf("use a duration such as 48h, from 0 to %s", sizing.FormatDuration(sizing.MaxMinHistory))
	}
	*m = minHistory(d)
	return nil
}

func minHistoryFlag(cmd *cobra.Command, target *time.Duration) {
	*target = 24 * time.Hour
	cmd.Flags().Var((*minHistory)(target), "min-history", "with less history than this, a request may only rise")
}

// hpaFlag is MIN:MAX:TARGET.
type hpaFlag sizing.HPA

func (h *hpaFlag) set() bool    { return h.MaxReplicas != 0 }
func (h *hpaFlag) Type() string { return "MIN:MAX:TARGET" }

func (h *hpaFlag) String() string {
	if !h.set() {
		return ""
	}
	return fmt.Sprintf("%d:%d:%.0f", h.MinReplicas, h.MaxReplicas, h.Target*100)
}

func (h *hpaFlag) Set(value string) error {
	var least, most, percent int
	_, err := fmt.Sscanf(strings.TrimSuffix(value, "%")+"\n", "%d:%d:%d\n", &least, &most, &percent)
	if err != nil || least < 1 || most < least || most > 1000 || percent < 1 || percent > 1000 {
		return errors.New("use MIN:MAX:TARGET such as 2:20:70, with 1 <= MIN <= MAX <= 1000 and TARGET a percentage")
	}
	*h = hpaFlag{MinReplicas: least, MaxReplicas: most, Target: float64(percent) / 100}
	return nil
}
