package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/engine/replay"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/report"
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
type hpaFlag replay.HPA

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

// lookBack is a number of hours, as KRR takes it, or a duration.
type lookBack time.Duration

func (l *lookBack) String() string { return model.Duration(*l).String() }
func (l *lookBack) Type() string   { return "duration" }

func (l *lookBack) Set(value string) error {
	if _, err := strconv.Atoi(value); err == nil {
		value += "h"
	}
	d, err := model.ParseDuration(value)
	if err != nil || time.Duration(d) < 10*time.Minute || time.Duration(d) > usage.DaysKept*24*time.Hour {
		return fmt.Errorf("use hours such as 336 or a duration such as 7d, from 10m to %dd", usage.DaysKept)
	}
	*l = lookBack(d)
	return nil
}

// least is a quantity, or a bare number of millicores or MiB, as KRR takes it.
type least struct {
	resource compute.Resource
	amounts  *compute.Amounts
}

func (l *least) String() string { return report.FormatAmount(l.resource, l.amounts[l.resource], "") }
func (l *least) Type() string   { return "amount" }

func (l *least) Set(value string) error {
	if _, err := strconv.Atoi(value); err == nil {
		value += [...]string{compute.CPU: "m", compute.Memory: "Mi"}[l.resource]
	}
	quantity, err := resource.ParseQuantity(value)
	if err != nil || quantity.Sign() < 0 {
		return errors.New("use an amount such as 50m or 100Mi")
	}
	l.amounts[l.resource] = l.resource.Amount(quantity)
	return nil
}
