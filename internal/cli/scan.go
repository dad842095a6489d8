package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/snug-k8s/snug/internal/dashboard"
	"github.com/snug-k8s/snug/internal/manifest"
	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/internal/scan"
)

func newScan(e *env) *cobra.Command {
	var write bool
	var outputFile string
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Recommend requests, and change nothing in the cluster",
		Example: `  # From a Prometheus in the cluster, or the history that snug run has stored
  snug scan -n shop

  # From a file, with no cluster
  snug scan --usage usage.csv.gz -o json

  # See the edits to manifests, then make them
  snug scan -f deploy/ -o diff
  snug scan -f deploy/ --write`,
		Args: cobra.NoArgs,
	}
	g := newGatherer(e, cmd)
	output := outputFlag(cmd, "table", "wide", "json", "yaml", "csv", "markdown", "html", "diff", "kustomize")
	cmd.Flags().Var(output, "formatter", "KRR's name for --output")
	cmd.Flags().BoolVar(&write, "write", false, "edit the manifests given with -f")
	cmd.Flags().StringVar(&outputFile, "fileoutput", "", "write the report to this `file` instead")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if (write || output.value == "diff") && len(g.manifestPaths) == 0 {
			return errors.New("--write and -o diff need the manifests: give -f PATH")
		}
		result, err := g.once(cmd.Context())
		if err != nil {
			return err
		}
		var edits *manifest.Edits
		if write || output.value == "diff" {
			edits = g.Manifests.Edit(result.Changes())
			for _, note := range append(g.Manifests.Notes(), edits.Notes()...) {
				fmt.Fprintln(e.ErrOut, note)
			}
		}
		err = e.deliver(outputFile, func(to io.Writer) error { return g.print(to, output.value, result, edits) })
		if err != nil || !write {
			return err
		}
		if err := edits.Write(); err != nil {
			return err
		}
		for _, file := range edits.Files() {
			fmt.Fprintln(e.ErrOut, "Edited", file)
		}
		if len(edits.Files()) == 0 {
			fmt.Fprintln(e.ErrOut, "No manifest needs an edit.")
		}
		return nil
	}
	return cmd
}

func (g *gatherer) print(to io.Writer, format string, result *scan.Result, edits *manifest.Edits) error {
	whole := result.Report(g.prices)
	switch format {
	case "json":
		return report.WriteJSON(to, whole)
	case "yaml":
		return whole.WriteYAML(to)
	case "csv":
		return errors.Join(whole.WriteCSV(to), report.WriteSections(g.ErrOut, whole.Remarks()))
	case "markdown":
		return whole.WriteMarkdown(to)
	case "html":
		return dashboard.WriteReport(to, result, g.prices, g.clock.Now())
	case "diff":
		return edits.WriteDiff(to)
	case "kustomize":
		return manifest.WritePatches(to, result.Changes())
	default:
		return whole.WriteTable(to, format == "wide")
	}
}

// deliver writes to stdout, or replaces a file once the whole report is there.
func (e *env) deliver(path string, write func(io.Writer) error) error {
	if path == "" {
		return write(e.Out)
	}
	var whole bytes.Buffer
	if err := write(&whole); err != nil {
		return err
	}
	return renameio.WriteFile(path, whole.Bytes(), 0o644)
}
