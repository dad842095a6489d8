package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/internal/sizing"
)

func newScan(e *env) *cobra.Command {
	var path string
	var history time.Duration
	cmd := &cobra.Command{
		Use:   "scan --usage FILE",
		Short: "Recommend requests, and change nothing",
		Example: `  snug scan --usage usage.csv
  snug scan --usage usage.csv.gz -n shop -o json`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&path, "usage", "", usageFlagHelp)
	minHistoryFlag(cmd, &history)
	output := outputFlag(cmd, "table", "json")

	cmd.RunE = func(*cobra.Command, []string) error {
		all, err := e.readUsage(path)
		if err != nil {
			return err
		}
		var scan report.Scan
		for _, series := range all {
			seen := series.History()
			options := sizing.Options{MinHistory: history, Periodic: series.Periodic()}
			scan.Add(report.Subject(series.Key), seen, sizing.Steady(seen, sizing.Recommendation{}, options))
		}
		if output.value == "json" {
			return report.WriteJSON(e.Out, scan)
		}
		return scan.WriteTable(e.Out)
	}
	return cmd
}
