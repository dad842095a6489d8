package cli

import (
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
