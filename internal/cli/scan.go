package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/snug-k8s/snug/internal/cluster"
	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/internal/scan"
)

func newScan(e *env) *cobra.Command {
	var path, stateNamespace string
	var history time.Duration
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Recommend requests, and change nothing",
		Example: `  # From the history that snug run has stored, beside each VPA's numbers
  snug scan -n shop

  # From a file, with no cluster
  snug scan --usage usage.csv.gz -o json`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&path, "usage", "", usageFlagHelp)
	minHistoryFlag(cmd, &history)
	stateNamespaceFlag(cmd, &stateNamespace)
	output := outputFlag(cmd, "table", "json")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var result report.Scan
		switch {
		case cmd.Flags().Changed("usage"):
			result, err = e.scanFile(path, history)
		case cmd.Flags().Changed("min-history"):
			err = errors.New("--min-history goes with --usage: stored history is judged by the operator's own setting")
		default:
			result, err = e.scanStored(cmd.Context(), stateNamespace)
		}
		if err != nil {
			return err
		}
		if output.value == "json" {
			return report.WriteJSON(e.Out, result)
		}
		return result.WriteTable(e.Out)
	}
	return cmd
}

func (e *env) scanFile(path string, minHistory time.Duration) (report.Scan, error) {
	all, err := e.readUsage(path)
	return scan.File(all, minHistory), err
}

func (e *env) scanStored(ctx context.Context, stateNamespace string) (report.Scan, error) {
	config, err := e.restConfig()
	if err != nil {
		return report.Scan{}, fmt.Errorf("%w, or scan a file with --usage", err)
	}
	namespace := *e.connection.Namespace
	view, err := cluster.Watch(ctx, config, cluster.Options{
		Namespace: namespace, StateNamespace: stateNamespace, Lenient: true, Clock: e.clock, Log: e.logger(slog.LevelError),
	})
	if err != nil {
		return report.Scan{}, err
	}
	if len(view.Gaps) > 0 {
		fmt.Fprintf(e.ErrOut, "No access to %s: the report does without.\n", strings.Join(view.Gaps, ", "))
	}
	result, err := scan.Stored(ctx, view, namespace)
	if apierrors.IsNotFound(err) {
		err = errors.New("this cluster has no stored history: run snug install --crds-only and snug run --dry-run, or scan a file with --usage")
	}
	return result, err
}
