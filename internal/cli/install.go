package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/snug-k8s/snug/internal/install"
)

func newInstall(e *env) *cobra.Command {
	var crdsOnly, export bool
	var stateNamespace string
	cmd := &cobra.Command{
		Use:   "install --crds-only",
		Short: "Install the CRDs and the state namespace",
		Example: `  snug install --crds-only
  snug install --crds-only --export > snug-crds.yaml`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&crdsOnly, "crds-only", false, "install only the CRDs and the state namespace")
	cmd.Flags().BoolVar(&export, "export", false, "print the manifests, and contact no cluster")
	stateNamespaceFlag(cmd, &stateNamespace)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !crdsOnly {
			return errors.New("snug has no image to deploy yet: use --crds-only, then start the operator with snug run")
		}
		objects, err := install.Foundation(stateNamespace)
		if err != nil {
			return err
		}
		if export {
			var printer printers.YAMLPrinter
			for _, object := range objects {
				err = errors.Join(err, printer.PrintObj(object, e.Out))
			}
			return err
		}
		api, err := e.client()
		if err != nil {
			return err
		}
		return install.Apply(cmd.Context(), api, objects, e.ErrOut)
	}
	return cmd
}
