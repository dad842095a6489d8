package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/internal/sizing"
	"github.com/snug-k8s/snug/internal/sizing/baseline"
	"github.com/snug-k8s/snug/internal/source/usagefile"
)

type replayOptions struct {
	path       string
	strategies []string
	minHistory time.Duration
	warmUp     time.Duration
	output     *choice
}

func newReplay(e *env) *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay --usage FILE",
		Short: "Show what each sizing strategy would have done",
		Example: `  # Compare snug with the Vertical Pod Autoscaler and KRR
  snug replay --usage usage.csv.gz

  # Every change that one strategy would have made
  snug replay --usage usage.csv.gz --strategy steady -o timeline`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), e) },
	}
	cmd.Flags().StringVar(&o.path, "usage", "", usageFlagHelp)
	cmd.Flags().StringSliceVar(&o.strategies, "strategy", nil, "steady, vpa or krr; repeatable (default: all, or steady for a timeline)")
	cmd.Flags().DurationVar(&o.warmUp, "warm-up", 48*time.Hour, "how much of each container's start the figures leave out")
	minHistoryFlag(cmd, &o.minHistory)
	o.output = outputFlag(cmd, "table", "json", "timeline")
	return cmd
}

func (o *replayOptions) run(ctx context.Context, e *env) error {
	if err := o.complete(); err != nil {
		return err
	}
	all, err := e.readUsage(o.path)
	if err != nil {
		return err
	}
	var replay report.Replay
	for _, name := range o.strategies {
		outcomes, err := o.replay(ctx, name, all)
		if err != nil {
			return err
		}
		if o.output.value == "timeline" {
			return report.WriteTimeline(e.Out, outcomes)
		}
		replay.Add(name, outcomes)
	}
	if replay.Strategies[0].Samples == 0 {
		fmt.Fprintf(e.ErrOut, "No container has samples past the first %s, so there is nothing to score: lower --warm-up.\n", sizing.FormatDuration(o.warmUp))
	}
	if o.output.value == "json" {
		return report.WriteJSON(e.Out, replay)
	}
	return replay.WriteTable(e.Out)
}

func (o *replayOptions) complete() error {
	timeline := o.output.value == "timeline"
	switch {
	case o.warmUp < 0:
		return errors.New("--warm-up can't be negative")
	case timeline && len(o.strategies) > 1:
		return errors.New("a timeline shows one strategy: give --strategy once")
	case timeline && len(o.strategies) == 0:
		o.strategies = []string{"steady"}
	case len(o.strategies) == 0:
		o.strategies = []string{"steady", "vpa", "krr"}
	}
	for i, name := range o.strategies {
		o.strategies[i] = strings.ToLower(name)
		if newStrategy(o.strategies[i], sizing.Options{}) == nil {
			return fmt.Errorf("there is no strategy %q: use steady, vpa or krr", name)
		}
	}
	return nil
}

func newStrategy(name string, options sizing.Options) sizing.Strategy {
	switch name {
	case "steady":
		return sizing.NewSteady(options)
	case "vpa":
		return baseline.NewVPA()
	case "krr":
		return baseline.NewKRR()
	default:
		return nil
	}
}

func (o *replayOptions) replay(ctx context.Context, name string, all []*usagefile.Series) ([]report.Outcome, error) {
	outcomes := make([]report.Outcome, len(all))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, series := range all {
		strategy := newStrategy(name, sizing.Options{MinHistory: o.minHistory, Periodic: series.Periodic()})
		workers.Go(func() error {
			if ctx.Err() == nil {
				changes, score := sizing.Replay(series.Rounds(), strategy, o.warmUp)
				outcomes[i] = report.Outcome{Subject: report.Subject(series.Key), Changes: changes, Score: score}
			}
			return ctx.Err()
		})
	}
	return outcomes, workers.Wait()
}
